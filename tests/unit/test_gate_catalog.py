"""One registry feeds the command, the manual and these tests."""

import json
import re

from typer.testing import CliRunner

from bot.cli.main import app
from gates.rules import GATES
from gates.rules.catalog import PLUGIN, REFUSALS
from tests.harness.tools import ROOT

# Each of these shows both what its gate lets through and what it stops.
TESTED_WHOLE = {
    "signature": ("stories/test_like_github.py", "test_a_bad_signature_or_an_oversized_body_is_refused"),
    "run-identity": ("stories/test_job_api.py", "test_only_a_fresh_oidc_token_of_the_owning_run_delivers"),
    "size-limits": ("stories/test_gates.py", "test_a_request_past_its_size_limit_is_refused"),
    "weakened-tests": ("stories/test_gates.py", "test_weakened_tests_are_put_before_every_later_review"),
    "hidden-text": ("stories/test_gates.py", "test_only_shown_text_reaches_an_agent"),
    "inert-text": ("stories/test_gates.py", "test_only_shown_text_reaches_an_agent_and_only_inert_text"),
}


def printed(*options):
    return CliRunner().invoke(app, ["gates", *options], catch_exceptions=False).stdout


def test_every_gate_has_a_passing_and_a_failing_test():
    sources = "".join(path.read_text() for path in (ROOT / "tests").glob("*/test_*gates.py"))
    both_ways = {name.replace("_", "-") for name in re.findall(r"def test_(\w+)\(\w+, breach\)", sources)}
    whole = {id for id, (file, name) in TESTED_WHOLE.items() if f"def {name}" in (ROOT / "tests" / file).read_text()}

    assert both_ways | whole == set(GATES)


def test_every_gate_that_the_journal_can_name_is_listed():
    sources = "".join(path.read_text() for path in (ROOT / "bot").rglob("*.py"))

    assert {*re.findall(r'gate="([\w-]+)"', sources), *REFUSALS.values()} <= set(GATES)


def test_each_of_the_plugins_96_gates_has_a_counterpart_or_a_reason():
    assert sorted(row for each in PLUGIN for row in each.rows) == list(range(1, 97))
    assert all(bool(each.gates) != bool(each.why_not) for each in PLUGIN)
    assert {id for each in PLUGIN for id in each.gates} <= set(GATES)


def test_the_command_lists_every_gate_with_its_rule_and_remedy():
    listed, text = json.loads(printed("--json"))["gates"], printed()

    assert [gate["id"] for gate in listed] == list(GATES)
    assert all(all(gate.values()) and f"  {gate['id']} (" in text for gate in listed)


def test_the_manual_is_what_the_registry_gives():
    assert (ROOT / "docs/gates.md").read_text() == printed("--markdown"), "Run `humanize-bot gates --markdown`."
