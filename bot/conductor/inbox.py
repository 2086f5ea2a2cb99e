"""The conductor's inbox: one thread, which handles what is stored when it is asked to."""

from collections.abc import Callable, Sequence
from typing import Any

from bot.conductor.branch import Declined
from bot.engine.services import Envelope, Handler
from bot.store.database import Database
from bot.store.inbox import Unhandled, add_unhandled, drop_unhandled, open_unhandled


class Refused(Declined):
    """GitHub took the state before this message, and refuses it with the message."""

    def __init__(self, error: Declined, message: dict[str, Any], collecting: str | None) -> None:
        super().__init__(str(error))
        self.message, self.name = message, _name_of(message)
        self.collecting = collecting  # the mark of the run whose result was being taken in


class Stepwise:
    """A message is deleted only once handled, so the next conductor repeats what a dead one had begun."""

    def __init__(self, checkpoint: Callable[[], None], refused: Sequence[Refused]) -> None:
        """`checkpoint` is called before and after each message. Those that were `refused` are dropped unhandled."""
        self._line: list[Unhandled] = []
        self._checkpoint, self._refused = checkpoint, {each.name for each in refused}

    @property
    def in_hand(self) -> dict[str, Any] | None:
        return self._line[0].message if self._line else None

    def start(self, database: Database, handler: Handler, replica: str) -> None:
        self._database, self._handler = database, handler
        with database.begin() as db:
            self._line = open_unhandled(db)
            for row in [row for row in self._line if _name_of(row.message) in self._refused]:
                drop_unhandled(db, row)
                self._line.remove(row)

    def drain(self) -> None:
        while self._line:
            self._checkpoint()
            self._handler(self._line[0].message)
            with self._database.begin() as db:
                drop_unhandled(db, self._line[0])
            self._checkpoint()
            self._line.pop(0)

    def enqueue(self, key: str, event_id: str, message: dict[str, Any]) -> None:
        if _name_of(message) in self._refused:
            return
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


def _name_of(message: dict[str, Any]) -> str:
    """What a message is known by when it comes again. One that no person sent may come with another id."""
    event = message.get("event", {})
    about = [message["key"], event.get("order"), event.get("kind") or message["errand"]]
    return str(event["id"]) if event.get("sender") else " ".join(filter(None, about))
