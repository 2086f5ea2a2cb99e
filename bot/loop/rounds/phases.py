"""Which turn each phase owes, and the way back into a phase when something changes."""

from bot.loop.model.state import Loop
from bot.loop.model.step import Step
from gates.protocol.tasks import TASKS


def builder_task(loop: Loop) -> str:
    return "build" if loop.phase == "implementation" else "fix"


def reviewer_task(loop: Loop) -> str:
    if loop.phase != "implementation":
        return "code_review"
    return "alignment" if loop.round and loop.round % loop.config.full_review_round == 0 else "review"


def reopen(step: Step) -> None:
    """Leaves `complete`, and the simplifying pass, whose revert could now undo more than its own work."""
    loop = step.loop
    if loop.outcome == "complete":
        loop.halt = None
        step.record("reopen")
    if loop.phase == "finalize":
        loop.phase, loop.setback = "code_review", None
        if loop.turn and TASKS[loop.turn.task].writes:
            step.supersede(loop.turn)


def reconsider(step: Step) -> None:
    """The ledger changed between turns, so the turn that is owed may be a different one."""
    loop = step.loop
    owed = TASKS.get(loop.next.task) if loop.next else None
    work_left = loop.blockers or loop.unmet or loop.setback or loop.conflict or loop.oracles.objects
    if loop.blockers and (loop.phase == "finalize" or loop.outcome == "complete" or (loop.next and not owed)):
        reopen(step)
        if not loop.turn:
            step.owe("fix")
    elif owed and owed.is_round and loop.phase != "finalize" and not work_left:
        step.owe(reviewer_task(loop))  # no round is spent on a waived finding, but only the reviewer can clear
