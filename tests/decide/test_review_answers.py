"""A review's fields decide what happens next, and its wording does not."""

import pytest

from tests.harness import GREEN, PLAN, Act, accepts, finding, reviews


@pytest.mark.parametrize(
    "found",
    [finding(0, body="Detail.\n" * 50), finding(0, "Data is lost [P0]"), finding(0, "P0: data is lost")],
    ids=["followed by 50 lines", "marked at the end", "marked without brackets"],
)
def test_a_p0_blocks_however_it_is_worded(table, found):
    table.agents.on("code_review", reviews(found))

    table.run(max_review_rounds=0)

    assert (table.outcome, table.findings) == ("maxiter", {"F-1": "open"})


@pytest.mark.parametrize(
    "act",
    [
        Act(stdout="I could not read the diff."),
        reviews(summary="I could not read the diff.", criteria={}),
        reviews(summary="I could not read the diff.", decision="BLOCKED"),
    ],
    ids=["in prose", "ruling on nothing", "as told"],
)
def test_a_reviewer_that_could_not_read_the_diff_clears_nothing(table, act):
    table.agents.always("code_review", act)

    table.run()

    assert table.loop.cleared is None and table.checks["humanize/review"] == "failure"


@pytest.mark.parametrize("act", [reviews(summary="No [P1] issues found."), reviews(finding(9))], ids=["none", "a P9"])
def test_a_clean_review_or_a_trifle_starts_no_fix_round(table, act):
    table.agents.on("code_review", act)

    table.run()

    assert table.checks == GREEN and not table.agents.asked("fix")


def test_the_retry_of_a_review_with_no_verdict_stands_alone(table):
    table.agents.on("review", accepts(finding(0), verdict=None), accepts())

    table.run()

    assert table.agents.tasks[:3] == ["build", "review", "review"]
    assert (table.checks, table.findings) == (GREEN, {})


@pytest.mark.parametrize("summary", ["**Mainline Progress Verdict:** ADVANCED (was stalled)", "**COMPLETE**", "STOP"])
def test_the_wording_of_a_review_does_not_route_it(table, summary):
    table.agents.on("review", accepts(summary=summary))

    table.run()

    assert table.agents.tasks[:3] == ["build", "review", "code_review"] and table.checks == GREEN


@pytest.mark.parametrize(
    "act", [accepts(finding(0), verdict="REGRESSED"), accepts(finding(0)), accepts(verdict="REGRESSED")]
)
def test_complete_does_not_stand_beside_a_p0_or_a_regression(table, act):
    table.agents.on("review", act)

    table.run(max_rounds=1)

    assert (table.outcome, table.loop.phase) == ("maxiter", "implementation")


def test_every_one_of_eight_criteria_is_tracked(table):
    tests = "  - Positive Tests (expected to PASS):\n    - One\n  - Negative Tests (expected to FAIL):\n    - Two\n"
    plan = PLAN + "".join(f"- AC-{number}: It holds {number}.\n{tests}" for number in range(3, 9))
    table.agents.on("review", accepts(criteria={f"AC-{number}": "MET" for number in range(1, 8)}))

    table.run(plan, max_rounds=1)

    assert (table.outcome, table.loop.unmet) == ("maxiter", ["AC-8"])
