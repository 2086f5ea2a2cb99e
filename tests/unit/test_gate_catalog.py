"""One registry feeds the command and the manual."""

import json
import re

from typer.testing import CliRunner

from bot.cli.main import app
from gates.rules import GATES
from tests.harness.tools import ROOT


def printed(*options):
    return CliRunner().invoke(app, ["gates", *options], catch_exceptions=False).stdout


def test_every_refusal_names_a_listed_gate():
    source = "".join(path.read_text() for path in (ROOT / "bot" / "loop").rglob("*.py"))
    named = set(re.findall(r'(?:Refusal|__init__)\(.*gate="([\w-]+)"', source))

    assert {"config", "approval", "own-ci"} <= named <= set(GATES)


def test_each_of_the_plugins_96_gates_has_a_counterpart_or_a_reason():
    plugin = json.loads(printed("--json"))["plugin"]

    assert sorted(row for each in plugin for row in each["rows"]) == list(range(1, 97))
    assert all(bool(each["gates"]) != bool(each["why_not"]) for each in plugin)
    assert {id for each in plugin for id in each["gates"]} <= set(GATES)


def test_the_command_lists_every_gate_with_its_rule_and_remedy():
    listed, text = json.loads(printed("--json"))["gates"], printed()

    assert [gate["id"] for gate in listed] == list(GATES)
    assert all(all(gate.values()) and f"  {gate['id']} (" in text for gate in listed)


def test_the_manual_is_what_the_registry_gives():
    ours, plugins = printed("--markdown").split("\n## The plugin's gates\n")

    assert (ROOT / "docs/gates.md").read_text() == ours, "Run `python -m scripts.references`."
    assert "We count 96 rules" in plugins
