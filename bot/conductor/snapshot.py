"""The store as the files of the state branch, and back."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, select

from bot.engine.services import Chore
from bot.store import inbox, orders, tables, timers
from gates.protocol.state_branch import ALARM_FILE, STORE_FILE, Alarm, Posting, posting_file


def restore(text: bytes, file: Path) -> None:
    """Builds the database from its dump.

    The text may be a stranger's, if their repository was cloned. So it can open no other file.
    """
    with closing(sqlite3.connect(file)) as link:
        link.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        link.executescript(text.decode())


def files(db: Connection, alarm: Alarm) -> dict[str, bytes]:
    """The store, and what the jobs read of it."""
    link = db.connection.driver_connection
    assert isinstance(link, sqlite3.Connection)
    texts = {STORE_FILE: "\n".join(link.iterdump()), ALARM_FILE: alarm.model_dump_json()}
    for id, run_id in taken_orders(db).items():
        order, status = orders.body(db, id), orders.status(db, id)
        carry_run_id = _runs_of(db, [order.carry.order]).get(order.carry.order) if order.carry else None
        posting = Posting(order=order, run_id=run_id, wanted=bool(status and status.open), carry_run_id=carry_run_id)
        texts[posting_file(id)] = posting.model_dump_json()
    return {name: f"{text}\n".encode() for name, text in texts.items()}


def taken_orders(db: Connection) -> dict[str, int]:
    """Those of the turns under way, each with its run. One that was called off still reports its cost."""
    turns = db.scalars(select(tables.loops.c.state["turns"]).where(tables.loops.c.state["turns"].as_string() != "{}"))
    return _runs_of(db, [id for each in turns.all() for id in each])


def carried_orders(db: Connection) -> dict[str, int]:
    """Those whose commits a loop has yet to go on from, each with its run."""
    carried = tables.loops.c.state[("rejection", "carry", "order")].as_string()
    return _runs_of(db, db.scalars(select(carried).where(carried.is_not(None))).all())


def hand_over(db: Connection) -> None:
    """Readies the store for `serve`. A timer that is due enters any inbox, in the order of its time."""
    for place, each in enumerate(inbox.open_unhandled(db)):
        timers.put(db, f"moved-{each.seq}", place, each.message)
        inbox.drop_unhandled(db, each)
    sweep = Chore(key="pulls", errand="pulls")  # of those that are opened before `serve` runs
    timers.put(db, sweep.name, 0, sweep.message)


def _runs_of(db: Connection, ids: Sequence[str]) -> dict[str, int]:
    table = tables.orders
    return {id: run for id, run in db.execute(select(table.c.id, table.c.run_id).where(table.c.id.in_(ids))) if run}
