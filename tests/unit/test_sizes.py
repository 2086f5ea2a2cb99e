"""Limits count bytes as they are sent, and odd text costs no more than plain text."""

import pytest

from action.agents.answers import fitting
from action.job import TurnFailed
from bot.loop.model.plan_text import digest
from gates.protocol.answers import BuildAnswer


def test_an_answer_is_measured_in_its_own_bytes():
    assert fitting({"objective": "x", "summary": "漢" * 360_000}, BuildAnswer).objective == "x"
    with pytest.raises(TurnFailed, match="over the limit"):
        fitting({"objective": "x", "summary": "漢" * 720_000}, BuildAnswer)


def test_a_tick_after_a_whole_issue_of_blank_lines_is_no_edit():
    assert digest("a" + "\n" * 65_000 + "b\n\n  - [x] c") == digest("a" + "\n" * 65_000 + "b\n\n  - [ ] c")
