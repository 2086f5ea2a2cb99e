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


class Entry(Model):
    what: ClassVar[str]

    @classmethod
    def among(cls, stored: Iterable[Any]) -> list[Self]:
        """The entries of this kind, from a journal's rows or from a decision's effects."""
        return [cls.model_validate(each.data) for each in stored if getattr(each, "what", None) == cls.what]


class Started(Entry):
    what = "start"
    by: str


class Planned(Entry):
    what = "planned"
    status: str
    decisions: int


class Explored(Entry):
    what = "idea"
    directions: int


class Refined(Entry):
    what = "refined"
    comments: int


class PlanShown(Entry):
    what = "plan_shown"
    digest: str
    amendment: bool


class Approved(Entry):
    what = "approved"
    by: str
    digest: str
    amendment: bool


class Split(Entry):
    what = "split"
    parts: int


class PartBegun(Entry):
    what = "part"
    place: int
    title: str


class SentBack(Entry):
    what = "compliance"
    verdict: str


class QuizTaken(Entry):
    what = "quiz"
    by: str
    passed: bool


class SlotWanted(Entry):
    what = "queued"
    ahead: int


class Dispatched(Entry):
    what = "dispatch"
    order: str
    task: TaskName
    attempt: int
    racer: int | None = None


class Redelivered(Entry):
    what = "redeliver"
    order: str
    conclusion: str


class Charged(Entry):
    what = "cost"
    order: str
    task: TaskName
    of_round: int
    usage: Usage
    assumed: bool


class Failed(Entry):
    what = "failure"
    order: str
    task: TaskName
    kind: FailureKind
    detail: str


class CutOff(Entry):
    what = "cut_off"
    by: Limit
    commits: int


class SmallModelRefused(Entry):
    what = "small_model"
    model: str


class GateFired(Entry):
    what = "gate"
    gate: str
    reason: str | dict[str, Any]

    @property
    def on_a_command(self) -> bool:
        """Whether it refused a person's command, which costs nothing and says nothing about the agents."""
        return isinstance(self.reason, str) and self.reason.startswith("/humanize ")


class AppPushed(Entry):
    what = "push"
    head: str


class PersonPushed(Entry):
    what = "foreign_push"
    head: str


class Conflicted(Entry):
    what = "conflict"
    task: TaskName
    paths: list[str]


class MergedBase(Entry):
    what = "merged_base"
    head: str


class BaseChanged(Entry):
    what = "base_changed"
    old: str
    new: str


class Measured(Entry):
    what = "metric"
    value: float
    record: bool


class RaceDecided(Entry):
    what = "race"
    winner: int | None
    attempts: int


class Undone(Entry):
    what = "undone"
    to: str


class ReviewAsked(Entry):
    what = "review_asked"
    by: str
    head: str


class ReviewTaken(Entry):
    what = "review"
    task: TaskName
    verdict: str | None
    decision: Decision | None
    criteria: dict[str, CriterionStatus]
    rejected: list[str]


class FindingMoved(Entry):
    what = "finding"
    id: str
    priority: int
    status: FindingStatus
    title: str | None = None
    by: str | None = None


class Ruled(Entry):
    what = "ruling"
    id: str
    ruling: Ruling


class Deferred(Entry):
    what = "deferred"
    id: str
    by: str
    reason: str


class PatchProposed(Entry):
    what = "patch_proposed"
    paths: list[str]


class PatchRead(Entry):
    what = "patch_read"
    summary: str


class PatchPushed(Entry):
    what = "patch_pushed"


class PatchDeclined(Entry):
    what = "patch_declined"
    by: str
    reason: str


class Asked(Entry):
    what = "question"
    id: str
    asked_by: str


class Answered(Entry):
    what = "answer"
    id: str
    by: str


class Noted(Entry):
    what = "note"
    by: str
    text: str


class Interrupted(Entry):
    what = "interrupted"
    order: str


class Stalled(Entry):
    what = "stall"
    why: Note
    in_a_row: int


class Accepted(Entry):
    what = "accepted"


class ClearanceMade(Entry):
    what = "cleared"
    head: str


class VerdictKept(Entry):
    what = "verdict_kept"
    head: str


class Reverted(Entry):
    what = "reverted"


class Reopened(Entry):
    what = "reopen"


class Paused(Entry):
    what = "pause"
    by: str


class Resumed(Entry):
    what = "resume"
    by: str


class Released(Entry):
    what = "release"
    by: str
    reason: str
    head: str


class Merged(Entry):
    what = "merged"


class Reconnected(Entry):
    what = "reconnected"


class Halted(Entry):
    what = "halt"
    kind: HaltKind
    why: Note


class Analysed(Entry):
    what = "analysis"
    pressure: Pressure


class Adopted(Entry):
    what = "adopt"
    id: str
    by: str


class SuggestionMade(Entry, Suggested):
    what = "suggestion"
