"""Only `max_loops` loops of a repository work at once. The rest wait for a slot, first come, first served."""

from bot.loop.model import journal
from bot.loop.model.effects import Timer
from bot.loop.model.step import Step
from bot.loop.next_task import next_task

SECOND_LOOK_SECONDS = 10  # in case a slot was freed just as we began to wait


def take(step: Step) -> bool:
    """Whether the loop may start a turn."""
    loop = step.loop
    if loop.slot != "taken" and step.facts.loops_ahead < loop.config.max_loops:
        loop.slot = "taken"
    elif loop.slot is None:
        loop.slot = "wanted"
        step.record(journal.SlotWanted(ahead=step.facts.loops_ahead))
        step.do(Timer(at=step.now + SECOND_LOOK_SECONDS))
    return loop.slot == "taken"


def give_back(step: Step) -> None:
    """Frees the slot of a loop that has halted or waits for a person, so that it keeps no other waiting."""
    loop = step.loop
    at_work = loop.turn and not loop.turn.stranded
    if not at_work and (loop.halt or loop.waiting_for or not next_task(loop)):
        loop.slot = None
