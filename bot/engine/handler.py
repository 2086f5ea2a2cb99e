"""Sees one key's events through, in order: decide each, send the effects, bring GitHub up to date."""

import logging
from collections.abc import Callable
from typing import Any

from bot import logs, metrics
from bot.engine import overtaken
from bot.engine.facts import access
from bot.engine.inbox import retry, timers
from bot.engine.mirror import other_commits
from bot.engine.mirror.mirror import mirror
from bot.engine.mirror.publisher import Publisher
from bot.engine.outbox.send import BLOCKING_TRIES, Sender
from bot.engine.services import Chore, Envelope, Services
from bot.engine.transaction import decide_and_save, mark_of
from bot.github.client import Rejected
from bot.loop.model.effects import Reply
from bot.loop.model.events import AccessChanged, AnyEvent, Changed, Commanded, Delivered, EffectFailed, HeadSeen
from bot.loop.model.note import Note, note
from bot.loop.model.records import Repo
from bot.loop.model.state import Loop
from bot.store import inbox, loops, outbox
from bot.store.inbox import InboxEntry
from bot.store.published import Published

UNREAD = "refused:read"
log = logging.getLogger(__name__)


class Handling:
    """Every step is safe to repeat, and whatever is left undone has a timer by the time this returns."""

    def __init__(self, services: Services, submit: Callable[[AnyEvent], bool], key: str, repo: Repo) -> None:
        self.services, self.submit, self.key, self.repo = services, submit, key, repo
        self.touched: dict[str, Loop] = {}

    def take(self, envelopes: list[dict[str, Any]], mirror_tries: int = 0) -> None:
        decide_at = self._decide_all(envelopes)
        send_at = Sender(self.services, self.submit, self.touched).drain(self.key, self.repo)
        if times := [at for at in (decide_at, send_at) if at is not None]:
            self._come_back(Chore(key=self.key, errand="retry", repo=self.repo), min(times))
        for loop in self.touched.values():
            with logs.about(loop=loop.id):
                self._mirror(loop, mirror_tries)

    def _decide_all(self, envelopes: list[dict[str, Any]]) -> float | None:
        """Returns when to come back, if an event has to wait. None may pass it: `resume` must follow `pause`."""
        before = inbox.of(self.services.database, self.key)
        ids = {each.envelope["event"]["id"] for each in before}
        line = before + [InboxEntry(each) for each in envelopes if each["event"]["id"] not in ids]
        while line and line[0].retry_at <= self.services.clock():
            line[:1] = self._decide(line[0])
        if line != before:
            inbox.replace(self.services.database, self.key, line)
        return line[0].retry_at if line else None

    def _decide(self, first: InboxEntry) -> list[InboxEntry]:
        """Returns what takes its place at the head of the line."""
        event = first.envelope["event"]
        with logs.about(event=event["id"], delivery=first.envelope.get("delivery"), order=event.get("order")):
            try:
                envelope = Envelope.model_validate(first.envelope)
                if not envelope.caught_up and (earlier := overtaken.before(self.services, envelope)):
                    return [InboxEntry(each.caught().message) for each in (*earlier, envelope)]
                self._decided(envelope, self._apply(envelope))
            except Exception as error:
                return self._failed(first, error)
        return []

    def _apply(self, envelope: Envelope) -> Loop | None:
        """Returns the loop that GitHub should now show, if there is one and GitHub can be reached."""
        match envelope.event:
            case HeadSeen():
                other_commits.handle(self.services, envelope.event)
            case AccessChanged():
                access.changed(self.services, envelope.event)
            case _:
                loop = decide_and_save(self.services, envelope)
                if loop and isinstance(envelope.event, Changed) and envelope.event.status_deleted:
                    published = Published(self.services.database, loop.id)
                    published.put("status", published.value("status"))  # with no digest, it is looked for again
                return None if loop and loop.cut_off else loop
        return None

    def _decided(self, envelope: Envelope, loop: Loop | None) -> None:
        pushing = loop and loop.turn and loop.turn.stage == "pushing" and isinstance(envelope.event, Delivered)
        if loop and (loop.id in self.touched or not pushing):  # the push is seconds away, and changes it all again
            self.touched[loop.id] = loop
        if loop and (published := Published(self.services.database, loop.id)).value(UNREAD):
            published.forget(UNREAD)
        if loop and isinstance(envelope.event, Commanded):  # its sender may have mended what GitHub refused
            outbox.hurry(self.services.database, self.key, BLOCKING_TRIES)
        metrics.EVENTS.labels(envelope.event.kind, "decided").inc()
        with logs.about(loop=loop.id if loop else None):
            log.info("Decided a %s event.", envelope.event.kind)

    def _failed(self, first: InboxEntry, error: Exception) -> list[InboxEntry]:
        event = first.envelope["event"]
        tries, wait = retry.after(f"Event {event['id']}", error, first.tries)
        metrics.EVENTS.labels(event["kind"], "given_up" if wait is None else "held").inc()
        if wait is not None:
            return [first._replace(tries=tries, retry_at=self.services.clock() + wait)]
        if not (isinstance(error, Rejected) and error.status in (401, 404)):  # without access, nobody can be told
            self._own_up(event, error)
            self._show_refusal(first.envelope.get("loop_id"), error)
        return []

    def _show_refusal(self, loop_id: str | None, error: Exception) -> None:
        """While GitHub refuses a read, the loop cannot even decide to halt. Its reconciling tries again."""
        saved = loops.load(self.services.database, loop_id) if loop_id and isinstance(error, Rejected) else None
        if saved and not saved.loop.over:
            Published(self.services.database, saved.loop.id).put(UNREAD, {"what": "read", "words": str(error)})
            self.touched[saved.loop.id] = saved.loop

    def _own_up(self, event: dict[str, Any], error: Exception) -> None:
        """Reports an event that could not be handled.

        A turn's event halts its loop and keeps the work. A person's is answered, and never acted on later.
        """
        id, cause = event["id"], str(error) if isinstance(error, Rejected) else type(error).__name__
        if event.get("order") and event["kind"] != "effect_failed":
            about = {"order": event["order"], "effect": "decide", "error": f"Event {id} failed: {cause}"}
            self.submit(EffectFailed(id=f"{id}-failed-{self.services.clock()}", repo=self.repo, **about))
        elif event.get("sender") and event.get("number"):
            self._say_once(id, event, note("recovery.not_handled", event=id, cause=cause))
        elif event["kind"] == "head_seen" and event.get("number") and isinstance(error, Rejected):
            self._say_once(f"unchecked-{self.repo.id}-{event['number']}", event, note("refusals.checks", words=cause))

    def _say_once(self, id: str, event: dict[str, Any], words: Note) -> None:
        with self.services.database.begin() as db:
            if loops.note_once(db, id, self.services.clock()):
                outbox.queue_effect(db, self.key, None, mark_of(id, 0), Reply(number=event["number"], note=words))

    def _mirror(self, loop: Loop, tries: int) -> None:
        try:
            mirror(Publisher(self.services, self.services.github.repo(loop.repo), loop))
        except Exception as error:
            tries, wait = retry.after("Showing the loop on GitHub", error, tries)
            if wait is not None:
                chore = Chore(key=self.key, errand="mirror", repo=self.repo, loop_id=loop.id, tries=tries)
                self._come_back(chore, self.services.clock() + wait)

    def _come_back(self, chore: Chore, at: float) -> None:
        with self.services.database.begin() as db:
            timers.once(db, chore, at)
