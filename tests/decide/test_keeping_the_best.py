"""A loop with a metric ends on its best code, or says why not."""

from itertools import count

import pytest

from bot.loop.model.records import Oracles
from bot.loop.rounds.tried import figures
from tests.harness import GREEN, builds, finding, reviews

HALF = {"AC-1": "MET", "AC-2": "NOT_MET"}


def timed(table, *times, reviewed=()):
    table.metric = lambda files: float(files.get("time", 100))
    table.agents.on("build", *(builds({"time": str(time)}, objective=f"Idea {time}") for time in times))
    table.agents.on("review", *reviewed)
    table.config["metric"] = {"run": "./bench", "direction": "lower", "margin": "5%"}


def test_a_worse_round_is_undone_and_the_next_starts_from_the_best(table):
    timed(table, 40, 70, 30, reviewed=[reviews(criteria=HALF), reviews(criteria={"AC-1": "PARTIAL"})])

    table.run()

    third = [order for order in table.orders.values() if order.task == "build"][2]
    assert table.history.files[third.sha]["time"] == "40"
    assert table.loop.rounds[1].head in table.history.ancestors[third.sha], "no history is rewritten"
    assert "Round 2: 70, undone. Idea 70" in third.prompt and "Round 1: 40, new best. Idea 40" in third.prompt
    assert table.checks == GREEN and figures(table.loop) == (100, 30, 30)


def test_a_first_round_that_is_worse_and_meets_nothing_goes_back_to_the_base(table):
    timed(table, 150, reviewed=[reviews(criteria={})])

    table.run(max_rounds=1)

    assert (table.outcome, table.file("time"), figures(table.loop).best) == ("maxiter", None, 100)


@pytest.mark.parametrize("decision", ["STOP", "BLOCKED"])
def test_a_reviewers_halt_follows_the_undo(table, decision):
    timed(table, 40, 70, reviewed=[reviews(criteria=HALF), reviews(criteria=HALF, decision=decision)])

    table.run()

    assert (table.outcome, table.file("time")) == (decision.lower(), "40")


def test_a_halt_leaves_no_broken_round_on_the_branch(table):
    timed(table, 40, 1, reviewed=[reviews(criteria=HALF)])
    table.verify = lambda files: files.get("time") != "1"

    table.run(max_rounds=2)

    assert (table.outcome, table.file("time"), table.checks["humanize/gates"]) == ("maxiter", "40", "success")


def test_a_persons_push_is_never_undone(table):
    timed(table, 40, reviewed=[reviews(criteria=HALF)] * 2)
    table.agents.on("build", builds({"time": "70"}, meanwhile=lambda: table.push({"theirs": "x"})))

    table.run(max_rounds=2)

    assert (table.file("theirs"), table.file("time")) == ("x", "70") and "gain was given up" in table.status


def test_a_loss_that_a_fix_needs_is_named_where_the_maintainer_merges(table):
    timed(table, 40)
    table.agents.on("code_review", reviews(finding(2)))
    table.agents.on("fix", builds({"time": "99"}))

    table.run()

    named = f"is 99 here, and 40 at {table.loop.rounds[0].head[:10]}"
    assert table.checks == GREEN and named in table.check_text("review") and named in table.calls[-1]


def test_only_a_maintainer_lets_a_loop_complete_below_its_base(table):
    timed(table, 150)
    table.run()
    assert table.outcome == "stop" and "`/humanize waive metric your reason`" in table.status

    table.say("/humanize waive metric")
    table.say("/humanize resume")
    assert table.outcome == "stop"

    table.say("/humanize waive `metric`: safety comes first")
    table.say("/humanize resume")
    assert table.checks == GREEN and "maintainer accepted that: safety comes first" in table.check_text("review")


def test_a_gain_that_draws_a_p0_finding_is_no_record(table):
    timed(table, 1, 60, reviewed=[reviews(finding(0, "It remembers its answers"))])

    table.run()

    assert table.checks == GREEN and figures(table.loop) == (100, 60, 60) and "given up" not in table.calls[-1]
    assert "Remembered results" in table.agents.prompt("review")


@pytest.mark.parametrize(("time", "outcome"), [(40, "complete"), (150, "stop")])
def test_too_little_time_is_said_and_helps_no_pass(table, time, outcome):
    timed(table, time)
    table.laps = 1

    table.run()

    assert table.outcome == outcome and "`verify_minutes` was too short to tell" in table.status


