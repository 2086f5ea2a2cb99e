"""The next task follows from the state, in whatever order people and jobs have changed it."""

import pytest

from bot.loop.model import facts
from bot.loop.next_task import next_task
from bot.loop.rounds.attempt import judge_attempt
from gates.protocol.answers import BuildAnswer
from tests.harness import GREEN, Act, builds, finding, reviews


def take_turn(table, act=None):
    [order] = table.waiting
    table.work(order, act)
    table.deliver(order)
    table.obey(order)


@pytest.fixture
def paused_after_a_review(table):
    """The reviewer has raised F-1 in round 1."""
    table.automatic = False
    table.run()
    take_turn(table)
    table.say("/humanize pause")
    take_turn(table, reviews(finding(1)))
    return table


@pytest.mark.parametrize(
    ("doings", "task"),
    [
        ([], "build"),
        (["waive F-1 It cannot occur."], "review"),
        (["waive F-1 It cannot occur.", "fix F-1"], "build"),
        (["push"], "review"),
        (["fix Rename it.", "push"], "review"),
        (["push", "fix Rename it."], "build"),
    ],
)
def test_the_builder_gets_only_findings_that_are_known_to_stand_for_the_head(paused_after_a_review, doings, task):
    table = paused_after_a_review

    for each in doings:
        table.push({"calc.py": "theirs\n"}) if each == "push" else table.say(f"/humanize {each}")

    assert next_task(table.loop).task == task


def test_a_retry_ends_with_the_reason_for_its_task(paused_after_a_review):
    table = paused_after_a_review
    table.say("/humanize resume")
    table.say("/humanize pause")
    take_turn(table, Act(exit_code=1, files={}))
    assert (next_task(table.loop).task, next_task(table.loop).attempt) == ("build", 1)

    table.say("/humanize waive F-1 It cannot occur.")

    assert (next_task(table.loop).task, table.loop.retry) == ("review", None)


def test_cleared_code_needs_no_new_review_once_a_writers_finding_is_waived(table):
    table.run()
    paid = len(table.agents.asked("code_review"))
    table.automatic = False
    table.say("/humanize fix Rename it.")
    table.say("/humanize pause")
    take_turn(table, Act(exit_code=1, files={}))
    table.automatic = True

    table.say("/humanize waive F-1 Never mind.")
    table.say("/humanize resume")

    assert table.checks == GREEN and len(table.agents.asked("code_review")) == paid


def test_a_round_that_a_gate_turned_back_keeps_its_reason_across_a_merge_of_the_base(table):
    table.automatic = False
    table.run()
    table.say("/humanize pause")
    take_turn(table, builds({"calc.py": "<" * 7}))
    [verdict] = table.loop.rejection.gates
    table.push_to_base({"README.md": "new\n"})
    pull = facts.Pull(number=2, open=True, merged=False, mergeable="conflicts", head=table.head)
    table.more_facts = lambda: {"pull": pull}
    table.say("/humanize resume")
    assert table.loop.turn.task == "merge"
    table.more_facts, table.tamper = dict, lambda order, result: setattr(result.facts, "files", [])

    take_turn(table)

    assert table.loop.turn.task == "build" and verdict.gate in table.orders[table.loop.turn.id].prompt


def test_judging_an_attempt_changes_nothing(table):
    table.automatic = False
    table.run()
    [order] = table.waiting
    table.work(order, builds({".github/x": "y"}))
    result, before = table.results[order], table.loop.model_copy(deep=True)

    attempt = judge_attempt(table.loop, table.loop.turn, BuildAnswer.model_validate(result.answer), result)

    assert attempt.landing.is_withheld and table.loop == before
