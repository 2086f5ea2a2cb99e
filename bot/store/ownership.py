"""Which loop a branch, a pull request or a commit belongs to."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import suppress

from sqlalchemy import ColumnElement, Connection, delete, select, update

from bot.loop.model.state import Loop
from bot.store import archive, loops, tables
from bot.store.database import Database, transactional, upsert
from bot.store.tables import links, owners

NAMES_AT_ONCE = 500


@transactional
def own(db: Connection, loop: Loop, kind: str, name: str | int) -> None:
    """Records a `branch`, a `commit`, a `tree` or a pull request's `number` as the loop's, for good."""
    archive.recall_owners(db, [f"{kind}:{name}"])  # or an earlier owner would come back with its claim
    upsert(db, owners, repo_id=loop.repo.id, name=f"{kind}:{name}", loop_id=loop.id)


@transactional
def owner(db: Connection, repo_id: int, kind: str, name: str | int | None) -> str | None:
    found = (owners.c.repo_id == repo_id) & (owners.c.name == f"{kind}:{name}")
    if name is None:
        return None
    id: str | None = db.scalar(select(owners.c.loop_id).where(found))
    return owner(db, repo_id, kind, name) if id is None and archive.recall_owners(db, [f"{kind}:{name}"]) else id


def follow_base(db: Connection, loop: Loop) -> None:
    """Starts or ends the watch on the loop's base.

    Only a finished loop needs telling that its base moved. One at work looks before each turn, and a series hears of
    it from its parts.
    """
    if loop.outcome == "complete" and not (loop.over or loop.series):
        own(db, loop, "base", f"{loop.base_branch}:{loop.id}")
    elif loop.halts:
        db.execute(
            delete(owners).where(
                owners.c.repo_id == loop.repo.id, owners.c.name == f"base:{loop.base_branch}:{loop.id}"
            )
        )


def based_on(db: Connection, repo_id: int, branch: str) -> list[str]:
    named = _under(db, f"base:{branch}")
    return list(db.scalars(select(owners.c.loop_id).where(owners.c.repo_id == repo_id, named)))


def hold_head(db: Connection, holder: Loop, sha: str, base: str, number: int | None) -> None:
    """Notes a head that does not pass for `holder`'s sake. No branch's name has a `~`."""
    for place in (base, f"~{number}"):
        own(db, holder, "held", f"{place}:{sha}")


def unhold_heads(db: Connection, repo_id: int, base: str | None, number: int | None) -> list[str]:
    """Forgets and returns the held heads of this base and this pull request, which are to be judged again."""
    places = [*([base] if base else []), *([f"~{number}"] if number else [])]
    here = owners.c.repo_id == repo_id
    named = (_under(db, f"held:{place}") for place in places)
    names = [name for each in named for name in db.scalars(select(owners.c.name).where(here, each))]
    if names:
        db.execute(delete(owners).where(here, owners.c.name.in_(names)))
    return sorted({name.rpartition(":")[2] for name in names})


def _under(db: Connection, prefix: str) -> ColumnElement[bool]:
    if db.dialect.name == "sqlite":  # whose LIKE would read every commit that the repository's loops own
        return owners.c.name.between(f"{prefix}:", f"{prefix};")
    return owners.c.name.startswith(f"{prefix}:", autoescape=True)


@transactional
def any_loop(db: Connection, repo_id: int, but: str | None = None) -> bool:
    others = (tables.loops.c.repo_id == repo_id, tables.loops.c.id != (but or ""))
    return archive.has_loops(db) or db.scalar(select(tables.loops.c.id).where(*others).limit(1)) is not None


def owners_of(db: Connection, repo_id: int, commits: Sequence[str]) -> dict[str, Loop]:
    """The loop that owns each commit, for those that have one."""
    ids: dict[str, str] = {}
    for start in range(0, len(commits), NAMES_AT_ONCE):
        names = [f"commit:{sha}" for sha in commits[start : start + NAMES_AT_ONCE]]
        archive.recall_owners(db, names)
        rows = db.execute(select(owners).where(owners.c.repo_id == repo_id, owners.c.name.in_(names)))
        ids |= {row.name.removeprefix("commit:"): row.loop_id for row in rows}
    saved = {id: loops.load(db, id) for id in set(ids.values())}
    return {sha: found.loop for sha, id in ids.items() if (found := saved[id])}


def hand_over(db: Connection, old: Loop, new: Loop) -> None:
    """Gives the new loop the old one's commits and trees, and the watches of the pull requests that wait on them."""
    is_content = owners.c.name.startswith("commit:") | owners.c.name.startswith("tree:")
    commits = (owners.c.repo_id == old.repo.id, owners.c.loop_id == old.id, is_content)
    db.execute(update(owners).where(*commits).values(loop_id=new.id))
    db.execute(update(links).where(links.c.loop_id == old.id, links.c.name.startswith("watch:")).values(loop_id=new.id))


