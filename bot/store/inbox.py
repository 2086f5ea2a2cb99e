"""Events that could not be decided yet. Later events with the same key wait behind them."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, insert, select

from bot.store.tables import held_events


class InboxEntry(NamedTuple):
    envelope: dict[str, Any]
    tries: int = 0
    retry_at: float = 0


def of(db: Connection, key: str) -> list[InboxEntry]:
    found = select(*held_events.c[*InboxEntry._fields]).where(held_events.c.key == key).order_by(held_events.c.place)
    return [InboxEntry(*row) for row in db.execute(found)]


def replace(db: Connection, key: str, events: list[InboxEntry]) -> None:
    db.execute(delete(held_events).where(held_events.c.key == key))
    if events:
        db.execute(insert(held_events), [{"key": key, "place": n, **each._asdict()} for n, each in enumerate(events)])
