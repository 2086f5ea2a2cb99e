"""The simplifying pass. It may improve a cleared tree, and can never cost the loop that tree."""

from bot.loop import clearance
from bot.loop.model import journal
from bot.loop.model.effects import ReplyInThread
from bot.loop.model.note import Note, note
from bot.loop.model.records import Finding, Rejection, Simplification
from bot.loop.model.state import Loop
from bot.loop.model.step import Step
from bot.loop.model.transitions import HaltKind
from bot.loop.model.turn import Landing, RevertData, Turn
from bot.loop.rounds import findings, phases
from bot.loop.turns.turn import settle
from gates.protocol.diff import DiffFacts, near


def cleared(step: Step) -> None:
    loop = step.loop
    if loop.simplification.begun or loop.config.quick:
        step.schedule("finish")
    else:
        step.move("simplify")
        loop.simplification = Simplification(begun=True)
        step.schedule("finalize")


def is_the_pass(loop: Loop, turn: Turn) -> bool:
    return loop.phase == "finalize" and turn.task in ("finalize", "replay")


def give_up(step: Step) -> None:
    """The pass failed, or cannot be paid for. Go back to the cleared tree."""
    loop = step.loop
    assert loop.cleared
    if loop.head == loop.cleared.head and clearance.is_verified(loop):
        loop.rejection = None
        step.schedule("finish")
    else:
        step.schedule("revert")


def halt_once_reverted(step: Step, kind: HaltKind, why: Note) -> None:
    """Halts after the pending revert, or else now.

    The halt travels with the revert, so whatever calls that off leads to a new review instead.
    """
    pending = step.loop.pending_turn
    if pending and pending.task == "revert":
        pending.data = RevertData(halt=kind, why=why)
    else:
        _back_to_review(step)
        step.halt(kind, why)


def _halt_if_asked(step: Step, revert: Turn) -> None:
    asked = revert.data_as(RevertData)
    if asked.halt and asked.why:
        if step.loop.phase == "finalize":
            _back_to_review(step)
        step.halt(asked.halt, asked.why)


def undoes_the_base(loop: Loop, revert: DiffFacts) -> bool:
    """The cleared tree with another diff: the base was merged in since, and the revert would delete what it brought."""
    return loop.cleared is not None and revert.tree == loop.cleared.tree and revert.patch_id != loop.cleared.patch_id


def keep_the_pass(step: Step, revert: Turn) -> None:
    """Goes back to review without the revert.

    The revert is not pushed, so the pass's tree must be cleared like any other.
    """
    settle(step, revert)
    _back_to_review(step)
    _halt_if_asked(step, revert)


def _back_to_review(step: Step) -> None:
    phases.reopen(step)
    clearance.void(step.loop)  # or a job might only carry it, and call no reviewer
    step.schedule("fix" if step.loop.blockers else "code_review")


def reverted(step: Step, turn: Turn, landing: Landing) -> None:
    """Closes the findings in the lines that were undone. `finish` sends any other objection to a fix or a review."""
    loop = step.loop
    step.record(journal.Reverted())
    for finding in loop.blockers:
        if _was_undone(loop, finding):
            findings.move(step, finding, "fixed")
            step.do(ReplyInThread(finding=finding.id, note=note("review.reverted")))
    clearance.take_verify(loop, turn, landing.head, landing.failed_commands)
    if landing.failed_commands:
        phases.reopen(step)
        loop.rejection = Rejection(commands=landing.failed_commands)
        step.schedule("fix")
    else:
        step.schedule("finish")
    _halt_if_asked(step, turn)


def _was_undone(loop: Loop, finding: Finding) -> bool:
    """Whether the pass's own review placed the finding in a line that the pass changed."""
    if finding.raised_by or finding.ruling or finding.round != loop.round or not (finding.path and finding.line):
        return False
    return near(loop.simplification.lines.get(finding.path, []), finding.line, 0)


def finish(step: Step) -> None:
    """Completes the loop if it is green, and else reopens it. This is the only way to `complete`."""
    loop = step.loop
    if clearance.why_not_green(loop) is None:
        loop.pending = None
        step.halt("complete", note("halts.complete"))
    else:
        _back_to_review(step)
