"""Every way in which a loop changes its phase, halts or goes on. The diagram in the docs is drawn from this table."""

from typing import Literal, NamedTuple, Self, get_args

from bot.loop.model.note import Note
from gates.model import Frozen

Phase = Literal["planning", "approval", "implementation", "code_review", "finalize", "parts"]
HaltKind = Literal["complete", "cancel", "maxiter", "budget", "stop", "blocked", "unexpected"]
LiftsWhen = Literal["pushed", "ci_mended"]
HaltCause = Literal["exposed_workflow", "failed_turn", "silent_reviewer", "blocked_criteria", "part"]
Trigger = Literal["adopt", "plan", "planned", "approve", "send_back", "amend", "accept", "simplify", "reopen", "split"]
PHASES: tuple[Phase, ...] = get_args(Phase)


class Transition(NamedTuple):
    sources: tuple[Phase, ...]
    target: Phase
    when: str


TRANSITIONS: dict[Trigger, Transition] = {
    "adopt": Transition(("approval",), "code_review", "it is someone's pull request"),
    "plan": Transition(("approval", "planning"), "planning", "no plan, or idea, plan or refine"),
    "planned": Transition(("planning",), "approval", "the result is posted"),
    "approve": Transition(("approval", "planning"), "implementation", "approve"),
    "send_back": Transition(("implementation",), "approval", "the plan fails its check"),
    "amend": Transition(("implementation", "code_review"), "implementation", "an edited plan is approved"),
    "split": Transition(("implementation",), "parts", "the plan has parts"),
    "accept": Transition(("implementation",), "code_review", "the reviewer accepts"),
    "simplify": Transition(("code_review",), "finalize", "cleared for the first time"),
    "reopen": Transition(("finalize",), "code_review", "a push, a finding or red CI"),
}
# The phases in which a loop can halt so. It keeps its phase, and goes on there if the halt is lifted.
HALTS_FROM: dict[HaltKind, tuple[Phase, ...]] = dict.fromkeys(get_args(HaltKind), PHASES) | {
    "complete": ("code_review", "finalize", "parts")
}


class NoSuchTransition(Exception):
    """A bug. The decision is not saved."""


class Halt(Frozen):
    kind: HaltKind
    why: Note
    at: float
    lifts_when: LiftsWhen | None = None  # what mends its cause, so that no `resume` is needed
    cause: HaltCause | None = None  # where code must tell this halt from others of its kind


class Status(Frozen):
    phase: Phase = "approval"
    halt: Halt | None = None
    halts: int = 0

    def after(self, trigger: Trigger) -> Self:
        transition = TRANSITIONS[trigger]
        if self.phase not in transition.sources:
            raise NoSuchTransition(f"A loop in {self.phase} cannot {trigger}.")
        return self.replace(phase=transition.target)

    def halted(self, halt: Halt) -> Self:
        if self.phase not in HALTS_FROM[halt.kind]:
            raise NoSuchTransition(f"A loop in {self.phase} cannot halt as {halt.kind}.")
        return self.replace(halt=halt, halts=self.halts + 1)

    def lifted(self) -> Self:
        if self.halt and self.halt.kind == "cancel":
            raise NoSuchTransition("A loop that was cancelled cannot go on.")
        return self.replace(halt=None)
