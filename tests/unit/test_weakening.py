"""Tests that a change deleted, skipped or weakened are named. Honest changes are not."""

import pytest

from gates.rules.weakened_tests import Versions, weakened

PY = """import pytest


class TestSum:
    def test_adds(self):
        assert add(1, 2) == 3
        assert add(0, 0) == 0


@pytest.mark.parametrize(
    "text",
    [
        "a",
        "b",
    ],
)
def test_refuses(text):
    with pytest.raises(TypeError):
        add(text, 1)
"""
JS = "describe('sum', () => {\n  it('adds two', () => {\n    expect(add(1, 2)).toBe(3);\n  });\n});\n"
GO = 'func TestAdd(t *testing.T) {\n\tif Add(1, 2) != 3 {\n\t\tt.Fatal("no")\n\t}\n}\n'
RUST = "fn add() {}\n\nmod tests {\n    #[test]\n    fn adds() {\n        assert_eq!(add(), 3);\n    }\n}\n"
JAVA = "class SumTest {\n    @Test\n    void adds() {\n        assertEquals(3, add(1, 2));\n    }\n}\n"
FILES = {PY: "tests/test_sum.py", JS: "sum.test.js", GO: "sum_test.go", RUST: "src/lib.rs", JAVA: "SumTest.java"}


def named(*files):
    return [spot.what for spot in weakened([Versions(*file) for file in files])]


@pytest.mark.parametrize(
    ("text", "old", "new", "said"),
    [
        (PY, PY[PY.index("@pytest") :], "", "test_refuses was deleted"),
        (PY, "def test_adds", "def _adds", "TestSum.test_adds was deleted"),
        (PY, "    def test_adds", "    @pytest.mark.skip\n    def test_adds", "TestSum.test_adds is now skipped"),
        (PY, "    with pytest", "    pytest.skip()\n    with pytest", "test_refuses is now skipped"),
        (PY, "import pytest", "pytestmark = pytest.mark.xfail", "code outside the tests is now skipped"),
        (PY, "== 3", ">= 0", "TestSum.test_adds lost or changed 1 of its 2 assertions"),
        (PY, "assert add(0", "# assert add(0", "TestSum.test_adds lost or changed 1"),
        (PY, "TypeError", "Exception", "test_refuses lost or changed 1"),
        (PY, '        "b",\n', "", "test_refuses lost cases"),
        (PY, "(self):\n", "(self):\n        return\n", "TestSum.test_adds may now return early"),
        (PY, "add(text, 1)", "raise TypeError", "test_refuses had 1 of its lines changed"),
        (JS, "it(", "it.skip(", "adds two is now skipped"),
        (JS, "it(", "xit(", "adds two is now skipped"),
        (JS, "toBe(3)", "toBeDefined()", "adds two lost or changed 1"),
        (GO, "\tif", "\tt.Skip()\n\tif", "TestAdd is now skipped"),
        (GO, "!= 3", "< 0", "TestAdd had 1 of its lines changed"),
        (RUST, "#[test]\n", "#[test]\n    #[ignore]\n", "adds is now skipped"),
        (RUST, "    #[test]\n", "", "adds was deleted"),
        (JAVA, "@Test\n", "@Test\n    @Disabled\n", "SumTest.adds is now skipped"),
    ],
    ids=lambda value: FILES.get(value, value[:25]),
)
def test_a_weaker_test_is_named(text, old, new, said):
    [what] = named((FILES[text], FILES[text], text, text.replace(old, new)))

    assert what.startswith(said)


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        (PY, "== 0\n", "== 0\n        assert add(2, 2) == 4\n"),
        (PY, "import pytest\n", "import pytest\n\n\ndef test_new():\n    assert 1\n"),
        (PY, "test_adds", "test_adds_numbers"),
        (PY, '"b",', '"b",\n        "c",'),
        (PY, "\n", "  \r\n"),
        (RUST, "fn add() {}", "fn add() { items.iter().skip(1) }"),
    ],
    ids=["more assertions", "a new test", "renamed", "more cases", "whitespace", "code beside the tests"],
)
def test_an_honest_change_is_not(text, old, new):
    assert named((FILES[text], FILES[text], text, text.replace(old, new))) == []


def test_files_that_are_deleted_moved_or_left_out():
    old, new = "tests/test_sum.py", "tests/test_math.py"

    assert named((old, old, PY, None)) == ["TestSum.test_adds was deleted", "test_refuses was deleted"]
    assert named((old, old, PY, None), (new, new, "", PY)) == []
    assert "may no longer be found" in named((old, "tests/sum.py", PY, PY))[0]
    assert named(("tests/run.sh", "tests/run.sh", "./check\n", None)) == ["the file was deleted"]
    assert "leave tests out" in named(("pytest.ini", "pytest.ini", "", "addopts = --deselect tests/a.py\n"))[0]


@pytest.mark.parametrize(
    ("path", "old", "new", "is_named"),
    [
        ("src/__snapshots__/a.test.js.snap", "exports[`a`] = `1`;\n", "exports[`a`] = `2`;\n", True),
        ("src/a.snap", "exports[`b`] = `1`;\n", "exports[`a`] = `2`;\n\nexports[`b`] = `1`;\n", False),
        ("render/invoice.golden", "Total: 9\n", "Total: 9\nError\n", True),
        ("tests/expected/report.txt", "Total: 9\n", None, True),
        ("tests/expected/report.txt", "", "Total: 9\n", False),
        ("src/snapshots/store.py", "a = 1\n", "a = 2\n", False),
    ],
)
def test_a_changed_snapshot_is_named_and_a_new_one_is_not(path, old, new, is_named):
    assert len(named((path, path, old, new))) == is_named


@pytest.mark.parametrize(
    ("text", "statement"),
    [
        (PY, "from old import assert_close\n"),
        (PY, "from helpers import (\n    assert_old,\n)\n"),
        (JS, "import { expect, old } from 'vitest';\n"),
        (JS, "const { expect } = require('old');\r\n"),
        (GO, 'import (\n\t"old/assert"\n)\n'),
    ],
    ids=["python", "wrapped", "module", "require", "go"],
)
def test_a_changed_import_is_no_changed_assertion(text, statement):
    assert named((FILES[text], FILES[text], statement + text, statement.replace("old", "new") + text)) == []
