"""Opens and migrates the database."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, Table, create_engine, func, select
from sqlalchemy.dialects import postgresql, sqlite

from bot.store.masking import masked
from bot.store.versions import TooNew

_MIGRATING = 0x68756D616E697A65  # an advisory lock's key

P = ParamSpec("P")
T = TypeVar("T")


class Unusable(Exception):
    """The app cannot start on this database."""


class Database:
    def __init__(self, url: str, archive: object = None) -> None:
        """`archive` holds the loops at rest, as `archive.Files`."""
        self.url = re.sub(r"^postgres(ql)?://", "postgresql+psycopg://", url)
        self.is_sqlite = self.url.startswith("sqlite")
        options = {"timeout": 30} if self.is_sqlite else {}
        self.engine = create_engine(
            self.url,
            connect_args=options,
            pool_pre_ping=not self.is_sqlite,
            max_overflow=40,
            pool_size=10,
            hide_parameters=True,
            execution_options={"archive": archive},
            json_serializer=lambda value: json.dumps(masked(value), separators=(",", ":")),
        )

    def migrate(self) -> bool:
        """Brings the tables up to date. All or nothing, and one process at a time. False if the database was new."""
        if self.is_sqlite:
            with self.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode=wal")
        with self.begin() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")  # the driver would commit each table by itself
            else:
                connection.execute(select(func.pg_advisory_xact_lock(_MIGRATING)))
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(Path(__file__).with_name("migrations")))
            found = MigrationContext.configure(connection).get_current_revision()
            if found and found not in [each.revision for each in ScriptDirectory.from_config(config).walk_revisions()]:
                raise TooNew(f"The database (revision {found})")
            command.upgrade(config, "head")
        return found is not None

    @contextmanager
    def begin(self) -> Iterator[Connection]:
        with self.engine.begin() as connection:
            yield connection

    def close(self) -> None:
        self.engine.dispose()


def transactional(query: Callable[Concatenate[Connection, P], T]) -> Callable[Concatenate[Database | Connection, P], T]:
    """Lets a query take the database too, and then run in a transaction of its own."""

    @wraps(query)
    def run(store: Database | Connection, /, *args: P.args, **options: P.kwargs) -> T:
        if isinstance(store, Connection):
            return query(store, *args, **options)
        with store.begin() as db:
            return query(db, *args, **options)

    return run


def upsert(db: Connection, table: Table, **values: Any) -> None:
    keys = [column.name for column in table.primary_key]
    db.execute(_insert(db, table).values(values).on_conflict_do_update(index_elements=keys, set_=values))


def insert_once(db: Connection, table: Table, **values: Any) -> bool:
    """Inserts a row. False if a row with that key was there already."""
    statement = _insert(db, table).values(values).on_conflict_do_nothing().returning(*table.primary_key)
    return db.execute(statement).first() is not None


def _insert(db: Connection, table: Table) -> postgresql.Insert | sqlite.Insert:
    return sqlite.insert(table) if db.dialect.name == "sqlite" else postgresql.insert(table)
