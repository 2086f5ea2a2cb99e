"""A message holds one answer, and a verdict that would pass is wholly understood."""

import json

import pytest

from action.agents.answers import answer_in
from action.job import TurnFailed
from gates.limits import ANSWER_BYTES
from gates.protocol.answers import BuildAnswer, Claim, CodeReviewAnswer, LessonDelta, ReviewAnswer
from gates.protocol.verdict import DOUBTS_KEY, Terms, finding_id, objections, schema_of, whole_criterion_id
from tests.harness import finding

TERMS = Terms(criteria=["AC-1", "AC-2"], required=["AC-1"], findings=["F-1"])
MET = {"id": "AC-1", "status": "MET"}
BESIDE = "There is text beside the JSON object."
CLAIM = '{"criterion": "AC-1", "evidence": "a}\\nb"}'


def verdict(**fields):
    return json.dumps({"summary": "Read.", "criteria": [MET], "findings": []} | fields)


def read(said, shape=CodeReviewAnswer, terms=TERMS, **more):
    return answer_in(said, shape.model_json_schema(), shape, terms=terms, **more)


def refusal(said, *args, **more):
    with pytest.raises(TurnFailed) as failed:
        read(said, *args, **more)
    assert failed.value.failure.kind == "malformed"
    return failed.value.failure.detail


@pytest.mark.parametrize(
    "said",
    [
        CLAIM.replace("\\n", "\n"),
        f'An empty {{}} or {{braces}} or "{{" or {{"a": 1}} will not do:\n```json\n{CLAIM}\n```',
        f'{CLAIM} Again: {CLAIM} See {{"b": 1, "b": 2}} and {{"n": {"9" * 5000}}}.',
        '{"broken": ... ' * 99 + CLAIM,
        CLAIM[:-1] + ', "criterion": "AC-1", "more": 1}',
    ],
    ids=range(5),
)
def test_the_answer_is_the_one_object_with_the_schemas_keys(said):
    assert read(said, Claim) == {"criterion": "AC-1", "evidence": "a}\nb"}


def test_an_empty_object_and_a_null_give_the_defaults():
    assert read("{}", LessonDelta) == read('{"ids": null}', LessonDelta) == LessonDelta().model_dump()


@pytest.mark.parametrize(
    ("said", "problem"),
    [
        ("Looks good.", "The answer is not one JSON object: Looks good."),
        ('{"a": x {"b": y', "The answer is not one JSON object (Expecting value: line 1 column 7 (char 6)): {"),
        ('{"a": ' * 50_000, "The answer is not one JSON object ("),
        ('{"broken": ... ' * 100 + CLAIM, "The answer is not one JSON object ("),
        (f'{{"{"k" * 41}": 1, "{"k" * 41}": 2}}', f"The answer is not one JSON object (it gives `{'k' * 40}` twice)"),
        ('{"criterion": "AC-1"} {"a": 1}', "The answer does not fit the schema. evidence: Field required."),
        ("\ud800" * ANSWER_BYTES, "The answer is over the limit of 2 MB."),
    ],
    ids=range(7),
)
def test_what_is_wrong_with_an_answer_is_named(said, problem):
    assert refusal(said, Claim).startswith(problem)


def test_a_refusal_names_five_problems_and_quotes_only_as_the_job_allows():
    problems = "; ".join(f"questions.{index}: Input should be a valid string" for index in range(5))
    assert refusal(verdict(questions=[1] * 6)) == f"The answer does not fit the schema. {problems}."
    assert refusal("Hello", quote=lambda text, limit: f"{len(text)} of {limit}").endswith(": 5 of 300")


def test_an_answer_may_be_as_large_as_the_limit_in_its_own_bytes():
    answer = {"criterion": "é" * 1000, "evidence": ""}
    answer["evidence"] = "x" * (ANSWER_BYTES - len(json.dumps(answer, ensure_ascii=False).encode()))
    said = json.dumps(answer, ensure_ascii=False)

    assert read(said, Claim) == answer and "over the limit" in refusal(said + " ", Claim)


@pytest.mark.parametrize("turned", [1, -1])
def test_a_draft_and_its_correction_are_asked_for_again(turned):
    said = " No: ".join([verdict(), verdict(findings=[finding(0)])][::turned])
    assert refusal(said) == "The message holds several answers. Give only one JSON object."


@pytest.mark.parametrize(
    "said",
    [
        verdict(),
        f"\n```JSON\n{verdict()}\n```\n",
        verdict(summary=f"The fixture is {verdict(decision='STOP')}.", earlier=None),
        verdict(criteria=[MET | {"id": "**ac-01**"}], earlier=[{"id": "f1", "status": "fixed"}]),
        verdict(findings=[finding(5, repeats="F-1", reverses="")]),
    ],
    ids=range(5),
)
def test_a_verdict_that_is_wholly_understood_has_no_doubts(said):
    assert read(said, earlier=[said]).keys() == CodeReviewAnswer.model_fields.keys()


DOUBTFUL = [
    (f"{verdict()} Do NOT merge.", BESIDE),
    (f"Do NOT merge. {verdict()}", BESIDE),
    (f"{verdict()} {verdict()}", BESIDE),
    (verdict(verdict="REQUEST_CHANGES"), "The schema has no key `verdict`."),
    (verdict(criteria=[MET, MET | {"k" * 41: [finding(0)]}]), f"The schema has no key `{'k' * 40}`."),
    (verdict(criteria=[MET, {"id": "AC-3", "status": "MET"}]), "The order gave no id `AC-3`."),
    (verdict(criteria=[MET, {"id": "k" * 41, "status": "MET"}]), f"The order gave no id `{'k' * 40}`."),
    (verdict(earlier=[{"id": "F-2", "status": "fixed"}]) + ".", f"The order gave no id `F-2`. {BESIDE}"),
    (verdict(**dict.fromkeys("abcdefghijk", 1)), " ".join(f"The schema has no key `{key}`." for key in "abcdefghij")),
]


