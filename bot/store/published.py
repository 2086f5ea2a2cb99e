"""What a loop has created on GitHub, and a digest of what we last wrote there."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, select

from bot.store.database import Database, upsert
from bot.store.tables import links


class Publication(NamedTuple):
    value: dict[str, Any] | None  # None: we began to create it, and do not know if that worked
    digest: str | None


def order_of_run(db: Connection, run_id: int) -> str | None:
    """The run's order, as the reply to its dispatch had it."""
    value = db.scalar(select(links.c.value).where(links.c.name.startswith("run:"), links.c.digest == str(run_id)))
    return str(value["order"]) if value else None


class Published:
    def __init__(self, database: Database, loop_id: str) -> None:
        self.database, self.loop_id = database, loop_id
        with database.begin() as db:
            rows = db.execute(select(links).where(links.c.loop_id == loop_id))
            self.known = {row.name: Publication(row.value, row.digest) for row in rows}

    def value(self, name: str) -> dict[str, Any] | None:
        return self.known[name].value if name in self.known else None

    def put(self, name: str, value: dict[str, Any] | None, digest: str | None = None) -> None:
        with self.database.begin() as db:
            upsert(db, links, loop_id=self.loop_id, name=name, value=value, digest=digest)
        self.known[name] = Publication(value, digest)

    def forget(self, name: str) -> None:
        with self.database.begin() as db:
            db.execute(delete(links).where(links.c.loop_id == self.loop_id, links.c.name == name))
        self.known.pop(name, None)

    def distrust(self) -> None:
        """Has the next mirror look for the status comment, the pull request and the checks, and write them again."""
        for name in ("status", "pull"):
            self.put(name, self.value(name))
        for name in [name for name in self.known if name.startswith("check:")]:
            self.forget(name)
