"""Which replicas are alive. Each holds a lock that dies with its process."""

import fcntl
import secrets
from pathlib import Path

from sqlalchemy import NullPool, create_engine, func, select, text

from bot.store.database import Database, Unusable

_SPACE = 0x68756D61  # the first half of our advisory locks' keys
# Either end notices within about half a minute that the other's host is gone; the replica does so first.
_CLIENT = {"keepalives_idle": 5, "keepalives_interval": 2, "keepalives_count": 3, "tcp_user_timeout": 10_000}
_SERVER = {"tcp_keepalives_idle": 15, "tcp_keepalives_interval": 5, "tcp_keepalives_count": 3}


class Alone:
    """SQLite: one process, which takes over from its own last run."""

    name = "local"

    def __init__(self, database: Database) -> None:
        self._file = Path(f"{Path(database.engine.url.database or '').resolve()}.lock").open("a")  # noqa: SIM115
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._file.close()
            raise Unusable(
                f"Another humanize-bot is serving {database.engine.url.database}. Stop it first, or use PostgreSQL."
            ) from None

    def close(self) -> None:
        fcntl.flock(self._file, fcntl.LOCK_UN)  # a child that is just being forked may share the file
        self._file.close()


class Replica:
    """PostgreSQL: an advisory lock, on a connection that does nothing else."""

    def __init__(self, database: Database) -> None:
        engine = create_engine(database.url, poolclass=NullPool, isolation_level="AUTOCOMMIT", connect_args=_CLIENT)
        self._link = engine.connect()
        for setting, value in _SERVER.items():
            self._link.execute(select(func.set_config(setting, str(value), False)))
        while not self._link.scalar(select(func.pg_try_advisory_lock(_SPACE, number := secrets.randbelow(2**31)))):
            continue
        self.name = f"replica-{number}"

    def alive(self) -> set[str]:
        """Raises if this replica's own lock is lost."""
        locks = text("SELECT objid FROM pg_locks WHERE locktype = 'advisory' AND classid = :space AND objsubid = 2")
        return {f"replica-{number}" for number in self._link.scalars(locks, {"space": _SPACE})}

    def close(self) -> None:
        self._link.close()
