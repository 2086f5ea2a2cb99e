"""A builder that reaches its time or its allowance."""

import pytest

from gates.protocol.result import Failure
from tests.harness import GREEN, builds, reviews

HALF = {"AC-1": "MET", "AC-2": "NOT_MET"}


def cut_off(table, times, kind="timeout", task="build"):
    left = iter(range(times))

    def tamper(order, result):
        if order.task == task and next(left, None) is not None:
            result.answer, result.failure = None, Failure(kind=kind)

    table.tamper = tamper


@pytest.mark.parametrize(("kind", "said"), [("timeout", "ran out of time"), ("allowance", "used up its allowance")])
def test_its_commits_are_pushed_as_a_round_and_the_builder_goes_on(table, kind, said):
    cut_off(table, 2, kind)

    table.run(flags="--quick")

    assert (table.agents.tasks, table.checks) == (["build", "build", "build", "review"], GREEN)
    assert table.status.count(f"{said}, and its commits were pushed") == 2
    assert f"# Round 2 was cut off\n\nIt {said}" in table.agents.prompt("build")


def test_every_third_such_round_is_reviewed_so_that_busy_work_stops(table):
    cut_off(table, 100)
    table.agents.always("review", reviews(criteria=HALF, verdict="STALLED"))

    table.run()

    assert (table.outcome, table.agents.tasks) == ("stop", ["build", "build", "build", "review"] * 3)


def test_the_round_cap_holds_and_the_last_round_is_reviewed(table):
    cut_off(table, 100)
    table.agents.always("review", reviews(criteria=HALF))

    table.run(max_rounds=2)

    assert (table.outcome, table.agents.tasks) == ("maxiter", ["build", "build", "review"])


def test_with_nothing_new_it_is_a_failure(table):
    cut_off(table, 100)
    table.agents.always("build", builds({"calc.py": "the same\n"}))

    table.run()

    assert (table.outcome, table.loop.round, table.file("calc.py")) == ("unexpected", 2, "the same\n")


def test_the_gates_still_judge_it_and_the_halt_says_that_the_work_is_kept(table):
    cut_off(table, 100)
    table.agents.always("build", builds({"calc.py": "", ".github/x": "y"}))

    table.run()

    assert table.head is None and table.loop.rounds[0].turned_back == ["protected-paths"]
    assert "commits are kept" in table.calls[-1]


def test_half_a_simplifying_pass_is_not_pushed(table):
    cut_off(table, 100, task="finalize")
    table.agents.always("finalize", builds({"calc.py": "half\n"}))

    table.run()

    assert (table.checks, table.file("calc.py")) == (GREEN, "total = 1\n")
