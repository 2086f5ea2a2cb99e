"""The inbox of `try` and `demo`: threads of one process, and one SQLite table for what is not handled yet."""

import logging
import time
from collections import deque
from threading import Event, Lock, Thread
from typing import Any

from bot.engine.inbox.retry import insist
from bot.engine.services import Envelope, Handler
from bot.store.database import Database
from bot.store.inbox import Unhandled, add_unhandled, drop_unhandled, open_unhandled

STOP_SECONDS = 20
log = logging.getLogger(__name__)


class InProcess:
    """Each key with messages has a thread. A message is deleted only once handled, so a crash repeats it."""

    def __init__(self) -> None:
        self._lines: dict[str, deque[Unhandled]] = {}
        self._workers: dict[str, Thread] = {}
        self._lock, self._stopped = Lock(), Event()

    def start(self, database: Database, handler: Handler, replica: str) -> None:
        self._database, self._handler = database, handler
        with database.begin() as db:
            left = open_unhandled(db)
        for row in left:
            self._line_up(row)

    def stop(self) -> None:
        with self._lock:
            self._stopped.set()
            workers = list(self._workers.values())
        deadline = time.monotonic() + STOP_SECONDS
        for worker in workers:
            worker.join(max(deadline - time.monotonic(), 0))

    def enqueue(self, key: str, event_id: str, message: dict[str, Any]) -> None:
        with self._database.begin() as db:
            row = add_unhandled(db, key, message)
        self._line_up(row)

    def send(self, envelope: Envelope) -> None:
        self.enqueue(envelope.key, envelope.event.id, envelope.message)

    def busy(self) -> bool:
        return bool(self._lines)

    def backlog(self) -> int:
        with self._lock:
            return sum(map(len, self._lines.values()))

    def prune(self, before: float) -> None:
        """Does nothing, since it keeps no history."""

    def _line_up(self, row: Unhandled) -> None:
        with self._lock:
            self._lines.setdefault(row.key, deque()).append(row)
            if row.key not in self._workers and not self._stopped.is_set():
                self._workers[row.key] = Thread(target=self._work, args=[row.key], name=row.key, daemon=True)
                self._workers[row.key].start()

    def _work(self, key: str) -> None:
        line = self._lines[key]
        while not self._stopped.is_set():
            self._handle(line[0])
            with self._lock:
                line.popleft()
                if not line:
                    del self._lines[key], self._workers[key]
                    return

    def _handle(self, row: Unhandled) -> None:
        try:
            insist(self._handler, row.message, lambda: not self._stopped.is_set())
            with self._database.begin() as db:
                drop_unhandled(db, row)
        except Exception:
            log.exception("An event of %s is left for the next start.", row.key)
