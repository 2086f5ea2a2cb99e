"""What agents answer. The descriptions go to the model as part of the schema."""

import posixpath
from typing import Any, Literal

from pydantic import Field, field_validator, model_validator

from gates.model import Model

CriterionStatus = Literal["MET", "PARTIAL", "NOT_MET", "DEFERRED", "BLOCKED"]
NoteStatus = Literal["followed", "not_followed", "asks_nothing"]
Lane = Literal["mainline", "blocking", "queued"]
Decision = Literal["CONTINUE", "COMPLETE", "STOP", "BLOCKED"]
Pressure = Literal["review tail", "convergence", "scope", "artifact state", "evidence", "nothing much"]
Category = Literal[
    "iteration_efficiency",
    "feedback_loop",
    "stagnation",
    "review_effectiveness",
    "plan_execution",
    "verification_gap",
    "phase_transition",
    "scope_management",
    "general",
]


class Claim(Model):
    criterion: str = Field(description="The id of a criterion that you believe is now met.")
    evidence: str = Field(description="What a sceptic can run or read to confirm it.")


class Response(Model):
    finding: str = Field(description="A finding's id, such as F-3.")
    action: Literal["fixed", "disputed", "queued"]
    note: str = ""


class LessonDelta(Model):
    action: Literal["none", "add", "update"] = "none"
    ids: list[str] = []
    notes: str = ""


class PullText(Model):
    title: str = Field("", description="One line of plain text for the whole change, not only for this round.")
    description: str = Field("", description="For whoever merges it: what changes, why, and what breaks.")


class BuildAnswer(Model):
    objective: str = Field(description="The one thing this round set out to do, in a line.")
    target_criteria: list[str] = Field([], description="Ids of the criteria that the objective serves.")
    summary: str = Field(description="What changed, what you ran and with what result, and what remains.")
    claims: list[Claim] = []
    responses: list[Response] = Field([], description="One for each open finding.")
    questions: list[str] = Field([], description="Only what a maintainer must decide before work can go on.")
    blocked: str | None = Field(None, description="What the environment lacks, if that stops the work; else null.")
    proposal: str | None = Field(None, description="If you edited protected paths: why a maintainer should push that.")
    lesson_delta: LessonDelta = LessonDelta()
    memo: str = Field("", description="What you want to remember in your next round. The reviewer never sees it.")
    pull_request: PullText | None = Field(None, description="The pull request's text. Null keeps the last one.")


class CriterionRuling(Model):
    id: str
    status: CriterionStatus
    evidence: str = Field("", description="What you ran or read, or what is missing.")
    proved_by: int | None = Field(None, description="The number of your run that passes because it is met; else null.")


class NewFinding(Model):
    priority: int = Field(ge=0, le=9, description="0 is the most severe.")
    lane: Lane
    title: str = Field(min_length=1)
    body: str = Field("", description="How it fails, every place it occurs, and one definite way to mend it.")
    path: str | None = Field(None, description="Relative to the repository's root.")
    line: int | None = None
    repeats: str | None = Field(None, description="The id of a ledger finding about the same fault; else null.")
    reverses: str | None = Field(None, description="The id of a ledger finding whose fix this would undo; else null.")
    reproduced_by: int | None = Field(None, description="The number of your run that fails on this fault; else null.")

    @model_validator(mode="before")
    @classmethod
    def _titled(cls, data: Any) -> Any:
        """Takes a blank title from the body. One missing title is no reason to lose a whole review."""
        if isinstance(data, dict) and isinstance(title := data.get("title"), str) and not title.strip():
            return data | {"title": str(data.get("body") or "").strip().partition("\n")[0][:100] or "(no title)"}
        return data

    @field_validator("path")
    @classmethod
    def _as_git_spells_it(cls, path: str | None) -> str | None:
        normal = posixpath.normpath((path or "").strip())
        return None if normal == "." else normal


class EarlierRuling(Model):
    id: str
    status: Literal["fixed", "open", "withdrawn"]
    note: str = Field("", description="Why, if it stays open or is withdrawn.")


class NoteRuling(Model):
    id: str
    status: NoteStatus
    evidence: str = Field("", description="Where the change follows the note, or where it does not.")


class CodeReviewAnswer(Model):
    summary: str = Field(pattern=r"\S")
    criteria: list[CriterionRuling] = Field(description="One for every criterion of the plan.")
    findings: list[NewFinding] = Field(description="Every new finding. An empty list says that you found none.")
    earlier: list[EarlierRuling] = Field([], description="One for every open finding of the ledger.")
    notes: list[NoteRuling] = Field([], description="One for every note of the maintainers.")
    questions: list[str] = Field([], description="Only what a maintainer must decide before work can go on.")
    decision: Decision | None = Field(None, description="STOP or BLOCKED to end the loop; else null.")


class ReviewAnswer(CodeReviewAnswer):
    verdict: Literal["ADVANCED", "STALLED", "REGRESSED"]
    decision: Decision


class PatchAnswer(Model):
    summary: str = Field(pattern=r"\S", description="What the patch does and newly trusts, or what is wrong with it.")
    decision: Literal["PUSH", "REVISE"]


class NewLesson(Model):
    scope: str = Field(description="The paths or subjects where it applies, with commas between them.")
    problem: str
    root_cause: str
    solution: str
    constraints: str = Field("", description="When the solution does not hold.")


class Suggestion(Model):
    kind: Literal["config", "lesson", "advice"]
    category: Category = "general"
    title: str = Field(pattern=r"\S", description="The change, in a few words.")
    why: str = Field("", description="The rounds and figures that call for it.")
    key: str | None = Field(None, description="For `config`, the key; else null.")
    value: str | None = Field(None, coerce_numbers_to_str=True, description="For `config`, its new value; else null.")
    lesson: NewLesson | None = Field(None, description="For `lesson`; else null.")


class Analysis(Model):
    pressure: Pressure = Field(description="What cost this loop the most.")
    summary: str = Field(pattern=r"\S", description="A paragraph on why, from the record.")
    suggestions: list[Suggestion] = Field([], description="At most three, the most useful first. None is fine.")
