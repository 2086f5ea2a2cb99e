"""What agents answer while a plan is made. The descriptions go to the model as part of the schema."""

from typing import Annotated, Literal

from pydantic import Field

from gates.model import Model

Words = Annotated[str, Field(pattern=r"\S")]
Level = Literal["high", "medium", "low"]


class Exploration(Model):
    """The part of an `idea` order that its explorers get."""

    prompt: str
    count: int


class Direction(Model):
    name: Words = Field(description="Two to five words.")
    rationale: str = Field(description="One sentence: why this is worth a look, and how it differs from the others.")


class Directions(Model):
    title: Words = Field(description="Four to ten words that name the idea.")
    directions: list[Direction]


class CitedFile(Model):
    path: str = Field(description="A file or folder that you opened, relative to the repository's root.")
    shows: str


class Findings(Model):
    approach: Words
    evidence: list[CitedFile] = Field(description="Empty if the repository has no precedent.")
    risks: list[str]
    fit: Level = Field(description="How well it suits the way this repository is built.")
    size: Literal["small", "medium", "large"] = Field(description="Of the change.")
    confidence: Level


class ExploredDirection(Direction, Findings):
    pass


class IdeaAnswer(Model):
    title: str
    proposals: list[ExploredDirection] = Field(min_length=2)


class CritiqueAnswer(Model):
    relevant: bool = Field(description="False only if the draft is plainly not about this repository.")
    reason: str = Field("", description="Why it is not relevant, if so.")
    language: str = Field("", description="The language that the draft's author wrote in, named in English.")
    risks: list[str] = []
    missing_requirements: list[str] = []
    technical_gaps: list[str] = []
    alternatives: list[str] = []
    questions: list[str] = Field([], description="Only what a maintainer must decide.")
    candidate_criteria: list[str] = []


class Settled(Model):
    question: str = Field(description="The id of one of the reviewer's questions, such as Q-1.")
    answer: Words = Field(description="The answer, and where the draft or the repository gives it.")


class ChangeResponse(Model):
    change: str = Field(description="The id of a required change, such as C-1.")
    action: Literal["taken", "refused"]
    note: str = Field("", description="What you changed, or why you did not.")


class PlanAnswer(Model):
    plan: Words = Field(description="The whole plan, in Markdown.")
    settled: list[Settled] = []
    responses: list[ChangeResponse] = Field([], description="One for each required change.")
    questions: list[str] = Field([], description="Further things that only a maintainer can decide.")


class Change(Model):
    topic: Words
    position: str = Field(description="What must change, and what goes wrong otherwise.")


class Dispute(Model):
    topic: Words
    builder_position: str = ""
    reviewer_position: str = ""
    tradeoff: str = ""


class ChallengeAnswer(Model):
    agreements: list[str] = []
    required_changes: list[Change] = Field(description="An empty list says that the plan can be built as it is.")
    improvements: list[str] = Field([], description="Worth having, but not required.")
    unresolved: list[Dispute] = Field([], description="Choices that only a maintainer can make.")


class LedgerRow(Model):
    id: str = Field(description="The comment's id, such as CMT-1.")
    classification: Literal["question", "change_request", "research_request"]
    disposition: Literal["answered", "applied", "researched", "deferred", "resolved"]
    response: Words = Field(description="The answer, the findings, or what you changed. Name any assumption.")


class RefineAnswer(Model):
    plan: Words = Field(description="The whole plan, in Markdown.")
    summary: str = ""
    ledger: list[LedgerRow] = Field(description="Exactly one row for each comment.")


class QuizQuestion(Model):
    question: Words
    right: Words
    wrong: list[Words] = Field(min_length=3, max_length=3)


class QuizAnswer(Model):
    compliance: Literal["PASS", "FAIL_RELEVANCE", "FAIL_BRANCH_SWITCH"]
    reason: str = Field("", description="For a failure: why, quoting the plan.")
    questions: list[QuizQuestion] = Field([], description="Exactly two.")
    summary: str = Field("", description="The plan in two or three sentences.")


class AskAnswer(Model):
    answer: Words = Field(description="In Markdown.")


class PlanAnalysis(Model):
    task: str = Field(description="The task's id.")
    answer: Words


class AnalyzeAnswer(Model):
    analyses: list[PlanAnalysis] = Field(description="One for each task.")
