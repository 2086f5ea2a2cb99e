"""An answer that is partial or contradicts itself, or a finding that cannot be placed, is read the worse way."""

import pytest

from bot.loop.parse import rulings
from gates.protocol.answers import CriterionRuling, EarlierRuling, Response
from tests.harness import GREEN, Act, accepts, builds, finding, reviews

LINES = "".join(f"line {number}\n" for number in range(60))


def criteria(*given):
    ruled = rulings.on_criteria(CriterionRuling(id=id, status=status) for id, status in given)
    return {id: each.status for id, each in ruled.items()}


@pytest.mark.parametrize("id", ["AC-2", "ac2", "**AC-02**", "AC-2:", " AC‑2. "])
def test_a_whole_criterion_is_met_however_it_is_spelled(id):
    assert criteria((id, "MET")) == {"AC-2": "MET"}


@pytest.mark.parametrize("id", ["AC-2.1", "AC-2a", "AC-2-1", "AC-2 (negative test)"])
def test_a_part_can_lower_a_criterion_but_never_meet_it(id):
    assert "AC-2" not in criteria((id, "MET"))
    assert criteria((id, "NOT_MET"), ("AC-2", "MET"))["AC-2"] == "NOT_MET"
    assert criteria(("AC-2", "MET"), (id, "NOT_MET"))["AC-2"] == "NOT_MET"


def test_a_ruling_on_a_part_does_not_turn_the_checks_green(table):
    for task in ("review", "code_review"):
        table.agents.always(task, reviews(criteria={"AC-1": "MET", "AC-2a": "MET"}, decision="COMPLETE"))

    table.run(max_rounds=3)

    assert table.checks != GREEN


@pytest.mark.parametrize("id", ["F-1", "f1", "**F-01**"])
@pytest.mark.parametrize("turned", [1, -1])
def test_a_finding_that_is_called_both_open_and_fixed_is_open(id, turned):
    given = [EarlierRuling(id=id, status="open"), EarlierRuling(id="F-1", status="fixed")][::turned]

    assert rulings.on_findings(given)["F-1"].status == "open"


@pytest.mark.parametrize(
    ("more", "unknown"),
    [
        ({"criteria": {"AC-1": "MET", "AC-2": "MET", "AC-1 to AC-3": "NOT_MET"}}, "AC-1 to AC-3"),
        ({"earlier": [{"id": "F-1", "status": "open"}]}, "F-1"),
        ({"blocking_issues": ["It deletes the data."]}, "blocking_issues"),
        ({"findings": [finding(5)], "not_understood": ["There is text beside it."]}, "text beside"),
    ],
)
@pytest.mark.parametrize("task", ["review", "code_review"])
def test_the_app_itself_refuses_a_pass_that_it_does_not_wholly_understand(table, task, more, unknown):
    table.agents.always(task, accepts(**more))

    table.run()

    assert (table.outcome, table.findings, len(table.agents.asked(task))) == ("unexpected", {}, 3)
    assert table.checks != GREEN and unknown in table.status


def test_a_verdict_that_blocks_is_taken_though_it_has_an_unknown_key(table):
    table.agents.on("code_review", reviews(finding(2), confidence=0.9))

    table.run()

    assert (table.findings, table.loop.fix_rounds, table.checks) == ({"F-1": "fixed"}, 1, GREEN)


def test_a_dispute_outweighs_a_fix():
    given = [Response(finding="f1", action="disputed"), Response(finding="F-1", action="fixed")]
    assert rulings.responses(given)["F-1"].action == "disputed"


@pytest.mark.parametrize("id", ["F-1", "f1", "**F-01**"])
def test_a_dispute_is_no_stall_however_its_id_is_spelled(table, id):
    table.agents.on("code_review", reviews(finding(1)), reviews(earlier=[{"id": "F-1", "status": "open"}]))
    table.agents.on("fix", builds({}, responses=[{"finding": id, "action": "disputed"}]))

    table.run(max_review_rounds=1)

    assert table.loop.finding("F-1").disputes and not table.stalls


@pytest.mark.parametrize(
    ("path", "line", "status"),
    [
        ("calc.py", 50, "queued"),
        *((path, 50, "open") for path in ("calc.py:50", "b/calc.py", "Calc.py", "src", "`calc.py`")),
        *(("calc.py", line, "open") for line in (1, None, 0, -9, 999)),
    ],
)
def test_only_a_real_unchanged_line_demotes_a_finding(table, path, line, status):
    table.agents.on("build", builds({"calc.py": LINES}))
    table.agents.on("fix", builds({"calc.py": LINES.replace("line 0", "mended")}))
    table.agents.on("code_review", reviews(finding(1)), reviews(finding(2, "It leaks", path=path, line=line)))

    table.run(max_review_rounds=1)

    assert table.findings["F-2"] == status


@pytest.mark.parametrize("act", [reviews(decision="BLOCKED"), reviews(decision="STOP"), Act({"criteria": []})])
def test_a_review_that_did_not_finish_is_not_the_one_full_pass(table, act):
    table.agents.on("code_review", act)

    table.run(max_review_rounds=0)

    assert table.loop.halt and table.loop.review.first is None
