"""Which turn each phase needs, and the way back into a phase when something changes."""

from bot.loop.clearance import why_not_green
from bot.loop.model import journal
from bot.loop.model.state import Loop
from bot.loop.model.step import Step
from bot.loop.model.turn import Finish
from bot.loop.rounds import findings
from gates.protocol.tasks import TaskName


def builder_task(loop: Loop) -> TaskName:
    return "build" if loop.phase == "implementation" else "fix"


def reviewer_task(loop: Loop) -> TaskName:
    if loop.phase != "implementation":
        return "code_review"
    return "alignment" if loop.round and loop.round % loop.config.full_review_round == 0 else "review"


def reopen(step: Step) -> None:
    """Leaves `complete`, and the simplifying pass, whose revert could now undo more than its own work."""
    loop = step.loop
    if loop.outcome == "complete":
        step.lift_halt()
        step.record(journal.Reopened())
    if loop.phase == "finalize":
        step.move("reopen")
        loop.rejection = None
        if loop.turn and loop.turn.kind.writes:
            step.supersede(loop.turn)


def reconsider(step: Step) -> None:
    """Chooses the pending turn again, after the ledger changed between turns."""
    loop = step.loop
    pending = loop.pending_turn
    work_left = loop.blockers or loop.unmet or loop.rejection or loop.merging.conflict or loop.oracles.objects
    if loop.blockers and (loop.phase == "finalize" or loop.outcome == "complete" or isinstance(loop.pending, Finish)):
        reopen(step)
        if not loop.turn:
            step.schedule("fix")
    elif pending and pending.kind.is_round and loop.phase != "finalize" and not work_left:
        step.schedule(reviewer_task(loop))  # no round is spent on a waived finding, but only the reviewer can clear


def follow_threshold(step: Step, before: Loop | None) -> None:
    """Opens the queued findings that a stricter `block_at` now makes blockers."""
    if before and step.loop.config.block_priority > before.config.block_priority:
        findings.raise_queued(step, before)
        reconsider(step)


def judge_again(step: Step) -> None:
    """A complete loop goes back to its reviewer once its clearance no longer holds, if there is still work to merge."""
    loop = step.loop
    if loop.outcome == "complete" and not (loop.over or loop.gone) and why_not_green(loop) not in (None, "plan_edited"):
        reopen(step)
        step.schedule("finish")
