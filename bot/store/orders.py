"""Orders, `doctor`'s included, and what their jobs sent back."""

from dataclasses import dataclass

from sqlalchemy import Connection, delete, insert, select, update

from bot.loop.model.ids import OrderId
from bot.loop.model.state import Loop
from bot.store.database import insert_once, transactional
from bot.store.tables import links, orders, used_tokens
from bot.store.versions import read_loop
from bot.templates import job_wording
from gates.protocol.order import PROTOCOL, Instruction, Order
from gates.protocol.result import Result


@dataclass(frozen=True)
class OrderStatus:
    loop_id: str
    open: bool
    run_id: int | None
    run_attempt: int | None
    instruction: Instruction | None
    run_url: str | None
    has_result: bool


def add(db: Connection, loop_id: str, order: Order) -> None:
    stored = order.model_dump(mode="json", exclude={"protocol", "wording"})
    db.execute(insert(orders).values(id=order.id, loop_id=loop_id, body=stored, open=True))


@transactional
def body(db: Connection, id: str) -> Order:
    """The order in this version's protocol and words, whichever version stored it."""
    stored = db.execute(select(orders.c.body).where(orders.c.id == id)).scalar_one()
    return Order.model_validate(stored | {"protocol": PROTOCOL, "wording": job_wording()})


@transactional
def status(db: Connection, id: str) -> OrderStatus | None:
    columns = orders.c["loop_id", "open", "run_id", "run_attempt", "instruction", "run_url"]
    row = db.execute(select(*columns, orders.c.result.is_not(None).label("done")).where(orders.c.id == id)).first()
    if row is None:
        return None
    instruction = Instruction.model_validate(row.instruction) if row.instruction else None
    return OrderStatus(row.loop_id, row.open, row.run_id, row.run_attempt, instruction, row.run_url, row.done)


@transactional
def claim(db: Connection, id: str, run_id: int, run_attempt: int, run_url: str) -> bool:
    """Gives the order to a run. The first claim wins. The winner may repeat its claim, in case our reply was lost."""
    free = orders.c.run_id.is_(None) | ((orders.c.run_id == run_id) & (orders.c.run_attempt == run_attempt))
    claiming = (
        update(orders)
        .where(orders.c.id == id, orders.c.open, free)
        .values(run_id=run_id, run_attempt=run_attempt, run_url=run_url)
    )
    return db.execute(claiming).rowcount == 1


def is_still(db: Connection, id: str, run_id: int | None, has_result: bool) -> bool:
    """Whether no claim and no result came in since these were read. It locks the row, so none can until we commit."""
    same = orders.c.run_id.is_not_distinct_from(run_id) & (orders.c.result.is_not(None) == has_result)
    return db.execute(update(orders).where(orders.c.id == id, same).values(open=orders.c.open)).rowcount == 1


def close(db: Connection, id: str) -> None:
    db.execute(update(orders).where(orders.c.id == id).values(open=False))


def instruct(db: Connection, id: str, instruction: Instruction) -> None:
    db.execute(update(orders).where(orders.c.id == id).values(instruction=instruction.model_dump()))


@transactional
def submit(db: Connection, id: str, result: Result) -> None:
    """Stores the order's result. The first result stands."""
    first = update(orders).where(orders.c.id == id, orders.c.result.is_(None))
    db.execute(first.values(result=result.model_dump(mode="json")))


def result(db: Connection, id: str) -> Result | None:
    stored = db.scalar(select(orders.c.result).where(orders.c.id == id))
    return Result.model_validate(stored) if stored else None


@transactional
def keep(db: Connection, id: str, bundle: bytes) -> None:
    db.execute(update(orders).where(orders.c.id == id).values(bundle=bundle))


@transactional
def kept(db: Connection, id: str) -> bytes | None:
    bundle: bytes | None = db.scalar(select(orders.c.bundle).where(orders.c.id == id))
    return bundle


def use_token(db: Connection, token_id: str, expires_at: float) -> bool:
    """Notes the token as used. False if the token was used before."""
    return insert_once(db, used_tokens, id=token_id, expires_at=expires_at)


PROBE = "probe"


def add_probe(db: Connection, stand_in: Loop, order: Order) -> None:
    if insert_once(db, links, loop_id=stand_in.id, name=PROBE, value=stand_in.model_dump(mode="json")):
        add(db, stand_in.id, order)


def stand_in(db: Connection, loop_id: str) -> Loop | None:
    stored = db.scalar(select(links.c.value).where(links.c.loop_id == loop_id, links.c.name == PROBE))
    return read_loop(stored) if stored else None


@transactional
def probe_runs(db: Connection) -> dict[str, int]:
    """The probes' orders that a run has taken, each with that run."""
    is_a_probe = orders.c.loop_id.in_(select(links.c.loop_id).where(links.c.name == PROBE))
    return {id: run for id, run in db.execute(select(orders.c.id, orders.c.run_id).where(is_a_probe)) if run}


@transactional
def drop_probe(db: Connection, id: str) -> None:
    for table in (links, orders):
        db.execute(delete(table).where(table.c.loop_id == OrderId(id).loop))
