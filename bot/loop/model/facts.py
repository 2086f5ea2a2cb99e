"""What the engine read just before a decision. None means that it was not needed."""

from typing import Any, Literal

from gates.model import Frozen, Model
from gates.protocol.order import Push
from gates.protocol.result import Result

# "asks" ended and asks a person to act, "gated" waits for one before it runs, and the last two judged nothing.
CiState = Literal["pending", "red", "asks", "gated", "green", "cancelled", "void"]
RED: tuple[CiState, ...] = ("red", "asks")
Mergeable = Literal["yes", "behind", "conflicts", "unknown"]  # "behind": a rule wants the base merged first
Loss = Literal["suspended", "removed"]


class PlanFile(Model):
    path: str
    blob: str = ""
    text: str = ""
    trouble: Literal["missing", "large", "elsewhere"] | None = None


class Issue(Model):
    title: str
    body: str
    file: PlanFile | None = None  # that it names as its plan, unless an approval has pinned it
    open: bool
    gone: bool = False  # deleted, or transferred
    read_at: float | None = None  # by GitHub's clock


class Addition(Model):
    """A writer's comment on the issue."""

    id: int
    by: str
    text: str


class Pull(Model):
    number: int
    open: bool
    merged: bool
    mergeable: Mergeable = "yes"
    head: str = ""
    branch: str | None = None  # None for a fork
    base: str = ""
    default_branch: str = ""
    merged_as: str = ""  # the commit that the merge left on the base
    author: str = ""
    author_may_write: bool = False  # read only when the review of a fork starts
    title: str = ""
    body: str = ""


class Remark(Model):
    """One thing that a person wrote in a review."""

    text: str
    path: str | None = None
    line: int | None = None
    thread: int | None = None
    is_reply: bool = False


class Branch(Model):
    head: str | None  # None if there is no such branch
    pushes: list[Push] | None = None  # by people, since `Loop.unattributed` or else the loop's head
    unlisted: bool = False  # GitHub's record lacks some push since then
    patched: bool = False  # a file of the loop's pending patch is no longer as the patch found it


class CiRun(Model):
    name: str
    state: CiState
    log: str = ""  # for a red one, the output of the step that failed
    url: str = ""
    rerun: int | None = None  # its workflow run, if that is a first attempt and safe to run again
    by_another_app: bool = False  # it is a check run, and no job of Actions
    run_ended: bool = True  # other jobs of that run may still be at work
    on_base: "CiRun | None" = None  # for a red one, its last verdict on the base, or the re-run of that
    red_before: bool = False  # on an earlier commit of the base, which the head has or its CI merged
    red_twice: bool = False  # for a verdict on the base: it is a re-run's, or the one before was red too


class Ci(Model):
    head: str
    runs: list[CiRun] = []
    expected: bool = False  # there are no runs yet, but the repository seems to have CI


class Rule(Model):
    type: str
    parameters: dict[str, Any] = {}


class Setup(Model):
    """The repository as a loop would start on it."""

    default_branch: str
    default_sha: str | None  # None if the repository is empty
    config_text: str | None = None
    misnamed_config: bool = False  # there is none, but there is one with the other YAML suffix
    has_workflow: bool = True
    has_rulesets: bool = True  # the Free plan gives a private repository none
    base_branch: str
    base_sha: str | None
    branch_rules: list[Rule] = []  # of the rulesets on the loop's own branch
    branch_in_the_way: str | None = None  # git cannot have both `a` and `a/b`
    app_email: str = ""
    can_probe: bool = False  # jobs run real agents here, so one can be asked a trial question
    base_rules: list[Rule] = []
    rehearsal: bool = False


class Exposure(Frozen):
    """A job of the repository's own CI that would run the builder's code, and what it would give that code."""

    workflow: str  # the file's name
    job: str = ""  # empty if the file cannot be read
    event: str = ""
    secrets: list[str] = []  # `*` stands for all of them
    writes: list[str] = []  # of its token's permissions
    default_token: Literal["write", "unknown"] | None = None  # it states no permissions, so it has the repository's
    environment: str = ""
    only_on_the_branch: bool = False  # the base's copy of the file is safe


class RunFacts(Model):
    id: int
    attempt: int
    status: str
    url: str
    conclusion: str = ""
    has_artifact: bool = False
    cause: str = ""  # GitHub's words for why it failed
    trouble: Literal["storage", "startup", "held"] | None = None  # a cause that another try would meet again
    queued: bool = False  # its `work` job has no runner yet
    began_at: float | None = None  # when that job got one, if the run is still under way


class OrderFacts(Model):
    run: RunFacts | None = None
    run_id: int | None = None  # of the run that owns it
    result: Result | None = None


class Ahead(Model):
    """GitHub shows a later state of the loop than the database has."""

    orders: int


class Facts(Model):
    now: float
    sender_may_write: bool = False
    dismissed_at: float | None = None  # when `cancel` was written here, before there was any loop
    loops_ahead: int = 0  # of this repository: at work, or longer in the queue
    issue: Issue | None = None
    additions: list[Addition] = []
    branch: Branch | None = None
    base: Branch | None = None
    pull: Pull | None = None
    ci: Ci | None = None
    setup: Setup | None = None
    exposures: list[Exposure] = []
    earlier_review: dict[str, Any] | None = None  # an `EarlierReview`
    order: OrderFacts | None = None
    cut_off: Loss | None = None  # then nothing could be read on GitHub
    default_branch: str | None = None
    ahead: Ahead | None = None
    base_rewound: bool = False  # it no longer has the commit that we last saw there
    new_base: str | None = None  # the name of `base`
    head_held_by: int | None = None  # the number of a loop that owns the pull request's head
    head_since: float | None = None  # when we first reported on that head
    remarks: list[Remark] = []
    thread_finding: str | None = None  # the reviewer's finding in whose thread the command was written
