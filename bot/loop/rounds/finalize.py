"""The simplifying pass. It may improve a cleared tree, and can never cost the loop that tree."""

from bot.loop import clearance
from bot.loop.model import journal
from bot.loop.model.effects import ReplyInThread
from bot.loop.model.note import Note, note
from bot.loop.model.records import Finding, Rejection, Simplification
from bot.loop.model.state import Loop
from bot.loop.model.step import Step
from bot.loop.model.transitions import HaltKind
from bot.loop.model.turn import Landing, Turn
from bot.loop.rounds import best, findings, phases
from bot.loop.turns.turn import settle
from gates.protocol.diff import DiffFacts, near


def begin_if_wanted(step: Step) -> None:
    loop = step.loop
    if not (loop.simplification.begun or loop.config.quick):
        step.move("simplify")
        loop.simplification = Simplification(begun=True)


def is_the_pass(loop: Loop, turn: Turn) -> bool:
    return loop.phase == "finalize" and turn.task in ("finalize", "replay")


def give_up(loop: Loop) -> None:
    """Records that the pass failed, or cannot be paid for. With the cleared commit as the head, it needs no revert."""
    assert loop.cleared
    is_untouched = loop.head == loop.cleared.head and clearance.is_verified(loop)
    loop.simplification = loop.simplification.replace(outcome="ended" if is_untouched else "failed")
    if is_untouched:
        loop.rejection = None


def halt_once_reverted(step: Step, kind: HaltKind, why: Note) -> None:
    """Halts once the failed pass is off the branch. Whatever calls the revert off leads to a new review instead."""
    step.loop.simplification = step.loop.simplification.replace(halt=(kind, why))
    if step.loop.simplification.outcome != "failed":
        _halt_if_asked(step)


def _halt_if_asked(step: Step) -> None:
    if asked := step.loop.simplification.halt:
        clearance.void(step.loop)
        step.halt(*asked)


def undoes_the_base(loop: Loop, revert: DiffFacts) -> bool:
    """Whether the revert would delete what a merge of the base has brought in since the clearance."""
    return loop.cleared is not None and revert.tree == loop.cleared.tree and revert.patch_id != loop.cleared.patch_id


def keep_the_pass(step: Step, revert: Turn) -> None:
    """Drops the revert unpushed, so that the pass's tree must be cleared like any other."""
    settle(step, revert)
    phases.reopen(step)
    _halt_if_asked(step)


def reverted(step: Step, turn: Turn, landing: Landing) -> None:
    """Ends the pass, and closes the findings in the lines that were undone."""
    loop = step.loop
    step.record(journal.Reverted())
    best.forget_rounds_after(loop, loop.round - 1)
    loop.simplification = loop.simplification.replace(outcome="ended")
    for finding in loop.blockers:
        if _was_undone(loop, finding):
            findings.move(step, finding, "fixed")
            step.do(ReplyInThread(finding=finding.id, note=note("review.reverted")))
    loop.assess(landing.head)
    clearance.take_verify(loop, turn, landing.head, landing.failed_commands)
    if landing.failed_commands:
        phases.reopen(step)
        loop.rejection = Rejection(commands=landing.failed_commands)
    _halt_if_asked(step)


def _was_undone(loop: Loop, finding: Finding) -> bool:
    """Whether the pass's own review placed the finding in a line that the pass changed."""
    if finding.is_a_persons or finding.round != loop.round or not (finding.path and finding.line):
        return False
    return near(loop.simplification.lines.get(finding.path, []), finding.line, 0)
