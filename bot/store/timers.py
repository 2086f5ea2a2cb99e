"""Messages that go into the queue at a set time. Setting a name again replaces its timer."""

import time
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, select, update

from bot.store.database import insert_once, upsert
from bot.store.tables import timers

Message = dict[str, Any]


class Due(NamedTuple):
    name: str
    stamp: int
    message: Message
    every: float | None


def put(db: Connection, name: str, at: float, message: Message, every: float | None = None) -> None:
    upsert(db, timers, name=name, at=at, stamp=time.time_ns(), message=message, every=every)


def no_later_than(db: Connection, name: str, at: float, message: Message, every: float | None = None) -> None:
    values = {"at": at, "stamp": time.time_ns(), "message": message, "every": every}
    if not insert_once(db, timers, name=name, **values):
        db.execute(update(timers).where(timers.c.name == name, timers.c.at > at).values(values))


def cancel(db: Connection, name: str) -> None:
    db.execute(delete(timers).where(timers.c.name == name))


def due(db: Connection, now: float) -> list[Due]:
    """The timers that are due.

    On PostgreSQL they stay locked until the transaction ends, so that only one replica fires them.
    """
    found = select(*timers.c[*Due._fields]).where(timers.c.at <= now).order_by(timers.c.at, timers.c.stamp)
    return [Due(*row) for row in db.execute(found.limit(100).with_for_update(skip_locked=True))]


def fired(db: Connection, timer: Due, now: float) -> None:
    """Deletes the timer, or sets it again if it repeats.

    Leaves the timer alone if its own message has set it again already.
    """
    same = (timers.c.name == timer.name) & (timers.c.stamp == timer.stamp)
    db.execute(update(timers).where(same).values(at=now + timer.every) if timer.every else delete(timers).where(same))
