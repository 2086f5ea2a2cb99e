"""The lessons file, its gates, its merge, and the keyword selector."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gates.config.keys import Config
from gates.lessons.file import LESSONS_PATH, lesson_facts, merge_lessons, read_lessons
from gates.lessons.select import by_ids, by_keywords, of_lesson
from gates.protocol.answers import BuildAnswer
from gates.protocol.diff import DiffFacts
from gates.rules import GATES, Submission
from tests.harness.lessons import PLUGIN_FILE, entry

A, B, C = (f"BL-20260101-{name}" for name in "abc")


@pytest.mark.parametrize(
    "typed",
    [
        PLUGIN_FILE + entry(A),
        "\ufeff" + entry(A).replace("\n", "\r\n"),
        entry(A).replace("\n", "\n- ").replace("Scope:", "**scope:**").removesuffix("- "),
        entry(A).replace(f"## Lesson: {A}", "### lesson: A title in words").replace(f"ID: {A}", f"ID: `{A}`"),
        entry(A).replace("Do it right.", "\n\n```\n## Lesson: in-a-fence\n```"),
    ],
    ids=["the plugin's file", "Windows", "bullets and bold", "a title", "a fence"],
)
def test_an_entry_is_read_however_it_was_typed(typed):
    [lesson] = read_lessons(typed).values()

    assert (lesson.id, lesson.fields["Scope"], lesson.missing) == (A, "calc.py", [])


def objections(action="add", ids=(A,), notes="Why.", head=None, start="", task="build", flagged=(), **config):
    shas = dict.fromkeys(("head", "tree", "start_tree", "merge_base", "patch_id"), "0" * 40)
    facts = DiffFacts(**shas, lessons=lesson_facts(entry(A) if head is None else head, start, ""))
    answer = BuildAnswer(objective="x", summary="x", lesson_delta={"action": action, "ids": ids, "notes": notes})
    turn = Submission(task, answer, facts, Config(**config), flagged=flagged)
    return " ".join(gate.verdict(turn).reason for id, gate in GATES.items() if id.startswith("lesson-")).strip()


@pytest.mark.parametrize(
    ("delta", "reason"),
    [
        ({}, None),
        ({"action": "none", "ids": [], "head": ""}, None),
        ({"action": "none", "ids": ["none"]}, None),
        ({"action": "none"}, f"is `none`, but names {A}"),
        ({"ids": ["NONE"]}, "names no lesson"),
        ({"notes": " "}, "blank or a placeholder"),
        ({"notes": "[what changed]"}, "blank or a placeholder"),
        ({"notes": "<why>"}, "blank or a placeholder"),
        ({"ids": ["lesson-1"], "head": entry("lesson-1")}, "no id of the form"),
        ({"ids": [f"{A}, {B}"]}, f"{B} is not in the file"),
        ({"head": entry(A, solution="<the fix>")}, "lacks Solution"),
        ({"action": "update", "start": entry(A, solution="Older.")}, None),
        ({"action": "update", "start": entry(A).replace("\n", " \r\n")}, "did not change"),
        ({"start": entry(A), "flagged": [LESSONS_PATH]}, None),
        ({"action": "none", "ids": [], "head": PLUGIN_FILE, "require_lesson": True}, "no lesson yet"),
        ({"action": "none", "ids": [], "require_lesson": True}, None),
        ({"head": "", "task": "finalize"}, None),
    ],
)
def test_the_delta_is_held_against_the_file(delta, reason):
    assert reason in objections(**delta) if reason else not objections(**delta)


def file(**solutions):
    return "\n".join([PLUGIN_FILE, *(entry(f"BL-20260101-{id}", solution=text) for id, text in solutions.items())])


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        (file(a="1"), file(a="1", b="2"), file(a="1", c="3"), file(a="1", c="3", b="2")),
        ("", file(b="2"), file(c="3"), file(c="3", b="2")),
        (file(a="1", b="2"), file(a="ours", b="2"), file(a="1", b="theirs"), file(a="ours", b="theirs")),
        (file(a="1"), file(a="ours"), file(a="theirs"), file(a="theirs", **{"a-2": "ours"})),
        (file(), file(a="same"), file(a="same"), file(a="same")),
        (file(a="1", b="2"), file(b="2", c="3"), file(a="1"), file(c="3")),
        (file(a="1"), file(a="ours"), file(), file(a="ours")),
    ],
    ids=["both add", "both create", "edits", "one id twice", "the same", "deletions", "an edit outlives a deletion"],
)
def test_lessons_merge_entry_by_entry(base, ours, theirs, merged):
    assert merge_lessons(base, ours, theirs) == merged


@given(*[st.dictionaries(st.sampled_from(["a", "b", "a-2"]), st.sampled_from("xyz"))] * 3)
def test_a_merge_loses_nothing_that_either_side_wrote(base, ours, theirs):
    merged = read_lessons(merge_lessons(file(**base), file(**ours), file(**theirs)))

    for id, solution in [*ours.items(), *theirs.items()]:
        heirs = [lesson.fields["Solution"] for name, lesson in merged.items() if name.startswith(f"BL-20260101-{id}")]
        assert solution == base.get(id) or solution in heirs


@pytest.mark.parametrize(
    ("scope", "problem", "applies"),
    [
        ("src/billing/invoice.py", "It broke.", True),
        ("Dockerfile, rounding", "It broke.", True),
        ("everywhere", "It broke.", True),
        ("money", "Invoice totals were rounded per line.", True),
        ("src/search/index.py", "It broke.", False),
        ("billing dashboard", "The totals chart was slow to draw on phones.", False),
        ("", "", False),
    ],
)
def test_keywords_prefer_no_lesson_to_a_weak_match(scope, problem, applies):
    [lesson] = read_lessons(entry(A, scope, problem=problem)).values()

    assert (
        bool(by_keywords([of_lesson(lesson)], "Round the totals in src/billing/invoice.py, not each line")) == applies
    )


def test_a_selector_cannot_invent_or_repeat_a_lesson():
    candidates = [of_lesson(lesson) for lesson in read_lessons(entry(A) + entry(B)).values()]

    assert [each.id for each in by_ids(candidates, [f" {B}", C, "NONE", B])] == [B]
