"""The messages that the in-process inbox has yet to handle. Like DBOS's tables, this one is outside the schema."""

import json
from typing import Any, NamedTuple

from sqlalchemy import JSON, Column, Connection, Integer, MetaData, String, Table, delete, insert, inspect, select, text

_table = Table(
    "unhandled_messages",
    MetaData(),
    Column("seq", Integer, primary_key=True),
    Column("key", String, nullable=False),
    Column("message", JSON, nullable=False),
)
_LEFT_IN_DBOS = """
SELECT queue_partition_key, workflow_input.inputs FROM workflow_status JOIN workflow_input USING (workflow_uuid)
WHERE status IN ('PENDING', 'ENQUEUED') ORDER BY workflow_uuid"""  # an id begins with the time


class Row(NamedTuple):
    seq: int
    key: str
    message: dict[str, Any]


def open_table(db: Connection) -> list[Row]:
    """Returns what earlier runs left, oldest first. Those of the first release left it in DBOS's tables."""
    _table.create(db, checkfirst=True)
    if inspect(db).has_table("workflow_input"):
        for key, inputs in db.execute(text(_LEFT_IN_DBOS)).all():
            add(db, key, json.loads(inputs)["positionalArgs"][0])
        db.execute(text("UPDATE workflow_status SET status = 'CANCELLED' WHERE status IN ('PENDING', 'ENQUEUED')"))
    return [Row(*row) for row in db.execute(select(_table).order_by(_table.c.seq))]


def add(db: Connection, key: str, message: dict[str, Any]) -> Row:
    seq = db.execute(insert(_table).values(key=key, message=message).returning(_table.c.seq)).scalar_one()
    return Row(seq, key, message)


def drop(db: Connection, row: Row) -> None:
    db.execute(delete(_table).where(_table.c.seq == row.seq))
