"""The hosts that each repository's default branch was seen to need."""

from bot.store.database import Database
from bot.store.published import Published
from gates.protocol.order import Learned

KEPT = 5  # lists, since each profile may have commands of its own


def of(database: Database, repo_id: int) -> list[Learned]:
    """The newest first."""
    saved = Published(database, f"repository-{repo_id}").value("hosts") or {}
    return [Learned.model_validate(each) for each in saved.get("lists", [])]


def keep(database: Database, repo_id: int, learned: Learned) -> None:
    lists = [learned, *(each for each in of(database, repo_id) if each.commands != learned.commands)]
    Published(database, f"repository-{repo_id}").put("hosts", {"lists": [each.model_dump() for each in lists[:KEPT]]})
