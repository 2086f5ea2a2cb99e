"""What the revert of the simplifying pass settles, and what it leaves."""

import pytest

from tests.harness import GREEN, builds, finding, reviews

LONG_FILE = "".join(f"line_{number} = 1\n" for number in range(1, 101))


def simplify(loop, *later):
    loop.agents.on("build", builds({"calc.py": LONG_FILE}))
    loop.agents.on("finalize", builds({"calc.py": LONG_FILE.replace("line_10 = 1\n", "simpler\n")}))
    loop.agents.on("code_review", reviews(), *later)
    loop.run()


@pytest.mark.parametrize(
    ("found", "status", "fix_rounds"),
    [
        (finding(0, line=10), "fixed", 0),
        (finding(1, line=12), "fixed", 1),
        (finding(0, line=80), "fixed", 1),
        (finding(0, line=None), "fixed", 1),
        (finding(0, path=None, line=None), "fixed", 1),
        (finding(1, line=80), "fixed", 1),
        (finding(2, line=80), "queued", 0),
        (finding(1, line=None), "fixed", 1),
    ],
)
def test_a_revert_closes_only_findings_in_what_it_undid(table, found, status, fix_rounds):
    simplify(table, reviews(found))

    assert (table.findings["F-1"], table.loop.fix_rounds, table.checks) == (status, fix_rounds, GREEN)


@pytest.mark.parametrize("status", ["MET", "NOT_MET"])
def test_a_criterion_that_failed_after_the_pass_is_ruled_on_again(table, status):
    table.agents.always("code_review", reviews(criteria={"AC-1": "MET", "AC-2": status}))

    simplify(table, reviews(criteria={"AC-1": "MET", "AC-2": "NOT_MET"}))

    assert table.agents.tasks[3:6] == ["finalize", "code_review", "code_review"]
    assert (table.checks == GREEN) == (status == "MET")


def test_a_doubtful_review_of_the_pass_does_not_pass_by_way_of_the_revert(table):
    table.agents.always("code_review", reviews(finding(1, line=10), also="Line 80 deletes the data."))

    simplify(table)

    assert table.checks != GREEN and not table.findings


@pytest.mark.parametrize("decision", ["STOP", "BLOCKED"])
def test_a_reviewer_who_ends_the_loop_is_heard_after_the_revert(table, decision):
    simplify(table, reviews(decision=decision, summary="This design is unsafe."))

    assert (table.outcome, table.file("calc.py")) == (decision.lower(), LONG_FILE)
    assert "This design is unsafe." in table.status and table.checks != GREEN

    table.say("/humanize resume")
    assert len(table.agents.asked("code_review")) == 3 and table.checks == GREEN
