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
    assert [(each["id"], each["priority"], each["status"]) for each in summary["findings"]] == [("F-1", 1, "fixed")]
    assert [each["evidence"] for each in summary["criteria"]] == ["proved", "proved"] and summary["findings"][0][
        "command"
    ]
    for words in ("GitHub is simulated", "scripted", "Turned back by the gate", "False claim caught: AC-2", "[P1]"):
        assert words in done.stderr
