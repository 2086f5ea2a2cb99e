"""Copies a SQLite database to PostgreSQL: all of it, or nothing."""

import sqlite3
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, Table, func, insert, select
from sqlalchemy.exc import ArgumentError

from bot.store import inbox, timers
from bot.store.database import Database, Unusable
from bot.store.replicas import Alone
from bot.store.tables import metadata

ROWS_AT_ONCE = 20  # one may hold a bundle


def copy(file: Path, url: str) -> dict[str, int]:
    """Returns the number of rows of each table, and of `queued` messages."""
    with ExitStack() as stack:
        target = stack.enter_context(closing(_target(url)))
        stack.enter_context(closing(Alone(Database(f"sqlite:///{file}"))))
        folder = Path(stack.enter_context(TemporaryDirectory(dir=file.parent)))
        source = stack.enter_context(closing(_upgraded(file, folder / "copy.sqlite")))
        target.migrate()
        with source.begin() as old, target.begin() as new:
            if any(new.scalar(select(func.count()).select_from(table)) for table in metadata.sorted_tables):
                raise Unusable("The PostgreSQL database is in use already. Give an empty one, on which no app has run.")
            counts = {table.name: _copy_table(old, new, table) for table in metadata.sorted_tables}
            inbox.take_from_dbos(old)
            queued = inbox.open_unhandled(old)
            for place, each in enumerate(queued):  # a timer that is due enters any inbox, in the order of its time
                timers.put(new, f"copied-{each.seq}", place, each.message)
    return counts | {"queued": len(queued)}


def _target(url: str) -> Database:
    with suppress(ArgumentError, ValueError, ImportError):  # the last is for another driver
        if url.startswith("postgres"):
            return Database(url)
    raise Unusable("The target must look like postgresql://USER:PASSWORD@HOST/NAME.")


def _upgraded(file: Path, to: Path) -> Database:
    """A copy with today's tables, so that the original still serves the version that wrote it."""
    with closing(sqlite3.connect(file)) as original, closing(sqlite3.connect(to)) as duplicate:
        original.backup(duplicate)
    database = Database(f"sqlite:///{to}")
    if not database.migrate():
        raise Unusable(f"{file} is not a database of humanize-bot.")
    return database


def _copy_table(old: Connection, new: Connection, table: Table) -> int:
    count = 0
    for rows in old.execute(select(table)).mappings().partitions(ROWS_AT_ONCE):
        new.execute(insert(table), [dict(row) for row in rows])
        count += len(rows)
    if count and "seq" in table.c:  # or new rows would take the numbers of copied ones
        new.execute(select(func.setval(func.pg_get_serial_sequence(table.name, "seq"), func.max(table.c.seq))))
    return count
