"""The parts that a loop's state is made of."""

import hashlib
import json
from typing import Any, Literal, Self

from bot.loop.model.facts import CiRun
from bot.loop.model.note import Note
from bot.loop.model.transitions import HaltKind, Phase
from gates.config.keys import Config
from gates.config.metric import Metric
from gates.model import Frozen, Model
from gates.plan import Plan
from gates.protocol.answers import BuildAnswer, CriterionStatus, Lane, NoteStatus
from gates.protocol.diff import DiffFacts, Hunks, ProposedPatch, Spot
from gates.protocol.evidence import Replay
from gates.protocol.order import Carry
from gates.protocol.result import CommandRun, LeftOut
from gates.protocol.samples import Comparison, Samples, may_be_worse
from gates.protocol.tasks import TaskName
from gates.rules import Verdict

Limit = Literal["allowance", "timeout"]  # of one turn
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


class PlanVersion(Model):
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


class FromIssue(Frozen):
    """The usual source of a loop: an issue with a plan."""

    kind: Literal["issue"] = "issue"


class AdoptedPull(Frozen):
    """Someone's own pull request, on which a loop reviews and fixes without a plan."""

    kind: Literal["pull"] = "pull"
    author: str
    branch: str | None  # None where we must never push: a fork, or the default branch
    asked_about: str = ""  # the head that a writer last asked to have reviewed


class Trusted(Frozen):
    """The default branch, and its commit that the config was read from."""

    branch: str = ""
    sha: str = ""


class Base(Frozen):
    branch: str = ""
    sha: str = ""  # pinned at approval
    tip: str = ""  # where the branch is now


class Tip(Frozen):
    sha: str = ""  # the base's commit until the first push
    pushed: bool = False
    tree: str | None = None  # this and the next two are None until a job has measured the commit
    merge_base: str | None = None
    patch_id: str | None = None

    def measured(self, diff: "Diff | DiffFacts") -> Self:
        """The head with these facts. A job's facts say nothing of the head once it has moved on."""
        if diff.head != self.sha:
            return self
        return self.replace(tree=diff.tree, merge_base=diff.merge_base, patch_id=diff.patch_id)


class Release(Model):
    by: str
    reason: str


class Round(Model):
    number: int
    task: TaskName
    phase: Phase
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
    left_out: list[LeftOut] = []
    totals: dict[str, int] = {}  # the length of each list above, before it was cut
    too_large: bool = False  # to deliver
    cut_off_by: Limit | None = None  # so it has commits, and no answer
    mends_ci: bool = False
    winner: int | None = None  # the attempt that it kept, if it was a race
    undone: bool = False
    stall: Note | None = None


class CriterionState(Model):
    status: CriterionStatus = "NOT_MET"
    evidence: str = ""


class Deferral(Frozen):
    """A maintainer has taken a criterion out of what this loop must meet."""

    by: str
    reason: str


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
    seen_in: str | None = None  # the command, from the supervisor's log, that reproduced it
    reviewer_note: str = ""
    disputes: list[str] = []
    rebuttals: list[str] = []  # the reviewer's last reasons for keeping it open after a dispute
    conflicts_with: str | None = None
    ruling: Ruling | None = None
    settled_in: int | None = None  # the round in which it stopped being open

    @property
    def blocks(self) -> bool:
        return self.status in ("open", "contested")

    @property
    def is_a_persons(self) -> bool:
        """Whether a person raised the finding or ruled on it."""
        return bool(self.raised_by or self.ruling)


class Question(Model):
    id: str
    text: str
    asked_by: str
    answer: str | None = None
    answered_by: str | None = None
    asked_at: float | None = None


class Guidance(Frozen):
    """A maintainer's note to both agents. It is no finding, and no part of a clearance's basis."""

    number: int
    by: str
    text: str
    round: int
    read: bool = False  # it has been in a builder's or a reviewer's prompt
    comment: int | None = None  # the id of a plain comment
    halts: int = 0
    status: NoteStatus | None = None  # by the last review, if it said
    evidence: str = ""

    @property
    def id(self) -> str:
        return f"N-{self.number}"


class Progress(Model):
    """The best that the loop has done, to tell real progress from a reviewer's optimism."""

    best: dict[str, int] = {}
    fewest_blockers: int | None = None
    idle: int = 0
    stalls: int = 0
    trees: list[str] = []


