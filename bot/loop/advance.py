"""Starts the loop's next task, unless a person, a limit or a stall stands in the way."""

from bot.loop.model.note import note
from bot.loop.model.step import Step
from bot.loop.model.turn import Finish, PendingTurn
from bot.loop.next_task import next_task
from bot.loop.planning import flow as planning
from bot.loop.rounds import best, ci, finalize, merge_base, phases, pushers, race, stalls
from bot.loop.series import lead
from bot.loop.turns import budget, preflight, slots, turn


def advance(step: Step) -> None:
    """Takes up the next task, and then any other that this has put in its place, as red CI does to a review."""
    loop = step.loop
    while (task := next_task(loop)) and not _must_wait(step):
        _take_up(step, task)
        phases.drop_what_is_outdated(step)
        if next_task(loop) == task:
            return


def _must_wait(step: Step) -> bool:
    loop = step.loop
    return bool(loop.halt or loop.waiting_for or step.now < loop.not_before or pushers.are_awaited(loop, step.now))


def _take_up(step: Step, task: PendingTurn | Finish) -> None:
    loop = step.loop
    if merge_base.comes_first(step, task) or ci.delays(step, task):
        return
    if isinstance(task, Finish):
        step.halt("complete", note("halts.complete"))
    elif limit := budget.limit_reached(loop, task):
        if budget.awaits_refunds(loop, task):
            return
        if loop.phase == "finalize":
            finalize.give_up(loop)
        elif not (task.kind.is_round and best.goes_back_first(loop)):
            step.halt(*limit)
    elif task.kind.is_round and (why := stalls.stalled_out(loop)):
        if not best.goes_back_first(loop):
            step.halt("stop", why)
    elif why := preflight.exposure_in_the_way(step, task.kind):
        step.halt("blocked", why, cause="exposed_workflow")
    elif slots.take(step) and not planning.delays(step, task):
        _start(step, task)


def _start(step: Step, task: PendingTurn) -> None:
    loop = step.loop
    loop.retry = None
    if lead.is_due(loop):
        lead.begin(step)
        return
    if loop.planning.work:
        loop.planning.work.next_step = None
    if (size := race.size_for(loop, task)) > 1:
        turn.start_race(step, task, size)
    else:
        turn.start(step, task).quick = loop.config.quick
    if task.kind.answer and task.kind.measures:
        loop.guidance = [each.replace(read=True) for each in loop.guidance]
