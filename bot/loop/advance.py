"""Starts the turn that is owed, unless a person, a limit or a stall stands in the way."""

from bot.loop.model.step import Step
from bot.loop.planning import flow as planning
from bot.loop.rounds import ci, finalize, merge_base, stalls
from bot.loop.turns import budget, slots, turn
from gates.protocol.tasks import TASKS


def advance(step: Step) -> None:
    loop, owed = step.loop, step.loop.next
    if owed is None or loop.halt or loop.turn or loop.waiting_for or step.now < owed.not_before:
        return
    if merge_base.comes_first(step, owed) or ci.holds(step, owed):
        if loop.next is owed:
            return
    elif owed.task == "finish":
        finalize.finish(step)
    elif limit := budget.limit_reached(loop, owed):
        if budget.awaits_refunds(loop, owed):
            return
        if loop.phase == "finalize":
            finalize.give_up(step)
        else:
            step.halt(*limit)
    elif TASKS[owed.task].is_round and (why := stalls.stalled_out(loop)):
        step.halt("stop", why)
    elif not slots.take(step) or planning.holds(step, owed):
        return
    else:
        loop.next = None
        turn.start(step, owed)
    advance(step)
