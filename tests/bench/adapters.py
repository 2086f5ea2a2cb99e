"""Every adapter's tests in both roles, and then, by the real clock, a long outage and a long silent command."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from tests.bench._report import scratch, table
from tests.harness import builds
from tests.harness.desk import Desk
from tests.stories.test_every_adapter import TOOLS

OUTAGE_SECONDS = 600
SILENT_SECONDS = 310  # left to itself, Gemini CLI ends a command that says nothing for 300


def sit_out(cli):
    """The vendor goes down after its first reply."""
    with scratch() as folder:
        desk, began = Desk(folder), []

        def is_down():
            began.append(time.monotonic())
            return len(began) > 1 and began[-1] - began[1] < OUTAGE_SECONDS

        desk.models.is_down = is_down
        desk.ask(cli, "build")
        desk.models.stop()
    assert len(desk.script.requests) == 1, "The conversation began again."
    return cli, f"{began[-1] - began[1]:.0f}", len(desk.models.calls), desk.report.usage.tokens // 1100


def wait_in_silence():
    with scratch() as folder:
        desk = Desk(folder)
        desk.script.on("build", builds(shell=f"sleep {SILENT_SECONDS}; echo WOKE-$((1+1))"))
        desk.ask("gemini", "build")
        desk.models.stop()
    assert "WOKE-2" in desk.models.heard(), "The command was cut short."
    return f"Gemini CLI waited out a command that was silent for {SILENT_SECONDS} s."


def main():
    tests = [sys.executable, "-m", "pytest", "-q", "tests/stories/test_every_adapter.py"]
    subprocess.run(tests, env=os.environ | {"HUMANIZE_TEST_SLOW": "1"}, check=True)
    with ThreadPoolExecutor(len(TOOLS) + 1) as pool:
        silence = pool.submit(wait_in_silence)
        table(["Agent", "Seconds waited", "Calls", "Calls paid for"], pool.map(sit_out, TOOLS))
        print(silence.result())
