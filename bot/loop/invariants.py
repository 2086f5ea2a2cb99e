"""The combinations that cannot be. The engine logs any that a decision leaves, and that fails every test."""

from bot.loop.clearance import is_cleared
from bot.loop.model.state import Loop
from bot.loop.next_task import next_task
from bot.loop.whose_move import whose_move


def check_invariants(loop: Loop, now: float = 0) -> list[str]:
    """Names each invariant that the loop breaks, just after a decision at `now`."""
    broken = _of_phases(loop) | _of_halts(loop) | _of_turns(loop) | _of_waits(loop, now)
    return [name for name, applies in broken.items() if applies]


def _of_phases(loop: Loop) -> dict[str, object]:
    early = loop.phase in ("planning", "approval")
    return {
        "approved, in a phase before approval": early and loop.approved,
        "has code, in a phase before approval": early and (loop.pushed or loop.rounds or loop.merged),
        "past approval, with no approved plan": not early and not loop.approved,
        "past approval, with no base or no head": not early and not (loop.base_branch and loop.head),
        "on someone's pull request, outside code review": loop.adopted and loop.phase != "code_review",
        "in the simplifying pass, with no clearance to go back to": loop.phase == "finalize" and not loop.cleared,
        "has a clearance before code review": loop.cleared and loop.phase not in ("code_review", "finalize"),
        "a series outside its phase, or that phase with no series": (loop.phase == "parts") != bool(loop.series),
        "a series that builds, or is a part": loop.series and (loop.rounds or loop.pushed or loop.part),
        "carries a clearance that it does not have": loop.review.carries and not loop.review.clearance,
    }


def _of_halts(loop: Loop) -> dict[str, object]:
    complete, at_work = loop.outcome == "complete", loop.retry or loop.turn
    return {
        "complete before code review": complete and loop.phase not in ("code_review", "finalize", "parts"),
        "complete, and not green": complete and not (loop.over or loop.gone or loop.series or is_cleared(loop)),
        "complete, and in debt to its base": complete and not loop.over and loop.part and loop.part.debt,
        "complete, and paused": complete and loop.paused_by,
        "complete, and still at work": complete and at_work,
        "over, and still at work": loop.over and at_work,
        "over, and neither complete nor cancelled": loop.over and loop.outcome not in ("complete", "cancel"),
        "merged, with no pull request": loop.merged and not (loop.pull or loop.series),
        "halted, with no halt counted": loop.halt and not loop.halts,
    }


def _of_turns(loop: Loop) -> dict[str, object]:
    turns = loop.turns.values()
    awaited = [each for each in turns if not (each.superseded or each.kind.aside)]
    return {
        "waits for two turns at once": len(awaited) > 1 and awaited != loop.racers,
        "has attempts, and no race": loop.racers and not loop.race,
        "a turn's stage and its commits disagree": any(
            (each.stage in ("pushing", "keeping")) != bool(each.landing) for each in turns
        ),
        "waits for a slot, with nothing to do": loop.slot == "wanted" and not next_task(loop),
        "keeps a retry that is not next": loop.retry and loop.retry != next_task(loop),
    }


def _of_waits(loop: Loop, now: float) -> dict[str, object]:
    """The invariants of waiting: every wait has a timer, names a person, or is for a slot or another loop."""
    deadline = any(not each.stranded for each in loop.turns.values())
    later = loop.not_before > now or (loop.ci and loop.ci.until > now)
    later = later or (loop.unattributed is not None and loop.unattributed.again_at > now)
    a_persons = whose_move(loop).who in ("maintainer", "author", "nobody")
    a_loops = loop.slot == "wanted" or loop.series or (loop.part and (loop.part.waits or loop.halt))
    return {
        "waits with no timer, and for nobody": not (a_persons or deadline or later or a_loops),
        "keeps its slot while it waits for a person": loop.slot and (loop.halt or loop.waiting_for) and not deadline,
    }
