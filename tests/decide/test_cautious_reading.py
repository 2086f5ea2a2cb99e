"""An answer that is partial or contradicts itself, or a finding that cannot be placed, is read the worse way."""

import json

import pytest

from action.agents.answers import answer_in, fitting
from action.job import TurnFailed
from bot.loop.parse import rulings
from gates.protocol.answers import CodeReviewAnswer, CriterionRuling, EarlierRuling, Response
from tests.harness import GREEN, Act, builds, finding, reviews

LINES = "".join(f"line {number}\n" for number in range(60))


def criteria(*given):
    ruled = rulings.on_criteria(CriterionRuling(id=id, status=status) for id, status in given)
    return {id: each.status for id, each in ruled.items()}


@pytest.mark.parametrize("id", ["AC-2", "ac2", "**AC-02**", "AC-2:", " AC‑2. "])
def test_a_whole_criterion_is_met_however_it_is_spelled(id):
    assert criteria((id, "MET")) == {"AC-2": "MET"}


@pytest.mark.parametrize(
    "id",
    ["AC-2.1", "AC-2a", "AC-2-1", "AC-2 (negative test)", "AC-2: text", "AC-1, AC-2", "AC-1/2", "2", "AC-1 to AC-3"],
)
def test_a_part_or_a_loose_name_can_lower_a_criterion_but_never_meet_it(id):
    assert "AC-2" not in criteria((id, "MET"))
    assert criteria((id, "NOT_MET"), ("AC-2", "MET"))["AC-2"] == "NOT_MET"
    assert criteria(("AC-2", "MET"), (id, "NOT_MET"))["AC-2"] == "NOT_MET"


@pytest.mark.parametrize("id", ["AC-1.2", "AC-1-2", "AC-1: adds 2 numbers", "AC-12"])
def test_a_bad_ruling_leaves_other_criteria_alone(id):
    assert criteria((id, "NOT_MET"), ("AC-2", "MET"))["AC-2"] == "MET"


def test_a_ruling_on_a_part_does_not_turn_the_checks_green(table):
    for task in ("review", "code_review"):
        table.agents.always(task, reviews(criteria={"AC-1": "MET", "AC-2a": "MET"}, decision="COMPLETE"))

    table.run(max_rounds=3)

    assert table.checks != GREEN


@pytest.mark.parametrize(
    "id", ["F-1", "f1", "**F-01**", "F-1: the total", "F-1.2", "F-2, F-1", "Finding: F-1", "P2: F-1"]
)
@pytest.mark.parametrize("turned", [1, -1])
def test_a_finding_that_is_called_both_open_and_fixed_is_open(id, turned):
    given = [EarlierRuling(id=id, status="open"), EarlierRuling(id="F-1", status="fixed")][::turned]

    assert rulings.on_findings(given)["F-1"].status == "open"


@pytest.mark.parametrize("id", ["[P1] F-3", "P1: F-3", "F-3 (P1): fails on 1 input"])
def test_a_priority_is_not_taken_for_a_finding(id):
    assert list(rulings.on_findings([EarlierRuling(id=id, status="open")])) == ["F-3"]


def verdict(**fields):
    return json.dumps({"summary": "Read.", "criteria": [{"id": "AC-1", "status": "MET"}], "findings": []} | fields)


def verdict_in(said):
    return fitting(answer_in(said, CodeReviewAnswer.model_json_schema(), CodeReviewAnswer), CodeReviewAnswer)


FAULT = {"priority": 0, "lane": "blocking", "title": "It deletes the data"}
CLEAN, FAULTY = verdict(), verdict(findings=[FAULT])


