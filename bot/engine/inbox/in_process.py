"""The inbox of everything but `serve`: one process, and one SQLite table for what is not handled yet."""

import logging
import time
from functools import partial
from threading import Event, Lock, Thread
from typing import Any

from bot.engine.inbox import hints
from bot.engine.inbox.retry import until_stored
from bot.engine.services import Envelope, Handler
from bot.store.database import Database
from bot.store.inbox import Unhandled, add_unhandled, drop_unhandled, open_unhandled

STOP_SECONDS = 20

log = logging.getLogger(__name__)


class InProcess:
    """A message is deleted only once handled, so a crash repeats it."""

    def __init__(self, threaded: bool = True) -> None:
        """If `threaded`, each key with messages has a thread. Otherwise they wait for `drain`."""
        self.line: list[Unhandled] = []
        self._threaded = threaded
        self._workers: dict[str, Thread] = {}
        self._lock, self._stopped = Lock(), Event()

    def start(self, database: Database, handler: Handler, replica: str) -> None:
        self._database, self._handler = database, handler
        for row in open_unhandled(database):
            self._line_up(row)

    def stop(self) -> None:
        with self._lock:
            self._stopped.set()
            workers = list(self._workers.values())
        deadline = time.monotonic() + STOP_SECONDS
        for worker in workers:
            worker.join(max(deadline - time.monotonic(), 0))

    def enqueue(self, key: str, event_id: str, message: dict[str, Any]) -> None:
        self._line_up(add_unhandled(self._database, key, message))

    def send(self, envelope: Envelope) -> None:
        self.enqueue(envelope.key, envelope.event.id, envelope.message)

    def drain(self) -> None:
        """Handles every message in this thread, oldest first."""
        while self.line:
            self.handle(self.line[0])
            del self.line[0]

    def handle(self, row: Unhandled) -> None:
        """Handles the row's message, and drops its repeats from the line."""
        with self._lock:
            behind = ((each, each.message) for each in self.line if each.key == row.key and each is not row)
            repeats = hints.repeats_of(row.message, behind) if hints.is_hint(row.message) else []
        self._handler(hints.with_repeats(row.message, repeats))
        drop_unhandled(self._database, row)
        for repeat, _ in repeats:
            drop_unhandled(self._database, repeat)
            with self._lock:
                self.line.remove(repeat)

    def busy(self) -> bool:
        return bool(self.line)

    def backlog(self) -> int:
        return len(self.line)

    def prune(self, before: float) -> None:
        """Does nothing, since this inbox keeps no history."""

    def _line_up(self, row: Unhandled) -> None:
        with self._lock:
            self.line.append(row)
            if self._threaded and row.key not in self._workers and not self._stopped.is_set():
                self._workers[row.key] = Thread(target=self._work, args=[row], name=row.key, daemon=True)
                self._workers[row.key].start()

    def _work(self, row: Unhandled) -> None:
        """Handles the messages of the row's key, from that row on."""
        while not self._stopped.is_set():
            try:
                until_stored(partial(self.handle, row), lambda: not self._stopped.is_set())
            except Exception:
                log.exception("An event of %s is left for the next start.", row.key)
            with self._lock:
                self.line.remove(row)
                following = next((each for each in self.line if each.key == row.key), None)
                if following is None:
                    del self._workers[row.key]
                    return
            row = following
