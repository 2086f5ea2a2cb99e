"""Every kind of order: who takes it, whether it makes commits, and the shape of its answer."""

from dataclasses import dataclass
from typing import Literal

from gates.model import Model
from gates.plan import answers as planning
from gates.protocol.answers import Analysis, BuildAnswer, CodeReviewAnswer, PatchAnswer, ReviewAnswer

TaskName = Literal[
    "build", "fix", "finalize", "review", "alignment", "code_review", "postmortem", "probe", "idea", "critique",
    "plan", "challenge", "revise", "refine", "quiz", "analyze", "ask", "revert", "merge", "replay",
    "patch_review",
    "race",
]  # fmt: skip
Role = Literal["builder", "reviewer", "none"]


@dataclass(frozen=True)
class Task:
    role: Role
    answer: type[Model] | None = None
    writes: bool = False
    verifies: bool = False  # `verify` runs where no agent can touch it, so its result counts
    web: bool = False  # the agent may search the web, as builders always may
    aside: bool = False  # runs beside the loop's own turns; its failure never changes the outcome

    @property
    def is_round(self) -> bool:
        return self.writes and self.role == "builder"

    @property
    def measures(self) -> bool:
        return self.writes or self.verifies


TASKS: dict[TaskName, Task] = {
    "build": Task("builder", BuildAnswer, writes=True),
    "fix": Task("builder", BuildAnswer, writes=True),
    "finalize": Task("builder", BuildAnswer, writes=True),
    "review": Task("reviewer", ReviewAnswer, verifies=True),
    "alignment": Task("reviewer", ReviewAnswer, verifies=True),
    "code_review": Task("reviewer", CodeReviewAnswer, verifies=True),
    "patch_review": Task("reviewer", PatchAnswer),
    "postmortem": Task("reviewer", Analysis, aside=True),
    "probe": Task("reviewer", aside=True),  # `doctor` orders one for the builder too
    "idea": Task("builder", planning.IdeaAnswer),
    "critique": Task("reviewer", planning.CritiqueAnswer),
    "plan": Task("builder", planning.PlanAnswer),
    "challenge": Task("reviewer", planning.ChallengeAnswer, aside=True),
    "revise": Task("builder", planning.PlanAnswer, aside=True),
    "refine": Task("builder", planning.RefineAnswer),
    "quiz": Task("reviewer", planning.QuizAnswer, aside=True),
    "analyze": Task("reviewer", planning.AnalyzeAnswer, aside=True),
    "ask": Task("reviewer", planning.AskAnswer, web=True, aside=True),
    "revert": Task("none", writes=True, verifies=True),
    "merge": Task("none", writes=True, verifies=True),
    "replay": Task("none", writes=True),
    "race": Task("none"),  # measures the attempts of one
}
