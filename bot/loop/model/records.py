"""The parts that a loop's state is made of."""

from typing import Any, Literal

from bot.loop.model.facts import CiRun
from bot.loop.model.note import Note
from gates.config.metric import Metric
from gates.model import Model
from gates.plan import Plan
from gates.protocol.answers import BuildAnswer, CriterionStatus, Lane
from gates.protocol.diff import Spot
from gates.protocol.order import Carry
from gates.protocol.result import CommandRun, Usage
from gates.rules import Verdict

HaltKind = Literal["complete", "cancel", "maxiter", "budget", "stop", "blocked", "unexpected"]
FindingStatus = Literal["open", "contested", "fixed", "withdrawn", "queued", "waived"]


class Repo(Model):
    id: int
    name: str  # owner/name
    installation: int


class Pin(Model):
    """The file that a plan was read from."""

    path: str
    blob: str
    named_in: str  # the digest of the issue's own text


class Contract(Model):
    """A plan's text as it was shown, and what was read from it."""

    title: str
    text: str
    digest: str
    plan: Plan
    shown_at: float
    file: Pin | None = None
    approved_by: str | None = None


class Options(Model):
    """What the flags of `approve` chose. `overrides` are config keys, and outlive a re-read of the file."""

    skip_quiz: bool = False
    builder_answers: bool = False
    privacy: bool = False
    base_branch: str | None = None
    overrides: dict[str, Any] = {}


class Origin(Model):
    """Someone's own pull request, on which a loop reviews and fixes without a plan."""

    author: str
    branch: str | None  # None where we must never push: a fork, or the default branch
    asked_about: str = ""  # the head that a writer last asked to have reviewed


class Release(Model):
    by: str
    reason: str


class Halt(Model):
    kind: HaltKind
    why: Note
    at: float


class Next(Model):
    """The turn that is owed. It starts as soon as nothing holds it back."""

    task: str
    attempt: int = 0  # earlier tries that failed
    counted: bool = False  # its round is already counted
    not_before: float = 0
    data: dict[str, Any] = {}  # what only this task needs


class Turn(Model):
    """An order that is not settled yet."""

    id: str
    task: str
    round: int
    sha: str
    attempt: int = 0
    data: dict[str, Any] = {}
    allowance: Usage
    deadline: float
    stage: Literal["dispatched", "running", "pushing", "keeping"] = "dispatched"
    superseded: bool = False  # its cost still counts; nothing else does
    run_id: int | None = None
    run_url: str | None = None
    ref: str = ""  # the default branch when it started
    queued_run: int | None = None  # seen waiting for a runner
    queued_since: float = 0
    redeliveries: int = 0
    ended_attempts: int = 0  # of its run, that were dealt with
    cancelled: bool = False  # its run overstayed
    stranded: bool = False  # its work is paid for and cannot be delivered, so it waits for `resume`
    landing: "Landing | None" = None


class Landing(Model):
    """Commits that have been judged, and wait to reach the branch or the app."""

    head: str
    tree: str
    keeps_verdict: bool = False
    lacks_base: bool = False
    touched: list[str] = []
    failed: list[Verdict] = []
    failed_commands: list[CommandRun] = []


class Round(Model):
    number: int
    task: str
    phase: str
    recovery: bool = False
    answer: BuildAnswer | None = None
    commits: list[str] = []  # the newest, one line each
    head: str | None = None
    tree: str | None = None
    tree_is: Literal["new", "unchanged", "seen"] = "new"
    turned_back: list[str] = []  # ids of the gates that did it
    judged: bool = False
    review: str = ""  # the reviewer's summary
    verdict: str | None = None
    criteria: dict[str, CriterionStatus] = {}
    rejected_claims: list[str] = []
    weakened_tests: list[Spot] = []  # of those that earlier rounds wrote
    stall: Note | None = None


class CriterionState(Model):
    status: CriterionStatus = "NOT_MET"
    evidence: str = ""


class Ruling(Model):
    by: str
    action: Literal["waive", "fix"]
    reason: str = ""


class Finding(Model):
    id: str
    priority: int
    lane: Lane
    title: str
    body: str = ""
    path: str | None = None
    line: int | None = None
    status: FindingStatus
    round: int
    raised_by: str | None = None  # a person's login; None for the reviewer
    thread: int | None = None  # the first comment of the review thread in which they raised it
    reviewer_note: str = ""
    disputes: list[str] = []
    conflicts_with: str | None = None
    ruling: Ruling | None = None
    settled_in: int | None = None  # the round in which it stopped being open

    @property
    def blocks(self) -> bool:
        return self.status in ("open", "contested")


class Question(Model):
    id: str
    text: str
    asked_by: str
    answer: str | None = None
    answered_by: str | None = None


class Progress(Model):
    """The best that the loop has done, to tell real progress from a reviewer's optimism."""

    best: dict[str, int] = {}
    fewest_blockers: int | None = None
    idle: int = 0
    stalls: int = 0
    trees: list[str] = []


class Clearance(Model):
    """The reviewer found this tree free of blockers, with every required criterion of this plan met."""

    head: str
    tree: str
    patch_id: str
    plan: str


class Conflict(Model):
    """A merge of the base that a builder must finish."""

    base: str
    paths: list[str]


class CiWait(Model):
    head: str
    since: float
    until: float = 0
    pending: list[str] = []


class Setback(Model):
    """Why the builder's last turn was turned back, for its next one."""

    gates: list[Verdict] = []
    commands: list[CommandRun] = []
    ci: list[CiRun] = []
    carry: Carry | None = None
    note: Note | None = None


Turn.model_rebuild()


class Reading(Model):
    round: int | None  # None for the base
    head: str
    value: float
    record: bool  # it bettered the best before it by more than the noise


class Oracles(Model):
    head: str = ""  # the commit that `failing`, `short` and `feedback` speak of
    baseline: dict[str, bool] = {}  # by command: it fails on the base, and has not passed in this loop yet
    failing: list[CommandRun] = []  # only commands that fail on the base too
    short: bool = False  # the metric misses its target, or the simplifying pass made it worse
    feedback: list[CommandRun] = []
    metric: Metric | None = None  # what `readings` were taken with
    readings: list[Reading] = []
    gained_in: int | None = None  # the last round that set a record, or made a failing command pass

    @property
    def best(self) -> float | None:
        return next((reading.value for reading in reversed(self.readings) if reading.record), None)

    @property
    def objects(self) -> bool:
        return bool(self.failing or self.short)

    @property
    def on_target(self) -> bool:
        """Once the target has been reached, noise does not lose it again."""
        metric, values = self.metric, [reading.value for reading in self.readings]
        if metric is None or metric.target is None or not values:
            return False
        reached = any(metric.gain(value, metric.target) >= 0 for value in values)
        return reached and not metric.falls_behind(values[-1], metric.target)
