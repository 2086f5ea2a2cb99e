"""Counts for operators, and the removal of what is no longer needed. Loops and their journals stay."""

import secrets
from threading import Lock

from sqlalchemy import ColumnElement, Connection, Table, delete, exists, func, select, update

from bot.store.database import Database, upsert
from bot.store.tables import applied_events, held_events, links, loops, orders, outbox, timers, used_tokens

KEEP_SECONDS = 30 * 86400  # well past the time in which an event can still be sent or found again
PROOF_BYTES = 2**16
_proving = Lock()


def prune(db: Connection, now: float, real_now: float, bundles: bool = True) -> None:
    db.execute(delete(applied_events).where(applied_events.c.at < now - KEEP_SECONDS))
    db.execute(delete(used_tokens).where(used_tokens.c.expires_at < real_now - 3600))
    if not bundles:
        return
    watched = exists().where(timers.c.name == "reconcile:" + loops.c.id)
    over = select(loops.c.id).where(loops.c.updated_at < now - KEEP_SECONDS, ~watched)
    db.execute(update(orders).where(orders.c.bundle.is_not(None), orders.c.loop_id.in_(over)).values(bundle=None))


def with_orders(db: Connection, before: float) -> dict[int, list[str]]:
    """Halted loops that still have orders and have not changed since then, by repository, oldest first."""
    wanted = (~loops.c.live, loops.c.updated_at <= before, exists().where(orders.c.loop_id == loops.c.id))
    found: dict[int, list[str]] = {}
    for repo_id, id in db.execute(select(loops.c.repo_id, loops.c.id).where(*wanted).order_by(loops.c.updated_at)):
        found.setdefault(repo_id, []).append(id)
    return found


def drop_orders(db: Connection, loop_id: str) -> None:
    """Deletes the loop's orders, with their results and bundles."""
    db.execute(delete(orders).where(orders.c.loop_id == loop_id))
    of_orders = links.c.name.startswith("run:") | links.c.name.startswith("signed:")
    db.execute(delete(links).where(links.c.loop_id == loop_id, of_orders))


def prove_a_write(database: Database) -> None:
    """Writes a row and deletes it.

    As large as storing a webhook can be, since a small write may still fit into a full disk's last page.
    """
    with _proving:
        with database.begin() as db:
            upsert(db, links, loop_id="", name="ready", digest=secrets.token_hex(PROOF_BYTES // 2))
        with database.begin() as db:
            db.execute(delete(links).where(links.c.loop_id == "", links.c.name == "ready"))


def call_forward(db: Connection, now: float, beyond: float) -> None:
    """Makes due whatever is only a retry and waits past `beyond`, which a clock that ran fast leaves behind."""
    for table in (held_events, outbox):
        db.execute(update(table).where(table.c.retry_at > beyond).values(retry_at=now))
    db.execute(update(timers).where(timers.c.at > beyond, timers.c.name.endswith(":again")).values(at=now))
    late = (timers.c.at > beyond + timers.c.every, timers.c.every.is_not(None))
    db.execute(update(timers).where(*late).values(at=now + timers.c.every))


def counts(db: Connection, now: float) -> dict[str, int]:
    def count(table: Table, *where: ColumnElement[bool]) -> int:
        return db.scalar(select(func.count()).select_from(table).where(*where)) or 0

    return {
        "live_loops": count(loops, loops.c.live),
        "held_events": count(held_events),
        "pending_effects": count(outbox),
        "overdue_timers": count(timers, timers.c.at < now - 60),
    }
