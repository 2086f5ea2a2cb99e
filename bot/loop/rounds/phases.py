"""The ways out of completion and out of the simplifying pass, once what they rest on has changed."""

from bot.loop import clearance
from bot.loop.model import journal
from bot.loop.model.state import Loop
from bot.loop.model.step import Step
from bot.loop.next_task import is_next, next_task


def drop_what_is_outdated(step: Step) -> None:
    """Drops a simplifying pass, a clearance, a completion or a retry that the rest of the state has overtaken."""
    loop = step.loop
    if loop.over:
        loop.retry = None
        return
    if loop.series or (loop.outcome == "complete" and loop.gone):
        return  # it has nothing to merge
    if _clearance_is_spent(loop):
        clearance.void(loop)
    if _pass_is_overtaken(loop) or (loop.outcome == "complete" and not is_next(loop, "finish")):
        reopen(step)
    if next_task(loop) != loop.retry:
        loop.retry = None


def _clearance_is_spent(loop: Loop) -> bool:
    """Whether the cleared code itself needs a review. A job that got the clearance might call no reviewer."""
    if loop.cleared is None or loop.blockers or not is_next(loop, "code_review"):
        return False
    was_reverted = loop.phase == "finalize" and loop.simplification.outcome == "ended"
    return was_reverted or loop.head == loop.cleared.head


def _pass_is_overtaken(loop: Loop) -> bool:
    """Whether the simplifying pass has lost its clearance, or met a blocker that its revert would not settle."""
    if loop.phase != "finalize":
        return False
    awaits_revert = loop.simplification.outcome == "failed"
    return not loop.cleared or any(each.is_a_persons or not awaits_revert for each in loop.blockers)


def reopen(step: Step) -> None:
    """Leaves `complete`, and the simplifying pass, whose revert could now undo more than its own work."""
    loop = step.loop
    if loop.outcome == "complete":
        step.lift_halt()
        step.record(journal.Reopened())
    if loop.phase != "finalize":
        return
    step.move("reopen")
    loop.rejection = None
    if loop.simplification.outcome == "failed":  # the head keeps the code that failed
        clearance.void(loop)
    if loop.turn and loop.turn.kind.writes:
        step.supersede(loop.turn)


def withdraw_verdict(step: Step, afresh: bool = False) -> None:
    """Forgets what the reviewer made of the head, and stops a review that is under way. See `clearance.void`."""
    loop = step.loop
    reopen(step)
    clearance.void(loop, afresh)
    loop.assessment = None
    if loop.turn and not loop.turn.kind.writes:
        step.supersede(loop.turn)
