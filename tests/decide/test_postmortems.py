"""What bounds the analysis, and what becomes of its suggestions."""

import pytest

from bot.loop.model import effects
from bot.loop.model.effects import Adopt
from gates.protocol.result import Usage
from tests.harness import GREEN, Act, builds
from tests.harness.table import Table

ADVICE = {"kind": "advice", "title": "Split large plans"}


@pytest.fixture
def table():
    table = Table()
    table.config["postmortem_analysis"] = True
    return table


def analyses(*suggestions):
    return Act({"pressure": "scope", "summary": "Too much.", "suggestions": list(suggestions)})


def test_a_loop_gets_three_small_analyses_at_most_and_lists_a_suggestion_once(table):
    table.agents.always("build", builds(blocked="No GPU."))
    table.agents.always("review", Act({"decision": "BLOCKED"}))
    table.agents.always("postmortem", analyses(ADVICE, ADVICE | {"title": "Split the large plan"}))
    table.run()
    for _ in range(4):
        table.say("/humanize resume")

    orders = [order for order in table.orders.values() if order.task == "postmortem"]
    assert table.loop.halts == 5 and len(orders) == 3
    assert {(each.allowance_usd, each.config.turn_minutes, each.sha) for each in orders} == {
        (5, 10, table.history.base)
    }
    assert [each.id for each in table.loop.postmortem.suggestions] == ["S-1"]


@pytest.mark.parametrize("act", [Act(exit_code=1), Act(stdout="Hello"), Act({"pressure": "bad luck"})])
def test_a_failed_analysis_is_tried_once_and_changes_nothing(table, act):
    table.agents.always("postmortem", act)

    table.run()

    assert (table.outcome, table.checks, len(table.agents.asked("postmortem"))) == ("complete", GREEN, 1)


def test_a_spent_budget_pays_for_no_analysis(table):
    table.usage = Usage(usd=5)

    table.run(budget_usd=10)

    assert table.outcome == "budget" and not table.agents.asked("postmortem")


def test_a_cancel_pays_for_no_analysis(table):
    table.agents.on("build", builds(questions=["Which?"]))
    table.run()

    table.say("/humanize cancel")

    assert table.outcome == "cancel" and not table.agents.asked("postmortem")


@pytest.mark.parametrize(
    ("words", "adopted"),
    [
        ("S-1", 1),
        ("`s-1`, thanks", 1),
        ("1", 1),
        ("S-1 and S-2", 2),
        ("1 and 2", 2),
        ("S-1, not S-2", 1),
        ("", 0),
        ("S-1 S-9", 0),
        ("S-1 S-3", 0),
    ],
)
def test_adopt_takes_ids_as_people_type_them_and_all_or_none(table, words, adopted):
    limits = [{"kind": "config", "title": key, "key": key, "value": "7"} for key in ("max_rounds", "budget_usd")]
    table.agents.on("postmortem", analyses(*limits, ADVICE))
    table.run()

    table.say(f"/humanize adopt {words}")

    assert len(table.of(Adopt)) == adopted
    assert adopted or "S-1, S-2, S-3" in table.last_reply or "S-3 is advice" in table.last_reply


def test_the_analysis_cannot_change_what_was_signed_off(table):
    table.agents.on(
        "postmortem", Act({"summary": "Fine.", "pressure": "evidence", "suggestions": []}, {"calc.py": "x"})
    )

    table.run(postmortem_analysis=True)

    assert table.agents.tasks[-1] == "postmortem" and len(table.of(effects.Instruct)) == 1
    assert table.checks == GREEN and table.file("calc.py") != "x"
