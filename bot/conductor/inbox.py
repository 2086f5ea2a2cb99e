"""The conductor's inbox: one thread, which handles what is stored when it is asked to."""

from typing import Any

from bot.engine.services import Envelope, Handler
from bot.store.database import Database
from bot.store.inbox import Unhandled, add_unhandled, drop_unhandled, open_unhandled


class Stepwise:
    """A message is deleted only once handled, so the next conductor repeats what a dead one had begun."""

    def __init__(self) -> None:
        self._line: list[Unhandled] = []

    def start(self, database: Database, handler: Handler, replica: str) -> None:
        self._database, self._handler = database, handler
        with database.begin() as db:
            self._line = open_unhandled(db)

    def drain(self) -> None:
        while self._line:
            self._handler(self._line[0].message)
            with self._database.begin() as db:
                drop_unhandled(db, self._line.pop(0))

    def enqueue(self, key: str, event_id: str, message: dict[str, Any]) -> None:
        with self._database.begin() as db:
            self._line.append(add_unhandled(db, key, message))

    def send(self, envelope: Envelope) -> None:
        self.enqueue(envelope.key, envelope.event.id, envelope.message)

    def busy(self) -> bool:
        return bool(self._line)

    def backlog(self) -> int:
        return len(self._line)

    def stop(self) -> None:
        """Does nothing, since nothing runs by itself."""

    def prune(self, before: float) -> None:
        """Does nothing, since it keeps no history."""
