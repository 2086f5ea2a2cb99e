"""A real project's migration as a series, and what a part costs in a series of 3 and in one of 20.

The project is real, and pip fetches it. The builder is a script that rewrites by pattern, and the reviewer is a script
too. `HUMANIZE_BENCH_MODES` names `server` or `no_server`, and `HUMANIZE_BENCH_SCENES` `migration` or `requests`.
`HUMANIZE_BENCH_PARTS` takes the place of 20.
"""

import os
import subprocess
import sys
import zipfile
from contextlib import contextmanager, redirect_stderr
from io import StringIO
from itertools import product

from tests.bench._report import scratch, table, timed
from tests.harness import GREEN, accepts, builds
from tests.harness.series import CI, SeriesStory, workflow
from tests.harness.world import World

PROJECT = "youtube-dl==2021.12.17"
BEFORE, AFTER = workflow("tox -e py27 -e py39"), workflow("tox -e py39")
PLAN = """# Drop Python 2

## Acceptance Criteria

### Part 1: Imports from the future
- AC-1: No module imports from `__future__`.

### Part 2: Encodings
- AC-2: No module declares its encoding.

### Part 3: Classes
- AC-3: No class inherits from `object`, and `super` is called with no arguments.
"""
REWRITES = {  # the first two take out neighbouring lines, so git alone would meet conflicts after a squash
    "AC-1": r"/^from __future__ import/d",
    "AC-2": r"/^# coding: utf-8$/d",
    "AC-3": r"s/^(class \w+)\(object\):/\1:/; s/super\(\w+, (self|cls)\)/super()/",
}
VERIFY = f"{sys.executable} -S -B -m youtube_dl --version"  # which imports every module
MERGES = [("rebase", "kept"), ("squash", "deleted"), ("merge", "auto")]


@contextmanager
def a_series(mode):
    with scratch() as root, redirect_stderr(StringIO()), World(root, dbos=False, no_server=mode != "server") as world:
        yield SeriesStory(world)


def download():
    with scratch() as folder:
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest", folder, PROJECT]
        subprocess.run(pip, check=True, capture_output=True)
        with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
            return {name: wheel.read(name).decode() for name in wheel.namelist() if name.endswith(".py")}


def rewrite(request):
    return builds(shell=f"find youtube_dl -name '*.py' -exec sed -E -i '{REWRITES[request['criteria'][0]]}' {{}} +")


def migrate(mode, files):
    with a_series(mode) as series:
        series.install(files | {CI: BEFORE}, verify=[VERIFY], ci_wait_minutes=0)
        series.agents.always("build", rewrite)
        series.run(PLAN, "--quick")
        assert series.outcome == "complete", series.status
        parts, unattended = series.parts, len(series.agents.tasks)
        assert [part.checks for part in parts] == [GREEN] * 3, series.status
        sizes = [len(series.changed_by(part.pull)) for part in parts]
        assert sizes[0] >= 500

        series.agents.on("fix", builds({CI: AFTER}, proposal="Python 2 can no longer run it."))
        parts[0].say("/humanize fix Stop testing on Python 2.")
        assert parts[0].outcome == "patch", parts[0].status
        parts[0].push({CI: AFTER})
        assert [(part.checks, part.file(CI)) for part in parts] == [(GREEN, AFTER)] * 3, series.status
        paid, tree = len(series.agents.tasks), series.repo.git.run("rev-parse", f"{parts[-1].head}^{{tree}}")

        for place, (part, how) in enumerate(zip(parts, MERGES, strict=True), 1):
            assert part.checks == GREEN, part.status
            series.land(place, *how)
        assert series.repo.git.run("rev-parse", "main^{tree}") == tree
        assert series.repo.issues[series.number]["state"] == "closed" and len(series.agents.tasks) == paid
        return [", ".join(map(str, sizes)), unattended, paid - unattended, len(series.agents.tasks) - paid]


def requests_for_each_part(mode, parts):
    """The app's requests: to build a part, to move one down after a merge, and in all. GitHub would count fewer."""
    with a_series(mode) as series:
        series.install()
        calls, clock, bot = [], series.world.clock, series.world.hub.bot

        def takes_its_time():
            clock.now += 600

        series.world.sandbox.after.append(lambda call: call.token and call.token.user == bot and calls.append(call))
        series.agents.always("review", accepts(meanwhile=takes_its_time))
        series.start(parts)
        assert series.outcome == "complete", series.status
        building = len(calls)
        for place in range(1, parts + 1):
            series.land(place, "squash", "deleted")
        assert series.loop.merged and len(series.agents.tasks) == 2 * parts, series.status
        return building / parts, (len(calls) - building) / (parts - 1), len(calls) / parts


def main():
    modes = os.environ.get("HUMANIZE_BENCH_MODES", "server,no_server").split(",")
    scenes = os.environ.get("HUMANIZE_BENCH_SCENES", "migration,requests")
    if "migration" in scenes:
        files = download()
        runs = ((mode, *timed(lambda mode=mode: migrate(mode, files))) for mode in modes)
        headings = ["Mode", "Files in each part", "Paid turns to green", "For the workflow", "While merging", "Wall"]
        table(headings, ([mode, *row, f"{seconds:.0f} s"] for mode, seconds, row in runs))
    if "requests" in scenes:
        most = int(os.environ.get("HUMANIZE_BENCH_PARTS", "20"))
        costs = {(mode, parts): requests_for_each_part(mode, parts) for mode in modes for parts in (3, most)}
        rows = ([*key, *(f"{each:.0f}" for each in cost)] for key, cost in costs.items())
        table(["Mode", "Parts", "To build a part", "To move one down", "In all, for each part"], rows)
        for mode, step in product(modes, (0, 1)):  # the totals differ, since the first part is never moved down
            assert costs[mode, most][step] <= costs[mode, 3][step], f"A part costs more among {most}."
