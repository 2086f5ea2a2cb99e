"""What we remember of a repository, apart from its loops."""

from typing import Any

from sqlalchemy import Connection, select

from bot.store.database import Database, transactional, upsert
from bot.store.tables import repository_notes
from gates.model import Model
from gates.protocol.order import Learned

HOST_LISTS = 5  # since each profile may have commands of its own


class Bases(Model):
    default: str
    tips: dict[str, str] = {}  # by a hash of the branch's name


def hosts(database: Database, repo_id: int) -> list[Learned]:
    """The lists of hosts that the default branch was seen to need, newest first."""
    return [Learned.model_validate(each) for each in _read(database, repo_id, "hosts").get("lists", [])]


def keep_hosts(database: Database, repo_id: int, learned: Learned) -> None:
    lists = [learned, *(each for each in hosts(database, repo_id) if each.commands != learned.commands)]
    _write(database, repo_id, "hosts", {"lists": [each.model_dump() for each in lists[:HOST_LISTS]]})


def heads(database: Database, repo_id: int) -> dict[str, str]:
    """A digest of each open pull request, by its number, and of each merge group, as the last sweep saw them."""
    return _read(database, repo_id, "heads")


def keep_heads(database: Database, repo_id: int, digests: dict[str, str]) -> None:
    _write(database, repo_id, "heads", digests)


def bases(database: Database, repo_id: int) -> Bases | None:
    """The open pull requests' bases, as the last sweep saw them."""
    stored = _read(database, repo_id, "bases")
    return Bases.model_validate(stored) if stored else None


def keep_bases(database: Database, repo_id: int, seen: Bases) -> None:
    _write(database, repo_id, "bases", seen.model_dump())


def uninstalled_since(database: Database, repo_id: int) -> float | None:
    return _read(database, repo_id, "uninstalled").get("since")


def keep_uninstalled_since(database: Database, repo_id: int, since: float | None) -> None:
    _write(database, repo_id, "uninstalled", {"since": since})


def rehearsal_config(database: Database, repo_id: int, number: int | None) -> str | None:
    return _read(database, repo_id, f"rehearsal-{number}").get("text")


def announce_rehearsal(database: Database, repo_id: int, number: int, config: str) -> None:
    """Marks an issue for `doctor`. Each loop on it is a rehearsal, with this config in place of the repository's."""
    _write(database, repo_id, f"rehearsal-{number}", {"text": config})


@transactional
def _read(db: Connection, repo_id: int, name: str) -> dict[str, Any]:
    notes = repository_notes.c
    return db.scalar(select(notes.value).where(notes.repo_id == repo_id, notes.name == name)) or {}


@transactional
def _write(db: Connection, repo_id: int, name: str, value: dict[str, Any]) -> None:
    upsert(db, repository_notes, repo_id=repo_id, name=name, value=value)
