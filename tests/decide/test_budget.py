"""What counts as spent, and what happens when the budget is used up."""

import pytest

from gates.protocol.result import Usage
from tests.harness import GREEN, Act, reviews

PAID = {"builder": {"agent": "claude"}, "reviewer": {"agent": "codex"}}
HALF = {"AC-1": "MET", "AC-2": "NOT_MET"}


@pytest.fixture
def complete(table):
    table.run(**PAID)
    table.automatic = False
    return table


def test_quick_pushes_wait_for_the_superseded_reviews_and_do_not_halt(complete):
    table = complete
    for number in range(5):
        table.push({"theirs.py": f"{number}\n"})
    assert (table.outcome, table.loop.turn) == (None, None)

    table.automatic = True
    table.wait(minutes=31)

    assert table.checks == GREEN and table.loop.spent.usd == 0


def test_superseded_reviews_that_ran_and_never_reported_still_use_up_the_budget(complete):
    table = complete
    table.push({"theirs.py": "first\n"})
    for number in range(4):
        table.work(table.waiting[0])
        table.push({"theirs.py": f"{number}\n"})

    table.wait(hours=12)
    table.wait(hours=12)

    assert (table.outcome, table.loop.spent.usd) == ("budget", table.loop.config.budget_usd)


def test_the_budget_counts_failed_runs_and_can_be_raised(table):
    table.usage = Usage(tokens=5000, usd=2.5, seconds=90)
    table.agents.on("review", Act(exit_code=1), reviews(criteria=HALF))

    table.run(budget_usd=7.5)

    assert (table.outcome, table.loop.spent.usd) == ("budget", 7.5)
    assert "| 15,000 | $7.50 | 4.5 |" in table.status
    assert all(0 < order.allowance_usd <= 7.5 / 4 for order in table.orders.values())

    table.say("/humanize resume --budget $50")
    assert table.checks == GREEN


def test_a_resume_after_each_pause_gives_more_tries_and_no_more_money(table):
    table.usage, table.automatic = Usage(tokens=5000, usd=2), False
    table.run(budget_usd=10, **PAID)

    for _ in range(5):
        table.work(order := table.waiting[0], Act(exit_code=1))
        table.say("/humanize pause")
        table.deliver(order), table.obey(order)
        table.say("/humanize resume")

    assert (table.outcome, table.loop.spent.usd, table.waiting) == ("budget", 10, [])
