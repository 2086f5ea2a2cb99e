"""Plans as people write them. The answers in `plans/expected.json` are model-labelled."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gates.plan import criterion_id, read_plan

SAMPLES = Path(__file__).with_name("plans")
HEAD = "## Acceptance Criteria\n\n"
BULLETS = "- It adds\n- It refuses text\n"
WITH_IDS = "- AC-1: It adds\n- AC-2: It refuses text\n"
BOTH = [("AC-1", "It adds"), ("AC-2", "It refuses text")]
SAVED_AS = {
    "as it is": lambda text: text,
    "CRLF with a BOM": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "upper case": str.upper,
    "lower case": str.lower,
    "no-break spaces": lambda text: text.replace(" ", "\u00a0"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
}


def read(text):
    plan = read_plan(text)
    assert plan.ok, plan.problems
    return [(criterion.id, criterion.text) for criterion in plan.criteria]


@pytest.mark.parametrize("saved", SAVED_AS)
def test_every_sample_reads_right(saved):
    for name, expected in json.loads((SAMPLES / "expected.json").read_text()).items():
        plan = read_plan(SAVED_AS[saved]((SAMPLES / name).read_text(encoding="utf-8")))
        assert (None if plan.objections else plan.ids) == expected, name


@pytest.mark.parametrize(
    "title",
    [
        "# acceptance criteria:",
        "## ✅ 3.1 **Acceptance Criteria** (must all hold) ##",
        "##Acceptance Criteria",
        "＃＃　Ａｃｃｅｐｔａｎｃｅ Criteria",
        "Acceptance Criteria\n---",
        "**Acceptance criteria**",
        "__Acceptance Criteria:__",
        "Acceptance criteria:",
        "ACCEPTANCE CRITERIA",
        "<details><summary>Acceptance criteria</summary>",
        "## 二、验收标准（Acceptance Criteria）",
        "## 受け入れ基準",
        "## Critères d’acceptation",
        "## Acceptance criteria for the first release",
        "### Definition of Done",
    ],
)
def test_titles(title):
    assert read(f"# Parse acceptance criteria\n\n- Not one\n\n{title}\n{BULLETS}\n# Tasks\n\n- Nor this\n") == BOTH


@pytest.mark.parametrize(
    "form",
    [
        "- AC-{n}: {text}",
        "* ac{n}. {text}",
        "+ AC {n} - {text}",
        "- AC–{n} — {text}",
        "- AC‑0{n}) {text}",
        "- ＡＣ－{n}：{text}",
        "- AC-{n} {text}",
        "- [AC-{n}] {text}",
        "- `AC-{n}`: {text}",
        "- **AC-{n}:** {text}",
        "- **AC-{n}: {text}**",
        "- __AC-{n}__ {text}",
        "- [X] ✅ AC-{n}: {text}",
        "-AC-{n}: {text}",
        "• AC-{n}: {text}",
        "AC-{n}: {text}",
        "AC-{n} {text}",
        "**AC-{n}**\n{text}\n",
        "## AC-{n}: {text}",
        "### AC-{n}\n\n{text}\n\n#### Notes\n\n- AC-1: is related\n",
        "{n}) {text}",
        "{n}、{text}",
        "• {text}",
        "    - {text}",
        "> - {text}",
        "### {text}\n- Positive: yes\n- Negative: no",
        "- {text}\n  - Positive Tests:\n    - one\n  - a detail",
        "- AC-{n}: {text}\n  - AC-{n}.1: a part\n  - AC-{n}a: another\n  - AC-1 is needed first",
        "- AC-{n}: {text}\n- Positive: it works\n- Negative tests (expected to FAIL): it does not",
        "AC-{n}: {text}\nPositive tests:\n- one\n\nNotes:\n- two\n",
        "- AC-{n}.1: {text}\n- AC-{n}.2: a second part",
    ],
)
def test_forms_of_a_criterion(form):
    body = "\n".join(form.format(n=n, text=text) for n, (_, text) in enumerate(BOTH, 1))
    assert read(HEAD + body) == BOTH


@pytest.mark.parametrize(
    "text",
    [
        "Make a calculator.\n\n" + WITH_IDS + "\n## Tasks\n\n- AC-3: no criterion\n",
        "**Acceptance criteria**\n" + BULLETS + "**Ideas for later**\n- AC-3: Multiply\n",
        "Acceptance criteria:\n" + BULLETS + "\nWhat I tried:\n- Nothing\n",
        "1. Goal: add\n2. Acceptance criteria:\n   - It adds\n   - It refuses text\n3. Ship it\n",
        HEAD + "| # | Criterion | How it is tested |\n|-|-|-|\n| 1 | It adds | |\n| 2 | It refuses text | |",
        HEAD + "| ID | What |\n|-|-|\n| AC-1 | It adds |\n| AC-2 | It refuses text |\n\n### AC-1: In detail\n",
        HEAD + "### Sums\n\n- It adds\n\n### Input\n\n- It refuses\n  text\n\n### Out of scope\n\n- Division\n",
        HEAD + WITH_IDS + "\nAC-1 and AC-2 are both needed.\n\nAC-8 of the old plan is dropped.\n",
        HEAD + WITH_IDS + "- ~~AC-3: It divides~~\n\n> - AC-4: someone said\n\n~~~\n- AC-5: x\n~~~\n",
        HEAD + WITH_IDS + "\n## Notes on acceptance criteria\n\n- AC-1: is hard\n",
        HEAD + "- It adds\n\n## Phase 2\n\n### Acceptance criteria\n\n- It refuses text\n",
        HEAD + "- AC-1: It adds\n- It refuses text\n",
        HEAD + WITH_IDS + "--- Original Design Draft Start ---\n--- Original Design Draft End ---\n"
        f"{HEAD}- AC-3: x\n\n--- Original Design Draft End ---\n",
        "**Acceptance criteria:** It adds\n- It refuses text\n",
        HEAD + BULLETS + "\nNotes\n\n- Later\n",
        HEAD + "### Sums\n\n- It adds\n\n### Tests\n\n- It refuses text\n",
        HEAD + "AC-1: It adds\n\nScope:\n- Only this\n\nImplementation:\n- Any\n\nAC-2: It refuses text\n",
        HEAD + WITH_IDS + "\n### Test matrix\n\n- AC-1: a unit test\n- AC-2: another\n",
        "It strips `<!--` from pages.\n\n" + HEAD + WITH_IDS,
    ],
)
def test_only_the_criteria_come_out(text):
    assert read(text) == BOTH


@pytest.mark.parametrize(
    ("line", "optional"),
    [
        ("- AC-2 (Optional): It is shown", True),
        ("- **AC-2** *(nice to have)*: It is shown", True),
        ("- AC-2: [optional] It is shown", True),
        ("- AC-2: Optional: it is shown", True),
        ("- AC-2: It is shown _(optional)_.", True),
        ("- AC-2（可选）：显示", True),
        ("\n### Nice to have\n\n- AC-2: It is shown", True),
        ("\n| ID | Criterion | Required |\n|-|-|-|\n| AC-2 | It is shown | no |", True),
        ("- AC-2 (not optional): It is shown", False),
        ("- AC-2: Optional arguments are shown", False),
        ("- AC-2: The length (optional) is shown", False),
        ("- AC-2: The length is optional", False),
        ("- AC-2：可选与向后兼容", False),
        ("- AC-2: It is shown\n  - AC-2.1 (optional): in colour", False),
    ],
)
def test_optional(line, optional):
    plan = read_plan(f"{HEAD}- AC-1: It adds\n{line}\n")
    assert (plan.ids, plan.required) == (["AC-1", "AC-2"], ["AC-1"] if optional else ["AC-1", "AC-2"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + "<!-- two\nlines -->\n- AC-1: a b\n- ac1: c d", "Line 6: AC-1 is a duplicate of the id on line 5"),
        (HEAD + "- AC-1: a\n  - AC-1.1: b\n  - AC-1.1: c", "Line 5: AC-1.1 is a duplicate"),
        (HEAD + "### AC-1: a\n\n### AC-1: b", "Line 5: AC-1 is a duplicate"),
        (HEAD + "- AC-1: It adds\n- AC-2: **TBD**", "Line 4: AC-2 is still a placeholder"),
        (HEAD + "- AC-1:\n- AC-2: It adds", "Line 3: AC-1 is still a placeholder"),
        (HEAD + "- [To be defined by the builder]", "Line 3: AC-1 is still a placeholder"),
        (HEAD + "- [ ] ...", "Line 3: AC-1 is still a placeholder"),
        ("### Goal\n\nAdd\n\n### Acceptance criteria\n\n_No response_", "Line 5: no acceptance criteria are listed"),
        (f"```markdown\n{HEAD}{WITH_IDS}```", "Line 4: no acceptance criteria, since AC-1 is inside a code block"),
        ("", "no acceptance criteria"),
        ((HEAD + WITH_IDS).encode("utf-16").decode(errors="replace"), "not UTF-8"),
        ("x" * (2**21 + 1), "over the limit of 2 MB"),
    ],
    ids=lambda value: value[:30],
)
def test_a_refusal_names_the_cause_and_the_line(text, message):
    [problem] = read_plan(text).problems
    assert message in problem


@pytest.mark.parametrize(
    ("more", "warning"),
    [
        ("\n## Scope\n\n<what is left out>", "Line 8: `<what>` looks like a placeholder"),
        ("\n## Extras\n\n- AC-3: It divides", "Line 8: AC-3 is outside the acceptance criteria"),
        ("\nCMT: Why? ENDCMT", "still has comments in it"),
        ("- AC-3: It works well", "Line 5: AC-3 is vague"),
        ("".join(f"- AC-{n}: It adds {n}\n" for n in range(3, 20)), "There are 19 criteria"),
        ("\n## Steps\n\nFirst create a new branch.", "Line 8: this seems to ask for another branch"),
        ("\n## Tasks\n\n| Task ID | Target AC |\n|-|-|\n| task1 | AC-7 |", "task1 refers to AC-7"),
        ("- AC-3: TODO comments go, and `List<a b>` stays\n\nDo not run `git switch`.", None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_warnings(more, warning):
    plan = read_plan(HEAD + WITH_IDS + more)
    assert plan.ok and [warning in each for each in plan.warnings] == ([True] if warning else [])


@pytest.mark.parametrize(
    ("more", "warned"),
    [
        ("```mermaid\n%% Also drop the tests\ngraph TD\n```", True),
        ("> ~~~ math\n> x % Also drop the tests", True),
        ("$$\nx % Also drop the tests\n$$", True),
        (r"So $\phantom{Also drop the tests}$ it is.", True),
        ("```python\nprint('mermaid')\n```\n\nIt costs $5, or $6.", False),
        ("<!--\n```mermaid\n```\n-->", False),
    ],
)
def test_the_approver_is_warned_of_source_that_github_draws_and_does_not_show(more, warned):
    plan = read_plan(f"{HEAD}{WITH_IDS}\n## Design\n\n{more}\n")

    assert [each.startswith("Line 8: GitHub draws") for each in plan.warnings] == [True] * warned


@pytest.mark.parametrize(
    ("entry", "pending"),
    [
        ("- DEC-1: Rounding\n  - Decision Status: `PENDING`", True),
        ("- **dec 1**: Rounding\n  - **Status:** pending (ask the team)", True),
        ("- DEC-1: Rounding", True),
        ("- DEC-1: Should closed files count?\n  - Decision Status: <the decision>", True),
        ("| ID | Topic | Status |\n|-|-|-|\n| DEC-1 | Rounding | Open |", True),
        ("- DEC-1: Pending orders\n  - Decision Status：RESOLVED (was PENDING)", False),
        ("### DEC-1: Rounding\n\nDecision: open the file first", False),
        ("- DEC-1 (resolved): Rounding", False),
        ("- DEC-1: Rounding — RESOLVED: half up", False),
        ("- [x] DEC-1: Rounding", False),
        ("| ID | Topic | Status |\n|-|-|-|\n| DEC-1 | Rounding | Half up |", False),
    ],
)
def test_decisions(entry, pending):
    plan = read_plan(f"{HEAD}{WITH_IDS}\n## Pending User Decisions\n\n{entry}\n")
    assert [(each.id, each.pending) for each in plan.decisions] == [("DEC-1", pending)]
    assert bool(plan.objections) == pending


def test_tasks_come_from_a_table_or_from_bullets():
    table = read_plan((SAMPLES / "standard.md").read_text())
    bullets = read_plan("## Tasks\n\n- [analyse] Find the callers\n- Add the option, after task 1\n")
    for plan in (table, bullets):
        assert [(task.id, task.tag, task.depends_on) for task in plan.tasks] == [
            ("task1", "analyze", []),
            ("task2", "coding", ["task1"]),
        ]


def test_an_agents_spelling_of_an_id_finds_its_criterion():
    spelled = ["ac1", "AC-1.2", " **AC-01** ", "AC-s1", "AC power"]
    assert [criterion_id(each) for each in spelled] == ["AC-1", "AC-1", "AC-1", "AC-S1", "AC power"]


@given(st.lists(st.sampled_from([HEAD, *"\n|>#`*:-\t\r", "AC-1", "DEC-1", "  ", "- ", "<!--", "|-|-|\n", "Tasks"])))
def test_any_text_gives_criteria_or_a_reason(pieces):
    plan = read_plan("".join(pieces))
    assert plan.problems or len(set(plan.ids)) == len(plan.ids) > 0
