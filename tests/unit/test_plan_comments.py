"""The scanner for inline comments, and how an issue names its plan file."""

import pytest

from gates.plan.comments import ScanError, scan
from gates.plan.files import linked_path, named_file
from gates.plan.writer import with_draft


def test_three_syntaxes_mix_and_the_text_around_them_survives():
    text = (
        "CMT: first ENDCMT\r\n## Goal\r\n\r\nAdd <cmt>why?</cmt>it.<comment> </comment>\r\n\r\n"
        "<comment>\r\nTwo\r\n\r\nparagraphs\r\n</comment>\r\n\r\n好cmt：为什么endcmt"
    )

    found = scan(text)

    assert [(each.id, each.text, each.line, each.column, each.heading) for each in found.comments] == [
        ("CMT-1", "first", 1, 1, "Preamble"),
        ("CMT-2", "why?", 4, 5, "Goal"),
        ("CMT-3", "Two\n\nparagraphs", 6, 1, "Goal"),
        ("CMT-4", "为什么", 12, 2, "Goal"),
    ]
    assert found.plan.split() == ["##", "Goal", "Add", "it.", "好"]


@pytest.mark.parametrize(
    "text",
    [
        "```\nCMT: a\n```",
        "~~~~\n~~~\n</cmt>\n~~~~",
        "<!-- CMT: a\nb -->",
        "Write `CMT:` or ``<cmt>``.",
        with_draft("A plan", "CMT: a ENDCMT ENDCMT"),
    ],
)
def test_markers_that_are_only_text(text):
    assert scan(text).comments == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# A\n\nCMT: a\nb <cmt> c", 'Line 4, column 3, under "A": `<cmt>` opens a comment inside the one from line 3'),
        ("a ENDCMT", 'Line 1, column 3, under "Preamble": `ENDCMT` closes no comment. The line has: a ENDCMT'),
        ("a <cmt>b</comment>", "`</comment>` does not match `<cmt>` on line 1"),
        ("CMT: a\n\n```\nENDCMT\n```", "Line 1, column 1, .* is never closed"),
    ],
)
def test_a_malformed_comment_is_placed_exactly(text, message):
    with pytest.raises(ScanError, match=message):
        scan(text)


@pytest.mark.parametrize(
    ("body", "path"),
    [
        ("Plan file: docs/plan.md", "docs/plan.md"),
        ("Some words.\r\n\r\n**Plan：** `./docs/my plan.md`", "docs/my plan.md"),
        ("- plan: [the plan](../docs/plan.md).", "docs/plan.md"),
        ("Plan: [it](https://example.invalid/o/r/a.md?plain=1)", "https://example.invalid/o/r/a.md"),
        ("### Plan file\n\ndocs\\plan.md", "docs/plan.md"),
        ("Plan: rewrite README.md", None),
        ("```\nPlan file: a.md\n```\n<!-- Plan file: b.md -->", None),
        ("Plan file: a.md\n\n## Acceptance Criteria\n\n- It adds", None),
    ],
)
def test_the_file_that_an_issue_names(body, path):
    assert named_file(body) == path


@pytest.mark.parametrize(
    ("place", "path"),
    [
        ("O/r/blob/v1/main", "docs/a.md"),
        ("o/other/blob/v1/main", None),
        ("o/r/blob/draft", None),
        ("o/r/blob/1a2b", None),
    ],
)
def test_a_link_is_followed_only_to_this_repositorys_default_branch(place, path):
    assert linked_path(f"https://example.invalid/{place}/docs/a.md", "o/r", "v1/main") == path
