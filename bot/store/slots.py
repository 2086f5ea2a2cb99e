"""Which loops of a repository are at work, and which wait their turn."""

from sqlalchemy import Connection, delete, select

from bot.loop.model.state import Loop
from bot.store.database import insert_once, transactional
from bot.store.tables import places


class Taken(Exception):
    """Another loop took the last slot since we looked."""


@transactional
def ahead(db: Connection, repo_id: int, loop_id: str | None) -> int:
    """Loops at work, and those that have waited longer than this one."""
    queue = _queue(db, repo_id)
    return queue.index(loop_id) if loop_id in queue else len(queue)


def save(db: Connection, loop: Loop, now: float) -> None:
    """Stores the loop's slot, or its place in line.

    Slots are numbered and unique, so replicas cannot both take the last.
    """
    db.execute(delete(places).where(places.c.loop_id == loop.id))
    row = {"loop_id": loop.id, "repo_id": loop.repo.id, "since": now}
    if loop.slot == "wanted":
        insert_once(db, places, **row)
    elif loop.slot and not any(insert_once(db, places, seat=slot, **row) for slot in range(loop.config.max_loops)):
        raise Taken(loop.id)


def waiting(db: Connection, repo_id: int) -> list[str]:
    return list(db.scalars(select(places.c.loop_id).where(places.c.repo_id == repo_id, places.c.seat.is_(None))))


def _queue(db: Connection, repo_id: int) -> list[str]:
    in_order = (places.c.seat.is_(None), places.c.since, places.c.loop_id)
    return list(db.scalars(select(places.c.loop_id).where(places.c.repo_id == repo_id).order_by(*in_order)))
