"""What bounds the analysis, and what a suggestion can and cannot change."""

from typing import get_args

import pytest
import yaml

import workflows
from bot.loop.model.effects import Adopt
from bot.loop.model.records import HaltKind
from gates.config.edit import setting, with_setting
from gates.config.keys import Config
from gates.protocol.answers import Pressure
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


def test_the_form_offers_people_the_choices_that_the_app_has():
    form = yaml.safe_load(workflows.read("ISSUE_TEMPLATE/humanize-postmortem.yml"))

    choices = {field["id"]: field["attributes"]["options"] for field in form["body"] if field["type"] == "dropdown"}
    assert choices == {"exit": list(get_args(HaltKind)), "pressure": list(get_args(Pressure))}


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
    [("S-1", 1), ("`s-1`, thanks", 1), ("1", 1), ("S-1 and S-2", 2), ("", 0), ("S-1 S-9", 0), ("S-1 S-3", 0)],
)
def test_adopt_takes_ids_as_people_type_them_and_all_or_none(table, words, adopted):
    limits = [{"kind": "config", "title": key, "key": key, "value": "7"} for key in ("max_rounds", "budget_usd")]
    table.agents.on("postmortem", analyses(*limits, ADVICE))
    table.run()

    table.say(f"/humanize adopt {words}")

    assert len(table.of(Adopt)) == adopted
    assert adopted or "S-1, S-2, S-3" in table.last_reply or "S-3 is advice" in table.last_reply


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        ("block_at", "p1", ("P1", True)),
        ("block_at", "3", ("P3", False)),
        ("budget_usd", "$250", ("250", True)),
        ("max_review_rounds", "2", ("2", False)),
        ("require_lesson", "yes", ("true", False)),
        ("max_rounds", "5\nverify: ./anything", None),
        ("max_rounds", "0", None),
        ("budget_usd", "inf", None),
        *((key, "true", None) for key in ("verify", "setup", "builder", "protected", "allow_same_vendor", "env")),
        ("postmortem_repo", "other/place", None),
    ],
)
def test_only_limits_can_be_suggested_and_a_laxer_one_is_marked(key, value, expected):
    change = setting(Config(), key, value)

    assert (change and (change.new, change.loosens)) == expected


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "max_rounds: 7\n"),
        ("# Ours\nmax_rounds:   3  # few\nverify: make\n", "# Ours\nmax_rounds: 7  # few\nverify: make\n"),
        ("# max_rounds: 3\nverify:\n  - make", "# max_rounds: 3\nverify:\n  - make\nmax_rounds: 7\n"),
        ("\ufeffmax_rounds:\r\nverify: make\r\n", "\ufeffmax_rounds: 7\r\nverify: make\r\n"),
        ('{"verify": "make"}', '{max_rounds: 7, "verify": "make"}'),
        ("max_rounds: &n 3\nmax_review_rounds: *n\n", None),
    ],
)
def test_a_config_change_touches_one_value_or_nothing(before, after):
    assert with_setting(before, setting(Config(), "max_rounds", "7")) == after
