"""A loop in mid-round as one version of the app left it, with its side of GitHub, all as text.

`python -m tests.harness.stored` writes this version's. Once a version is released, its folder never changes.
"""

import json
import shlex
import sqlite3
import tempfile
import tomllib
from contextlib import closing
from itertools import count
from pathlib import Path

from bot.engine import tickets
from bot.github.repos import WORKFLOW_PATH
from bot.sandbox.runner.workflow import Workflow
from bot.store.tables import metadata
from tests.harness import Story, builds, finding, reviews
from tests.harness.tools import ROOT
from tests.harness.world import World

STORED = ROOT / "tests" / "stored"
AGENT = "scripted-agent"  # found on PATH, so that no path or port is stored
LISTS = ("comments", "reviews", "review_comments", "check_runs")
BY_NUMBER = ("issues", "pulls")


def story_in(world):
    story, program = Story(world), world.root / "bin" / AGENT
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\nexec {shlex.join(story.agents.config('any')['run'])}\n")
    program.chmod(0o755)
    world.runner.env["PATH"] = f"{program.parent}:{world.runner.env['PATH']}"
    world.runner.action_inputs["url"] = world.local.url
    return story


def save(folder):
    """Round 1 left a finding. Round 2 is built and pushed, and its review waits for a runner."""
    with tempfile.TemporaryDirectory() as root, World(Path(root)) as world:
        story = story_in(world)
        story.agents.on("review", reviews(finding(1), criteria={"AC-1": "MET", "AC-2": "NOT_MET"}))
        story.agents.on("build", builds(), builds(meanwhile=lambda: setattr(world.runner, "offline", True)))
        agents = {role: {"agent": "command", "vendor": role, "run": [AGENT]} for role in ("builder", "reviewer")}
        story.run(**agents)
        github = {name: getattr(story.repo, name) for name in (*LISTS, *BY_NUMBER)} | {
            "now": world.clock.now,
            "users": world.hub.users,
            "waiting": list(world.runner.runs.values())[-1].inputs | {"ticket": ""},
        }
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "github.json").write_text(json.dumps(github, indent=1) + "\n")
        (folder / "git.txt").write_bytes(story.repo.git.raw("fast-export", "--all"))
        (folder / "database.sql").write_text(_dump(Path(root) / "app.sqlite"))


def _dump(file):
    """Without the queue's own tables, which its library creates and migrates."""
    with closing(sqlite3.connect(file)) as live, closing(sqlite3.connect(":memory:")) as copy:
        live.backup(copy)
        for [name] in copy.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            if name not in (*metadata.tables, "alembic_version") and not name.startswith("sqlite_"):
                copy.execute(f'DROP TABLE "{name}"')
        return "".join(f"{line}\n" for line in copy.iterdump())


def stopped_world(folder, root):
    with closing(sqlite3.connect(root / "app.sqlite")) as db:
        db.executescript((folder / "database.sql").read_text())
    world = World(root)
    world.clock.now = json.loads((folder / "github.json").read_text())["now"]
    return world


def go_on(world, folder):
    """Puts GitHub back as it was, and gives the waiting run a runner."""
    story, github = story_in(world), json.loads((folder / "github.json").read_text())
    repo, hub = story.repo, world.hub
    repo.git.raw("fast-import", "--quiet", stdin=(folder / "git.txt").read_bytes())
    vars(repo).update({name: github[name] for name in LISTS}, branches=repo.git.branches())
    vars(repo).update({name: {int(number): each for number, each in github[name].items()} for name in BY_NUMBER})
    hub.users, hub._ids, story.number = github["users"], count(100_000), 1
    inputs = github["waiting"] | {"ticket": tickets.issue(world.local.settings, github["waiting"]["order"])}
    workflow = Workflow(WORKFLOW_PATH, story.file(WORKFLOW_PATH, "main"))
    world.runner.dispatch(repo, workflow, "main", inputs, hub.bot)
    world.settle()
    return story


if __name__ == "__main__":
    save(STORED / tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"])