def touched_by_access(db: Connection, installation: int, repo_ids: Sequence[int]) -> list[str]:
    """Loops that are live or cut off: in those repositories, or in the whole installation if none is named."""
    stored = tables.loops.c
    where = stored.repo_id.in_(repo_ids) if repo_ids else stored.installation == installation
    return list(db.scalars(select(stored.id).where(where, stored.live | stored.cut_off)))


def record_what_it_owns(db: Connection, loop: Loop, is_new: bool) -> None:
    if is_new and not (loop.read_only or loop.over):
        own(db, loop, "branch", loop.branch)
    if is_new and loop.adopted:
        before = loop_of(db, loop.repo.id, "number", loop.number)
        if before and not before.released:  # commands reach only the newest loop, so only it could release them
            hand_over(db, before, loop)
        own(db, loop, "number", loop.number)
    if loop.pushed and not loop.released and not loop.head_is_unvetted:  # a stranger can point a head anywhere
        take_commit(db, loop, loop.head)
        if loop.tip.tree and owner(db, loop.repo.id, "tree", loop.tip.tree) != loop.id:
            own(db, loop, "tree", loop.tip.tree)


@transactional
def take_commits(db: Connection, loop: Loop, commits: Iterable[str]) -> None:
    for sha in commits:
        take_commit(db, loop, sha)


def take_commit(db: Connection, loop: Loop, sha: str) -> None:
    """Records the commit as the loop's, if it is free.

    A commit that someone pushes to a second loop's branch stays the first loop's, and so do its checks.
    """
    if owner(db, loop.repo.id, "commit", sha) == loop.id:
        return
    holder = loop_of(db, loop.repo.id, "commit", sha)
    if holder is None or holder.released:
        own(db, loop, "commit", sha)


@transactional
def loop_of(db: Connection, repo_id: int, kind: str, name: str | int | None) -> Loop | None:
    id = owner(db, repo_id, kind, name)
    saved = loops.load(db, id) if id else None
    return saved.loop if saved else None


_OWNED = """
SELECT 1 FROM owners WHERE repo_id = :repo AND name IN ('commit:' || :sha, 'branch:' || :branch)
UNION ALL
SELECT 1 FROM owners WHERE repo_id = :repo AND name > 'base:' || :branch || ':' AND name < 'base:' || :branch || ';'
UNION ALL
SELECT 1 FROM owners WHERE repo_id = :repo AND name > 'held:' || :branch || ':' AND name < 'held:' || :branch || ';'
LIMIT 1"""


class OwnerLookup:
    """Asks SQLite who owns a commit without ever waiting, so the event loop may call it. For one thread only."""

    def __init__(self, database: Database) -> None:
        file = database.engine.url.database
        self._link = sqlite3.connect(file, timeout=0, check_same_thread=False) if database.is_sqlite and file else None

    def is_nobodys(self, repo_id: int, sha: str | None, branch: str | None) -> bool:
        """Whether no loop owns the commit or the branch. False if it cannot tell at once."""
        if self._link:
            with suppress(sqlite3.Error):
                return not self._link.execute(_OWNED, {"repo": repo_id, "sha": sha, "branch": branch}).fetchall()
        return False

    def close(self) -> None:
        if self._link:
            self._link.close()
