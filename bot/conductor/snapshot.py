"""The store as the files of the state branch, and back."""

import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, delete, select

from bot.store import loops, orders, tables
from gates.protocol.state_branch import ALARM_FILE, STORE_FILE, Alarm, Posting, posting_file


def restore(text: bytes, file: Path) -> None:
    """The text may be a stranger's, if their repository was cloned. So it can open no other file."""
    with closing(sqlite3.connect(file)) as link:
        link.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        link.executescript(text.decode())


def files(db: Connection, alarm: Alarm) -> dict[str, bytes]:
    """The store, and what the jobs read of it."""
    link = db.connection.driver_connection
    assert isinstance(link, sqlite3.Connection)
    texts = {STORE_FILE: "\n".join(link.iterdump()), ALARM_FILE: alarm.model_dump_json()}
    for id, run_id in taken_orders(db).items():
        order = orders.body(db, id)
        carried = orders.status(db, order.carry.order) if order.carry else None
        texts[posting_file(id)] = Posting(
            order=order, run_id=run_id, carry_run_id=carried and carried.run_id
        ).model_dump_json()
    return {name: f"{text}\n".encode() for name, text in texts.items()}


def taken_orders(db: Connection) -> dict[str, int]:
    """The open ones, each with its run."""
    table = tables.orders
    return {id: run for id, run in db.execute(select(table.c.id, table.c.run_id).where(table.c.open)) if run}


def shrink(db: Connection) -> None:
    """Of a loop that is over, only its record, its journal and what it owns stay. Orders are most of the bulk."""
    table, ended = tables.orders, select(tables.loops.c.id).where(~tables.loops.c.live)
    for id in db.scalars(select(table.c.loop_id).where(table.c.loop_id.in_(ended)).distinct()).all():
        if (saved := loops.load(db, id)) and saved.loop.over and not saved.loop.turns:
            db.execute(delete(table).where(table.c.loop_id == id))
