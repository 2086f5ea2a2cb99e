"""Runs `demo --no-server`, and then on the conductor, unchanged, every story that makes sense without a server."""

import os
import subprocess
import sys

from tests.harness.terminal import BIN
from tests.harness.tools import ROOT

# What is left out, and why: whole files, and single stories by a part of their name.
SERVER_ONLY = {
    "action": "its own test is no_server_act",
    "awkward_github::refused_token_for_the_push": "without such a token the conductor cannot even load its state",
    "dashboard": "the server's routes",
    "doctor": "the server's settings",
    "hosts": "the server's address",
    "job_api": "the server's routes",
    "like_github": "the sandbox itself, and the webhook's route",
    "lost_webhooks": "no webhooks",
    "manifest_flow": "the server's setup page",
    "rehearsal": "as the App; test_setup_command rehearses as a person",
    "restored_backup": "the server's database",
    "retention": "the server's settings",
    "scale": "replicas",
    "serving": "the server's process",
    "setup_page": "the server's setup page",
    "stored_samples": "a released server's database",
    "upgrades": "a released server's database",
    "webhook_replies": "no webhooks",
    "gates::-signature]": "no webhooks",
    "gates::-run-identity]": "the job API's OIDC tokens",
    "gates::-size-limits]": "the job API's requests",
    "lifecycle::outlives_a_rename": "the workflows name the default branch, and an App stays with its owner",
    "lifecycle::without_the_app_a_loop_halts": "no installation webhooks; a conductor without the App does nothing",
    "lost_runs::meets_an_outage": "the push is `deliver`'s",
    "lost_runs::run_that_vanishes": "a job claims its order; here the dispatch does, and the whole time limit applies",
    "lost_runs::runs_ending_was_lost": "no webhooks",
    "lost_runs::stored_but_never_queued": "the job API dies between two writes",
    "other_pull_requests::lands_after_the_label": "two events at once; conductors run one at a time",
    "outages::rate_limited_installation": "several installations",
    "outages::writes_are_paced": "several installations",
    "strangers::owners_that_are_listed": "the server's settings",
    "strangers::unknown_keys": "the job API's OIDC tokens",
    "what_a_merge_brings::has_become_the_default": "the Environments name the default branch, until `setup` runs again",
}


def pytest_collection_modifyitems(config, items):
    """A story that starts no world is the same in both modes."""
    left_out = [each for each in items if "world" not in each.fixturenames or _is_a_servers(each)]
    config.hook.pytest_deselected(items=left_out)
    items[:] = [each for each in items if each not in left_out]


def _is_a_servers(item):
    named = (each.partition("::") for each in SERVER_ONLY)
    return any(item.path.stem == f"test_{file}" and part in item.name for file, _, part in named)


def main(*options):
    subprocess.run([BIN / "humanize-bot", "demo", "--no-server", "--json"], capture_output=True, check=True)
    argv = [sys.executable, "-m", "pytest", "-q", "-p", __name__, *(options or ["-n", "2", "tests/stories"])]
    sys.exit(subprocess.run(argv, cwd=ROOT, env=os.environ | {"HUMANIZE_TEST_NO_SERVER": "1"}).returncode)
