"""Loops as one version of the app left them, each with its side of GitHub, and an unfinished `try`, all as text.

`python -m tests.harness.stored` writes those that this version lacks. A released version's samples never change.
"""

import hashlib
import io
import json
import os
import pickle
import shlex
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
import tomllib
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path
from unittest import mock

import yaml

import workflows
from bot.cli.trial import session
from bot.cli.trial.local import Local
from bot.engine import tickets
from bot.github.repos import WORKFLOW_PATH
from bot.sandbox import snapshot
from bot.sandbox.runner.workflow import Workflow
from bot.sandbox.state.git import Git
from bot.store.tables import metadata
from tests.harness import PLAN, Act, builds, finding, reviews
from tests.harness.agents import Agents
from tests.harness.busy import BusyStory
from tests.harness.terminal import Shell
from tests.harness.tools import ROOT
from tests.harness.world import World

STORED = ROOT / "tests" / "stored"
VERSIONS = sorted(STORED.iterdir())

# What a sample has in place of the paths and ports of the machine that wrote it.
AGENT, GITHUB, APP, TRIAL = "scripted-agent", "http://github.invalid", "http://app.invalid", "/the/trial"
AGENTS = {role: {"agent": "command", "vendor": role, "run": [AGENT]} for role in ("builder", "reviewer")}
WORKFLOW = workflows.workflow("sandbox/humanize-bot@local", APP)

AS_THEY_ARE = ("comments", "reviews", "review_comments", "check_runs", "rules")
BY_NUMBER = ("issues", "pulls", "issue_events")
HALF = {"AC-1": "MET", "AC-2": "NOT_MET"}


# Where each loop is left


def mid_round(story):
    """Round 1 left a finding. Round 2 is built and pushed, and its review waits for a runner."""
    story.agents.on("review", reviews(finding(1), criteria=HALF))
    story.agents.on("build", builds(), _last_turn(story))
    story.run()


def planning(story):
    """A plan is drafted from one line, and its challenge waits for a runner."""
    story.agents.on("plan", _last_turn(story))
    story.open_issue("We need a calculator.")
    story.say("/humanize plan")


def approval(story):
    story.label()


def halted(story):
    """The only round allowed left a finding and a criterion."""
    story.agents.on("review", reviews(finding(1), criteria=HALF))
    story.run(flags="--max 1")


def simplifying(story):
    """The code is cleared, and the simplifying pass waits for a runner."""
    story.agents.on("code_review", _last_turn(story))
    story.run()


def complete(story):
    story.run()


def base_merge(story):
    """Complete, but the base has moved and must be merged in. That turn waits for a runner."""
    strict = {"strict_required_status_checks_policy": True, "required_status_checks": []}
    story.repo.rules["main"] = [{"type": "required_status_checks", "parameters": strict}]
    story.run()
    story.world.runner.offline = True
    story.push({"later.txt": "later\n"}, branch="main")
    story.wait(minutes=1)


def merged(story):
    story.run()
    story.merge()


def pull_request(story):
    """The review of a colleague's pull request left a finding, and its fix waits for a runner."""
    story.agents.on("code_review", reviews(finding(1), meanwhile=_last_turn(story).meanwhile))
    story.number, _ = story.propose("feature", {"calc.py": "total = 0\n"})
    story.label()


def _last_turn(story):
    return Act(meanwhile=lambda: setattr(story.world.runner, "offline", True))


# By the sample's folder inside its version's.
SCENES = {".": mid_round} | {
    scene.__name__: scene
    for scene in (planning, approval, halted, simplifying, complete, base_merge, merged, pull_request)
}


# Loops on the server


def story_in(world):
    story = BusyStory(world)
    _put_on_path(story.agents, world.root, world.runner.env)
    world.runner.action_inputs["url"] = world.local.url
    return story


def save(folder, scene=mid_round):
    with tempfile.TemporaryDirectory() as root, World(Path(root)) as world:
        story = story_in(world)
        story.install({WORKFLOW_PATH: WORKFLOW}, verify=["test ! -e broken"], **AGENTS)
        scene(story)
        queued = [run for run in world.runner.runs.values() if run.json["status"] == "queued"]
        github = {name: getattr(story.repo, name) for name in (*AS_THEY_ARE, *BY_NUMBER)} | {
            "now": world.clock.now,
            "users": world.hub.users,
            "waiting": queued[0].inputs | {"ticket": ""} if queued else None,
            "run": queued[0].json["id"] if queued else None,
        }
        texts = {
            "github.json": json.dumps(github, indent=1) + "\n",
            "git.txt": _export(story.repo.git.path),
            "database.sql": _dump(Path(root) / "app.sqlite"),
        }
        _write(folder, texts, {world.hub.url: GITHUB, world.local.url: APP})


def stopped_world(folder, root):
    _restore(folder, root)
    world = World(root)
    if (folder / "github.json").exists():  # `try` runs on the real clock
        world.clock.now = json.loads((folder / "github.json").read_text())["now"]
    return world


def put_back(world, folder):
    """GitHub as it was. A run that waited for a runner still does."""
    story, text = story_in(world), (folder / "github.json").read_text()
    repo, hub, github = story.repo, world.hub, json.loads(text.replace(GITHUB, world.hub.url))
    repo.git.raw("fast-import", "--quiet", stdin=(folder / "git.txt").read_bytes())
    vars(repo).update({name: github[name] for name in AS_THEY_ARE if name in github}, branches=repo.git.branches())
    vars(repo).update({name: {int(key): each for key, each in github.get(name, {}).items()} for name in BY_NUMBER})
    hub.users, story.number, world.runner.offline = github["users"], 1, True
    if waiting := github["waiting"]:
        inputs = waiting | {"ticket": tickets.issue(world.local.settings, waiting["order"])}
        workflow = Workflow(WORKFLOW_PATH, story.file(WORKFLOW_PATH, "main"))
        with hub.lock:
            hub.ids = count(github.get("run", 90_000))
            world.runner.dispatch(repo, workflow, "main", inputs, hub.bot)
    hub.ids = count(100_000)
    return story


