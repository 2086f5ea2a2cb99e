"""Keeping up with the base. git tries first, unpaid; only a conflict costs a round."""

from bot.loop.model.effects import Timer
from bot.loop.model.records import Conflict, Landing, Next, Setback, Turn
from bot.loop.model.state import Loop
from bot.loop.model.step import Step
from bot.loop.rounds import phases, verify
from bot.loop.turns.turn import settle
from gates.protocol.diff import DiffFacts
from gates.protocol.result import Result
from gates.protocol.tasks import TASKS

ASK_AGAIN_SECONDS = (15, 60, 300)  # GitHub works out mergeability in the background, and sends no webhook


def watch(step: Step) -> None:
    loop, pull = step.loop, step.facts.pull
    if pull is None or not pull.open or loop.over:
        return
    if pull.mergeable != "unknown":
        loop.mergeable_asks = 0
    elif loop.outcome == "complete" and loop.mergeable_asks < len(ASK_AGAIN_SECONDS):
        step.do(Timer(at=step.now + ASK_AGAIN_SECONDS[loop.mergeable_asks]))
        loop.mergeable_asks += 1
    if loop.outcome == "complete" and _wanted(step, "finish"):
        phases.reopen(step)
        step.owe("finish")


def comes_first(step: Step, owed: Next) -> bool:
    """Puts a merge before `owed` if one is needed. CI does not even run on a pull request that conflicts."""
    loop = step.loop
    if owed.task in ("merge", "replay", "revert") or owed.counted or not _wanted(step, owed.task):
        return False
    phases.reopen(step)
    loop.merge_tried = (loop.head, loop.base_tip)
    step.owe("merge", then=owed.task, base=loop.base_tip)
    return True


def _wanted(step: Step, before: str) -> bool:
    loop, pull = step.loop, step.facts.pull
    if pull is None or loop.read_only or loop.conflict or loop.merge_tried == (loop.head, loop.base_tip):
        return False
    if before == "finish":
        return pull.mergeable in ("conflicts", "behind")
    return pull.mergeable == "conflicts" and loop.phase != "finalize"


def conflicted(step: Step, turn: Turn, result: Result) -> None:
    """git could not do it alone."""
    loop = step.loop
    settle(step, turn)
    step.record("conflict", task=turn.task, paths=result.conflicts[:50])
    loop.flagged = sorted({*loop.flagged, *result.conflicts})
    if turn.task == "replay":  # the same round goes on, from its kept work
        loop.next = Next(task=loop.rounds[-1].task, counted=True)
    else:
        loop.conflict = Conflict(base=turn.data["base"], paths=result.conflicts)
        step.owe(phases.builder_task(loop))


def merged(step: Step, turn: Turn, landing: Landing) -> None:
    loop = step.loop
    step.record("merged_base", head=landing.head)
    if (broken := verify.broken(loop, landing.failed_commands)) or landing.failed:
        loop.setback = Setback(gates=landing.failed, commands=broken)
        step.owe(phases.builder_task(loop))
        return
    loop.verified = None if landing.failed_commands else landing.head
    then = turn.data["then"]
    if landing.keeps_verdict:
        _carry_verdict(step, landing.head, landing.tree)
    elif then == "finish" or not TASKS[then].is_round:
        then = phases.reviewer_task(loop)
    step.owe(then)


def keeps_verdict(loop: Loop, facts: DiffFacts) -> bool:
    """The tree is exactly git's merge of the cleared commit with the base, and the diff is the same."""
    cleared = loop.cleared
    return bool(cleared and (facts.clean_merge_of, facts.patch_id) == (cleared.head, cleared.patch_id))


def spares_review(loop: Loop, turn: Turn, result: Result) -> bool:
    unreviewed = turn.task == "code_review" and result.answer is None and not result.failed_commands
    return bool(unreviewed and result.facts and keeps_verdict(loop, result.facts))


def verdict_kept(step: Step, turn: Turn, facts: DiffFacts) -> None:
    """A review's job found that a person had only merged the base, so it called no model."""
    settle(step, turn)
    step.loop.tree, step.loop.verified, step.loop.setback = facts.tree, facts.head, None
    _carry_verdict(step, facts.head, facts.tree)
    step.owe("finish")


def _carry_verdict(step: Step, head: str, tree: str) -> None:
    assert step.loop.cleared
    step.loop.cleared.head, step.loop.cleared.tree = head, tree
    step.record("verdict_kept", head=head)
