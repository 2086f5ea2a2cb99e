"""Plans in the shapes that other tools write, and lists with no bullets."""

import pytest

from gates.plan import read_plan

AC = "## Acceptance Criteria\n\n"
FEATURE = """Feature: Login
  Background:
    Given a known user

  Scenario: a wrong password
    When the password is wrong
    Then the login is refused

  Scenario Outline: a lock
    When it fails <n> times
    Then it is locked
"""
LOGINS = [
    "a wrong password: When the password is wrong Then the login is refused",
    "a lock: When it fails <n> times Then it is locked",
]
SPEC_KIT = """# Feature Specification: Tags

## User Scenarios & Testing *(mandatory)*

### User Story 1 - Tag a note (Priority: P1)

**Why this priority**: It is the point.

**Acceptance Scenarios**:

1. Given a note, when I tag it, then the tag shows.

---

### User Story 2 - Untag (Priority: P2)

**Acceptance Scenarios**:

1. Given a tag, when I remove it, then it is gone.

### Edge Cases

- What if the tag is empty?

## Requirements *(mandatory)*

### Functional Requirements

- FR-001: Tags MUST be unique.

### Key Entities

- Tag: a name.

## Success Criteria *(mandatory)*

### Measurable Outcomes

- SC-001: Tagging takes 2 clicks.
"""
OPENSPEC = """## ADDED Requirements

### Requirement: Export
The system SHALL export notes.

#### Scenario: No notes
- WHEN there are none
- THEN the file is empty

#### Scenario: Some notes
- WHEN there are two
- THEN both are in it

### Requirement: Speed
It SHALL take under 2 s.

## REMOVED Requirements

### Requirement: Fax
Reason: unused.
"""
READ = {
    "a code block": (f"{AC}```gherkin\n{FEATURE}```\n", LOGINS),
    "a code block with no heading": (f"Please add:\n\n```\n{FEATURE}```\n", LOGINS),
    "a feature file": (FEATURE, LOGINS),
    "a feature file with rules, descriptions and examples": (
        "# language: en\n@shop\nFeature: Till\n\n  Rule: Sums\n\n    Example: one\n\n      It is the usual case.\n"
        "      * 1 item\n\n    Scenario Outline: many\n      Given <n>\n"
        "\n      @slow\n      Examples:\n        | n |\n        | 2 |",
        ["one: It is the usual case. * 1 item", "many: Given <n> Examples: | n | | 2 |"],
    ),
    "steps with a description, a wrapped line and a list of their own": (
        "### Requirement: List\n#### Scenario: all\nBy default.\n"
        "- WHEN it is\n  run\n- THEN it shows:\n  - names\n- AND sizes",
        ["List, all: By default. WHEN it is run THEN it shows: names AND sizes"],
    ),
    "a title that only tells a story": (
        "Scenario: a sale\n\n**Acceptance criteria**\n\n- Given 1, then 2\n- It logs",
        ["Given 1, then 2", "It logs"],
    ),
    "boxes in colour": (
        f"{AC}- [ ] It adds\n\n🔴 [ ] It refuses\n\x1b[32m- [x] It logs\x1b[0m",
        ["It adds", "It refuses", "It logs"],
    ),
    "a step in each bullet": (
        f"{AC}### Scenario: none\n- GIVEN no item\n- THEN it says so\n"
        "### Scenario: two\n- WHEN two\n- THEN 2\n- AND a sum",
        ["none: GIVEN no item THEN it says so", "two: WHEN two THEN 2 AND a sum"],
    ),
    "steps with no title": (
        f"{AC}**WHEN** paid  \n**THEN** invoice\n\n**WHEN** refunded\n**THEN** credit",
        ["**WHEN** paid **THEN** invoice", "**WHEN** refunded **THEN** credit"],
    ),
    "bullets that only start like steps": (
        f"{AC}- When empty, it prints 0\n- When gone, it exits 1\n- And it logs",
        ["When empty, it prints 0", "When gone, it exits 1", "And it logs"],
    ),
    "steps under an id": (f"{AC}- AC-1: It locks\n  - Given a user\n  - Then it locks", ["It locks"]),
    "Spec Kit": (
        SPEC_KIT,
        [
            "Given a note, when I tag it, then the tag shows.",
            "Given a tag, when I remove it, then it is gone.",
            "FR-001: Tags MUST be unique.",
            "SC-001: Tagging takes 2 clicks.",
        ],
    ),
    "OpenSpec": (
        OPENSPEC,
        [
            "Export, No notes: WHEN there are none THEN the file is empty",
            "Export, Some notes: WHEN there are two THEN both are in it",
            "Speed: It SHALL take under 2 s.",
            "Fax is removed. Reason: unused.",
        ],
    ),
    "an agent's plan": (
        "## Steps\n1. Rename it\n## Verification\n1. `a` runs\n2. `b` exits 2",
        ["`a` runs", "`b` exits 2"],
    ),
    "an agent's numbered commands": (
        "## Verification\n1. Run:\n   ```sh\n   pytest -q\n   ```\n2. Then:\n```\nmake\n```\n## Risks\n```\nx\n```",
        ["Run: `pytest -q`", "Then: `make`"],
    ),
    "an agent's table": ("## Verification\n| # | Check | Expected |\n|-|-|-|\n| 1 | `a` | exits 2 |", ["`a`: exits 2"]),
    "an agent's commands": (
        "## Changes\n```\nold\n```\n## Verification\n```sh\n# no output\nmake \\\n  lint\n```\n## Risks\n```\nx\n```",
        ["This succeeds: `# no output` `make lint`"],
    ),
    "an agent's prose and commands": (
        "## Context\nx\n## Verification\nRun the tests:\n\n    pytest\n\nAll should pass.\n\n"
        "Open the page and\nsee a total.\n\nNote: it is slow.\n### By hand\n```\nshop dump\n```\nExpected: exit 2",
        [
            "Run the tests: `pytest` All should pass.",
            "Open the page and see a total.",
            "By hand: `shop dump` Expected: exit 2",
        ],
    ),
    "what a reporter tried": ("## Context\nx\n## Steps to reproduce\nRun it.\n## Verification\nI saw it on 2.1.", []),
    "a form's empty field": ("### Context\nIt is slow.\n### Verification\n_No response_", []),
    "a bug form's boxes": ("### Verification\n- [x] I searched the issues\n### What happened\nIt crashed.", []),
    "boxes with no bullets": (
        "Acceptance Criteria\n[ ] It closes\n[x] It stays closed",
        ["It closes", "It stays closed"],
    ),
    "plain lines": (
        f"{AC}It lists the sales\nof the month.\nIt prints.",
        ["It lists the sales of the month.", "It prints."],
    ),
    "one sentence": (f"{AC}Ask the team.", []),
    "a Korean title": ("## 완료 조건\n- 내려받을 수 있다.", ["내려받을 수 있다."]),
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("shape", READ)
def test_the_criteria_of(shape, newline):
    text, criteria = READ[shape]

    assert [each.text for each in read_plan(text.replace("\n", newline)).criteria] == criteria


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (SPEC_KIT, [23]),
        (OPENSPEC, []),
        (f"{AC}- It adds 1\n\n## Definition of done\n\n- It is documented\n\n## Notes\n\n- A note", [7]),
        (f"{AC}- It adds 1\n\n## Verification\n\n1. It runs", [7]),
        (f"{AC}- It adds 1\n\n✅ It logs\n\nIt must refuse text.\n\nThanks for reading.", [5, 7]),
        (f"{AC}- It adds 1\n\n```diff\n+ [x] It logs\n- [ ] It refuses\n```\n\n> - [ ] It prints", [6, 10]),
        (f'{AC}- It adds 1\n\n<span style="color: red">[ ] It logs</span>', [5]),
        (f"{AC}- It adds 1\n## Also\n- [ ] It logs\n- [ ] It prints\n## Tasks\n- [ ] Write it", [5]),
        (f"### Checks\n- [x] I searched the issues\n{AC}- [ ] It adds 1\n  - [ ] and 2", []),
        (
            OPENSPEC.replace("### Requirement: Speed", "#### Scenario: Later\nIt is sorted.\n### Requirement: Speed"),
            [14],
        ),
        (f"## Story\n\nScenario: one\nGiven 1\nThen 2\n\n{AC}- It adds 1", [3]),
    ],
)
def test_a_list_that_could_be_criteria_is_not_dropped_in_silence(text, lines):
    assert [each.partition(":")[0] for each in read_plan(text).warnings] == [f"Line {number}" for number in lines]
