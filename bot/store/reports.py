"""Reads across loops, for postmortems, the dashboard and the terminal."""

from collections import defaultdict
from collections.abc import Iterator

from sqlalchemy import Connection, func, select

from bot.loop.model.journal import Suggestion
from bot.loop.model.state import Loop
from bot.loop.model.suggestions import Suggested
from bot.store.loops import Entry
from bot.store.tables import journal, loops
from bot.store.versions import read_loop

BATCH = 100


def count(db: Connection) -> int:
    return db.scalar(select(func.count()).select_from(loops)) or 0


def listed(db: Connection, limit: int, offset: int = 0) -> list[tuple[Loop, float]]:
    """Each loop with the time of its last change. Live ones come first, then the most recent."""
    order = (loops.c.live.desc(), loops.c.updated_at.desc(), loops.c.id)
    rows = db.execute(select(loops.c.state, loops.c.updated_at).order_by(*order).limit(limit).offset(offset))
    return [(read_loop(row.state), row.updated_at) for row in rows]


def histories(db: Connection, newest: int | None = None) -> Iterator[tuple[Loop, list[Entry]]]:
    """Loops with their journals, a batch at a time, since a state holds a whole plan."""
    ids = db.scalars(select(loops.c.id).order_by(loops.c.updated_at.desc()).limit(newest)).all()
    for start in range(0, len(ids), BATCH):
        batch, entries = ids[start : start + BATCH], defaultdict(list)
        for row in db.execute(select(journal).where(journal.c.loop_id.in_(batch)).order_by(journal.c.seq)):
            entries[row.loop_id].append(Entry(row.at, row.what, row.round, row.data))
        for row in db.execute(select(loops.c.id, loops.c.state).where(loops.c.id.in_(batch))).all():
            yield read_loop(row.state), entries[row.id]


def suggestions(db: Connection, repo_id: int) -> list[tuple[str, Suggested]]:
    """Every suggestion made in one repository, oldest first, with its loop's id."""
    theirs = select(loops.c.id).where(loops.c.repo_id == repo_id)
    made = select(journal.c.loop_id, journal.c.data).where(journal.c.what == Suggestion.what)
    rows = db.execute(made.where(journal.c.loop_id.in_(theirs)).order_by(journal.c.seq))
    return [(row.loop_id, Suggested.model_validate(row.data)) for row in rows]
