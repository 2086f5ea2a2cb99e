"""What is waited for before any agent starts: a job's installs, and the whole demo. It needs package indexes.

Each time is the best of `HUMANIZE_BENCH_RUNS`, by default 3.
"""

import os
import subprocess
import sys
from pathlib import Path

from action.agents.cli import PINS
from tests.bench._report import scratch, table, timed
from tests.harness.tools import ROOT

RUNS = range(int(os.environ.get("HUMANIZE_BENCH_RUNS", "3")))


def seconds_of(argv, **env):
    options = {"env": os.environ | env, "stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
    seconds, done = timed(lambda: subprocess.run(argv, **options))
    assert done.returncode == 0, done.stderr
    return seconds


def install(vendor):
    with scratch() as folder:
        return seconds_of(["bash", ROOT / "action/install.sh"], RUNNER_TEMP=str(folder), HUMANIZE_VENDOR=vendor)


def main():
    demo = min(seconds_of([Path(sys.executable).parent / "humanize-bot", "demo", "--json"]) for _ in RUNS)
    print(f"`demo` takes {demo:.1f} s.\n")
    clis = {"none": "No CLI"} | {vendor: f"`{package}`" for vendor, package in PINS.items()}
    rows = ([package, f"{min(install(vendor) for _ in RUNS):.1f} s"] for vendor, package in clis.items())
    table(["Install", "Time"], rows)
