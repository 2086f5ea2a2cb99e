"""`demo`, as a user runs it."""

import json

import pytest

from tests.harness import GREEN


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--no-server"]])
def test_the_demo_shows_a_gate_a_false_claim_and_a_fixed_finding(shell, flags):
    done = shell.bot("demo", "--json", *flags)

    summary = json.loads(done.stdout)
    assert (done.returncode, summary["outcome"], summary["checks"]) == (0, "complete", GREEN)
    assert summary["findings"] == [{"id": "F-1", "priority": 1, "status": "fixed"}]
    for words in ("GitHub is simulated", "scripted", "Turned back by the gate", "False claim caught: AC-2", "[P1]"):
        assert words in done.stderr
