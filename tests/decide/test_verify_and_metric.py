"""Profiles, the metric, and a `verify` that the base fails, played against `decide`."""

import pytest

from tests.harness import GREEN, PLAN, accepts, builds, finding, reviews

HALF = {"AC-1": "MET", "AC-2": "NOT_MET"}


def scores(table, base, *values, **metric):
    """Each builder's round writes the next value, and the metric reads it."""
    table.metric = lambda files: float(files.get("score", str(base)).split()[0])
    table.agents.on("build", *(builds({"score": f"{value} #{index}"}) for index, value in enumerate(values)))
    table.config["metric"] = {"run": "./bench", "direction": "lower", **metric}


def test_a_round_that_does_not_better_the_metric_beyond_noise_is_a_stall(table):
    scores(table, 100, 80, 78, 90, 77, margin="5%", target=50)

    table.run()

    assert (table.outcome, table.stalls) == ("stop", dict.fromkeys((2, 3, 4), "metric"))
    assert "the metric read 77, which does not better 80" in table.status
    assert "| the base | 100 |" in table.status and "| round 1 | 80 | new best |" in table.status
    assert "The metric falls short" in table.agents.prompt("build") and "Round 3: 90" in table.agents.prompt("build")


def test_small_gains_add_up_and_steady_gains_outlast_unmoved_criteria(table):
    scores(table, 0, 2, 4, 10, 20, 30, 40, 50, 60, direction="higher", margin=3)
    table.agents.on("review", *[reviews(criteria=HALF)] * 7)

    table.run()

    assert (table.outcome, table.stalls) == ("complete", {1: "metric"})


def test_once_the_target_is_reached_no_round_need_better_it_and_noise_does_not_lose_it(table):
    scores(table, 100, 50, 51, 52, margin=2, target=50)
    table.agents.on("review", reviews(criteria=HALF), reviews(criteria=HALF))

    table.run()

    assert (table.checks, table.stalls) == (GREEN, {}) and "target 50 (reached)" in table.status


@pytest.mark.parametrize("target", [50, None])
def test_a_simplifying_pass_that_loses_the_gain_is_reverted(table, target):
    scores(table, 100, 40, target=target)
    table.agents.on("finalize", builds({"score": "99"}))

    table.run()

    assert table.checks == GREEN and table.file("score").startswith("40")


def test_a_fix_that_loses_the_target_is_not_cleared(table):
    scores(table, 100, 40, target=50)
    table.agents.on("code_review", reviews(finding(1)))
    table.agents.on("fix", builds({"score": "99"}), builds({"score": "45"}))

    table.run()

    assert table.checks == GREEN and table.loop.fix_rounds == 2


def test_a_verify_that_the_base_fails_blocks_completion_but_not_review_and_is_no_stall(table):
    seen = {}
    table.verify, table.base_fails = lambda files: "done" in files, True
    last = builds({"done": "x"}, meanwhile=lambda: seen.update(table.checks, status=table.status))
    table.agents.on("build", builds(), builds(), builds(), last)
    table.agents.on("review", accepts(), reviews(criteria=HALF), reviews(criteria=HALF))

    table.run()

    assert table.agents.tasks[:8] == ["build", "review"] * 4
    assert (table.checks, table.stalls) == (GREEN, {})
    assert seen["humanize/gates"] == "failure" and "still fails, as it does on the base" in seen["status"]
    assert "A test failed." in table.agents.prompt("build")


def test_once_it_has_passed_its_failure_turns_a_round_back(table):
    table.verify, table.base_fails = lambda files: "done" in files, True
    table.agents.on("build", builds({"done": "x"}), builds({"done": None, "a": "x"}), builds({"done": "y"}))
    table.agents.on("review", reviews(criteria=HALF))

    table.run()

    assert [each.turned_back for each in table.loop.rounds[:3]] == [[], ["verify"], []]


def test_a_profile_is_chosen_at_approval_and_outlives_a_resume(table):
    table.config = {"profiles": {"gpu": {"verify": "make bench", "runner": "big-gpu", "max_rounds": 1}, "docs": {}}}
    table.agents.on("review", reviews(criteria=HALF))
    table.label()
    assert "`--profile NAME`: docs, gpu" in table.status

    table.approve("--profile cpu")
    assert "There is no profile `cpu`. The file has `docs`, `gpu`." in table.last_reply and not table.orders

    table.approve("--profile GPU")
    assert table.outcome == "maxiter" and "Profile: `gpu`" in table.status

    table.say("/humanize resume --max 3")
    assert table.outcome == "complete"
    assert {(*order.config.verify, order.config.runner.builder) for order in table.orders.values()} == {
        ("make bench", "big-gpu")
    }


def test_a_job_is_told_which_scripts_of_verify_the_plan_speaks_of(table):
    table.run(f"{PLAN}\n## Notes\n\nAdd `bin/check`.\n", verify=["bin/check", "bin/lint"])

    assert {tuple(order.planned_scripts) for order in table.orders.values()} == {("bin/check", "calc", "calc.py")}
