"""Events that are not decided yet: those that failed, those behind them, and those of the in-process inbox."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from sqlalchemy import JSON, Column, Connection, Integer, MetaData, String, Table, delete, insert, inspect, select, text

from bot.store.database import transactional
from bot.store.tables import held_events

# What the in-process inbox has yet to handle. Like DBOS's tables, this one is outside the schema.
_unhandled = Table(
    "unhandled_messages",
    MetaData(),
    Column("seq", Integer, primary_key=True),
    Column("key", String, nullable=False),
    Column("message", JSON, nullable=False),
)
_LEFT_IN_DBOS = """
SELECT queue_partition_key, workflow_input.inputs FROM workflow_status JOIN workflow_input USING (workflow_uuid)
WHERE status IN ('PENDING', 'ENQUEUED') ORDER BY workflow_uuid"""  # an id begins with the time

_QUEUED_IN_DBOS = """
SELECT workflow_uuid, given.inputs FROM {schema}workflow_status JOIN {schema}workflow_input given USING (workflow_uuid)
WHERE status = 'ENQUEUED' AND queue_name = :queue AND queue_partition_key = :key ORDER BY workflow_uuid LIMIT 500"""


class InboxEntry(NamedTuple):
    envelope: dict[str, Any]
    tries: int = 0
    retry_at: float = 0


@transactional
def of(db: Connection, key: str) -> list[InboxEntry]:
    found = select(*held_events.c[*InboxEntry._fields]).where(held_events.c.key == key).order_by(held_events.c.place)
    return [InboxEntry(*row) for row in db.execute(found)]


@transactional
def replace(db: Connection, key: str, events: list[InboxEntry]) -> None:
    db.execute(delete(held_events).where(held_events.c.key == key))
    if events:
        db.execute(insert(held_events), [{"key": key, "place": n, **each._asdict()} for n, each in enumerate(events)])


def queued_in_dbos(db: Connection, queue: str, key: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """One key's next workflows, with their messages. DBOS itself cannot list them by key."""
    query = _QUEUED_IN_DBOS.format(schema="" if db.dialect.name == "sqlite" else "dbos.")
    rows = db.execute(text(query), {"queue": queue, "key": key}).all()
    return ((id, json.loads(inputs)["positionalArgs"][0]) for id, inputs in rows)


class Unhandled(NamedTuple):
    seq: int
    key: str
    message: dict[str, Any]


@transactional
def open_unhandled(db: Connection) -> list[Unhandled]:
    """Returns what earlier runs left, oldest first."""
    _unhandled.create(db, checkfirst=True)
    return [Unhandled(*row) for row in db.execute(select(_unhandled).order_by(_unhandled.c.seq))]


def take_from_dbos(db: Connection) -> None:
    """Moves what waits in the queue of a SQLite database to the unhandled messages, for an app that leaves DBOS."""
    _unhandled.create(db, checkfirst=True)
    if inspect(db).has_table("workflow_input"):
        for key, inputs in db.execute(text(_LEFT_IN_DBOS)).all():
            add_unhandled(db, key, json.loads(inputs)["positionalArgs"][0])
        db.execute(text("UPDATE workflow_status SET status = 'CANCELLED' WHERE status IN ('PENDING', 'ENQUEUED')"))


@transactional
def add_unhandled(db: Connection, key: str, message: dict[str, Any]) -> Unhandled:
    seq = db.execute(insert(_unhandled).values(key=key, message=message).returning(_unhandled.c.seq)).scalar_one()
    return Unhandled(seq, key, message)


@transactional
def drop_unhandled(db: Connection, row: Unhandled) -> None:
    db.execute(delete(_unhandled).where(_unhandled.c.seq == row.seq))