def test_a_loop_with_the_single_readings_of_an_earlier_release_goes_on(table):
    timed(table, 40, 70, 30, reviewed=[reviews(criteria=HALF)] * 2)
    table.run(max_rounds=1)
    stored = {"metric": True, "head": True, "readings": {"__all__": {"round", "head", "value", "record"}}}
    table.loop.oracles = Oracles(**table.loop.oracles.model_dump(include=stored))
    assert "| round 1 | 40 | new best |" in table.status

    table.say("/humanize resume --max 9")

    assert (table.checks, table.stalls, figures(table.loop)) == (GREEN, {2: "metric"}, (100, 30, 30))


def test_a_slower_runner_makes_no_gain_a_loss(table):
    timed(table, 80, 60, reviewed=[reviews(criteria=HALF)])
    jitter = count()
    table.metric = lambda files: float(files.get("time", 100)) * 3**table.loop.round + next(jitter) % 7

    table.run()

    assert (table.checks, table.stalls, table.file("time")) == (GREEN, {}, "60")
    assert "the median and the range" in table.check_text("review")


def test_a_gain_on_too_few_readings_is_not_lost_to_the_simplifying_pass(table):
    timed(table, 40)
    table.laps = 1
    table.agents.on("finalize", builds({"time": "99"}))

    table.run()

    assert (table.checks, table.file("time")) == (GREEN, "40") and "new best" not in table.status


def test_a_fix_that_may_have_lost_such_a_gain_is_named(table):
    timed(table, 40)
    table.laps = 1
    table.agents.on("code_review", reviews(finding(2)))
    table.agents.on("fix", builds({"time": "99"}))

    table.run()

    assert "may have been given up.** The metric is 99 here, and 40 at" in table.check_text("review")


def test_a_doubted_gain_is_not_shown_as_a_plain_one(table):
    timed(table, 40, 2, 1, reviewed=[reviews(criteria=HALF), reviews(finding(0), criteria=HALF)])
    table.agents.on("review", reviews(criteria=HALF, earlier=[{"id": "F-1", "status": "open"}]))

    table.run(max_rounds=3)

    assert table.stalls == {2: "doubted", 3: "doubted"}
    for text in (table.check_text("review"), table.calls[-1]):
        assert "does not count while a P0 finding stands against it.** The best so far is 40" in text


def test_a_gain_counts_again_once_its_finding_is_waived(table):
    timed(table, 40, reviewed=[reviews(finding(0))])
    table.agents.on("finalize", builds({"time": "90"}))
    table.run(max_rounds=1)

    table.say("/humanize waive F-1 It is no trick.")
    table.say("/humanize resume --max 5")

    assert (table.checks, figures(table.loop)) == (GREEN, (100, 40, 40))


def test_a_base_that_cannot_be_measured_is_named(table):
    timed(table, 150)
    table.verify, table.metric = lambda files: "time" in files, lambda files: 150.0 if "time" in files else None

    table.run()

    assert "failed on the base, so this commit could not be compared" in table.check_text("review")


def test_another_jobs_readings_undo_no_round(table):
    """Round 2 is a gain on a slower runner, where the best commit fails by chance."""
    timed(table, 80, 60, reviewed=[reviews(criteria=HALF)] * 2)
    jitter = count()

    def read(files):
        time, round = float(files.get("time", 100)), table.loop.round
        return None if (time, round) == (80, 2) else time * 3**round + next(jitter) % 7

    table.metric = read

    table.run(max_rounds=2)

    assert table.file("time") == "60" and "failed on an earlier round's code" in table.status


@pytest.mark.parametrize(("time", "said"), [(40, "This commit is 60% lower."), (98, "show no difference")])
def test_the_check_says_what_the_readings_show(table, time, said):
    timed(table, time)

    table.run()

    assert said in table.check_text("review")


def test_fix_rounds_on_a_slower_pull_request_are_told_why_and_stall(table):
    timed(table)

    table.label_a_pull_request({"time": "150"})

    assert (table.outcome, table.loop.fix_rounds) == ("stop", 3) and "Win the number back" in table.agents.prompt("fix")
    assert "`/humanize waive metric your reason`" in table.calls[-1] and "| the author's code | 150 |" in table.status


def test_the_check_of_a_slower_fork_names_the_metric(table):
    timed(table)

    table.label_a_pull_request({"time": "150"}, branch=None)

    assert "worse than on the base:** 150 against 100" in table.check_text("review")
