"""What stands under the criteria's title is read as a criterion, belongs to one, or draws a warning."""

import pytest

from gates.plan import read_plan

HEAD, LABEL = "## Acceptance Criteria\n", "Acceptance criteria:\n"
ONE, REST = "- It adds 1\n", "- It adds 2\n- It adds 3\n"
IDS = "- AC-1: It adds 1\n- AC-2: It adds 2\n"


def left_out(plan):
    return [int(each.split()[1].rstrip(":")) for each in plan.warnings if "not among the criteria" in each]


@pytest.mark.parametrize(
    "text",
    [
        HEAD + ONE + REST + "\nAC-3 is the least important.",
        HEAD + "AC-3 is the least important.\n\n" + ONE + REST,
        HEAD + ONE + REST + "\nAC-1 comes first.\n\nAC-3 can wait.",
        HEAD + "AC-1 it adds 1\n- a detail\n\nAC-2 it adds 2\n- a detail\n\nAC-3 it adds 3",
        LABEL + ONE + "\nIt must also:\n" + REST,
        LABEL + ONE + "\n**In addition**\n" + REST,
        LABEL + "\nAgreed on Monday.\n\nThe command must:\n" + ONE + REST,
        HEAD + "Background:\nIt is slow.\n\nThe command must:\n" + ONE + REST,
        HEAD + IDS + "\nAlso:\n\n- It adds 3",
        HEAD + "### It adds 1\nText\n### It adds 2\n- a detail\n### It adds 3\nText",
        HEAD + "### Sums\n#### Small\n" + ONE + "#### Large\nThese hold:\n" + REST,
        HEAD + "AC-1: It adds 1\n\nIt must also:\n- a detail\n\nAC-2: It adds 2\n\nAC-3: It adds 3",
        HEAD + ONE + REST + "\nNotes:\n- Later\n\n### Out of scope\n- Division",
        HEAD + IDS + "- AC-3: It adds 3\n- Negative: text",
        "**Acceptance criteria**\n" + ONE + REST + "\nSteps to reproduce\n1. Run it",
    ],
)
def test_a_plain_meaning_is_read(text):
    plan = read_plan(text)
    assert [(each.id, each.text.lower()) for each in plan.criteria] == [(f"AC-{n}", f"it adds {n}") for n in (1, 2, 3)]
    assert plan.ok and not left_out(plan)


@pytest.mark.parametrize(
    ("text", "count", "lines"),
    [
        (HEAD + "### Behaviour\n" + ONE + "### Implementation\n" + REST + "### Examples\n" + ONE, 1, [5, 8]),
        (LABEL + ONE + "\nI also tried:\n- Nothing\n  - at all", 1, [5]),
        (HEAD + IDS + "\nFor the docs:\n- The README shows it", 2, [6]),
        (HEAD + IDS + "\nA later version should:\n- Divide", 2, [6]),
        (HEAD + IDS + "\nNotes:\n- Later\n\nAlso:\n- Much later", 2, [9]),
        (HEAD + IDS + "* The README shows it", 2, [4]),
        (HEAD + REST + "\nAC-3: It adds 1", 1, [2]),
        (HEAD + "### AC-1: It adds\n- a detail\n#### More\n- a detail\n### Docs\n- The README shows it", 1, [7]),
        (HEAD + "### Speed\nUnder 1 s.\n### Sums\n" + REST, 2, [2]),
        (HEAD + ONE + "- Notes:\n  - Later\n- It adds 2", 1, [5]),
        (HEAD + ONE + "- Notes: can be exported\n- Negative: values raise", 1, [3]),
        (HEAD + ONE + "\n| Criterion | Owner |\n|---|---|\n| It adds 2 | me |\n| It adds 3 | me |", 1, [6]),
    ],
)
def test_what_is_left_out_is_named_by_its_line(text, count, lines):
    plan = read_plan(text)
    assert (plan.ok, len(plan.criteria), left_out(plan)) == (True, count, lines)


@pytest.mark.parametrize("ids", [("", "", ""), ("AC-1: ", "AC-2: ", "AC-3: ")])
def test_bullets_that_only_say_required_or_optional_group_the_criteria_under_them(ids):
    groups = "- Required:\n  - {}It adds 1\n    - a detail\n  - {}It adds 2\n- **Nice to have**\n  - {}It adds 3"
    plan = read_plan(HEAD + groups.format(*ids))
    assert [(each.text, each.optional) for each in plan.criteria] == [(f"It adds {n}", n == 3) for n in (1, 2, 3)]
    assert not left_out(plan)


