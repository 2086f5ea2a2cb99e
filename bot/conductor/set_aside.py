"""Gives up the one message whose save GitHub refuses, so that every other loop goes on."""

import logging

from sqlalchemy import Connection

from bot.conductor.inbox import Refused
from bot.engine.services import Chore, Envelope, Services
from bot.engine.transaction import mark_of
from bot.github import repos
from bot.github.client import RepoApi
from bot.loop.model.effects import Reply
from bot.loop.model.events import AnyEvent, Delivered, EffectFailed, HeadSeen
from bot.loop.model.ids import LoopId, OrderId
from bot.loop.model.note import note
from bot.store import inbox, loops, outbox
from bot.templates import say

DAY = 86400
log = logging.getLogger(__name__)


def set_aside(services: Services, api: RepoApi, refused: Refused, run_url: str) -> None:
    """Notes the message as dealt with, in a state that does not have its effects, and says so where it came from."""
    key, now = refused.message["key"], services.clock()
    log.warning("GitHub refuses to save what %s would store, so it is set aside. %s", refused.name, refused)
    if "event" not in refused.message:
        return
    envelope = Envelope.model_validate(refused.message)
    event, number = envelope.event, _where_to_say(api, envelope)
    with services.database.begin() as db:
        _settle(db, key, event, refused.collecting, now)
        # A person is answered each time. What recurs by itself is mentioned once a day.
        occasion = f"{event.id}-aside" if event.sender else f"{key}-aside-{now // DAY:.0f}"
        if number and loops.note_once(db, occasion, now):
            words = note("conductor.set_aside", url=run_url, asked=bool(event.sender))
            outbox.queue_effect(db, key, None, mark_of(occasion, 0), Reply(number=number, note=words))
    if event.order and not isinstance(event, EffectFailed):  # its loop keeps the work, as after any failed decision
        about = {"order": event.order, "effect": "decide", "error": say(note("conductor.unsaved"), None)}
        failed = EffectFailed(id=f"{event.id}-aside-{now}", repo=api.repo, **about)
        services.inbox.send(Envelope(key=key, loop_id=OrderId(event.order).loop, event=failed))
    chore = Chore(key=key, errand="retry", repo=api.repo)
    services.inbox.enqueue(key, chore.name, chore.message)


def _settle(db: Connection, key: str, event: AnyEvent, collecting: str | None, now: float) -> None:
    """Keeps the event from being heard again. A turn's result may still come with another attempt of its run."""
    inbox.replace(db, key, [each for each in inbox.of(db, key) if each.envelope["event"]["id"] != event.id])
    loops.note_once(db, collecting if collecting and isinstance(event, Delivered) else event.id, now)


def _where_to_say(api: RepoApi, envelope: Envelope) -> int | None:
    event = envelope.event
    if event.sender and not repos.may_write(api, event.sender):
        return None
    if isinstance(event, HeadSeen) and event.from_fork:
        return None
    return event.number or (LoopId(envelope.loop_id).number if envelope.loop_id else None)
