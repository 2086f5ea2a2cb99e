"""Finds a loop's events that happened but never reached the queue. Each has the id that it would have had."""

from itertools import takewhile

from bot import metrics
from bot.engine import strangers
from bot.engine.services import Envelope, Services
from bot.engine.transaction import load
from bot.github import missed_events
from bot.github.client import Rejected
from bot.loop.model.events import AnyEvent, Claimed, Commanded, Delivered, PushReported, RunEnded, Woke
from bot.loop.model.state import Loop
from bot.loop.model.turn import Turn
from bot.store import loops, orders

COMMENT_SECONDS = 14 * 86400  # less than the time for which we remember the ones that were obeyed


def before(services: Services, envelope: Envelope) -> list[Envelope]:
    """What must be decided first for this event to be understood."""
    event = envelope.event
    if not isinstance(event, Commanded | RunEnded | PushReported | Woke):
        return []
    with services.database.begin() as db:
        saved = load(db, envelope)
    if saved is None:
        return []
    loop = saved.loop
    if isinstance(event, Commanded):
        at = event.written_at
        said = _comments(services, loop)
        found = list(takewhile(lambda each: each.id != event.id and getattr(each, "written_at", at) <= at, said))
    else:
        found = _of_job(services, loop, loop.turns[event.order]) if event.order in loop.turns else []
    return _unapplied(services, loop, found)


def everything(services: Services, loop: Loop) -> list[Envelope]:
    """The loop's missed comments, and wakings for the rest.

    The wakings read the runs, the branch, the issue and the pull request afresh.
    """
    said = [] if loop.over or loop.cut_off else _unapplied(services, loop, _comments(services, loop, feedback=True))
    now = services.clock()
    wakings = [Woke(id=f"{order or loop.id}-at-{now}", repo=loop.repo, order=order) for order in loop.turns or [None]]
    return [each.caught() for each in said] + [Envelope(key=loop.key, loop_id=loop.id, event=each) for each in wakings]


def _comments(services: Services, loop: Loop, feedback: bool = False) -> list[AnyEvent]:
    numbers = {loop.number: False} | ({loop.pull: True} if loop.pull else {})
    since = max(loop.started_at, services.clock() - COMMENT_SECONDS)
    api = services.github.repo(loop.repo)
    try:
        reviews = missed_events.feedback(api, loop.pull, since) if feedback and loop.pull else []
        return reviews + missed_events.comments(api, numbers, since)
    except Rejected:
        return []  # the issue is gone, or our access is; the decision finds out which


def _of_job(services: Services, loop: Loop, turn: Turn) -> list[AnyEvent]:
    """The job's events that the loop has not had.

    The job API stores a claim or a result first and queues its event second, and can die in between.
    """
    with services.database.begin() as db:
        status = orders.status(db, turn.id)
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
