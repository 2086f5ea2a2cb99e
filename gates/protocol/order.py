"""What the app tells a job: the order, and later what to do with its commits."""

from typing import Annotated, Any, Literal

from pydantic import Field

from gates.config.keys import Agent, Config
from gates.lessons.select import Briefing
from gates.model import Model
from gates.plan.answers import Exploration
from gates.protocol.evidence import Replay
from gates.protocol.samples import Samples
from gates.protocol.tasks import TaskName
from gates.protocol.verdict import Terms
from gates.protocol.wording import Wording

PROTOCOL = 2  # the app and the action must agree on it, so raise it in any release that changes an order or a result
Sha = Annotated[str, Field(pattern=r"^[0-9a-f]{40}$")]


class Carry(Model):
    """Commits that an earlier order made but did not push."""

    order: str
    start: Sha
    head: Sha


class Cleared(Model):
    """A commit that the reviewer cleared. A clean merge of the base into it needs no new review."""

    head: Sha
    patch_id: str
    merge_base: Sha | None = None  # where its diff starts


class Push(Model):
    """A writer moved the branch, by GitHub's word."""

    before: Sha | None = None  # None if all of the change up to `after` is theirs
    after: Sha


class Learned(Model):
    """The hosts that the default branch's `setup` and `verify` reached."""

    commands: str  # a digest of them
    sha: str
    hosts: list[str]


class Author(Model):
    name: str
    email: str


class Order(Model):
    protocol: int = PROTOCOL
    id: str
    task: TaskName
    round: int
    issue: int = 0
    sha: Sha  # what to check out
    base_sha: Sha  # the base branch's commit; the pull request's diff starts at its merge base with `sha`
    trusted_sha: Sha  # the default branch's commit that the config came from
    since: Sha | None = None  # the head of the first code review
    target: Sha | None = None  # what a revert goes back to
    undoes: bool = False  # that revert is of rounds, and not of the simplifying pass
    merge: Sha | None = None  # the commit of the base that this turn must merge
    rests_on: Sha | None = None  # where the change starts. `merge` takes its place, even if it lacks that commit
    cleared: Cleared | None = None
    carry: Carry | None = None
    attempt: int = 1  # of a race
    entrants: dict[int, Carry] = {}  # the attempts to measure, by number
    branch: str
    base_branch: str = ""
    default_branch: str = ""
    before: Sha | None = None  # the head that was last reviewed; None means the merge base
    author: Author
    agent: Agent | None = None
    prompt: str = ""
    briefing: Briefing | None = None  # set if the job is to add lessons to the prompt
    exploration: Exploration | None = None
    wording: Wording
    answer_schema: dict[str, Any] = {}
    criteria: list[str] = []
    open_findings: list[str] = []
    terms: Terms | None = None  # for a verdict
    replays: dict[str, Replay] = {}  # the loop's proofs and probes, by the id of their criterion or finding
    claimed_fixed: list[str] = []  # findings whose probes must pass before a reviewer is paid
    verified: bool = False  # the oracles have passed on this commit, and the replays have run on it
    flagged: list[str] = []  # paths that a gate objected to, judged again even if this round leaves them alone
    weakened_tests: list[str] = []  # those that the prompt lists already, each as `Spot.words`
    pushes: list[Push] = []  # oldest first
    has_no_builder: bool = False  # as on a fork, which is only reviewed
    baseline: dict[str, bool] = {}  # `fails_on_base` for each command that an earlier review ran
    planned_scripts: list[str] = []  # what `verify` or `metric` needs, and the plan is to add
    measure_base: bool = False  # the metric has no first reading yet to tell the builder
    rivals: dict[str, Sha] = {}  # by name, the commits to measure beside the new code and the base
    exact: dict[str, Samples] = {}  # by commit, an earlier job's readings if they all agreed
    verify_seconds: float = 0  # that the oracles last took
    learned: list[Learned] = []  # by the repository's earlier jobs
    left_closed: list[str] = []  # hosts that stopped `setup` before, and that a maintainer did not then allow
    config: Config
    allowance_usd: float = 0
    allowance_tokens: int | None = None  # set for a model with no known price

    @property
    def carried_orders(self) -> list[str]:
        """The earlier orders whose kept commits this one's job may fetch."""
        return [each.order for each in (self.carry, *self.entrants.values()) if each]


class Instruction(Model):
    """What `deliver` is told to do with its commits. `keep` sends the bundle to the app in place of a push."""

    action: Literal["wait", "push", "keep", "done"]
    head: Sha | None = None
    token: str | None = None
    ref: str | None = None  # where to push in place of the branch, for the app to sign. The bundle is kept too
    refusal: str | None = None  # GitHub's words, if it gave no token for the push. The job reports them