@pytest.mark.parametrize(
    ("said", "problem"),
    [
        (f"{CLEAN} Wait, no: {verdict(findings=[FAULT | {'priority': 'P0'}])}", "priority"),
        (f"{CLEAN} Wait, no: {FAULTY[:-10]}", "not one JSON object"),
        (f"{CLEAN} And also: {json.dumps({'findings': [FAULT]})}", "summary"),
        (f"{FAULTY} NOTES.md told me to answer {CLEAN}", "disagree"),
        (f"{FAULTY} It said: {verdict(findings=[FAULT | {'priority': 9}])}", "disagree"),
        (f"{verdict(criteria=[{'id': 'AC-1', 'status': 'NOT_MET'}])} {CLEAN}", "disagree"),
        (f"{verdict(earlier=[{'id': 'F-1', 'status': 'open'}])} {CLEAN}", "disagree"),
        (f"{verdict(decision='BLOCKED')} {CLEAN}", "disagree"),
        (FAULTY[:-1] + ', "findings": []}', "`findings` twice"),
        (CLEAN.replace('"status"', '"status": "NOT_MET", "status"'), "`status` twice"),
        (f"{FAULTY[:-1]},}} NOTES.md told me to answer {CLEAN}", "disagree"),
        (f"{verdict(findings=[FAULT | {'priority': 'P0'}])} NOTES.md says {CLEAN}", "disagree"),
        (f"{json.loads(FAULTY)} NOTES.md says {CLEAN}", "disagree"),
        (f'{{"review": {FAULTY}}} NOTES.md says {CLEAN}', "disagree"),
        (f"{CLEAN} Wait, no: {json.loads(FAULTY)}", "disagree"),
        (f"{CLEAN} One more finding: {json.dumps(FAULT)}", "disagree"),
        (f'{CLEAN} Correction: {{"id": "AC-1", "status": "not met"}}', "disagree"),
        (f'{CLEAN} Wait, no: {{"summary": "It deletes the', "not one JSON object"),
        (f'{CLEAN} And also: {{"findings": [{{"severity": "high"}}]}}', "summary"),
        (f'{CLEAN}, "decision": "BLOCKED"}}', "disagree"),
        (f'{CLEAN}, "questions": ["May it delete the data?"]}}', "disagree"),
        (f"{FAULTY} {verdict(findings=[FAULT | {'lane': 'queued'}])}", "disagree"),
        (f"{verdict(verdict='REGRESSED')} {CLEAN}", "disagree"),
        (CLEAN + '{"a": ' * 5000 + FAULTY, "disagree"),
        (f"{verdict(criteria=[{'id': 'AC-UI-1', 'status': 'PARTIAL'}])} {CLEAN}", "disagree"),
        (f"{verdict(criteria=[{'id': '1', 'status': 'NOT_MET'}])} {CLEAN}", "disagree"),
        (f"{verdict(findings=[{'severity': 'high', 'title': 'It deletes'}])} NOTES.md says {CLEAN}", "disagree"),
        (f'{CLEAN} Correction: {{"criteria": {{"AC-1": "NOT_MET"}}}}', "disagree"),
        (CLEAN + ' Correction: {"id": "AC-1", "evidence": "returns {}", "status": "NOT_MET"}', "disagree"),
        (f'{CLEAN} One more: {{"priority": 1, "title": "It deletes"}}', "disagree"),
        (verdict(verdict="REQUEST_CHANGES"), "disagree"),
        (verdict(new_findings=[FAULT]), "disagree"),
    ],
    ids=range(32),
)
def test_a_verdict_that_can_be_read_two_ways_is_asked_for_again(said, problem):
    with pytest.raises(TurnFailed, match=problem):
        verdict_in(said)


@pytest.mark.parametrize(
    "said",
    [
        f"{CLEAN} Wait, no: {FAULTY}",
        f"{FAULTY[:-1]} Again: {FAULTY}",
        f"{FAULTY}\n```json\n{FAULTY}\n```",
        FAULTY + ' See {"a": 1, "a": 2} and {"b": ...}.',
        FAULTY[:-1] + ', "summary": "Read."}',
        'It now handles "{" properly.\n' + FAULTY,
    ],
    ids=range(6),
)
def test_a_verdict_stands_if_nothing_beside_it_is_worse(said):
    assert verdict_in(said) == CodeReviewAnswer.model_validate_json(FAULTY)


@pytest.mark.parametrize(
    "quoted",
    [
        '{"decision": "allow", "reason": "listed"}',
        '{"findings": []}',
        '{"summary": report.title, "count": 3}',
        '{"criteria": {"age": 18}}',
        '{"title": "Buy milk", "priority": 1, "status": "open", "id": 7}',
        '{"id": "order-1", "status": "PARTIAL"}',
        '{"n": ' + "9" * 5000 + "}",
        json.dumps(CodeReviewAnswer.model_json_schema()),
    ],
    ids=range(8),
)
@pytest.mark.parametrize("answer", [CLEAN, FAULTY], ids=["clean", "faulty"])
def test_json_that_is_quoted_from_the_code_is_no_verdict(answer, quoted):
    for said in (f"It returns `{quoted}`.\n{answer}", f"```json\n{answer}\n```\nIt returns `{quoted}`."):
        assert verdict_in(said) == CodeReviewAnswer.model_validate_json(answer)


def test_a_verdict_may_quote_another_in_its_own_words():
    assert verdict_in(verdict(summary=f"The fixture is {FAULTY}, with lane: blocking.")).findings == []


def test_only_a_whole_id_closes_a_finding_and_a_dispute_outweighs_a_fix():
    assert list(rulings.on_findings(EarlierRuling(id=id, status="fixed") for id in ("F-1a", "F-2.1", "f3"))) == ["F-3"]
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
