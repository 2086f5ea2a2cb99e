"""Rewrites the JSON that earlier versions stored, so that no reader has to repair it."""

from collections.abc import Callable
from typing import Any

import sqlalchemy as sa
from alembic import op

from bot.store.upgrades.v2 import with_moved_notes

revision = "0002"
down_revision = "0001"
Json = dict[str, Any]


def upgrade() -> None:
    _rewrite("loops", "id", "state", _with_runs)  # which also stores each without spaces, as searches expect
    _rewrite("journal", "seq", "data", with_moved_notes, only_with='"busy.')
    _rewrite("outbox", "seq", "effect", with_moved_notes, only_with='"busy.')
    _rewrite("orders", "id", "body", _order)
    _rewrite("orders", "id", "result", _result, only_with='"facts"')


def _rewrite(name: str, key: str, column: str, change: Callable[[Json], Json], only_with: str = "{") -> None:
    """Changes the column's JSON in each row that holds the text. One row at a time, since a row can be large."""
    db, table = op.get_bind(), sa.table(name, sa.column(key), sa.column(column, sa.JSON))
    for id in db.scalars(sa.select(table.c[key]).where(table.c[column].cast(sa.Text).contains(only_with))).all():
        row = table.c[key] == id
        stored = db.execute(sa.select(table.c[column]).where(row)).scalar_one()
        db.execute(table.update().where(row).values({column: change(stored)}))


def _with_runs(state: Json) -> Json:
    """The state with a link to each turn's run. State 1 kept those only with the orders."""
    orders = sa.table("orders", sa.column("loop_id"), sa.column("run_url"), sa.column("body", sa.JSON))
    loop_id = f"{state['repo']['id']}-{state['number']}-{state['generation']}"
    claimed = sa.select(orders.c.run_url, orders.c.body).where(orders.c.loop_id == loop_id, orders.c.run_url != "")
    runs = {
        order["id"]: {"task": order["task"], "round": order["round"], "url": url}
        for url, order in op.get_bind().execute(claimed)
    }
    return state | {"runs": runs | state.get("runs", {})}


def _order(body: Json) -> Json:
    """The order without the protocol and the words, which are added when it is handed out."""
    kept = {name: value for name, value in body.items() if name not in ("protocol", "wording")}
    return kept | {"pushes": body.get("pushes") or []}


def _result(result: Json) -> Json:
    """The result without the facts that an older action left null."""
    facts = result["facts"] and {name: value for name, value in result["facts"].items() if value is not None}
    return result | {"facts": facts}
