"""Loops at rest, as files outside the database. With no server, they keep each job's state small.

A file holds the rows of one issue's loops. A query that misses them in the database recalls them, and the database's
rows count until they are put away again. An index says which issue owns a commit, a branch or a number.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any, Protocol

from sqlalchemy import JSON, Column, Connection, Table, bindparam, delete, select

from bot.loop.model.ids import LoopId
from bot.loop.model.journal import SuggestionMade
from bot.loop.model.state import Loop
from bot.store import tables
from bot.store.versions import read_loop

Row = dict[str, Any]
Rows = dict[str, list[Row]]  # by table

FOLDER = "archive"
LOOPS_FOLDER = f"{FOLDER}/loops/"
COSTS_FILE, SUGGESTIONS_FILE = f"{FOLDER}/costs.json", f"{FOLDER}/suggestions.json"  # for queries across loops
COSTS_KEPT = 20
REVISION = "0002"  # of the tables. A migration that changes one below must upgrade the files' rows in `put_back`
_TABLES = (tables.loops, tables.journal, tables.orders, tables.links, tables.owners, tables.applied_events)
_WATCHES = ("base:", "held:")  # among the owners. They are searched by prefix, so they stay in the database


class Files(Protocol):
    @property
    def archived(self) -> Collection[str]:
        """The paths of the archive's files."""

    def read(self, paths: Iterable[str]) -> dict[str, bytes]:
        """The contents of those of the files that exist."""


# Reading


def recall(db: Connection, key: str) -> bool:
    """Brings an issue's loops back into the database. False if there was nothing to bring."""
    if not has_loops(db) or db.scalar(select(tables.loops.c.id).where(tables.loops.c.key == key).limit(1)):
        return False
    found = _read(db, [_file_of(key)])
    put_back(db, found.values())
    return bool(found)


def recall_owners(db: Connection, names: Collection[str]) -> bool:
    """Brings back the loops that own any of these names. False if there was nothing to bring."""
    if not has_loops(db):
        return False
    index = _read(db, {_index_of(name) for name in names})
    keys = {key for name in names if (key := index.get(_index_of(name), {}).get(name))}
    recalled = [key for key in sorted(keys) if recall(db, key)]
    return bool(recalled)


def put_back(db: Connection, files: Iterable[dict[str, Any]]) -> None:
    """Inserts the rows of files whose loops the database lacks. They were masked when first stored, so not again."""
    held: list[Rows] = [file["rows"] for file in files]
    for table in _TABLES:
        if rows := [row for each in held for row in each.get(table.name, [])]:
            columns = [table.c[name] for name in rows[0]]
            names, marks = ", ".join(f'"{each.name}"' for each in columns), ", ".join("?" * len(columns))
            values = [tuple(_for_sqlite(each, row[each.name]) for each in columns) for row in rows]
            db.exec_driver_sql(f"INSERT OR IGNORE INTO {table.name} ({names}) VALUES ({marks})", values)


def _for_sqlite(column: Column[Any], value: Any) -> Any:
    return value if value is None or not isinstance(column.type, JSON) else json.dumps(value, separators=(",", ":"))


def files_not_in(db: Connection, paths: Collection[str]) -> list[str]:
    """Those of the paths that hold loops which the database lacks."""
    outdated = _outdated_files(db)
    return [path for path in paths if path.startswith(LOOPS_FOLDER) and path not in outdated]


def has_loops(db: Connection) -> bool:
    files = _files(db)
    return bool(files and files.archived)


def costs(db: Connection) -> dict[str, list[float]]:
    """The time and `cost_of_plan` of the last loops that were put away, by id."""
    return dict(_read(db, [COSTS_FILE]).get(COSTS_FILE, {}))


def suggestions(db: Connection) -> dict[str, list[Row]]:
    """The journal's rows of suggestions, by loop."""
    return dict(_read(db, [SUGGESTIONS_FILE]).get(SUGGESTIONS_FILE, {}))


