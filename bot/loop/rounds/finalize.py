"""The simplifying pass. It may improve a cleared tree, and can never cost the loop that tree."""

from bot.loop.model.effects import ReplyInThread
from bot.loop.model.note import Note, note
from bot.loop.model.records import CriterionState, Finding, HaltKind, Landing, Setback, Turn
from bot.loop.model.state import Loop
from bot.loop.model.step import Step
from bot.loop.rounds import findings, phases
from bot.loop.turns.turn import settle
from gates.protocol.diff import DiffFacts, near


def cleared(step: Step) -> None:
    loop = step.loop
    if loop.simplified:
        step.owe("finish")
    else:
        loop.phase, loop.simplified = "finalize", True
        step.owe("finalize")


def is_the_pass(loop: Loop, turn: Turn) -> bool:
    return loop.phase == "finalize" and turn.task in ("finalize", "replay")


def give_up(step: Step) -> None:
    """The pass failed, or cannot be paid for. Go back to the cleared tree."""
    loop = step.loop
    assert loop.cleared
    if loop.head == loop.cleared.head and loop.verified == loop.head:
        loop.setback = None
        step.owe("finish")
    else:
        step.owe("revert")


def halt_once_reverted(step: Step, kind: HaltKind, why: Note) -> None:
    """The halt travels with the revert, so whatever calls that off leads to a new review instead."""
    owed = step.loop.next
    if owed and owed.task == "revert":
        owed.data |= {"halt": kind, "why": why.model_dump(mode="json")}
    else:
        _back_to_review(step)
        step.halt(kind, why)


def _halt_if_asked(step: Step, revert: Turn) -> None:
    if "halt" in revert.data:
        if step.loop.phase == "finalize":
            _back_to_review(step)
        step.halt(revert.data["halt"], Note.model_validate(revert.data["why"]))


def undoes_the_base(loop: Loop, revert: DiffFacts) -> bool:
    """The cleared tree with another diff: the base was merged in since, and the revert would delete what it brought."""
    return loop.cleared is not None and revert.tree == loop.cleared.tree and revert.patch_id != loop.cleared.patch_id


def keep_the_pass(step: Step, revert: Turn) -> None:
    """The revert is not pushed, so the pass's tree must be cleared like any other."""
    settle(step, revert)
    _back_to_review(step)
    _halt_if_asked(step, revert)


def _back_to_review(step: Step) -> None:
    phases.reopen(step)
    step.loop.cleared = None
    step.owe("fix" if step.loop.blockers else "code_review")


def reverted(step: Step, turn: Turn, landing: Landing) -> None:
    loop = step.loop
    assert loop.approved
    step.record("reverted")
    for finding in loop.blockers:
        if finding.raised_by is None and finding.ruling is None:
            _settle(step, finding, landing.touched)
    loop.criteria |= {id: CriterionState(status="MET") for id in loop.unmet}  # as they were on this tree
    if landing.failed_commands:
        loop.phase, loop.setback = "code_review", Setback(commands=landing.failed_commands)
        step.owe("fix")
    else:
        loop.verified = landing.head
        step.owe("finish")
    _halt_if_asked(step, turn)


def _settle(step: Step, finding: Finding, reverted_paths: list[str]) -> None:
    """A revert mends nothing in lines that the pass never touched. That is listed, or at P0 still blocks."""
    if finding.path and finding.line:
        undone = near(step.loop.simplified_lines.get(finding.path, []), finding.line, findings.CONTEXT_LINES)
    else:  # too vague to close a P0 on
        undone = finding.priority > 0 and (finding.path is None or finding.path in reverted_paths)
    if undone or finding.priority > 0:
        findings.move(step, finding, "fixed" if undone else "queued")
        step.do(ReplyInThread(finding=finding.id, note=note("review.reverted")))


def finish(step: Step) -> None:
    """The only way to `complete`."""
    loop = step.loop
    if loop.head_is_cleared:
        loop.next = None
        step.halt("complete", note("halts.complete"))
    else:
        loop.phase = "code_review"
        step.owe("fix" if loop.blockers else "code_review")
