"""Takes events in, fires timers, and hands what the inbox releases to whoever handles it."""

import logging
import time
from collections.abc import Callable
from threading import Event, Lock, Thread
from typing import Any

from bot import logs, metrics
from bot.engine import strangers
from bot.engine.chores import Chores
from bot.engine.handler import Handling
from bot.engine.inbox.route import followers, route
from bot.engine.inbox.timers import chores
from bot.engine.jobs import Jobs
from bot.engine.outbox import untitled_runs
from bot.engine.services import Chore, Inbox, Mode, Services
from bot.engine.write_pace import Pacer
from bot.github.client import App
from bot.github.rate_limits import LONGEST_REST_SECONDS
from bot.loop.model.events import AnyEvent, Changed, RunEnded
from bot.loop.model.records import Repo
from bot.settings import Settings
from bot.store import timers, upkeep
from bot.store.database import Database
from bot.store.ownership import OwnerLookup
from bot.store.replicas import Alone, Replica

TICK_SECONDS = 0.5
JUMP_SECONDS = 5
SERVED = Mode()
log = logging.getLogger(__name__)


class Engine:
    def __init__(
        self,
        settings: Settings,
        clock: Callable[[], float] = time.time,
        inbox: Inbox | None = None,
        mode: Mode = SERVED,
    ) -> None:
        """The inbox is on DBOS, unless another is given."""
        database = Database(settings.database_url, mode.archive)
        pacer = Pacer(database, clock, settings.write_seconds) if settings.write_seconds else None
        github = App(settings, clock, mode.before_write or pacer)
        self.services = Services(settings, database, github, clock, inbox or _on_dbos(), mode)
        self.draining = False  # told to stop, and answering its last requests
        self._stopping, self._ticking = Event(), Lock()
        self._threads: list[Thread] = []
        self._ticked_at: float | None = None

    def start(self) -> None:
        """Starts the inbox and the timers. Needs the database, but not GitHub. A second call does nothing."""
        if self._threads:
            return
        self.open()
        self._repeat(self.tick)
        if isinstance(self._presence, Replica):
            from bot.engine.inbox.queue import Watch

            self._repeat(Watch(self._presence, self.services.settings.takeover_seconds).look)

    def open(self) -> None:
        """Migrates the database and starts the inbox, for a caller that fires the timers itself with `tick`."""
        database = self.services.database
        self._presence = Alone(database) if database.is_sqlite else Replica(database)
        was_down = database.migrate()
        self._owners = OwnerLookup(database)
        with database.begin() as db:
            chores(db, self.services, was_down)
        self.services.inbox.start(database, self._handle, self._presence.name)

    def stop(self) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join()
        self.services.inbox.stop()
        self._owners.close()
        self._presence.close()
        self.services.github.close()
        self.services.database.close()

    @property
    def running(self) -> bool:
        return bool(self._threads) and all(thread.is_alive() for thread in self._threads)

    @property
    def jobs(self) -> Jobs:
        return Jobs(self.services, self.submit)

    def ignores(self, event: AnyEvent) -> bool:
        """True if `submit` is sure to drop it. Unlike `submit`, this never blocks."""
        about_code = isinstance(event, Changed) and event.number is None and not (event.moved or event.forced)
        return about_code and self._owners.is_nobodys(event.repo.id, event.sha, event.branch)

    def submit(self, event: AnyEvent, delivery: str | None = None) -> bool:
        """Returns once the event is stored, or False at once if it concerns no loop."""
        if isinstance(event, RunEnded) and not event.order:
            event = event.model_copy(update={"order": untitled_runs.ended(self.services, event.run_id)})
        if event.repo.name and not (event.order or self.services.settings.serves(event.repo.name)):
            return False
        with self.services.database.begin() as db:
            envelopes = [each for each in (route(db, event), *followers(db, event)) if each]
        for envelope in envelopes:
            envelope.event, envelope.delivery = strangers.screened(self.services, envelope.event), delivery
            self.services.inbox.send(envelope)
        return bool(envelopes)

    def busy(self) -> bool:
        return self.services.inbox.busy()

    def tick(self) -> None:
        """Fires the timers that are due. One fired twice does no harm, so it is dropped only afterwards."""
        with self._ticking:
            self._follow_the_clock()
            while self._fire_some():
                continue

    def _follow_the_clock(self) -> None:
        """Brings due times forward if the clock has jumped back.

        At the first tick, nothing says what the clock did before.
        """
        now, before = self.services.clock(), self._ticked_at
        if before is None or now < before - JUMP_SECONDS:
            upkeep.call_forward(
                self.services.database, now, beyond=now + LONGEST_REST_SECONDS if before is None else now
            )
        self._ticked_at = now

    def _fire_some(self) -> bool:
        now = self.services.clock()
        with self.services.database.begin() as db:
            due = timers.due(db, now)
            for timer in due:
                self.services.inbox.enqueue(timer.message["key"], timer.name, timer.message)
            for timer in due:  # only now, since SQLite has one writer at a time
                timers.fired(db, timer, now)
        return bool(due) and not self._stopping.is_set()

    def _repeat(self, work: Callable[[], None]) -> None:
        def keep_at_it() -> None:
            while not self._stopping.wait(TICK_SECONDS):
                try:
                    work()
                except Exception:
                    log.exception("The engine's %s failed.", work.__name__)

        self._threads.append(Thread(target=keep_at_it, name=work.__name__, daemon=True))
        self._threads[-1].start()

    def _handle(self, message: dict[str, Any]) -> None:
        with logs.about(key=message["key"], loop=message["loop_id"], delivery=message.get("delivery")):
            if "errand" in message:
                Chores(self.services, self.submit).run(Chore.model_validate(message))
                return
            with metrics.SECONDS.time():
                repo = Repo.model_validate(message["event"]["repo"])
                Handling(self.services, self.submit, message["key"], repo).take([message])


def _on_dbos() -> Inbox:
    """The inbox on DBOS. It is imported only here, since that takes over half a second."""
    from bot.engine.inbox import queue

    return queue