def give_a_runner(world):
    world.runner.offline = False
    world.runner.start_queued()
    world.settle()


def go_on(world, folder):
    story = put_back(world, folder)
    give_a_runner(world)
    return story


# `try`


def save_trial(folder):
    """Round 1 is built, and Ctrl-C came during its review. It is dated two years back, so it is past on any clock."""
    with tempfile.TemporaryDirectory() as root, ExitStack() as cleanup:
        shell = Shell(Path(root), cleanup)
        agents = _trial_agents(shell)
        shell.commit({"README.md": "# Project\n", ".github/humanize.yml": yaml.safe_dump(AGENTS)})
        agents.on("build", builds({"calc.py": "paid = 1\n"}))
        agents.on("review", reviews(meanwhile=lambda: (signal.raise_signal(signal.SIGINT), time.sleep(10))))
        with (
            mock.patch.dict(os.environ, shell.env, clear=True),
            mock.patch.object(Local, "workflow", WORKFLOW),
            mock.patch.object(session, "Local", lambda root: Local(root, lambda: time.time() - 730 * 86400)),
        ):
            session.run(Path(root) / "plan.md", shell.folder, None, False)
        [trial] = _trials(shell).iterdir()
        _, repos, runs, _ = sandbox = pickle.loads((trial / "sandbox.pickle").read_bytes())
        [repo] = repos.values()
        for run in runs.values():
            run.inputs["ticket"] = ""
        texts = {
            "format.txt": snapshot.FORMAT,
            "record.json": (trial / "record.json").read_text(),
            "sandbox.pickle.txt": _pickled_as_text(sandbox),
            "project.git.txt": _export(shell.folder),
            f"{repo.git.path.name}.txt": _export(repo.git.path),
            "database.sql": _dump(trial / "app.sqlite"),
        }
        _write(folder, texts, {repo.issues[1]["html_url"].partition("/local/")[0]: GITHUB, str(trial): TRIAL})


def put_back_trial(shell, folder):
    """The project, the plan beside it, and the run where that version kept it. Returns the agents and the run."""
    agents = _trial_agents(shell)
    shell.git("init", "--quiet", "--initial-branch=main")
    _import(folder / "project.git.txt", shell.folder)
    shell.git("reset", "--quiet", "--hard")
    key = "\0".join([(folder / "format.txt").read_text(), str(shell.folder.resolve()), PLAN])
    trial = _trials(shell) / hashlib.sha256(key.encode()).hexdigest()[:16]
    [git] = folder.glob("[0-9]*.git.txt")
    _import(git, Git(trial / "github" / git.stem, "main").path)
    _restore(folder, trial)
    (trial / "record.json").write_text((folder / "record.json").read_text())
    sandbox = (folder / "sandbox.pickle.txt").read_text(encoding="utf-8").replace(TRIAL, str(trial))
    (trial / "sandbox.pickle").write_bytes(sandbox.encode("raw_unicode_escape"))
    return agents, trial


def _trial_agents(shell):
    agents = Agents()
    shell.cleanup.callback(agents.stop)
    shell.write({"../plan.md": PLAN})
    _put_on_path(agents, shell.folder.parent, shell.env)
    return agents


def _trials(shell):
    return Path(shell.env["HOME"]) / ".local/state/humanize-bot/trials"


def _pickled_as_text(value):
    """The same classes and fields in pickle's oldest protocol, which is lines of text, with each path as one string."""
    pickler = pickle.Pickler(file := io.BytesIO(), protocol=0)
    pickler.dispatch_table = {type(ROOT): lambda path: (type(ROOT), (str(path),))}
    pickler.dump(value)
    return file.getvalue().decode("latin-1").replace(f"c{Path.__module__}\n", "cpathlib\n")


# As text


def _put_on_path(agents, root, env):
    program = root / "bin" / AGENT
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\nexec {shlex.join(agents.config('any')['run'])}\n")
    program.chmod(0o755)
    env["PATH"] = f"{program.parent}:{env['PATH']}"


def _write(folder, texts, stand_ins):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        for local, stand_in in stand_ins.items():
            text = text.replace(local, stand_in)
        assert not [each for each in ("127.0.0.1", f"{tempfile.gettempdir()}/", sys.prefix) if each in text], name
        (folder / name).write_text(text, encoding="utf-8")


def _export(repository):
    return subprocess.check_output(["git", "fast-export", "--all"], cwd=repository).decode()


def _import(file, repository):
    subprocess.run(["git", "fast-import", "--quiet"], cwd=repository, input=file.read_bytes(), check=True)


def _dump(file):
    """Without the queue's own tables, which its library creates and migrates."""
    with closing(sqlite3.connect(file)) as live, closing(sqlite3.connect(":memory:")) as copy:
        live.backup(copy)
        for [name] in copy.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            if name not in (*metadata.tables, "alembic_version") and not name.startswith("sqlite_"):
                copy.execute(f'DROP TABLE "{name}"')
        return "".join(f"{line}\n" for line in copy.iterdump())


def _restore(folder, root):
    with closing(sqlite3.connect(root / "app.sqlite")) as db:
        db.executescript((folder / "database.sql").read_text(encoding="utf-8"))


if __name__ == "__main__":
    version = STORED / tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    for name, scene in SCENES.items():
        if not (version / name / "database.sql").exists():
            save(version / name, scene)
    if not (version / "try").exists():
        save_trial(version / "try")
