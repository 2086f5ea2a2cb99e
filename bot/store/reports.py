"""Reads across loops, for postmortems, the dashboard and the terminal."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, select

from bot.loop.model.journal import SuggestionMade
from bot.loop.model.state import Loop
from bot.loop.model.suggestions import Suggested
from bot.store import archive
from bot.store.database import transactional
from bot.store.loops import Entry
from bot.store.tables import journal, loops
from bot.store.versions import read_loop

BATCH = 100


class Stamp(NamedTuple):
    revision: int
    at: float


def repository_name(db: Connection, repo_id: int) -> str:
    """The repository's name, as its last loop to change knows it."""
    newest = select(loops.c.state).where(loops.c.repo_id == repo_id).order_by(loops.c.updated_at.desc()).limit(1)
    return read_loop(db.scalars(newest).one()).repo.name


def stamps(db: Connection) -> dict[str, Stamp]:
    return {
        row.id: Stamp(row.revision, row.updated_at)
        for row in db.execute(select(*loops.c["id", "revision", "updated_at"]))
    }


def states(db: Connection, ids: Sequence[str]) -> Iterator[tuple[str, Loop]]:
    """These loops' states in that order, read a batch at a time, since a state holds a whole plan."""
    for start in range(0, len(ids), BATCH):
        batch = ids[start : start + BATCH]
        found = {row.id: row.state for row in db.execute(select(*loops.c["id", "state"]).where(loops.c.id.in_(batch)))}
        yield from ((id, read_loop(found[id])) for id in batch if id in found)


def histories(
    db: Connection, newest: int | None = None, repos: Collection[int] | None = None
) -> Iterator[tuple[Loop, list[Entry]]]:
    """Loops with their journals, the last to change first. `doctor`'s rehearsals are left out."""
    wanted = select(loops.c.id) if repos is None else select(loops.c.id).where(loops.c.repo_id.in_(repos))
    ids = db.scalars(wanted.order_by(loops.c.updated_at.desc()).limit(newest)).all()
    for start in range(0, len(ids), BATCH):
        batch, entries = ids[start : start + BATCH], defaultdict(list)
        for row in db.execute(select(journal).where(journal.c.loop_id.in_(batch)).order_by(journal.c.seq)):
            entries[row.loop_id].append(Entry(row.at, row.what, row.round, row.data))
        yield from ((loop, entries[id]) for id, loop in states(db, batch) if not loop.rehearsal)


@transactional
def costs_of_completed(db: Connection, repo_id: int) -> list[float]:
    """The dollars that each of a repository's last loops took to build a plan, if known, cheapest first."""
    ended = select(*loops.c["id", "updated_at", "state"]).where(loops.c.repo_id == repo_id, loops.c.live.is_(False))
    rows = db.execute(ended.order_by(loops.c.updated_at.desc()).limit(archive.COSTS_KEPT))
    costs = archive.costs(db) | {id: [at, archive.cost_of_plan(read_loop(state))] for id, at, state in rows}
    return sorted(usd for _, usd in sorted(costs.values())[-archive.COSTS_KEPT :] if usd)


def suggestions(db: Connection, repo_id: int) -> list[tuple[str, Suggested]]:
    """Every suggestion made in one repository, oldest first, with its loop's id."""
    theirs = select(loops.c.id).where(loops.c.repo_id == repo_id)
    made = select(journal).where(journal.c.what == SuggestionMade.what, journal.c.loop_id.in_(theirs))
    rows = [dict(row) for row in db.execute(made.order_by(journal.c.seq)).mappings()]
    at_hand = {row["loop_id"] for row in rows}
    rows += [row for id, archived in archive.suggestions(db).items() if id not in at_hand for row in archived]
    return [(row["loop_id"], Suggested.model_validate(row["data"])) for row in sorted(rows, key=lambda row: row["at"])]
