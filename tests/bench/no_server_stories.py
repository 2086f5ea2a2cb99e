"""Runs every story that makes sense without a server on the conductor, unchanged."""

import os
import subprocess
import sys

from tests.harness.tools import ROOT

# Whole files about what only a server has, or that start no world.
SERVER_ONLY = {
    "action": "its own test is no_server_act",
    "dashboard": "the server's routes",
    "doctor": "the server's settings",
    "job_api": "the server's routes",
    "lost_webhooks": "no webhooks",
    "manifest_flow": "the server's setup page",
    "scale": "replicas",
    "serving": "the server's process",
    "setup_page": "the server's setup page",
    "stored_samples": "a released server's database",
    "upgrades": "a released server's database",
    "webhook_replies": "no webhooks",
}


def main(*options):
    files = [str(file) for file in sorted(ROOT.glob("tests/stories/test_*.py")) if file.stem[5:] not in SERVER_ONLY]
    argv = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-m",
        "not dbos and not server_only",
        *(options or ["-n", "2"]),
        *files,
    ]
    sys.exit(subprocess.run(argv, cwd=ROOT, env=os.environ | {"HUMANIZE_TEST_NO_SERVER": "1"}).returncode)
