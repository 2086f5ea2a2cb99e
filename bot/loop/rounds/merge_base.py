"""Keeping up with the base. git tries first, unpaid; only a conflict costs a round."""

from bot.loop import clearance
from bot.loop.model import journal
from bot.loop.model.effects import Timer
from bot.loop.model.note import note
from bot.loop.model.records import Conflict, Diff, Rejection, Tip
from bot.loop.model.step import Step
from bot.loop.model.turn import Finish, Landing, MergeData, PendingTurn, Turn
from bot.loop.rounds import phases, restack, verify
from bot.loop.turns.turn import retry_round, settle
from gates.protocol.result import Result

ASK_AGAIN_SECONDS = (15, 60, 300)  # GitHub works out mergeability in the background, and sends no webhook


def watch(step: Step) -> None:
    loop, pull = step.loop, step.facts.pull
    follow(step)
    if pull is None or not pull.open or loop.over:
        return
    if pull.mergeable != "unknown" or loop.tip.merge_base == loop.base.tip:  # a head that has its base cannot conflict
        loop.merging = loop.merging.replace(asks=0)
    elif loop.outcome == "complete" and loop.merging.asks < len(ASK_AGAIN_SECONDS):
        step.do(Timer(at=step.now + ASK_AGAIN_SECONDS[loop.merging.asks]))
        loop.merging = loop.merging.replace(asks=loop.merging.asks + 1)
    if loop.outcome == "complete" and _is_wanted(step, before_finishing=True):
        phases.reopen(step)


def follow(step: Step) -> None:
    """Moves a loop with no branch to the base's tip, since GitHub refuses a new branch with outdated workflows."""
    loop, branch = step.loop, step.facts.branch
    has_no_branch = loop.approved and not (loop.pushed or loop.part) and branch and branch.head is None
    if has_no_branch and not (loop.turn or loop.over) and loop.base.tip != loop.base.sha:
        loop.base, loop.tip = loop.base.replace(sha=loop.base.tip), Tip(sha=loop.base.tip)


def comes_first(step: Step, pending: PendingTurn | Finish) -> bool:
    """Whether a merge must come before `pending`, and is now due. CI does not run on a pull request that conflicts."""
    loop = step.loop
    under_way = isinstance(pending, PendingTurn) and (pending.is_retry or pending.kind.role == "none")
    is_wanted = not under_way and _is_wanted(step, before_finishing=isinstance(pending, Finish))
    if not (is_wanted or restack.comes_first(loop, pending)):
        return False
    if loop.linear:
        step.halt("blocked", note("merge.forbidden", base=loop.base_branch, branch=loop.branch), lifts_when="pushed")
        return True
    phases.reopen(step)
    loop.merging = loop.merging.replace(due=loop.base.tip, tried=(loop.head, loop.base.tip))
    return True


def may_be_tried(step: Step) -> bool:
    """Whether a merge of the base could come next. The builder's kept work goes first, or the merge would drop it."""
    loop = step.loop
    in_the_way = loop.read_only or loop.merging.conflict or (loop.rejection and loop.rejection.carries)
    return step.facts.pull is not None and not in_the_way and loop.merging.tried != (loop.head, loop.base.tip)


def _is_wanted(step: Step, before_finishing: bool) -> bool:
    loop, pull = step.loop, step.facts.pull
    if pull is None or not may_be_tried(step):
        return False
    mends_ci = bool(loop.ci and loop.ci.head == loop.head and loop.ci.named("outdated"))
    if before_finishing:
        return mends_ci or pull.mergeable in ("conflicts", "behind")
    return (mends_ci or pull.mergeable == "conflicts") and loop.phase != "finalize"


def conflicted(step: Step, turn: Turn, result: Result) -> None:
    """Hands to the builder a merge or a replay that git could not do alone."""
    loop = step.loop
    settle(step, turn)
    step.record(journal.Conflicted(task=turn.task, paths=result.conflicts))
    loop.flagged = sorted({*loop.flagged, *result.conflicts})
    if turn.task == "replay":  # the same round goes on, from its kept work
        retry_round(loop)
    else:
        conflict = Conflict(base=turn.data_as(MergeData).base, paths=result.conflicts)
        loop.merging = loop.merging.replace(due="", conflict=conflict)


def merged(step: Step, turn: Turn, landing: Landing, earlier: Rejection) -> None:
    """Records a merge that has landed. Only `verify` and CI judge it anew, so other work for the builder remains."""
    loop = step.loop
    step.record(journal.MergedBase(head=landing.head))
    loop.merging = loop.merging.replace(due="")
    if loop.part:
        loop.part.debt = None
    if assessment := loop.assessment_of(turn.sha):
        loop.assess(landing.head, assessment.wants_more, assessment.for_criteria)
    broken = verify.broken(loop, landing.failed_commands)
    if broken or landing.failed or earlier.gates or earlier.note:
        loop.rejection = Rejection(gates=landing.failed or earlier.gates, commands=broken, note=earlier.note)
        return
    clearance.take_verify(loop, turn, landing.head, landing.failed_commands)
    clearance.carry(step, landing, landing.clean_merge_of)


def spared_review(step: Step, turn: Turn, result: Result) -> bool:
    """Takes in a review whose job found only a clean merge of the base and called no model. False for any other."""
    loop, facts = step.loop, result.facts
    unreviewed = (
        turn.task == "code_review" and result.answer is None and not (result.failed_commands or result.not_fixed)
    )
    if not (unreviewed and facts and clearance.is_clean_merge(loop, Diff.of(facts), facts.clean_merge_of)):
        return False
    settle(step, turn)
    loop.tip = loop.tip.measured(facts)
    clearance.take_verify(loop, turn, facts.head, result.failed_commands)
    verify.take(step, turn, facts.head, result)
    clearance.carry(step, Diff.of(facts), facts.clean_merge_of)
    loop.assess()
    return True
