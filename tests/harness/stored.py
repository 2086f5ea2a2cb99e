"""Loops as one version of the app left them, each with its side of GitHub, all as text.

`python -m tests.harness.stored` writes those that this version lacks. A released version's samples never change.
"""

import json
import shlex
import sqlite3
import subprocess
import sys
import tempfile
import tomllib
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path
from threading import Event

import workflows
from bot.engine import tickets
from bot.engine.inbox import queue
from bot.github.repos import WORKFLOW_PATH
from bot.sandbox.runner.workflow import Workflow
from bot.sandbox.state.hub import NO_COMMIT
from bot.store.tables import metadata
from gates.protocol.state_branch import BRANCH, REF
from tests.harness import Act, builds, finding, reviews
from tests.harness.busy import BusyStory
from tests.harness.no_server import Conducted, nudge
from tests.harness.tools import ROOT
from tests.harness.world import World
from workflows import no_server

STORED = ROOT / "tests" / "stored"
VERSIONS = sorted(STORED.iterdir())

# What a sample has in place of the paths and ports of the machine that wrote it.
AGENT, GITHUB, APP = "scripted-agent", "http://github.invalid", "http://app.invalid"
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


def archived(story):
    """With no server: halted over a week ago, and so put away."""
    halted(story)
    story.wait(hours=24 * 8)
    nudge(story)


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
    put_on_path(story.agents, world.root, world.runner.env)
    if not isinstance(world.local, Conducted):
        world.runner.action_inputs["url"] = world.local.url
    return story


def save(folder, scene=mid_round):
    with tempfile.TemporaryDirectory() as root, World(Path(root)) as world:
        story = _played(world, WORKFLOW, scene)
        texts = {"database.sql": dump(world.root / "app.sqlite")}
        if scene is mid_round:  # one state of each version, laid out for whoever writes its upgrade
            texts["loop.json"] = json.dumps(story.loop.model_dump(mode="json"), indent=1) + "\n"
        _write_with_github(folder, story, texts)


def save_queue(folder):
    """The app died while it handled `status` for a plan that awaits approval. The approval waits behind that."""
    with tempfile.TemporaryDirectory() as root, World(Path(root)) as world:
        story, saved = _played(world, WORKFLOW, approval), Event()
        world.cleanup.callback(saved.set)
        queue._handlers[0] = lambda message: saved.wait()
        for waiting, command in enumerate(("status", "approve --skip-quiz"), 1):
            story.maintainer.comment(story.number, f"/humanize {command}")
            world.until(lambda waiting=waiting: queue.backlog() == waiting and queue.replicas_at_work())
        _write_with_github(folder, story, {"database.sql": dump(world.root / "app.sqlite", with_the_queue=True)})


def save_state_branch(folder, scene=mid_round):
    """A scene with no server."""
    with tempfile.TemporaryDirectory() as root, World(Path(root), no_server=True) as world:
        story = _played(world, no_server.without_a_server(WORKFLOW, world.sandbox.app.slug), scene)
        names = story.repo.git.raw("ls-tree", "-r", "--name-only", REF).decode().split()
        _write_with_github(folder, story, {f"{BRANCH}/{name}": story.file(name, REF) for name in names})


def _played(world, workflow, scene):
    story = story_in(world)
    story.install({WORKFLOW_PATH: workflow}, verify=["test ! -e broken"], **AGENTS)
    scene(story)
    return story


def _write_with_github(folder, story, texts):
    world = story.world
    queued = [run for run in world.runner.runs.values() if run.json["status"] == "queued"]
    github = {name: getattr(story.repo, name) for name in (*AS_THEY_ARE, *BY_NUMBER)} | {
        "now": world.clock.now,
        "users": world.hub.users,
        "waiting": queued[0].inputs | {"ticket": ""} if queued else None,
        "run": queued[0].json["id"] if queued else None,
    }
    texts |= {"github.json": json.dumps(github, indent=1) + "\n", "git.txt": export(story.repo.git.path)}
    write(folder, texts, {world.hub.url: GITHUB, world.local.url: APP})


def stopped_world(folder, root):
    if not (conducted := (folder / BRANCH).exists()):
        restore(folder, root)
    world = World(root, no_server=conducted)
    if (folder / "github.json").exists():  # `try` runs on the real clock
        world.clock.now = json.loads((folder / "github.json").read_text())["now"]
    return world


