"""Starts the turn that is pending, unless a person, a limit or a stall stands in the way."""

from bot.loop.model.step import Step
from bot.loop.model.turn import Finish
from bot.loop.planning import flow as planning
from bot.loop.rounds import ci, finalize, merge_base, pushers, stalls
from bot.loop.turns import budget, slots, turn, workflows


def advance(step: Step) -> None:
    loop, pending = step.loop, step.loop.pending
    if pending is None or loop.halt or loop.turn or loop.waiting_for or step.now < loop.not_before:
        return
    if pushers.are_awaited(loop, step.now):
        return
    if merge_base.comes_first(step, pending) or ci.holds(step, pending):
        if loop.pending is pending:
            return
    elif isinstance(pending, Finish):
        finalize.finish(step)
    elif limit := budget.limit_reached(loop, pending):
        if budget.awaits_refunds(loop, pending):
            return
        if loop.phase == "finalize":
            finalize.give_up(step)
        else:
            step.halt(*limit)
    elif pending.kind.is_round and (why := stalls.stalled_out(loop)):
        step.halt("stop", why)
    elif why := workflows.in_the_way(step, pending.kind):
        step.halt("blocked", why)
    elif not slots.take(step) or planning.holds(step, pending):
        return
    else:
        loop.pending = None
        turn.start(step, pending).quick = loop.config.quick
        if pending.kind.answer and pending.kind.measures:
            loop.guidance = [each.replace(read=True) for each in loop.guidance]
    advance(step)
