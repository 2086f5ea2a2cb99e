"""Several builders in one round."""

import pytest

from bot import templates
from bot.loop.model import effects, events
from bot.loop.rounds.tried import tried
from tests.harness import GREEN, Act, builds, reviews
from tests.harness.acts import races

HALF = {"AC-1": "MET", "AC-2": "NOT_MET"}
CRASHES = Act(exit_code=1)


def takes(time):
    return builds({"time": str(time)}, objective=f"Idea {time}")


def race(table, *rounds, **config):
    """`verify` fails a time of 1."""
    table.metric, table.verify = lambda files: float(files.get("time", 100)), lambda files: files.get("time") != "1"
    table.agents.on("build", *(races(*acts) for acts in rounds for _ in acts))
    table.run(metric={"run": "./bench", "direction": "lower"}, attempts=3, quick=True, **config)


def results(table):
    return {each.label: each.result for each in tried(table.loop)[1:]}


def finish(table, order):
    table.work(order), table.deliver(order), table.obey(order)


def go_on(table):
    table.automatic = True
    table.send(events.Changed)


def test_only_the_best_attempt_that_passes_is_pushed_and_reviewed(table):
    race(table, [takes(60), takes(1), takes(40)])

    assert table.checks == GREEN and results(table) == {"1.1": "lost", "1.2": "wrong", "1.3": "best"}
    assert {table.history.files[sha].get("time") for sha in table.history.ancestors[table.head]} == {None, "40"}
    assert table.agents.tasks == ["build"] * 3 + ["review"] and "Idea 40" in table.agents.prompt("review")
    chart = templates.page("pull", table.loop, links={})
    assert '["base", "1.1", "1.3"]\n' in chart and "bar [100, 60, 40]\n" in chart and "line [100, 100, 40]\n" in chart


def test_builders_get_different_directions_the_record_and_a_share_of_the_allowance(table):
    table.agents.on("review", reviews(criteria=HALF))

    race(table, [takes(60), takes(1), takes(40)], [takes(30), takes(35), takes(50)], builder="claude", reviewer="codex")

    prompts = [each["prompt"] for each in table.agents.asked("build")]
    assert len({each.split("yours is: ")[1].split(".")[0] for each in prompts}) == 6
    assert "The metric is 100 on the base" in prompts[0]
    assert "Round 1, attempt 2: turned back by `make test`. Idea 1" in prompts[3]
    assert sum(order.allowance_usd for order in list(table.orders.values())[:3]) == pytest.approx(25)
    assert (table.file("time"), table.loop.round) == ("30", 2)


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize(
    ("act", "result"), [(CRASHES, "failed"), (builds({".github/x": "y"}), "wrong"), (builds({}), "empty")]
)
def test_an_attempt_that_fails_holds_back_no_other_and_is_not_tried_again(table, act, result, first):
    race(table, [act, act, takes(40)] if first else [takes(40), act, act])

    assert table.checks == GREEN and results(table)["1.2"] == result and table.agents.tasks.count("build") == 3


@pytest.mark.parametrize(("hangs", "minutes"), [(False, 10), (True, 120)])
def test_the_race_goes_on_without_an_attempt_that_hangs_or_gets_no_runner(table, hangs, minutes):
    table.automatic = False
    race(table, [takes(60), takes(50), takes(40)])
    first, second, third = table.waiting
    finish(table, first), finish(table, second)
    table.work(third) if hangs else table.waiting.remove(third)
    table.wait(minutes=minutes - 1)
    assert "3 builders race.** Attempt 3" in table.status

    table.wait(minutes=1)
    go_on(table)

    assert (table.checks, table.file("time")) == (GREEN, "50") and bool(table.of(effects.CancelRun)) == hangs


def test_attempts_that_share_one_runner_all_take_their_turn(table):
    table.automatic = False
    race(table, [takes(60), takes(50), takes(40)])
    for order in list(table.waiting):
        table.work(order)
        for _ in range(5):
            table.wait(minutes=5)
        table.deliver(order), table.obey(order)

    go_on(table)

    assert (table.checks, table.file("time")) == (GREEN, "40")


def test_an_urgent_note_starts_every_attempt_again_from_its_own_work(table):
    table.automatic = False
    begun = [builds({"first": "x"}), builds({"second": "x"})]
    table.agents.on("build", *begun)
    race(table, [takes(60), takes(40), takes(50)])
    is_in, at_work, _ = table.waiting
    finish(table, is_in), table.work(at_work)

    table.say("/humanize note --now Use no threads.")
    assert "Each builder is being stopped" in table.last_reply and len(table.of(effects.CancelRun)) == 1
    table.deliver(at_work), table.obey(at_work)
    go_on(table)

    again = [order for order in table.orders.values() if "Use no threads." in order.prompt and order.task == "build"]
    assert [order.carry and order.carry.order for order in again] == [is_in, at_work, None]
    assert ["the last turn" in order.prompt for order in again] == [True, True, False]
    assert (table.checks, table.loop.round, table.file("second"), table.file("first")) == (GREEN, 1, "x", None)


def test_a_race_with_no_fit_attempt_pushes_nothing_and_tells_the_next_why(table):
    race(table, [takes(1), builds({".github/x": "y"}), CRASHES], [takes(40)] * 3)

    assert table.stalls == {1: "turned_back"} and table.loop.rounds[0].head is None and table.checks == GREEN
    assert "attempt 1 was turned back by `make test`:\n\n```text\nA test failed." in table.agents.prompt("build")


def test_a_race_in_which_every_builder_fails_is_tried_three_times(table):
    race(table, *[[Act(files={}, exit_code=1)] * 3] * 3)

    assert (table.outcome, table.loop.round, table.agents.tasks.count("build")) == ("unexpected", 1, 9)


def test_a_blocked_builder_is_heard_if_no_other_got_anywhere(table):
    race(table, [takes(1), builds({}), builds({}, blocked="A GPU.")])

    assert table.outcome == "blocked" and "A GPU." in table.status


@pytest.mark.parametrize("jobs_done", range(5))
def test_a_push_at_any_moment_of_a_race_loses_neither_side(table, jobs_done):
    table.automatic = False
    race(table, [takes(60), takes(40), takes(50)])
    for _ in range(jobs_done):
        finish(table, table.waiting[0])

    table.push({"theirs": "x"})
    go_on(table)

    assert (table.checks, table.file("time"), table.file("theirs")) == (GREEN, "40", "x")
    assert table.agents.tasks.count("build") == 3


def test_cancel_stops_every_attempt(table):
    table.automatic = False
    race(table, [takes(60)] * 3)
    for order in list(table.waiting):
        table.work(order)

    table.say("/humanize cancel")

    assert len(table.of(effects.CancelRun)) == 3 and table.loop.race is None


def test_a_race_needs_a_metric(table):
    table.run(flags="--attempts 3")

    assert "a race needs a `metric`" in table.last_reply and not table.orders
