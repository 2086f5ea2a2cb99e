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
