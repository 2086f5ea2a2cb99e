"""Counts for operators, and the removal of what is no longer needed. Loops and their journals stay."""

import secrets
from threading import Lock

from sqlalchemy import ColumnElement, Connection, Table, delete, exists, func, select, update

from bot.store import cursors
from bot.store.database import Database, transactional, upsert
from bot.store.tables import applied_events, held_events, links, loops, orders, outbox, timers, used_tokens

KEEP_SECONDS = 30 * 86400  # well past the time in which an event can still be sent or found again
PROOF_BYTES = 2**16
_proving = Lock()


@transactional
def prune(db: Connection, now: float, real_now: float, bundles: bool = True) -> None:
    db.execute(delete(applied_events).where(applied_events.c.at < now - KEEP_SECONDS))
    cursors.prune(db, now - KEEP_SECONDS)
    db.execute(delete(used_tokens).where(used_tokens.c.expires_at < real_now - 3600))
    if not bundles:
        return
    watched = exists().where(timers.c.name == "reconcile:" + loops.c.id)
    over = select(loops.c.id).where(loops.c.updated_at < now - KEEP_SECONDS, ~watched)
    db.execute(update(orders).where(orders.c.bundle.is_not(None), orders.c.loop_id.in_(over)).values(bundle=None))


@transactional
def forget_events(db: Connection, repo_id: int, before: float) -> None:
    """Forgets the ids of older events, except those of a loop's own turns, which start with the repository's."""
    db.execute(
        delete(applied_events).where(applied_events.c.at < before, ~applied_events.c.id.startswith(f"{repo_id}-"))
    )


def empty_settled_orders(db: Connection, unsettled: list[str]) -> None:
    """Deletes the prompt and the answer of every other order. Its run stays known, for the commits in its artifact."""
    db.execute(update(orders).where(orders.c.id.not_in(unsettled)).values(body={}, result=None))


@transactional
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


@transactional
def call_forward(db: Connection, now: float, beyond: float) -> None:
    """Makes due whatever is only a retry and waits past `beyond`, which a clock that ran fast leaves behind."""
    for table in (held_events, outbox):
        db.execute(update(table).where(table.c.retry_at > beyond).values(retry_at=now))
    db.execute(update(timers).where(timers.c.at > beyond, timers.c.name.endswith(":again")).values(at=now))
    late = (timers.c.at > beyond + timers.c.every, timers.c.every.is_not(None))
    db.execute(update(timers).where(*late).values(at=now + timers.c.every))


def has_retries(db: Connection) -> bool:
    """Whether anything has failed, and waits to be tried again."""
    return db.scalar(select(timers.c.name).where(timers.c.name.endswith(":again")).limit(1)) is not None


def counts(db: Connection, now: float) -> dict[str, int]:
    def count(table: Table, *where: ColumnElement[bool]) -> int:
        return db.scalar(select(func.count()).select_from(table).where(*where)) or 0

    return {
        "live_loops": count(loops, loops.c.live),
        "held_events": count(held_events),
        "pending_effects": count(outbox),
        "overdue_timers": count(timers, timers.c.at < now - 60),
    }
