"""The outbox: effects that are decided but not done."""

from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select, update

from bot.loop.model.effects import OUTGOING, Outgoing
from bot.store.database import transactional
from bot.store.tables import outbox


class QueuedEffect(NamedTuple):
    seq: int
    loop_id: str | None
    mark: str  # hidden in what it creates, so that a repeat can find it
    effect: Outgoing
    attempted: bool
    tries: int = 0  # that failed
    retry_at: float = 0


def queue_effect(db: Connection, key: str, loop_id: str | None, mark: str, effect: Outgoing) -> None:
    row = {"key": key, "loop_id": loop_id, "mark": mark, "effect": effect.model_dump(mode="json"), "attempted": False}
    db.execute(insert(outbox).values(row | {"tries": 0, "retry_at": 0}))


@transactional
def queued_effects(db: Connection, key: str) -> list[QueuedEffect]:
    rows = db.execute(select(*outbox.c[*QueuedEffect._fields]).where(outbox.c.key == key).order_by(outbox.c.seq))
    return [QueuedEffect(*row)._replace(effect=OUTGOING.validate_python(row.effect)) for row in rows]


@transactional
def mark_attempted(db: Connection, seq: int) -> None:
    db.execute(update(outbox).where(outbox.c.seq == seq).values(attempted=True))


@transactional
def mark_all_attempted(db: Connection) -> None:
    db.execute(update(outbox).values(attempted=True))


def marks(db: Connection) -> set[str]:
    return set(db.scalars(select(outbox.c.mark)))


@transactional
def drop_effect(db: Connection, seq: int) -> None:
    db.execute(delete(outbox).where(outbox.c.seq == seq))


@transactional
def postpone(db: Connection, queued: QueuedEffect) -> None:
    db.execute(update(outbox).where(outbox.c.seq == queued.seq).values(tries=queued.tries, retry_at=queued.retry_at))


@transactional
def hurry(db: Connection, key: str, tries: int) -> None:
    """Makes due those that have failed that often."""
    db.execute(update(outbox).where(outbox.c.key == key, outbox.c.tries >= tries).values(retry_at=0))
