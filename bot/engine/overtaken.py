"""Finds the events that another has overtaken on the way to its loop. Each has the id that it would have had."""

from itertools import takewhile

from bot import metrics
from bot.engine import strangers
from bot.engine.services import Envelope, Services
from bot.engine.sweep import COMMENT_SECONDS, place_of
from bot.engine.transaction import load
from bot.github import history
from bot.github.client import Rejected
from bot.loop.model.events import AnyEvent, Claimed, Commanded, Delivered, PushReported, RunEnded, Woke
from bot.loop.model.state import Loop
from bot.loop.model.turn import Turn
from bot.store import cursors, loops, orders

SWEPT_SECONDS = 3600  # before the last sweep, in which what it found may still be in the queue


def before(services: Services, envelope: Envelope) -> list[Envelope]:
    """The events that must be decided before this one."""
    event = envelope.event
    if not isinstance(event, Commanded | RunEnded | PushReported | Woke):
        return []
    with services.database.begin() as db:
        saved = load(db, envelope)
    if saved is None:
        return []
    loop = saved.loop
    if isinstance(event, Commanded):
        found = _comments_before(services, loop, event)
    else:
        found = _of_job(services, loop, loop.turns[event.order]) if event.order in loop.turns else []
    return _unapplied(services, loop, found)


def _comments_before(services: Services, loop: Loop, command: Commanded) -> list[AnyEvent]:
    """The loop's comments that were written before the command, and that no sweep has dealt with long ago."""
    swept = cursors.read(services.database, cursors.swept(loop.repo.id)) or 0
    since = max(loop.started_at, swept - SWEPT_SECONDS, services.clock() - COMMENT_SECONDS)
    api, numbers = services.github.repo(loop.repo), {loop.number: False} | ({loop.pull: True} if loop.pull else {})
    try:
        said = [
            each for number, on_pull in numbers.items() for each in history.comments_on(api, number, on_pull, since)
        ]
        in_order = sorted(said, key=place_of)
        earlier = takewhile(lambda each: each.event.id != command.id and each.at <= command.written_at, in_order)
        return [each.event for each in earlier if not each.was_edited()]
    except Rejected:
        return []  # the issue is gone, or our access is; the decision finds out which


def _of_job(services: Services, loop: Loop, turn: Turn) -> list[AnyEvent]:
    """The job's events that the loop has not had.

    The job API stores a claim or a result first and queues its event second, and can die in between.
    """
    status = orders.status(services.database, turn.id)
    if status is None or status.run_id is None or turn.stranded:
        return []
    found: list[AnyEvent] = []
    if turn.stage == "dispatched":
        url = status.run_url or ""
        found += [Claimed(id=f"{turn.id}-claimed", repo=loop.repo, order=turn.id, run_id=status.run_id, run_url=url)]
    if status.has_result:
        found += [Delivered(id=f"{turn.id}-delivered", repo=loop.repo, order=turn.id)]
    return found


def _unapplied(services: Services, loop: Loop, events: list[AnyEvent]) -> list[Envelope]:
    with services.database.begin() as db:
        new = [event for event in events if not loops.was_applied(db, event.id)]
    if any(event.sender for event in new):
        services.compared.discard(loop.id)  # perhaps we did obey it, and the database has forgotten
    for event in new:
        metrics.RECOVERED.labels(event.kind).inc()
    return [Envelope(key=loop.key, loop_id=loop.id, event=strangers.screened(services, event)) for event in new]
