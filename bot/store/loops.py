"""Loops, their journals, and the events that were applied."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, insert, select, update

from bot.loop.model.effects import Record
from bot.loop.model.ids import LoopId
from bot.loop.model.state import Loop
from bot.store import archive
from bot.store.database import insert_once, transactional
from bot.store.masking import masked
from bot.store.tables import applied_events, journal, loops
from bot.store.versions import read_loop


class Stale(Exception):
    """Someone else saved the loop since it was read."""


class Saved(NamedTuple):
    loop: Loop
    revision: int
    updated_at: float


class Entry(NamedTuple):
    at: float
    what: str
    round: int
    data: dict[str, Any]


@transactional
def load(db: Connection, id: str) -> Saved | None:
    row = db.execute(select(loops).where(loops.c.id == id)).first()
    if row is None and archive.recall(db, LoopId(id).key):
        return load(db, id)
    return Saved(read_loop(row.state), row.revision, row.updated_at) if row else None


@transactional
def everything(db: Connection) -> list[Saved]:
    """Every loop in the database, which leaves out the archive's."""
    return [Saved(read_loop(row.state), row.revision, row.updated_at) for row in db.execute(select(loops))]


def ids(db: Connection) -> set[str]:
    return set(db.scalars(select(loops.c.id)))


@transactional
def revision(db: Connection, id: str) -> int:
    """How often the loop was saved."""
    archive.recall(db, LoopId(id).key)
    return db.scalar(select(loops.c.revision).where(loops.c.id == id)) or 0


def newest_id(db: Connection, key: str) -> str | None:
    archive.recall(db, key)
    newest = select(loops.c.id).where(loops.c.key == key).order_by(loops.c.generation.desc()).limit(1)
    return next(iter(db.scalars(newest).all()), None)


def recent_ids(db: Connection, repo_id: int, key: str | None = None, limit: int = 10) -> list[str]:
    where = [loops.c.repo_id == repo_id, *([loops.c.key == key] if key else [])]
    return list(db.scalars(select(loops.c.id).where(*where).order_by(loops.c.updated_at.desc()).limit(limit)))


def save(db: Connection, loop: Loop, revision: int | None, now: float) -> None:
    """Stores the loop, unless it has changed since it was read.

    `revision` is the one that was read, or None for a new loop.
    """
    values = {"state": loop.model_dump(mode="json"), "live": loop.halt is None, "updated_at": now}
    values |= {"installation": loop.repo.installation, "cut_off": loop.cut_off}
    if revision is None:
        names = {"id": loop.id, "key": loop.key, "generation": loop.generation, "repo_id": loop.repo.id}
        saved = insert_once(db, loops, revision=1, **names, **values)
    else:
        same = (loops.c.id == loop.id) & (loops.c.revision == revision)
        saved = db.execute(update(loops).where(same).values(revision=revision + 1, **values)).rowcount == 1
    if not saved:
        raise Stale(loop.id)


def as_stored(loop: Loop) -> Loop:
    """The loop as it will be read back, which is without credentials."""
    state = loop.model_dump(mode="json")
    return loop if (kept := masked(state)) == state else Loop.model_validate(kept)


@transactional
def was_applied(db: Connection, event_id: str) -> bool:
    return db.scalar(select(applied_events.c.id).where(applied_events.c.id == event_id)) is not None


def unapplied(db: Connection, ids: list[str]) -> list[str]:
    applied = set(db.scalars(select(applied_events.c.id).where(applied_events.c.id.in_(ids))))
    return [id for id in dict.fromkeys(ids) if id not in applied]


def note_all(db: Connection, new_ids: list[str], now: float) -> None:
    if new_ids:
        db.execute(insert(applied_events), [{"id": id, "at": now} for id in new_ids])


def mark_applied(db: Connection, event_id: str, now: float) -> None:
    if not note_once(db, event_id, now):
        raise Stale(event_id)


@transactional
def note_once(db: Connection, id: str, now: float) -> bool:
    """Remembers that something was dealt with. False if it was before."""
    return insert_once(db, applied_events, id=id, at=now)


def append(db: Connection, loop_id: str, record: Record, now: float) -> None:
    db.execute(insert(journal).values(loop_id=loop_id, at=now, what=record.what, round=record.round, data=record.data))


@transactional
def entries(db: Connection, loop_id: str) -> list[Entry]:
    columns = (journal.c.at, journal.c.what, journal.c.round, journal.c.data)
    return [
        Entry(*row) for row in db.execute(select(*columns).where(journal.c.loop_id == loop_id).order_by(journal.c.seq))
    ]