class Diff(Frozen):
    """A commit, and the change that it makes to its base."""

    head: str
    tree: str
    merge_base: str | None = None  # version 0.1.0 did not store it
    patch_id: str

    @staticmethod
    def of(facts: "Diff | DiffFacts") -> "Diff":
        return Diff(head=facts.head, tree=facts.tree, merge_base=facts.merge_base, patch_id=facts.patch_id)


class Basis(Frozen):
    """Digests of what a turn was given to judge by."""

    plan: str
    rules: str  # the config keys that decide what passes
    commands: str  # those of them that decide whether `verify` does
    answers: str

    @classmethod
    def of(cls, plan: str, config: Config, questions: list[Question]) -> Self:
        """Digests what a verdict rests on. A new key under `metric` changes no digest while it has its default."""
        metric = config.metric and config.metric.model_dump(mode="json", exclude_defaults=True)
        rules = [config.setup, config.verify, metric, config.protected, config.block_at]
        answers = {each.id: each.answer for each in questions if each.answer}
        return cls(plan=plan, rules=_digest(rules), commands=_digest(rules[:2]), answers=_digest(answers))


class Clearance(Diff):
    """The reviewer found this diff free of blockers, by this basis."""

    basis: Basis
    met: list[str]
    metric: float | None = None  # as it was read there

    @property
    def plan(self) -> str:
        return self.basis.plan


class ReviewState(Frozen):
    """What `verify` and the reviewer have passed. Only `clearance.py` writes it."""

    verified: str | None = None  # the last head on which `verify` passed
    verified_by: str = ""  # the digest of the commands that ran
    first: str | None = None  # the head of the first code review
    clearance: Clearance | None = None
    but_for_criteria: Clearance | None = None  # of a code review that missed only criteria, should they be deferred
    carries: list[Diff] = []  # each a clean merge of the base into the one before


class Assessment(Frozen):
    """The code for which the open findings are known to stand, so that a review would add nothing."""

    head: str
    round: int  # the last that had landed. A later one may answer a finding and change no code
    wants_more: bool  # the builder has work to do even if no finding blocks
    for_criteria: bool = False  # a review ruled on this code, and that work is only the criteria that it missed


class Simplification(Frozen):
    begun: bool = False
    outcome: Literal["failed", "ended"] | None = None  # "failed" until the branch is back at the cleared tree
    halt: tuple[HaltKind, Note] | None = None  # what the reviewer of a failed pass asked for, to follow the revert
    lines: dict[str, Hunks] = {}  # what the pass changed in the cleared tree


class DiffNotes(Frozen):
    """What the last turn's diff gives the reviewer to look at."""

    weakened_tests: list[Spot] = []
    said_generated: list[str] = []  # files over the size limit: on their own header's word, or as no source code
    totals: dict[str, int] = {}  # the length of each list, before it was cut


class Conflict(Frozen):
    """A merge of the base that a builder must finish."""

    base: str
    paths: list[str]


class Merging(Frozen):
    due: str = ""  # the base's commit that git is to merge
    conflict: Conflict | None = None
    tried: tuple[str, str] | None = None  # the head, and the base's commit
    asks: int = 0  # how often GitHub has not known yet whether it can merge


class Unattributed(Frozen):
    """The branch has moved, and GitHub has yet to say by whose pushes."""

    since: str = ""  # the last head that is accounted for, if any is
    asks: int = 0
    again_at: float = 0


class Rejection(Model):
    """Why the builder's last turn was turned back, for its next one."""

    gates: list[Verdict] = []
    commands: list[CommandRun] = []
    ci: list[CiRun] = []
    carry: Carry | None = None
    attempts: dict[int, Carry] = {}  # the work so far of each builder, in a race that was stopped for a note
    note: Note | None = None

    @property
    def carries(self) -> list[Carry]:
        return [each for each in (self.carry, *self.attempts.values()) if each]

    def carry_for(self, racer: int | None) -> Carry | None:
        return self.carry or self.attempts.get(racer or 1)


class Proposal(Frozen):
    """The builder's last patch for protected paths. Only a person applies it."""

    round: int
    patch: ProposedPatch
    reason: str
    status: Literal["unread", "offered", "pushed", "dropped"] = "unread"
    review: str = ""  # empty if the reviewer failed to read it
    dropped_for: Note | None = None


