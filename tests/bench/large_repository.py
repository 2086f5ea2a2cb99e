"""What a one-line change costs in a large repository, beside one plain clone of it.

`HUMANIZE_BENCH_SCALE=0.1` makes the repository a tenth of the size. `HUMANIZE_BENCH_REPOSITORY=FOLDER` uses a copy of
that repository instead, and generates it there first if there is none.
"""

import json
import os
import subprocess
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from statistics import median

import yaml

from action.git import objects
from bot.sandbox.runner.runner import as_subprocess
from tests.bench._report import scratch, table, timed
from tests.bench._repository import generate
from tests.harness import GREEN, PLAN, Story
from tests.harness.agents import Agents
from tests.harness.isolated import isolate
from tests.harness.terminal import Shell
from tests.harness.tools import ROOT
from tests.harness.world import World


def alone(action):
    """Times it, once the disk has caught up with what came before. On Actions each job has a machine of its own."""
    os.sync()
    return timed(action)


def plain_clone(shell):
    with scratch() as folder:
        return alone(lambda: shell.git("clone", "--quiet", "--no-local", ".", folder))[0]


def whole_trial(shell):
    agents = Agents()
    shell.cleanup.callback(agents.stop)
    config = {"builder": agents.config("one"), "reviewer": agents.config("other"), "verify": "true"}
    shell.write({"../plan.md": PLAN, "../config.yml": yaml.safe_dump(config)})
    seconds, done = alone(lambda: shell.bot("try", "../plan.md", "--config", "../config.yml", "--json"))
    assert done.returncode == 0 and json.loads(done.stdout)["checks"] == GREEN, done.stderr
    return seconds, len(agents.tasks)


def as_on_actions(launch):
    """The job starts from nothing. The install step's fetch counts, though it runs beside the installs."""
    history = launch.run.folder / "history.git"
    if launch.name == "work":
        script, token = ROOT / "action/git/fetch_history.sh", launch.env["HUMANIZE_GITHUB_TOKEN"]
        subprocess.run(["bash", script, history], input=f"{token}\n", text=True, env=launch.env, check=True)
        launch = replace(launch, env=launch.env | {"HUMANIZE_OBJECTS": str(history)})
    return as_subprocess(launch)


def jobs_of_each_turn(shell, root):
    turns = defaultdict(dict)

    def launcher(launch):
        turns[launch.run.inputs["order"]][launch.name], code = alone(lambda: as_on_actions(launch))
        return code

    with World(root, dbos=False) as world:
        story, world.runner.launcher = Story(world), launcher
        objects.share(shell.folder / ".git", story.repo.git.path)
        with world.hub.lock:
            world.hub.set_branch(story.repo, "main", shell.git("rev-parse", "main"), story.maintainer.user)
        story.run(**(isolate(story) if os.geteuid() == 0 else {}), verify="true")
        assert story.outcome == "complete", story.status
        return list(zip(story.agents.tasks, turns.values(), strict=True))


def main():
    with scratch() as root, ExitStack() as cleanup:
        shell = Shell(root, cleanup)
        source = Path(os.environ.get("HUMANIZE_BENCH_REPOSITORY") or root / "generated").resolve()
        if not source.exists():
            generate(source, float(os.environ.get("HUMANIZE_BENCH_SCALE", "1")))
        shell.git("clone", "--quiet", source, ".")
        shell.git("checkout", "--quiet", "-B", "main")
        megabytes = sum(pack.stat().st_size for pack in shell.folder.glob(".git/objects/pack/*.pack")) >> 20
        commits, files = shell.git("rev-list", "--count", "main"), len(shell.git("ls-files").splitlines())
        print(f"{commits} commits, {files} files, {megabytes} MB packed.\n")
        clones = [plain_clone(shell)]
        trial, turns = whole_trial(shell)
        clones.append(plain_clone(shell))
        rows = [[f"`try`, a whole loop of {turns} turns", trial, "2"]]
        (root / "world").mkdir()
        for task, jobs in jobs_of_each_turn(shell, root / "world"):
            rows.append([f"Both jobs of `{task}` (`deliver`: {jobs['deliver']:.1f} s)", sum(jobs.values()), "1.5"])
        clone = median([*clones, plain_clone(shell)])
    rows.insert(0, ["`git clone --no-local`, the median of three", clone, ""])
    table(["Measure", "Wall", "Clones", "Target"], [[n, f"{s:.1f} s", f"{s / clone:.2f}", t] for n, s, t in rows])
