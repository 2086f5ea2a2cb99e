"""The entries of a loop's journal. Each is stored as its `what` and its fields, so neither may change its name."""

from collections.abc import Iterable
from typing import Any, ClassVar, Self

from bot.loop.model.note import Note
from bot.loop.model.records import FindingStatus, Limit, Ruling
from bot.loop.model.suggestions import Suggested
from bot.loop.model.transitions import HaltKind
from gates.model import Model
from gates.protocol.answers import CriterionStatus, Decision, Pressure
from gates.protocol.result import FailureKind, Usage
from gates.protocol.tasks import TaskName


class JournalFact(Model):
    what: ClassVar[str]

    @classmethod
    def among(cls, stored: Iterable[Any]) -> list[Self]:
        """The entries of this kind, from a journal's rows or from a decision's effects."""
        return [cls.model_validate(each.data) for each in stored if getattr(each, "what", None) == cls.what]


class Started(JournalFact):
    what = "start"
    by: str


class Planned(JournalFact):
    what = "planned"
    status: str
    decisions: int


class Explored(JournalFact):
    what = "idea"
    directions: int


class Refined(JournalFact):
    what = "refined"
    comments: int


class PlanShown(JournalFact):
    what = "plan_shown"
    digest: str
    amendment: bool


class Approved(JournalFact):
    what = "approved"
    by: str
    digest: str
    amendment: bool


class Split(JournalFact):
    what = "split"
    parts: int


class PartBegun(JournalFact):
    what = "part"
    place: int
    title: str


class SentBack(JournalFact):
    what = "compliance"
    verdict: str


class QuizTaken(JournalFact):
    what = "quiz"
    by: str
    passed: bool


class SlotWanted(JournalFact):
    what = "queued"
    ahead: int


class Dispatched(JournalFact):
    what = "dispatch"
    order: str
    task: TaskName
    attempt: int
    racer: int | None = None


class Redelivered(JournalFact):
    what = "redeliver"
    order: str
    conclusion: str


class Charged(JournalFact):
    what = "cost"
    order: str
    task: TaskName
    of_round: int
    usage: Usage
    assumed: bool


class Failed(JournalFact):
    what = "failure"
    order: str
    task: TaskName
    kind: FailureKind
    detail: str


class CutOff(JournalFact):
    what = "cut_off"
    by: Limit
    commits: int


class SmallModelRefused(JournalFact):
    what = "small_model"
    model: str


class GateFired(JournalFact):
    what = "gate"
    gate: str
    reason: str | dict[str, Any]

    @property
    def on_a_command(self) -> bool:
        """Whether it refused a person's command, which costs nothing and says nothing about the agents."""
        return isinstance(self.reason, str) and self.reason.startswith("/humanize ")


class AppPushed(JournalFact):
    what = "push"
    head: str


class PersonPushed(JournalFact):
    what = "foreign_push"
    head: str


class Conflicted(JournalFact):
    what = "conflict"
    task: TaskName
    paths: list[str]


class MergedBase(JournalFact):
    what = "merged_base"
    head: str


class BaseChanged(JournalFact):
    what = "base_changed"
    old: str
    new: str


class Measured(JournalFact):
    what = "metric"
    value: float
    record: bool


class RaceDecided(JournalFact):
    what = "race"
    winner: int | None
    attempts: int


class Undone(JournalFact):
    what = "undone"
    to: str


class ReviewAsked(JournalFact):
    what = "review_asked"
    by: str
    head: str


class ReviewTaken(JournalFact):
    what = "review"
    task: TaskName
    verdict: str | None
    decision: Decision | None
    criteria: dict[str, CriterionStatus]
    rejected: list[str]


class FindingMoved(JournalFact):
    what = "finding"
    id: str
    priority: int
    status: FindingStatus
    title: str | None = None
    by: str | None = None


class Ruled(JournalFact):
    what = "ruling"
    id: str
    ruling: Ruling


class Deferred(JournalFact):
    what = "deferred"
    id: str
    by: str
    reason: str


class PatchProposed(JournalFact):
    what = "patch_proposed"
    paths: list[str]


class PatchRead(JournalFact):
    what = "patch_read"
    summary: str


class PatchPushed(JournalFact):
    what = "patch_pushed"


class PatchDeclined(JournalFact):
    what = "patch_declined"
    by: str
    reason: str


class Asked(JournalFact):
    what = "question"
    id: str
    asked_by: str


class Answered(JournalFact):
    what = "answer"
    id: str
    by: str


class Noted(JournalFact):
    what = "note"
    by: str
    text: str


class Interrupted(JournalFact):
    what = "interrupted"
    order: str


class Stalled(JournalFact):
    what = "stall"
    why: Note
    in_a_row: int


class Accepted(JournalFact):
    what = "accepted"


class ClearanceMade(JournalFact):
    what = "cleared"
    head: str


class VerdictKept(JournalFact):
    what = "verdict_kept"
    head: str


class Reverted(JournalFact):
    what = "reverted"


class Reopened(JournalFact):
    what = "reopen"


class Paused(JournalFact):
    what = "pause"
    by: str


class Resumed(JournalFact):
    what = "resume"
    by: str


class Released(JournalFact):
    what = "release"
    by: str
    reason: str
    head: str


class Merged(JournalFact):
    what = "merged"


class Reconnected(JournalFact):
    what = "reconnected"


class Halted(JournalFact):
    what = "halt"
    kind: HaltKind
    why: Note


class Analysed(JournalFact):
    what = "analysis"
    pressure: Pressure


class Adopted(JournalFact):
    what = "adopt"
    id: str
    by: str


class SuggestionMade(JournalFact, Suggested):
    what = "suggestion"
