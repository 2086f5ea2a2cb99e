"""Limits count bytes as they are sent, and odd text costs no more than plain text."""

from bot.loop.model.plan_text import digest


def test_a_tick_after_a_whole_issue_of_blank_lines_is_no_edit():
    assert digest("a" + "\n" * 65_000 + "b\n\n  - [x] c") == digest("a" + "\n" * 65_000 + "b\n\n  - [ ] c")
