"""What is waited for before any agent starts: a job's installs, and the whole demo. It needs package indexes."""

import os
import subprocess
import sys
import time
from pathlib import Path

from action.agents.cli import PINS
from tests.bench._report import scratch, table
from tests.harness.tools import ROOT


def timed(argv, **env):
    started = time.monotonic()
    done = subprocess.run(argv, env=os.environ | env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return f"{time.monotonic() - started:.1f} s"


def install(vendor):
    with scratch() as folder:
        return timed(["bash", ROOT / "action/install.sh"], RUNNER_TEMP=str(folder), HUMANIZE_VENDOR=vendor)


def main():
    rows = [["Install, with no CLI", install("none"), "3 s"]]
    rows += [[f"Install, with `{package}`", install(vendor), "8 s"] for vendor, package in PINS.items()]
    rows += [["`demo`", timed([Path(sys.executable).parent / "humanize-bot", "demo", "--json"]), "15 s"]]
    table(["Measure", "Wall", "Target"], rows)
