"""Named times that say how far something has got, and counts that are held to a limit."""

from typing import NewType

from sqlalchemy import Connection, delete, select, update

from bot.store.database import insert_once, transactional, upsert
from bot.store.tables import counters, cursors

Cursor = NewType("Cursor", str)

FIRST_SWEEP = Cursor("first-sweep")  # where the first sweep of a repository starts
DELIVERIES_SEARCHED = Cursor("deliveries-searched")
UNDER_WAY = Cursor("under-way")  # in each save of a conductor but its last
INTERRUPTED = Cursor("interrupted")  # a conductor died, and GitHub may show more than it had saved
_NAMED = "named-"


def swept(repo_id: int) -> Cursor:
    """The repository's last sweep, by GitHub's clock."""
    return Cursor(f"swept-{repo_id}")


def labelled(repo_id: int, number: int | None) -> Cursor:
    """When a label on that issue was last heard of."""
    return Cursor(f"labelled-{repo_id}-{number}")


def cancelled(repo_id: int, number: int | None) -> Cursor:
    """A `cancel` that found no loop, since its label may still be on the way."""
    return Cursor(f"cancelled-{repo_id}-{number}")


@transactional
def read(db: Connection, cursor: Cursor) -> float | None:
    at: float | None = db.scalar(select(cursors.c.at).where(cursors.c.name == cursor))
    return at


@transactional
def move(db: Connection, cursor: Cursor, at: float) -> None:
    upsert(db, cursors, name=cursor, at=at)


@transactional
def clear(db: Connection, cursor: Cursor) -> None:
    db.execute(delete(cursors).where(cursors.c.name == cursor))


@transactional
def note_name(db: Connection, repository: str) -> None:
    """Notes what a conductor's one repository is called now. No workflow runs for a rename."""
    db.execute(delete(cursors).where(cursors.c.name.startswith(_NAMED), cursors.c.name != _NAMED + repository))
    insert_once(db, cursors, name=_NAMED + repository, at=0)


def noted_name(db: Connection) -> str:
    return str(db.scalar(select(cursors.c.name).where(cursors.c.name.startswith(_NAMED))) or "").removeprefix(_NAMED)


@transactional
def count(db: Connection, counter: str) -> int:
    return db.scalar(select(counters.c.value).where(counters.c.name == counter)) or 0


@transactional
def count_up(db: Connection, counter: str, limit: int, now: float) -> bool:
    """Adds one to the counter. False if it has reached the limit already."""
    insert_once(db, counters, name=counter, value=0, at=now)
    below = update(counters).where(counters.c.name == counter, counters.c.value < limit)
    return db.execute(below.values(value=counters.c.value + 1)).rowcount == 1


def prune(db: Connection, before: float) -> None:
    """Deletes old counters, and old cursors of single issues."""
    of_an_issue = cursors.c.name.startswith("labelled-") | cursors.c.name.startswith("cancelled-")
    db.execute(delete(cursors).where(of_an_issue, cursors.c.at < before))
    db.execute(delete(counters).where(counters.c.at < before))
