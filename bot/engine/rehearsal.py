"""The app's side of `doctor --rehearse`: the config that stands in for the repository's, and a look at the loop."""

import json
from pathlib import Path
from typing import Any

from bot.loop.model.ids import key_of
from bot.loop.model.state import Loop
from bot.store import loops
from bot.store.database import Database
from bot.store.published import Published
from gates.config.keys import Config
from gates.model import Model


class LoopWithLinks(Model):
    """A loop, and what it has made on GitHub."""

    loop: Loop
    links: dict[str, Any]
    journal: list[str]  # only the kinds of its entries


def newest_loops(database: Database, repo_id: int, number: int | None = None) -> list[LoopWithLinks]:
    """The newest loops of the repository, or of one issue, newest first."""
    with database.begin() as db:
        ids = loops.recent_ids(db, repo_id, key_of(repo_id, number) if number else None)
        found = [(saved.loop, loops.entries(db, id)) for id in ids if (saved := loops.load(db, id))]
    return [
        LoopWithLinks(
            loop=loop,
            links={name: kept.value for name, kept in Published(database, loop.id).known.items()},
            journal=[entry.what for entry in entries],
        )
        for loop, entries in found
    ]


def scripted_config(theirs: Config, signs: bool) -> str:
    """The rehearsal's config: scripted agents, with the repository's own runners and rules for commits.

    A rule that demands signatures on their base does not cover the throwaway one, so the config asks for them.
    """
    script = Path(__file__).with_name("rehearsal_agent.py").read_text(encoding="utf-8")
    agents = {
        role: {"agent": "command", "vendor": f"scripted {role}", "run": ["python3", "-I", "-c", script, role]}
        for role in ("builder", "reviewer")
    }
    kept = theirs.model_dump(mode="json", include={"runner", "commits"}, exclude_defaults=True)
    kept["commits"] = kept.get("commits", {}) | {"sign": signs}
    ours = {"postmortem_analysis": False, "ci_wait_minutes": 0, "ci_ignore": ["*"], "max_rounds": 3}
    return json.dumps(kept | agents | ours)
