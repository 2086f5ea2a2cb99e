"""Who must act next, and when a maintainer is called to do so."""

from typing import NamedTuple

from bot.loop.model.series import Series
from bot.loop.model.state import Loop


class Move(NamedTuple):
    who: str  # maintainer, author, builder, reviewer, app or nobody
    what: str  # a halt, a thing that is waited for, or a task


def whose_move(loop: Loop) -> Move:
    """Who must act next, and why. The status comment, the dashboard and `status` all put this into words."""
    if loop.over:
        return Move("nobody", "merged" if loop.merged else "released" if loop.released else "cancel")
    if loop.series and not loop.has_its_own_halt:
        return _in_a_series(loop, loop.series)
    if loop.outcome == "complete" and loop.part and not (loop.part.is_lowest or loop.proposed or "branch" in loop.gone):
        return Move("app", "stacked")
    if loop.outcome == "complete":
        return Move("maintainer", _before_approval(loop) if loop.proposed else _before_merge(loop))
    if loop.halt:
        return Move("maintainer", loop.halt.kind)
    if (waiting := loop.waiting_for) == "approval":
        return Move("maintainer", _before_approval(loop))
    if waiting == "series" and loop.part and loop.part.waits:
        return Move("maintainer" if loop.part.waits == "reopen" else "app", loop.part.waits)
    if waiting:
        return Move("author" if waiting == "author" else "maintainer", waiting)
    planning = (each for each in loop.turns.values() if each.task in ("challenge", "revise") and not each.superseded)
    turn = loop.turn or next(planning, None)
    if turn and not turn.awaits_a_runner:
        return Move("app" if turn.kind.role == "none" else turn.kind.role, turn.task)
    if loop.phase == "planning" and not (turn or loop.retry or loop.planning.next_step):
        return Move("maintainer", "planning")
    return Move("app", "runner" if turn else "place" if loop.slot == "wanted" else "later")


def _in_a_series(loop: Loop, series: Series) -> Move:
    if loop.proposed:
        return Move("maintainer", _before_approval(loop))
    if loop.halt and loop.outcome != "complete":
        return Move("maintainer", loop.halt.kind)
    if loop.paused_by:
        return Move("maintainer", "resume")
    if (report := series.at_hand.report) is None:
        return Move("app", "starting")
    return Move("maintainer", "complete") if report.released else Move(report.who, report.what)


def _before_approval(loop: Loop) -> str:
    plan = loop.proposed.plan if loop.proposed else None
    steps = {
        "obstacle": loop.obstacle,
        "no_plan": plan and not (plan.attempted or loop.approved),
        "bad_plan": plan and not plan.ok,
        "undecided": plan and loop.planning.undecided(plan),
        "objection": loop.planning.objection,
        "amendment": loop.approved,
    }
    return next((step for step, applies in steps.items() if applies), "approval")


def _before_merge(loop: Loop) -> str:
    return "restore" if {"branch", "base"} & {*loop.gone} else "reopen" if "pull" in loop.gone else "complete"


class MaintainerCall(NamedTuple):
    about: str
    occasion: str  # each has one call, however long it lasts and however often it comes back


def call_for(loop: Loop) -> MaintainerCall | None:
    """The comment that calls the maintainer, if one is due. GitHub tells nobody of an edit to the status comment."""
    what = whose_move(loop).what
    if loop.over or "issue" in loop.gone:
        return None
    if loop.series and not loop.has_its_own_halt:
        return _call_for_a_series(loop, loop.series, what)
    if loop.halt and loop.outcome != "complete":
        return MaintainerCall("halt", str(loop.halts))
    if loop.part and loop.proposed:
        return None
    occasions = {
        "answer": len(loop.questions),
        "ruling": f"{loop.round}.{len(loop.findings)}",
        "patch": loop.proposal and loop.proposal.round,
        "amendment": loop.round,  # anyone who can edit the issue could repeat this one
        "complete": loop.review.clearance and loop.review.clearance.head,  # a merge of the base is no news
    }
    return MaintainerCall(what, str(occasions[what])) if what in occasions else None


def _call_for_a_series(loop: Loop, series: Series, what: str) -> MaintainerCall | None:
    """Each part calls for itself, but never about the plan, nor once it is over."""
    if what == "amendment" and loop.proposed:
        return MaintainerCall(what, str(series.rounds))
    part = series.at_hand
    return MaintainerCall("halt", f"part{part.id}") if loop.halt and part.report and part.report.is_cancelled else None
