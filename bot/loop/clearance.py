"""Green. Only this module makes, carries or voids a clearance, and only `why_not_green` says whether one holds."""

from typing import Literal

from bot.loop.model import journal
from bot.loop.model.records import Clearance, Diff, ReviewState
from bot.loop.model.state import Loop
from bot.loop.model.step import Step
from bot.loop.model.turn import Turn
from gates.protocol.diff import DiffFacts
from gates.protocol.result import CommandRun

Outdated = Literal["other_plan", "other_rules", "new_answer"]
Reason = (
    Outdated
    | Literal["uncleared", "plan_edited", "other_base", "blockers", "other_diff", "unmet", "unverified", "oracles"]
)


def why_not_green(loop: Loop) -> Reason | None:
    """The first thing that the clearance rests on and that differs from the present. This is promise 1."""
    cleared = loop.cleared
    if cleared is None or loop.approved is None:
        return "uncleared"
    if why := outdated(loop):
        return why
    reasons: dict[Reason, object] = {
        "blockers": loop.blockers,
        "other_diff": (loop.tip.tree, loop.tip.patch_id) != (cleared.tree, cleared.patch_id),
        "unmet": loop.unmet or set(loop.required) - set(cleared.met),
        "unverified": not is_verified(loop),
        "oracles": (loop.config.metric and cleared.metric is None) or _oracles_object(loop),
        "plan_edited": loop.proposed,
        "other_base": loop.part and loop.part.debt,
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def is_cleared(loop: Loop) -> bool:
    """Whether the clearance covers the head. An edit of the plan may be undone, and a part's new base be merged."""
    return why_not_green(loop) in (None, "plan_edited", "other_base")


def outdated(loop: Loop) -> Outdated | None:
    """What has changed in the basis that the reviewer judged by."""
    if loop.review.clearance is None:
        return None
    then, now = loop.review.clearance.basis, loop.basis
    if then.plan != now.plan:
        return "other_plan"
    if then.rules != now.rules:
        return "other_rules"
    return "new_answer" if then.answers != now.answers else None


def is_verified(loop: Loop) -> bool:
    """Whether `verify` passed on the head, with the present commands."""
    return (loop.review.verified, loop.review.verified_by) == (loop.head, loop.basis.commands)


def take_verify(loop: Loop, turn: Turn, head: str, failed: list[CommandRun]) -> None:
    loop.review = loop.review.replace(verified=None if failed else head, verified_by=turn.basis.commands)


def take_code_review(loop: Loop, head: str) -> None:
    """Notes the head of the first code review. Later reviews are held to what has changed since the first."""
    loop.review = loop.review.replace(first=loop.review.first or head)


def make(step: Step, turn: Turn, facts: DiffFacts, metric: float | None) -> None:
    """Records a clearance, since the reviewer of this turn found nothing in the way."""
    _enter(step, _verdict(step.loop, turn, facts, metric))


def set_aside(loop: Loop, turn: Turn, facts: DiffFacts, metric: float | None) -> None:
    """Keeps the verdict of a code review that found nothing in the way but unmet criteria. It clears nothing yet."""
    loop.review = loop.review.replace(but_for_criteria=_verdict(loop, turn, facts, metric))


def take_deferral(step: Step) -> bool:
    """Makes a clearance of the verdict that was set aside, if it is of the head and meets what is required."""
    loop, verdict = step.loop, step.loop.review.but_for_criteria
    if verdict is None or (verdict.head, verdict.basis) != (loop.head, loop.basis):
        return False
    if loop.blockers or set(loop.required) - set(verdict.met):
        return False
    _enter(step, verdict)
    return True


def _verdict(loop: Loop, turn: Turn, facts: DiffFacts, metric: float | None) -> Clearance:
    met = [id for id, state in loop.criteria.items() if state.status == "MET"]
    return Clearance(**dict(Diff.of(facts)), basis=turn.basis, met=met, metric=metric)


def _enter(step: Step, clearance: Clearance) -> None:
    step.loop.review = step.loop.review.replace(clearance=clearance, carries=[], but_for_criteria=None)
    step.record(journal.ClearanceMade(head=clearance.head))


def carriable(loop: Loop) -> Diff | None:
    """The commit whose clean merge with the base needs no new review."""
    return None if loop.blockers or outdated(loop) else loop.cleared


def is_clean_merge(loop: Loop, diff: Diff, clean_merge_of: str | None) -> bool:
    """Whether the tree is git's own merge of the cleared commit with the base, and the change is the same."""
    return loop.cleared is not None and (clean_merge_of, diff.patch_id) == (loop.cleared.head, loop.cleared.patch_id)


def carry(step: Step, diff: Diff, clean_merge_of: str | None) -> None:
    """Extends the clearance, if it still holds and this is a clean merge of the base."""
    loop = step.loop
    if carriable(loop) and is_clean_merge(loop, diff, clean_merge_of):
        loop.review = loop.review.replace(carries=[*loop.review.carries, Diff.of(diff)])
        step.record(journal.VerdictKept(head=diff.head))


def void(loop: Loop, afresh: bool = False) -> None:
    """Drops the clearance. With `afresh`, for another plan or base, no part of the change counts as reviewed."""
    review = loop.review
    loop.review = ReviewState(
        verified=review.verified, verified_by=review.verified_by, first=None if afresh else review.first
    )


def _oracles_object(loop: Loop) -> bool:
    return loop.oracles.head == loop.head and loop.oracles.objects