def put_back(world, folder):
    """GitHub as it was. A run that waited for a runner still does."""
    story, text = story_in(world), (folder / "github.json").read_text()
    repo, hub, github = story.repo, world.hub, json.loads(text.replace(GITHUB, world.hub.url))
    repo.git.raw("fast-import", "--quiet", stdin=(folder / "git.txt").read_bytes())
    if (folder / BRANCH).exists():
        world.local.prepare(repo)
        _put_back_state_branch(repo, folder / BRANCH)
    vars(repo).update({name: github[name] for name in AS_THEY_ARE if name in github}, branches=repo.git.branches())
    vars(repo).update({name: {int(key): each for key, each in github.get(name, {}).items()} for name in BY_NUMBER})
    for name in repo.branches.keys() - {repo.default_branch, BRANCH}:  # GitHub's log, as if each came in one push
        actor = github["users"]["maintainer" if name == "feature" else f"{world.sandbox.app.slug}[bot]"]
        pushed = {"ref": f"refs/heads/{name}", "before": NO_COMMIT, "after": repo.branches[name], "actor": actor}
        hub.settings[repo.id].activity.append(pushed)
    hub.users, story.number, world.runner.offline = github["users"], 1, True
    if waiting := github["waiting"]:
        inputs = waiting | {"ticket": tickets.issue(world.local.settings, waiting["order"])}
        workflow = Workflow(WORKFLOW_PATH, story.file(WORKFLOW_PATH, "main"))
        with hub.lock:
            hub.ids = count(github.get("run", 90_000))
            world.runner.dispatch(repo, workflow, "main", inputs, hub.bot)
    hub.ids = count(100_000)
    return story


def _put_back_state_branch(repo, folder):
    stream = f"commit {REF}\ncommitter humanize-bot <> 0 +0000\ndata 0\n".encode()
    for file in filter(Path.is_file, folder.rglob("*")):
        stream += f"M 644 inline {file.relative_to(folder)}\ndata {file.stat().st_size}\n".encode() + file.read_bytes()
    repo.git.raw("fast-import", "--quiet", stdin=stream)


def give_a_runner(world):
    world.runner.offline = False
    world.runner.start_queued()
    world.settle()


def go_on(world, folder):
    story = put_back(world, folder)
    give_a_runner(world)
    return story


# As text


def put_on_path(agents, root, env):
    program = root / "bin" / AGENT
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\nexec {shlex.join(agents.config('any')['run'])}\n")
    program.chmod(0o755)
    env["PATH"] = f"{program.parent}:{env['PATH']}"


def write(folder, texts, stand_ins):
    for name, text in texts.items():
        for local, stand_in in stand_ins.items():
            text = text.replace(local, stand_in)
        assert not [each for each in ("127.0.0.1", f"{tempfile.gettempdir()}/", sys.prefix) if each in text], name
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def export(repository):
    return subprocess.check_output(["git", "fast-export", f"--exclude={REF}", "--all"], cwd=repository).decode()


def load(file, repository):
    subprocess.run(["git", "fast-import", "--quiet"], cwd=repository, input=file.read_bytes(), check=True)


def dump(file, with_the_queue=False):
    """The database as SQL. The queue's own tables are large, and its library creates them where they are missing."""
    with closing(sqlite3.connect(file)) as live, closing(sqlite3.connect(":memory:")) as copy:
        live.backup(copy)
        for [name] in copy.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            is_ours = name in (*metadata.tables, "alembic_version", "unhandled_messages")
            if not (is_ours or with_the_queue or name.startswith("sqlite_")):
                copy.execute(f'DROP TABLE "{name}"')
        return "".join(f"{line}\n" for line in copy.iterdump())


def restore(folder, root):
    with closing(sqlite3.connect(root / "app.sqlite")) as db:
        db.executescript((folder / "database.sql").read_text(encoding="utf-8"))


def samples(name):
    """The folders of the versions that have this sample."""
    return [version / name for version in VERSIONS if (version / name).exists()]


if __name__ == "__main__":
    from tests.harness import stored_runs

    version = STORED / tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    for name, scene in SCENES.items():
        if not (version / name / "database.sql").exists():
            save(version / name, scene)
    others = {
        "queue": save_queue,
        "no_server": save_state_branch,
        "archived": partial(save_state_branch, scene=archived),
    }
    for name, save_it in (others | {"try": stored_runs.save_trial, "eval": stored_runs.save_eval}).items():
        if not (version / name).exists():
            save_it(version / name)
