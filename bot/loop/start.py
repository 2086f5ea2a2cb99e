"""Events that arrive where there is no live loop. Only a writer's label or planning command starts one."""

from bot.loop.commands import obey
from bot.loop.model import journal
from bot.loop.model.effects import Effect, Reply
from bot.loop.model.events import Commanded, Event, Labelled
from bot.loop.model.facts import Facts
from bot.loop.model.note import note
from bot.loop.model.state import Loop
from bot.loop.model.step import Refusal, Step
from bot.loop.parse.flags import asks_for_quick
from bot.loop.planning import flow as planning
from bot.loop.turns import preflight


def starts_a_loop(previous: Loop | None, event: Event) -> bool:
    plans = isinstance(event, Commanded) and (
        event.name in planning.COMMANDS or (event.name == "approve" and asks_for_quick(event.rest))
    )
    is_free = previous is None or (previous.over and not previous.part)
    return (plans or isinstance(event, Labelled)) and not event.on_pull and is_free


def is_overtaken(previous: Loop | None, event: Event, dismissed_at: float | None = None) -> bool:
    """Whether the event is a label from before the loop was dismissed, as a sweep or a late webhook may bring."""
    dismissed_at = previous.dismissed_at if previous else dismissed_at
    if not (dismissed_at and isinstance(event, Labelled) and event.put_on_at):
        return False
    return event.put_on_at < dismissed_at


def new_loop(previous: Loop | None, event: Event, now: float) -> Loop:
    assert event.number and event.sender
    generation = previous.generation + 1 if previous else 1
    return Loop(repo=event.repo, number=event.number, generation=generation, started_by=event.sender, started_at=now)


def start(previous: Loop | None, event: Event, facts: Facts) -> Step:
    step = Step(new_loop(previous, event, facts.now), event, facts)
    step.record(journal.Started(by=step.sender))
    check_setup(step)
    return step


def check_setup(step: Step) -> None:
    try:
        preflight.load_config(step)
        preflight.require_no_exposure(step, None)
    except Refusal as refusal:
        step.loop.obstacle = refusal.why


def without_a_loop(event: Event) -> list[Effect]:
    if not (isinstance(event, Commanded) and event.number):
        return []
    if event.name not in obey.COMMANDS:
        return [Reply(number=event.number, note=obey.unknown(event.name))]
    return [Reply(number=event.number, note=obey.help_note() if event.name == "help" else note("replies.no_loop"))]


def turn_away(event: Event) -> list[Effect]:
    """The reply to a stranger. A command is told why it is refused, and a label gets no answer."""
    if isinstance(event, Commanded) and event.number:
        return [Reply(number=event.number, note=note("replies.not_a_writer", login=event.sender))]
    return []
