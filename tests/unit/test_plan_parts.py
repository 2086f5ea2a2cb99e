"""The parts of a plan, and which of them an edit changes."""

import json

import pytest
from typer.testing import CliRunner

from bot.cli.main import app
from gates.plan import read_plan

PLAN = """# Move

The goal.

## Acceptance Criteria

### Part 1: Prepare
- [ ] AC-1: One.
- AC-2: Two.

### Part 2: Switch
- AC-3: Three.

## Task Breakdown

| Task ID | Description | Target AC |
|---|---|---|
| task1 | Flip it | AC-3 |
"""
PARTS = [("Prepare", ["AC-1", "AC-2"]), ("Switch", ["AC-3"])]


def parts_of(text):
    return [(each.title, each.criteria) for each in read_plan(text).parts]


@pytest.mark.parametrize(
    "heading",
    ["### Part N: T", "###Part N - T", "#### PART N. T", "**Part N: T**", "### Part N of 2 — T", "### 第N部分：T"],
)
def test_a_heading_is_read_as_people_type_it(heading):
    text = PLAN
    for number, (title, _) in enumerate(PARTS, 1):
        typed = heading.replace("N", str(number)).replace(" T", f" {title}").replace("：T", f"：{title}")
        text = text.replace(f"### Part {number}: {title}", typed)

    assert parts_of(text.replace("\n", "\r\n")) == PARTS and read_plan(text).ok


def test_each_part_may_have_its_own_section_of_criteria():
    text = "".join(
        f"## Part {n}: {title}\n\n### Acceptance Criteria\n- It works {n}.\n\n" for n, title in ((1, "A"), (2, "B"))
    )

    assert parts_of(text) == [("A", ["AC-1"]), ("B", ["AC-2"])]


@pytest.mark.parametrize(
    "text",
    [
        PLAN.replace("### Part 2: Switch\n", ""),
        PLAN.replace("### Part", "### Group")
        + "\n## Milestones\n\n### Part 1: Soon\nText.\n\n### Part 2: Later\nText.\n",
        PLAN.replace("Part 1", "Part 1.1").replace("Part 2", "Part 1.2"),
    ],
    ids=["one part", "with no criteria", "sections"],
)
def test_what_is_no_series(text):
    assert parts_of(text) == [] and read_plan(text).ok


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (PLAN.replace("Criteria\n", "Criteria\n- AC-9: Loose.\n"), "Line 6: AC-9 is in no part"),
        (PLAN.replace("Switch", "Prepare"), "Line 11: this part has the title of the one on line 7"),
        ("## Acceptance Criteria\n" + "".join(f"### Part {n}\n- Item {n}\n" for n in range(1, 52)), "the limit is 50"),
    ],
    ids=["loose", "twins", "many"],
)
def test_a_series_that_cannot_be_built_is_refused(text, problem):
    assert problem in " ".join(read_plan(text).problems)


@pytest.mark.parametrize(
    "text",
    [
        "### Part one: A\n- It adds.\n### Part two: B\n- It halves.",
        "### Part I\n- It adds.\n### Part II\n- It halves.",
        "### 1. Part 1 - A\n- It adds.\n### 2. Part 2 - B\n- It halves.",
        "Part 1: A\n- It adds.\n\nPart 2: B\n- It halves.",
        "**Part 1:** A\n- It adds.\n\n**Part 2:** B\n- It halves.",
        "- Part 1: A\n  - It adds.\n- Part 2: B\n  - It halves.",
        "## Part 1: A\n- It adds.\n## Part 2: B\n- It halves.",
        "| Part | Criterion |\n|---|---|\n| 1 | It adds. |\n| 2 | It halves. |",
        "- AC-1: It adds.\n- AC-2: It halves.\n## Parts\n### Part 1: A\nAC-1\n### Part 2: B\nAC-2",
    ],
)
def test_parts_in_another_form_never_become_one_pull_request_unsaid(text):
    plan = read_plan(f"## Acceptance Criteria\n{text}\n")

    assert not plan.parts and "these are not read as parts" in " ".join(plan.warnings)


def test_a_line_that_only_looks_like_a_further_part_is_warned_of_and_prose_is_not():
    prose = PLAN.replace("- AC-3", "Part 2 depends on part 1.\n\nPart of it is slow.\n\n- AC-3")
    further = PLAN.replace("Three.\n", "Three.\n\nPart 3: Tidy\n- AC-4: Four.\n")

    assert read_plan(prose).warnings == read_plan(PLAN).warnings
    assert "Line 14: this starts no part." in " ".join(read_plan(further).warnings)


@pytest.mark.parametrize(
    ("old", "new", "ids"),
    [
        ("- One.\n", "- One.\n- More.\n", [[1, 5, 2], [3, 4]]),
        ("- One.\n", "", [[2], [3, 4]]),
        ("One.", "Uno.", [[1, 2], [3, 4]]),
        ("### Part 2", "### Part 2: New\n- Tests pass.\n### Part 3", [[1, 2], [5], [3, 4]]),
    ],
)
def test_criteria_with_no_ids_keep_theirs_through_an_edit_so_the_last_part_is_unchanged(old, new, ids):
    text = "## Acceptance Criteria\n### Part 1: A\n- One.\n- Tests pass.\n### Part 2: B\n- Two.\n- Tests pass.\n"
    before = read_plan(text)
    after = read_plan(text.replace(old, new), earlier=before)

    assert [each.criteria for each in after.parts] == [[f"AC-{n}" for n in part] for part in ids]
    assert after.parts[-1].digest == before.parts[-1].digest


def test_an_empty_part_and_a_gap_are_warned_of():
    warnings = " ".join(read_plan(PLAN.replace("### Part 2", "### Part 2: Nothing\n\n### Part 3")).warnings)

    assert "part 2 has no criteria" in warnings and "this one is part 2" in warnings


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("Two.", "Two!", [True, False]),
        ("Flip it", "Flip them", [False, True]),
        ("The goal.", "Another goal.", [True, True]),
        ("[ ] AC-1", "[x] AC-1", [False, False]),
        ("- AC-2", "\n- AC-2", [False, False]),
        ("### Part 2", "### Part 2: New\n- AC-4: Four.\n\n### Part 3", [False, False]),
    ],
)
def test_an_edit_changes_the_parts_that_it_touches(old, new, changed):
    after = {each.title: (each.digest, each.shared) for each in read_plan(PLAN.replace(old, new)).parts}

    assert [after[each.title] != (each.digest, each.shared) for each in read_plan(PLAN).parts] == changed


def test_plan_check_lists_the_parts(tmp_path):
    (file := tmp_path / "plan.md").write_text(PLAN)

    printed = json.loads(CliRunner().invoke(app, ["plan", "check", str(file), "--json"]).stdout)

    assert printed["parts"] == [{"title": title, "criteria": ids} for title, ids in PARTS]
