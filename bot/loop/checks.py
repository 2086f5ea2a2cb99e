"""Every conclusion that we can post: a loop's three checks, and those on a commit that is no loop's head."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from bot.loop.clearance import is_verified, why_not_green
from bot.loop.model.note import Note, note
from bot.loop.model.state import Loop
from gates.model import Model
from gates.protocol.diff import Spot

PLAN, GATES, REVIEW = NAMES = ("humanize/plan", "humanize/gates", "humanize/review")
REHEARSED = " (rehearsal)"  # ends the names of a rehearsal's checks, so that they meet no requirement
Conclusion = Literal["success", "failure", "action_required", "cancelled", "neutral"]
History = Mapping[str, Sequence[str]]  # the commits that a merge would bring in, with the parents of each


class Check(Model):
    name: str
    conclusion: Conclusion | None  # None while it is pending
    note: Note  # its first line is the title
    annotations: list[Spot] = []


def checks(loop: Loop, holder: Loop | None = None) -> list[Check]:
    """The checks for the loop's head, once it has pushed. `holder` is a loop that holds commits below that head."""
    if loop.released:
        return all_three("neutral", note("pulls.released", release=loop.released))
    review = _carries(holder, queued=False)[-1] if holder else _review(loop)
    return [_plan(loop), _gates(loop), review] if loop.pushed and loop.approved else []


def all_three(conclusion: Conclusion, why: Note) -> list[Check]:
    return [Check(name=name, conclusion=conclusion, note=why) for name in NAMES]


def concluded(check: Check) -> Check:
    """The check with a conclusion, for a run that has completed and so cannot go back to pending."""
    return check if check.conclusion else Check(name=check.name, conclusion="action_required", note=check.note)


def _passes(loop: Loop) -> bool:
    return loop.outcome == "complete" and why_not_green(loop) is None


def _plan(loop: Loop) -> Check:
    if loop.adopted:
        return Check(name=PLAN, conclusion="success", note=note("pulls.no_plan"))
    if loop.proposed:
        return Check(name=PLAN, conclusion="action_required", note=note("checks.plan_edited"))
    return Check(name=PLAN, conclusion="success", note=note("checks.plan_approved"))


def _gates(loop: Loop) -> Check:
    rejection = loop.rejection
    if rejection and (rejection.gates or rejection.commands):
        spots = [spot.model_copy(update={"what": each.reason}) for each in rejection.gates for spot in each.spots]
        return Check(name=GATES, conclusion="failure", note=note("checks.gates_failed"), annotations=spots[:50])
    if loop.oracles.failing and loop.oracles.head == loop.head:
        return Check(name=GATES, conclusion="failure", note=note("checks.still_failing"))
    if is_verified(loop):
        return Check(name=GATES, conclusion="success", note=note("checks.gates_passed"))
    if loop.halt:
        return Check(name=GATES, conclusion="cancelled", note=note("checks.gates_unfinished"))
    return Check(name=GATES, conclusion=None, note=note("checks.gates_pending"))


def _review(loop: Loop) -> Check:
    if _passes(loop):
        return Check(name=REVIEW, conclusion="success", note=note("checks.review_passed"))
    if loop.halt and loop.outcome != "complete":
        conclusion: Conclusion = "cancelled" if loop.outcome == "cancel" else "failure"
        return Check(name=REVIEW, conclusion=conclusion, note=note("checks.review_halted"))
    if loop.waiting_for in ("author", "request", "setup"):
        return Check(name=REVIEW, conclusion="action_required", note=note("pulls.unreviewed"))
    return Check(name=REVIEW, conclusion=None, note=note("checks.review_pending"))


def hold(loop: Loop) -> str:
    """The loop's hold: "released", "held", or the head that lets its commits go. Other heads' checks rest on this."""
    if loop.released:
        return "released"
    return loop.head if _passes(loop) and not loop.rehearsal else "held"


def owns_its_branch(loop: Loop) -> bool:
    """Whether the branch is still the loop's. People reuse a branch's name after a merge or a deletion."""
    return not (loop.released or loop.merged or (loop.adopted and "branch" in loop.gone))


def off_head(commits: History, owners: Mapping[str, Loop]) -> set[str]:
    """The ids of loops with a commit in `commits` that does not lead to their head, so that no verdict covers it."""
    below = {loop.head: _ancestors(commits, loop.head) for loop in {each.id: each for each in owners.values()}.values()}
    return {loop.id for sha, loop in owners.items() if sha not in below[loop.head]}


def without_absorbed(commits: History, owners: Mapping[str, Loop]) -> dict[str, Loop]:
    """The owners, but for those of other parts' commits that a cleared part has between its base and its head.

    A squash or a rebase below a part leaves such commits in its history. All that they bring is in its cleared diff.
    """
    kept = dict(owners)
    for loop in {each.id: each for each in owners.values()}.values():
        if loop.part and loop.tip.merge_base and hold(loop) in commits:
            for sha in _ancestors(commits, loop.head) - _ancestors(commits, loop.tip.merge_base):
                other = owners.get(sha)
                if other and other.part and other.part.series == loop.part.series and other.id != loop.id:
                    kept.pop(sha, None)
    return kept


def _ancestors(commits: History, head: str) -> set[str]:
    found, left = set[str](), [head]
    while left:
        if (sha := left.pop()) not in found:
            found.add(sha)
            left += commits.get(sha, [])
    return found


def held_by(carried: Sequence[Loop], commits: Collection[str], off_head: Collection[str]) -> Loop | None:
    """The first loop that holds `commits`. Only a release or the cleared head lets them go, and a merge does not."""
    held = (loop for loop in carried if not loop.released and (hold(loop) not in commits or loop.id in off_head))
    return next(held, None)


def checks_for_commit(
    owner: Loop | None, carried: Sequence[Loop], commits: Collection[str], queued: bool, off_head: Collection[str] = ()
) -> list[Check]:
    """The checks for a commit that is no loop's head.

    `owner` has the commit itself. `carried` have some of the `commits` that would be merged with it.
    """
    if owner and not owner.released:
        return all_three("action_required", note("pulls.owned", number=owner.pull or owner.number))
    if holder := held_by(carried, commits, off_head):
        return _carries(holder, queued)
    if owner:
        return all_three("neutral", note("pulls.released", release=owner.released))
    return all_three("neutral", note("pulls.outside", queued=queued))


def checks_for_lost() -> list[Check]:
    return all_three("action_required", note("restore.no_pass"))


def _carries(holder: Loop, queued: bool) -> list[Check]:
    """The checks for a head that brings in held commits. In a merge queue they fail, so that the next in line goes."""
    why = note("pulls.carries", number=holder.pull or holder.number, queued=queued)
    return all_three("failure" if queued else "action_required", why)
