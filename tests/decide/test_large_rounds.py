"""The builder is told what was not delivered. A round that is too large goes back to it with the reason, once."""

from bot.loop.model import events
from gates.protocol.result import Failure, LeftOut
from tests.harness import builds, reviews

HALF = {"AC-1": "MET", "AC-2": "NOT_MET"}


def too_large_in(table, *rounds):
    def tamper(order, result):
        if order.task == "build" and order.round in rounds:
            result.failure = Failure(kind="too_large", detail="big.csv is over the limit.")

    table.tamper = tamper


def test_the_builder_goes_on_from_the_rest_of_its_work(table):
    too_large_in(table, 1)
    table.agents.on("build", builds({"kept.py": "1\n"}, memo="Split the data."))

    table.run()

    assert table.outcome == "complete" and table.file("kept.py")
    assert "big.csv is over the limit" in table.agents.prompt("build", 1)
    assert "Split the data." in table.agents.prompt("build", 1)


def test_twice_in_a_row_needs_a_person(table):
    too_large_in(table, 1, 2)

    table.run()

    assert (table.outcome, table.agents.tasks) == ("blocked", ["build", "build"]) and "big.csv" in table.status
    table.say("/humanize resume")
    assert table.outcome == "complete"


def test_a_push_that_github_refuses_for_its_size_is_not_replayed(table):
    table.automatic = False
    table.run()
    [order] = table.waiting
    table.work(order)
    table.deliver(order)

    table.send(events.PushReported, order=order, error="GH001: big.bin", kept=True, too_large=True)

    again = table.orders[table.waiting[0]]
    assert again.task == "build" and again.carry.order == order and "GH001: big.bin" in again.prompt


def test_the_next_round_alone_is_told_what_was_left_out(table):
    def leave_out(order, result):
        result.left_out = [LeftOut(path="web/lib/api.js", why="ignored")] * (order.round == 1)

    table.tamper = leave_out
    table.agents.on("review", reviews(criteria=HALF), reviews(criteria=HALF))

    table.run()

    told = ["`web/lib/api.js`: git ignores it" in request["prompt"] for request in table.agents.asked("build")]
    assert told == [False, True, False]