def cost_of_plan(loop: Loop) -> float:
    """What the loop spent, in dollars, if it built a plan to completion. Otherwise 0."""
    return loop.spent_in_all.usd if loop.outcome == "complete" and not (loop.adopted or loop.part) else 0


# Writing


def put_away(db: Connection, keys: Collection[str]) -> dict[str, bytes | None]:
    """Takes these issues' loops out of the database, and returns the files that change. None deletes one."""
    taken = _take_rows(db, keys) if keys else {}
    wanted = {_file_of(key): {"revision": REVISION, "rows": rows} for key, rows in taken.items()}
    texts = {path: _text(value) for path, value in (wanted | _index(db, taken) | _summaries(db, taken)).items()}
    files = _files(db)
    assert files
    before = files.read(texts)
    changed = {path: text for path, text in texts.items() if text != before.get(path)}
    return {**changed, **dict.fromkeys(path for path in _outdated_files(db) if path in files.archived)}


def _take_rows(db: Connection, keys: Collection[str]) -> dict[str, Rows]:
    taken: dict[str, Rows] = {key: defaultdict(list) for key in keys}
    for table in _TABLES:
        everything = db.execute(select(table).order_by(*table.primary_key)).mappings()
        rows = [dict(row) for row in everything if _key_of(table, dict(row)) in taken]
        if rows:
            by_key = (column == bindparam(column.name) for column in table.primary_key)
            db.execute(
                delete(table).where(*by_key),
                [{each.name: row[each.name] for each in table.primary_key} for row in rows],
            )
        for row in rows:
            row.pop("seq", None)
            taken[_key_of(table, row)][table.name].append(row)
    return taken


def _key_of(table: Table, row: Row) -> str:
    """The issue that a row belongs to. The id of an event about a loop or an order starts with its key."""
    if table is tables.owners and row["name"].startswith(_WATCHES):
        return ""
    return "-".join(row["loop_id" if "loop_id" in row else "id"].split("-")[:2])


def _index(db: Connection, taken: dict[str, Rows]) -> dict[str, Any]:
    owned = {row["name"]: key for key, rows in taken.items() for row in rows.get("owners", [])}
    index = _read(db, {_index_of(name) for name in owned})
    for name, key in owned.items():
        index.setdefault(_index_of(name), {})[name] = key
    return index


def _summaries(db: Connection, taken: dict[str, Rows]) -> dict[str, Any]:
    if not taken:
        return {}
    loops = sorted((row for rows in taken.values() for row in rows["loops"]), key=lambda row: row["updated_at"])
    new = {row["id"]: [row["updated_at"], cost_of_plan(read_loop(row["state"]))] for row in loops[-COSTS_KEPT:]}
    newest = sorted((costs(db) | new).items(), key=lambda each: each[1])[-COSTS_KEPT:]
    made = defaultdict(list)
    for row in (
        row for rows in taken.values() for row in rows.get("journal", []) if row["what"] == SuggestionMade.what
    ):
        made[LoopId(row["loop_id"])].append(row)
    return {COSTS_FILE: dict(newest)} | ({SUGGESTIONS_FILE: suggestions(db) | made} if made else {})


def _files(db: Connection) -> Files | None:
    files: Files | None = db.get_execution_options().get("archive")
    return files


def _read(db: Connection, paths: Iterable[str]) -> dict[str, Any]:
    files = _files(db)
    return {path: json.loads(text) for path, text in files.read(paths).items()} if files else {}


def _text(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode() + b"\n"


def _outdated_files(db: Connection) -> set[str]:
    """The paths for the issues whose loops are in the database, where the rows are the newer."""
    return {_file_of(key) for key in db.scalars(select(tables.loops.c.key))}


def _file_of(key: str) -> str:
    return f"{LOOPS_FOLDER}{_shard(key)}/{key}.json"


def _index_of(name: str) -> str:
    return f"{FOLDER}/owners/{_shard(name)}.json"


def _shard(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:2]
