"""Runs `demo --no-server`, and then on the conductor, unchanged, every story that makes sense without a server."""

import os
import subprocess
import sys

from tests.harness.terminal import BIN
from tests.harness.tools import ROOT

# Whole files about what only a server has, or that start no world.
SERVER_ONLY = {
    "action": "its own test is no_server_act",
    "dashboard": "the server's routes",
    "doctor": "the server's settings",
    "hosts": "the server's address",
    "job_api": "the server's routes",
    "lost_webhooks": "no webhooks",
    "manifest_flow": "the server's setup page",
    "restored_backup": "the server's database",
    "retention": "the server's settings",
    "scale": "replicas",
    "serving": "the server's process",
    "setup_page": "the server's setup page",
    "stored_samples": "a released server's database",
    "upgrades": "a released server's database",
    "webhook_replies": "no webhooks",
}


def main(*options):
    subprocess.run([BIN / "humanize-bot", "demo", "--no-server", "--json"], capture_output=True, check=True)
    files = [str(file) for file in sorted(ROOT.glob("tests/stories/test_*.py")) if file.stem[5:] not in SERVER_ONLY]
    argv = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-m",
        "not dbos",
        *(options or ["-n", "2"]),
        *files,
    ]
    sys.exit(subprocess.run(argv, cwd=ROOT, env=os.environ | {"HUMANIZE_TEST_NO_SERVER": "1"}).returncode)
