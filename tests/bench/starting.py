"""What is waited for before any agent starts: a job's installs, and the whole demo. It needs package indexes.

The installs run beside the release's, which come from this clone's history. Each time is the best of
`HUMANIZE_BENCH_RUNS`, by default 3.
"""

import os
import subprocess
import sys
from pathlib import Path

from action.agents.cli import PINS
from tests.bench._report import scratch, table, timed
from tests.harness.tools import ROOT

RELEASE = "bf707ce"
RUNS = range(int(os.environ.get("HUMANIZE_BENCH_RUNS", "3")))


def seconds_of(argv, **env):
    options = {"env": os.environ | env, "stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
    seconds, done = timed(lambda: subprocess.run(argv, **options))
    assert done.returncode == 0, done.stderr
    return seconds


def install(source, vendor):
    with scratch() as folder:
        return seconds_of(["bash", source / "action/install.sh"], RUNNER_TEMP=str(folder), HUMANIZE_VENDOR=vendor)


def compared(release, vendor, package):
    if vendor != "none" and not (release / f"action/locks/{vendor}.json").exists():
        return [package, "", f"{min(install(ROOT, vendor) for _ in RUNS):.1f} s", ""]
    then, now = map(min, zip(*((install(release, vendor), install(ROOT, vendor)) for _ in RUNS), strict=True))
    return [package, f"{then:.1f} s", f"{now:.1f} s", f"{now / then:.2f}"]


def main():
    demo = min(seconds_of([Path(sys.executable).parent / "humanize-bot", "demo", "--json"]) for _ in RUNS)
    print(f"`demo` takes {demo:.1f} s.\n")
    with scratch() as release:
        archive = subprocess.run(["git", "archive", RELEASE, "action"], cwd=ROOT, stdout=subprocess.PIPE, check=True)
        subprocess.run(["tar", "-x"], cwd=release, input=archive.stdout, check=True)
        clis = {"none": "No CLI"} | {vendor: f"`{package}`" for vendor, package in PINS.items()}
        rows = (compared(release, vendor, package) for vendor, package in clis.items())
        table(["Install", "The release", "Now", "Ratio"], rows)
