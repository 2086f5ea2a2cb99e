"""Keeping up with the base. git tries first, unpaid; only a conflict costs a round."""

from bot.loop import clearance
from bot.loop.model import journal
from bot.loop.model.effects import Timer
from bot.loop.model.note import note
from bot.loop.model.records import Conflict, Diff, Head, Rejection
from bot.loop.model.step import Step
from bot.loop.model.turn import Finish, Landing, MergeData, PendingTurn, Turn, Upcoming
from bot.loop.rounds import phases, verify
from bot.loop.turns.turn import settle
from gates.protocol.result import Result
from gates.protocol.tasks import TASKS

ASK_AGAIN_SECONDS = (15, 60, 300)  # GitHub works out mergeability in the background, and sends no webhook


def watch(step: Step) -> None:
    loop, pull = step.loop, step.facts.pull
    follow(step)
    if pull is None or not pull.open or loop.over:
        return
    if pull.mergeable != "unknown":
        loop.merging = loop.merging.replace(asks=0)
    elif loop.outcome == "complete" and loop.merging.asks < len(ASK_AGAIN_SECONDS):
        step.do(Timer(at=step.now + ASK_AGAIN_SECONDS[loop.merging.asks]))
        loop.merging = loop.merging.replace(asks=loop.merging.asks + 1)
    if loop.outcome == "complete" and _wanted(step, "finish"):
        phases.reopen(step)
        step.schedule("finish")


def follow(step: Step) -> None:
    """Moves a loop with no branch to the base's tip.

    Until its first push, a loop works on the base's tip. GitHub refuses a new branch with outdated workflows.
    """
    loop, branch = step.loop, step.facts.branch
    has_no_branch = loop.approved and not loop.pushed and branch and branch.head is None
    if has_no_branch and not (loop.turn or loop.over) and loop.base.tip != loop.base.sha:
        loop.base, loop.tip = loop.base.replace(sha=loop.base.tip), Head(sha=loop.base.tip)


def comes_first(step: Step, pending: PendingTurn | Finish) -> bool:
    """Puts a merge before `pending` if one is needed. CI does not even run on a pull request that conflicts."""
    loop = step.loop
    under_way = isinstance(pending, PendingTurn) and (pending.counted or pending.kind.role == "none")
    if under_way or not _wanted(step, pending.task):
        return False
    if loop.linear:
        step.halt("blocked", note("merge.forbidden", base=loop.base_branch, branch=loop.branch), lifts_when="pushed")
        return True
    phases.reopen(step)
    loop.merging = loop.merging.replace(tried=(loop.head, loop.base.tip))
    step.schedule("merge", MergeData(then=pending.task, base=loop.base.tip))
    return True


def may_be_tried(step: Step) -> bool:
    """Whether a merge of the base could come next. The builder's kept work goes first, or the merge would drop it."""
    loop = step.loop
    in_the_way = loop.read_only or loop.merging.conflict or (loop.rejection and loop.rejection.carry)
    return step.facts.pull is not None and not in_the_way and loop.merging.tried != (loop.head, loop.base.tip)


def _wanted(step: Step, before: Upcoming) -> bool:
    loop, pull = step.loop, step.facts.pull
    if pull is None or not may_be_tried(step):
        return False
    mends_ci = bool(loop.ci and loop.ci.head == loop.head and loop.ci.named("outdated"))
    if before == "finish":
        return mends_ci or pull.mergeable in ("conflicts", "behind")
    return (mends_ci or pull.mergeable == "conflicts") and loop.phase != "finalize"


def conflicted(step: Step, turn: Turn, result: Result) -> None:
    """Hands to the builder a merge or a replay that git could not do alone."""
    loop = step.loop
    settle(step, turn)
    step.record(journal.Conflicted(task=turn.task, paths=result.conflicts[:50]))
    loop.flagged = sorted({*loop.flagged, *result.conflicts})
    if turn.task == "replay":  # the same round goes on, from its kept work
        loop.pending = PendingTurn(task=loop.rounds[-1].task, counted=True)
    else:
        conflict = Conflict(base=turn.data_as(MergeData).base, paths=result.conflicts)
        loop.merging = loop.merging.replace(conflict=conflict)
        step.schedule(phases.builder_task(loop))


def merged(step: Step, turn: Turn, landing: Landing) -> None:
    loop = step.loop
    step.record(journal.MergedBase(head=landing.head))
    if (broken := verify.broken(loop, landing.failed_commands)) or landing.failed:
        loop.rejection = Rejection(gates=landing.failed, commands=broken)
        step.schedule(phases.builder_task(loop))
        return
    clearance.take_verify(loop, turn, landing.head, landing.failed_commands)
    clearance.carry(step, landing, landing.clean_merge_of)
    then, kept = turn.data_as(MergeData).then, loop.cleared and loop.cleared.head == landing.head
    if not kept and (then == "finish" or not TASKS[then].is_round):
        then = phases.reviewer_task(loop)
    step.schedule(then)


def spared_review(step: Step, turn: Turn, result: Result) -> bool:
    """True if a review's job found that a person had only merged the base, and so called no model."""
    loop, facts = step.loop, result.facts
    unreviewed = turn.task == "code_review" and result.answer is None and not result.failed_commands
    if not (unreviewed and facts and clearance.is_clean_merge(loop, Diff.of(facts), facts.clean_merge_of)):
        return False
    settle(step, turn)
    loop.tip, loop.rejection = loop.tip.measured(facts), None
    clearance.take_verify(loop, turn, facts.head, result.failed_commands)
    verify.take(step, facts.head, result)
    clearance.carry(step, Diff.of(facts), facts.clean_merge_of)
    step.schedule("finish")  # which sends it on, if a finding or an answer came in meanwhile
    return True
