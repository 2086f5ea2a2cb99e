"""Gives up the one message whose save GitHub refuses, so that every other loop goes on."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

from sqlalchemy import Connection

from bot.conductor.branch import Declined
from bot.engine.inbox.in_process import InProcess
from bot.engine.services import Chore, Envelope, Services
from bot.engine.transaction import mark_of
from bot.github import repos
from bot.github.client import RepoApi
from bot.loop.model.effects import Reply
from bot.loop.model.events import AnyEvent, Delivered, EffectFailed, HeadSeen
from bot.loop.model.ids import LoopId, OrderId
from bot.loop.model.note import note
from bot.store import inbox, loops, outbox
from bot.store.inbox import Unhandled
from bot.templates import say

DAY = 86400
log = logging.getLogger(__name__)


class MessageDeclined(Declined):
    """GitHub took the state before this message, and refuses it with the message."""

    def __init__(self, error: Declined, message: dict[str, Any], collecting: str | None) -> None:
        super().__init__(str(error))
        self.message, self.name = message, _name_of(message)
        self.collecting = collecting  # the mark of the run whose result was being taken in


class SavingInbox(InProcess):
    """Saves the state before and after each message, to learn which one GitHub refuses. Those it knows are dropped."""

    def __init__(self, save: Callable[[], None], refused: Sequence[MessageDeclined]) -> None:
        super().__init__(threaded=False)
        self._save, self._refused = save, {each.name for each in refused}

    def enqueue(self, key: str, event_id: str, message: dict[str, Any]) -> None:
        if _name_of(message) not in self._refused:
            super().enqueue(key, event_id, message)

    def drop_refused(self) -> None:
        """Drops the refused messages that the last good save still held."""
        for row in [row for row in self.line if _name_of(row.message) in self._refused]:
            inbox.drop_unhandled(self._database, row)
            self.line.remove(row)

    def handle(self, row: Unhandled) -> None:
        self._save()
        super().handle(row)
        self._save()


def set_aside(services: Services, api: RepoApi, refused: MessageDeclined, run_url: str) -> None:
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
    services.assign(Chore(key=key, errand="retry", repo=api.repo))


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


def _name_of(message: dict[str, Any]) -> str:
    """What a message is known by when it comes again. One that no person sent may come with another id."""
    event = message.get("event", {})
    about = [message["key"], event.get("order"), event.get("kind") or message["errand"]]
    return str(event["id"]) if event.get("sender") else " ".join(filter(None, about))