@pytest.mark.parametrize("is_final", [False, True])
@pytest.mark.parametrize(("said", "doubt"), DOUBTFUL, ids=range(len(DOUBTFUL)))
def test_a_clean_verdict_with_any_doubt_is_refused(said, doubt, is_final):
    assert refusal(said, is_final=is_final) == doubt


@pytest.mark.parametrize("pointer", ["repeats", "reverses"])
def test_a_finding_may_point_only_into_the_ledger(pointer):
    assert refusal(verdict(findings=[finding(5, **{pointer: "F-2"})])) == "The order gave no id `F-2`."


def test_a_mended_verdict_may_not_drop_an_objection():
    first = verdict(criteria=[{"id": "AC-9", "status": "not met"}], bugs=[{"priority": "P0"}])[:-3]

    assert (
        refusal(verdict(), earlier=["Let me look.", first])
        == "A ruling or priority that was given before is gone: 0, AC-9 NOT_MET."
    )
    assert objections('"status": "MET", "line": 3, "decision": "STOP", "status": "open"') == {"STOP", "OPEN"}


def test_a_bad_ruling_on_one_thing_does_not_stand_in_for_that_on_another():
    optional = {"status": "NOT_MET", "id": "AC-2"}
    first = verdict(criteria=[optional | {"id": "ac1"}, optional], earlier=[{"id": "f1", "status": "open"}])

    assert refusal(verdict(criteria=[MET, optional]), earlier=[first]).endswith("gone: AC-1 NOT_MET, F-1 OPEN.")
    assert objections('{"id": "AC-1", "status": "MET"}], "decision": "STOP"') == {"STOP"}


ACCEPTS = {"verdict": "ADVANCED", "decision": "COMPLETE"}


@pytest.mark.parametrize(
    ("shape", "fields"),
    [
        (CodeReviewAnswer, {"findings": [finding(1)]}),
        (CodeReviewAnswer, {"criteria": [MET | {"status": "PARTIAL"}]}),
        (CodeReviewAnswer, {"criteria": []}),
        (CodeReviewAnswer, {"decision": "STOP"}),
        (CodeReviewAnswer, {"decision": "BLOCKED"}),
        (ReviewAnswer, ACCEPTS | {"decision": "CONTINUE"}),
        (ReviewAnswer, ACCEPTS | {"verdict": "REGRESSED"}),
    ],
)
def test_a_verdict_that_surely_blocks_is_read_leniently_except_after_the_simplifying_pass(shape, fields):
    said = f"Here it is: {verdict(**fields)}"

    assert read(said, shape) == shape.model_validate_json(verdict(**fields)).model_dump() | {DOUBTS_KEY: [BESIDE]}
    assert refusal(said, shape, TERMS.model_copy(update={"lenient": False})) == BESIDE


@pytest.mark.parametrize(
    "fields", [{"findings": [finding(2)]}, {"criteria": [MET, {"id": "AC-2", "status": "NOT_MET"}]}]
)
def test_a_verdict_that_may_block_is_asked_for_again_and_then_left_to_the_app(fields):
    said = f"Here it is: {verdict(**ACCEPTS, **fields)}"

    assert refusal(said, ReviewAnswer) == refusal(said, ReviewAnswer, None) == BESIDE
    assert read(said, ReviewAnswer, is_final=True)[DOUBTS_KEY] == [BESIDE]


@pytest.mark.parametrize("id", ["AC-2.1", "AC-2 (negative)", "AC-2: text", "AC-1 to AC-3", "F-1a", "F-1, F-2", "2", ""])
def test_a_part_a_range_or_a_loose_name_is_no_id(id):
    assert whole_criterion_id(id) == finding_id(id) == ""


@pytest.mark.parametrize(
    ("given", "id", "is_known"),
    [([3], "N-3", True), ([3], "**n1**", True), ([3], "N-4", False), ([3], "the note", False), ([], "N-1", False)],
)
def test_a_ruling_may_name_any_note_up_to_the_orders_newest(given, id, is_known):
    said, terms = verdict(notes=[{"id": id, "status": "followed"}]), TERMS.model_copy(update={"notes": given})

    if is_known:
        assert [each["id"] for each in read(said, terms=terms)["notes"]] == [id]
    else:
        assert refusal(said, terms=terms) == f"The order gave no id `{id}`."


def test_a_verdicts_schema_allows_only_the_orders_ids():
    terms = TERMS.model_copy(update={"notes": [2]})
    schema, bare = schema_of(ReviewAnswer, terms), schema_of(CodeReviewAnswer, Terms())

    assert schema["$defs"]["CriterionRuling"]["properties"]["id"]["enum"] == ["AC-1", "AC-2"]
    assert schema["$defs"]["EarlierRuling"]["properties"]["id"]["enum"] == ["F-1"]
    assert schema["$defs"]["NoteRuling"]["properties"]["id"]["enum"] == ["N-2"]
    assert bare["properties"]["criteria"]["maxItems"] == bare["properties"]["earlier"]["maxItems"] == 0
    assert schema_of(BuildAnswer, TERMS) == BuildAnswer.model_json_schema()