@pytest.mark.parametrize(
    "text",
    [
        "`book` takes `room` (required), `note` (optional)",
        "The form has name, email, phone (optional)",
        "It prints a summary (optional --quiet flag)",
        "It stores `note` *(optional)*.",
        "It stores a note (string, optional)",
        "The form asks for a phone number (optional)",
        "Uploads are asynchronous (non-blocking)",
        "It accepts a note - optional",
    ],
)
def test_a_mark_that_may_be_about_a_part_leaves_the_criterion_required(text):
    plan = read_plan(f"{HEAD}- {text}\n- Optional: {text}\n- It adds, and rounds. (optional)\n")
    assert plan.required == ["AC-1"]
    assert [each.partition(",")[0] for each in plan.warnings] == ["Line 2: AC-1 is required"]


@pytest.mark.parametrize("title", ["### Could Have", "### Nice to Have (P2)", "### 3. Could-haves", "**Could have:**"])
def test_a_group_of_wishes_is_optional(title):
    plan = read_plan(f"{HEAD}### Must Have\n{ONE}\n{title}\n{REST}\n### Won't have\n- Division")
    assert (plan.required, len(plan.criteria)) == (["AC-1"], 3)


@pytest.mark.parametrize(
    ("header", "row", "text"),
    [
        ("Metric | Target | If missed", "Seconds | 40 | Profile it", "Seconds (Target: 40; If missed: Profile it)"),
        ("# | When | Then", "1 | They borrow | it is refused", "They borrow (Then: it is refused)"),
        ("Id | Area | Criterion", "AC-1 | Sums | It adds", "It adds (Area: Sums)"),
    ],
)
def test_a_row_keeps_all_its_cells(header, row, text):
    assert [each.text for each in read_plan(f"{HEAD}| {header} |\n|-|-|-|\n| {row} |").criteria] == [text]


def test_tasks_after_the_criteria_are_none_but_tasks_may_group_them():
    tasks = "### Task 1: Model\n- Add a counter\n\n**Files:**\n- a.py\n### Task 2: Form\n- Add a field\n"
    plan = read_plan(HEAD + REST + tasks)
    assert (len(plan.criteria), left_out(plan)) == (2, [4])
    assert len(read_plan(f"{HEAD}### Task 1\n{ONE}### Task 2\n{REST}").criteria) == 3


@pytest.mark.parametrize(("column", "cell"), [("Required", "no"), ("Presence", "optional")])
def test_a_mark_in_a_table_of_fields_is_about_the_field(column, cell):
    plan = read_plan(f"{HEAD}| Field | {column} | Rule |\n|-|-|-|\n| note | {cell} | It is stored and shown |\n")

    assert plan.required == ["AC-1"] and "AC-1 is required" in plan.warnings[0]


@pytest.mark.parametrize("label", ["Nice to have:", "**Nice to have**"])
def test_an_optional_label_speaks_only_for_the_list_that_follows_it(label):
    wishes = f"{label}\n- It has photos\n  - in colour\n\n- It has maps\n"
    plan = read_plan(f"{HEAD}- It lists rooms\n\n{wishes}\nIn any case this must hold.\n\n- It checks the login\n")

    assert (plan.required, len(plan.ids)) == (["AC-1", "AC-4"], 4)


@pytest.mark.parametrize(
    ("words", "cited"),
    [
        ("It rounds as #7 lays down.", ["#7"]),
        ("It rounds.\n  - As in other/repo#7.", ["other/repo#7"]),
        ("It follows [the rule](https://github.com/a/b/issues/7).", ["https://github.com/a/b/issues/7"]),
        ("It prints `#7`.\n\n## Notes\n\nSee #7.", []),
    ],
)
def test_the_approver_is_warned_of_an_issue_that_a_criterion_cites(words, cited):
    warnings = read_plan(f"## Acceptance Criteria\n\n- AC-1: {words}\n").warnings

    assert [each.split()[4].rstrip(",") for each in warnings if "AC-1 cites" in each] == cited
