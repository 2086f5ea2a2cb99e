"""The store as the files of the state branch, and back."""

import json
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, select

from bot.conductor.branch import SavedFiles
from bot.engine.inbox.timers import at_rest
from bot.engine.services import Chore
from bot.loop.model.state import Loop
from bot.store import archive, cursors, inbox, loops, orders, tables, timers, upkeep
from bot.store.database import Database
from gates.protocol.state_branch import ALARM_FILE, STORE_FILE, Alarm, Posting, posting_file

HALTED_SECONDS = 7 * 86400  # after which a halted loop is put away, until something happens to it
FILES_AT_ONCE = 100


def restore(text: bytes, file: Path) -> None:
    """Builds the database from its dump.

    The text may be a stranger's, if their repository was cloned. So it can open no other file.
    """
    with closing(sqlite3.connect(file)) as link:
        link.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        link.executescript(text.decode())


def restore_archive(saved: SavedFiles, database: Database) -> None:
    """Adds every loop of the archive to the database, for a reader that wants them all."""
    with database.begin() as db:
        texts = list(saved.read(archive.files_not_in(db, saved.archived)).values())
        for start in range(0, len(texts), FILES_AT_ONCE):
            archive.put_back(db, map(json.loads, texts[start : start + FILES_AT_ONCE]))


def restore_whole(saved: SavedFiles, file: Path) -> None:
    """Builds a database with today's tables, and with every loop."""
    restore(saved.read([STORE_FILE]).get(STORE_FILE, b""), file)
    with closing(Database(f"sqlite:///{file}")) as database:
        database.migrate()
        restore_archive(saved, database)
        with database.begin() as db:
            _follow_a_rename(db)


def _follow_a_rename(db: Connection) -> None:
    """Gives the repository's present name to the last loop to change, from which readers take it."""
    newest = db.scalar(select(tables.loops.c.id).order_by(tables.loops.c.updated_at.desc()).limit(1))
    name, saved = cursors.noted_name(db), loops.load(db, newest) if newest else None
    if name and saved and saved.loop.repo.name != name:
        saved.loop.repo = saved.loop.repo.model_copy(update={"name": name})
        loops.save(db, saved.loop, saved.revision, saved.updated_at)


def shrink(db: Connection, now: float) -> dict[str, bytes | None]:
    """Deletes what no turn needs, and puts away the loops at rest. Returns the archive's files that change."""
    stored = loops.everything(db)
    unsettled = [order for saved in stored for order in saved.loop.turns]
    upkeep.empty_settled_orders(db, [*unsettled, *orders.probe_runs(db)])
    awake = {saved.loop.key for saved in stored if not _is_at_rest(saved, now)}
    for loop, revision, updated_at in stored:
        if loop.over and not loop.turns and (bare := _without_answers(loop)) != loop:
            loops.save(db, bare, revision, updated_at)
        if loop.key not in awake:
            at_rest(db, loop)
    return archive.put_away(db, {saved.loop.key for saved in stored} - awake)


def _is_at_rest(saved: loops.Saved, now: float) -> bool:
    """Whether the loop is over, or has long been halted. One that is green must go on watching its pull request."""
    loop = saved.loop
    is_green = loop.outcome == "complete" and "pull" not in loop.gone
    is_long_halted = loop.halt is not None and not is_green and saved.updated_at < now - HALTED_SECONDS
    return not loop.turns and (loop.over or is_long_halted)


def _without_answers(loop: Loop) -> Loop:
    """The loop with only those parts of the builder's answers that GitHub shows, or that `stats` counts."""
    bare = loop.model_copy(deep=True)
    for answer in (each.answer for each in bare.rounds if each.answer):
        answer.memo = answer.summary = ""
        answer.responses = []
        for claim in answer.claims:
            claim.evidence = ""
    return bare


def files(db: Connection, alarm: Alarm) -> dict[str, bytes]:
    """The files of what is live: the store, and what the jobs read of it."""
    link = db.connection.driver_connection
    assert isinstance(link, sqlite3.Connection)
    texts = {STORE_FILE: "\n".join(link.iterdump()), ALARM_FILE: alarm.model_dump_json()}
    for id, run_id in (taken_orders(db) | orders.probe_runs(db)).items():
        order, status = orders.body(db, id), orders.status(db, id)
        carry_runs = _runs_of(db, order.carried_orders)
        posting = Posting(order=order, run_id=run_id, wanted=bool(status and status.open), carry_runs=carry_runs)
        texts[posting_file(id)] = posting.model_dump_json()
    return {name: f"{text}\n".encode() for name, text in texts.items()}


def taken_orders(db: Connection) -> dict[str, int]:
    """The orders of the turns under way, each with its run. One that was called off still reports its cost."""
    turns = db.scalars(select(tables.loops.c.state["turns"]).where(tables.loops.c.state["turns"].as_string() != "{}"))
    return _runs_of(db, [id for each in turns.all() for id in each])


def carried_orders(db: Connection) -> dict[str, int]:
    """The orders whose commits a loop has yet to go on from, each with its run."""
    return _runs_of(db, [carry.order for saved in loops.everything(db) for carry in saved.loop.carries])


def hand_over(db: Connection) -> None:
    """Readies the store for `serve`. A timer that is due enters any inbox, in the order of its time."""
    for place, each in enumerate(inbox.open_unhandled(db)):
        timers.put(db, f"moved-{each.seq}", place, each.message)
        inbox.drop_unhandled(db, each)
    sweep = Chore(key="moved", errand="sweep")  # for what happens before `serve` runs
    timers.put(db, sweep.name, 0, sweep.message)


def _runs_of(db: Connection, ids: Sequence[str]) -> dict[str, int]:
    table = tables.orders
    return {id: run for id, run in db.execute(select(table.c.id, table.c.run_id).where(table.c.id.in_(ids))) if run}
