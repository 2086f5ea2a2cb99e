"""Gives the bookkeeping its own tables and columns, and rewrites old JSON so that no reader has to repair it."""

import hashlib
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa
from alembic import op

from bot.store.upgrades.v2 import with_moved_notes

revision = "0002"
down_revision = "0001"
Json = dict[str, Any]


def upgrade() -> None:
    _add_columns_of_loops()
    op.drop_index("ix_loops_repo_id", "loops")
    op.create_index("ix_loops_newest", "loops", ["repo_id", "updated_at"])
    _move_cursors()
    _move_repository_notes()
    op.execute("DELETE FROM timers WHERE name LIKE 'labels:labels%'")  # the sweep has taken its place
    _rewrite("loops", "id", "state", _with_runs)
    _rewrite("journal", "seq", "data", with_moved_notes, only_with='"busy.')
    _rewrite("outbox", "seq", "effect", with_moved_notes, only_with='"busy.')
    _rewrite("orders", "id", "body", _order)
    _rewrite("orders", "id", "result", _result, only_with='"facts"')


def _add_columns_of_loops() -> None:
    op.add_column("loops", sa.Column("installation", sa.BigInteger, nullable=False, server_default="0"))
    op.add_column("loops", sa.Column("cut_off", sa.Boolean, nullable=False, server_default=sa.false()))
    loops = sa.table("loops", *map(sa.column, ("id", "installation", "cut_off")), sa.column("state", sa.JSON))
    db = op.get_bind()
    for id in db.scalars(sa.select(loops.c.id)).all():
        state = db.execute(sa.select(loops.c.state).where(loops.c.id == id)).scalar_one()
        values = {"installation": state["repo"]["installation"], "cut_off": state.get("cut_off", False)}
        db.execute(loops.update().where(loops.c.id == id).values(values))


def _move_cursors() -> None:
    """Moves the times that were kept among the ids of events."""
    op.create_table("cursors", _name(), sa.Column("at", sa.Double, nullable=False))
    count = sa.Column("value", sa.Integer, nullable=False)
    op.create_table("counters", _name(), count, sa.Column("at", sa.Double, nullable=False))
    named = "id IN ('caught-up', 'deliveries-searched') OR id LIKE 'labelled-%' OR id LIKE 'cancelled-%'"
    op.execute(
        f"INSERT INTO cursors SELECT replace(id, 'caught-up', 'first-sweep'), at FROM applied_events WHERE {named}"
    )
    op.execute(f"DELETE FROM applied_events WHERE {named}")


def _move_repository_notes() -> None:
    """Moves what was kept as the links of loops that do not exist."""
    repo_id, value = sa.Column("repo_id", sa.BigInteger, primary_key=True), sa.Column("value", sa.JSON, nullable=False)
    notes = op.create_table("repository_notes", repo_id, _name(), value)
    db, links = op.get_bind(), sa.table("links", sa.column("loop_id"), sa.column("name"), sa.column("value", sa.JSON))
    of_no_loop = links.c.loop_id.startswith("repository-") | links.c.loop_id.startswith("rehearsal-")
    for owner, name, note in db.execute(sa.select(links).where(of_no_loop)).all():
        _, id, *number = owner.split("-")
        if number:
            name = f"rehearsal-{number[0]}"
        elif name == "open":
            name, note = "heads", {str(each): "" for each in note["numbers"]}
        elif name == "bases":
            tips = note["tips"].items()
            note["tips"] = {hashlib.sha256(f"{branch}/0".encode()).hexdigest()[:24]: tip for branch, tip in tips}
        db.execute(notes.insert().values(repo_id=int(id), name=name, value=note))
    db.execute(links.delete().where(of_no_loop))


def _name() -> "sa.Column[str]":
    return sa.Column("name", sa.String, primary_key=True)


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