class Reading(Model):
    """What one job found of a commit's metric. Version 0.1.0 stored only the first four fields."""

    round: int | None  # None for the base
    head: str
    value: float  # the median
    record: bool  # it bettered the best before it
    tree: str | None = None
    merge_base: str | None = None
    samples: Samples = []
    base: Samples = []  # this and the next were read in turn with `samples`
    best: Samples = []
    change: Comparison | None = None  # from the code that it had to beat, if there is any
    too_few: bool = False  # the readings did not make every comparison plain
    leads: bool = False  # it looked better than the best on too few readings, so later code is held against it
    unread: list[str] = []  # the names of the other commits that the job could not measure
    doubted: bool = False  # its gain does not count, since a P0 finding stands against its tree
    undone: bool = False

    @property
    def is_ahead(self) -> bool:
        return self.record or self.leads


class Loser(Frozen):
    """An attempt that did not win its race."""

    round: int
    attempt: int
    result: Literal["lost", "wrong", "empty", "failed"]
    idea: str = ""
    why: str = ""
    samples: Samples = []


class Footing(Frozen):
    """The last code that was measured, reviewed and kept, with what the loop knew of it."""

    head: str
    merge_base: str
    basis: Basis
    round: int = 0
    brought: str = ""
    criteria: dict[str, CriterionState] = {}
    feedback: list[CommandRun] = []


class Undo(Frozen):
    """A revert that is due for as long as `head` is the loop's."""

    head: str
    to: Footing
    halt: tuple[HaltKind, Note] | None = None  # what the reviewer asked for, to follow the revert


class Evidence(Model):
    """The commands that reviewers cited, and that run on each later head."""

    replays: dict[str, Replay] = {}  # by the id of a criterion or a finding
    ran_on: tuple[str, str] | None = None  # the head on which they last ran with no oracle objecting, and its rules
    verify_seconds: float = 0  # that the oracles last took
    sent_back: dict[str, int] = {}  # by finding: how often it was called fixed while its probe failed


class EarlierReview(Model):
    """What `humanize-bot review` found on this branch the last time. A new loop starts with it."""

    base: str
    findings: list[Finding]
    probes: dict[str, Replay]


class RefusedHosts(Model):
    """What the network gate refused the loop's jobs, each as the entry under `network` that would allow it."""

    entries: list[str] = []  # the newest first
    halted_for: list[str] = []  # those that stopped `setup`, so that a maintainer has been asked about them


class Oracles(Model):
    head: str = ""  # the commit that `failing`, `short` and `feedback` speak of
    baseline: dict[str, bool] = {}  # by command: it fails on the base, and has not passed in this loop yet
    before: dict[str, str] = {}  # by command: the fingerprint of its failure before the last round, at first the base's
    failing: list[CommandRun] = []  # only commands that fail on the base too
    short: bool = False  # the metric misses its target, is worse than the base's, or fell for nothing
    feedback: list[CommandRun] = []
    metric: Metric | None = None  # what `readings` were taken with
    readings: list[Reading] = []
    losers: list[Loser] = []
    gained_in: int | None = None  # the last round that bettered the metric, or made a failing command pass
    footing: Footing | None = None
    undo: Undo | None = None
    waiver: Ruling | None = None  # of being worse than the base

    @property
    def kept(self) -> list[Reading]:
        return [reading for reading in self.readings if not reading.undone]

    @property
    def standing(self) -> Reading | None:
        return next(reversed(self.kept), None)

    @property
    def best(self) -> Reading | None:
        return next((each for each in reversed(self.kept) if each.is_ahead and not each.doubted), None)

    @property
    def bar(self) -> Reading | None:
        """What the next round must beat: the best, unless a loss has been kept since."""
        moved = (each for each in reversed(self.kept) if each.is_ahead or each.change in ("better", "worse"))
        return next((each for each in moved if not each.doubted), None)

    @property
    def is_below_base(self) -> bool:
        return bool(self.metric and (last := self.standing) and may_be_worse(self.metric, last.samples, last.base))

    @property
    def is_below_best(self) -> bool:
        return bool(self.metric and (last := self.standing) and may_be_worse(self.metric, last.samples, last.best))

    @property
    def objects(self) -> bool:
        return bool(self.failing or self.short)

    @property
    def on_target(self) -> bool:
        """Whether the metric meets its target. Once the target has been reached, noise does not lose it again."""
        metric, values = self.metric, [reading.value for reading in self.kept]
        if metric is None or metric.target is None or not values:
            return False
        reached = any(metric.gain(value, metric.target) >= 0 for value in values)
        return reached and not metric.falls_behind(values[-1], metric.target)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]
