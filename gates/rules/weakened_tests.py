"""Names the tests that a change deleted, skipped or weakened. It only points; the reviewer judges."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from gates.protocol.diff import Spot
from gates.rules.generated import is_source

_TEST_FILE = re.compile(
    r"(?i:(^|/)(tests?|specs?|__tests__|testdata)/|(^|/)(test_[^/]*|tests?\.\w+)$|[._-](test|spec)s?\.\w+$)"
    r"|Tests?\.\w+$|\.(rs|bats)$"
)
_COLLECTED_NAME = re.compile(r"(^|/)test_[^/]*\.py$|_test\.(py|go)$|\.(test|spec)\.[cm]?[jt]sx?$|_spec\.rb$")
_SETTINGS_FILE = re.compile(
    r"(^|/)(conftest\.py|pyproject\.toml|setup\.cfg|(pytest|tox)\.ini|package\.json|Makefile|\w+\.config\.[cm]?[jt]s)$"
)
_LEAVES_OUT = re.compile(
    r"--deselect|--ignore(-glob)?[= ]|collect_ignore|norecursedirs|-[km] ['\"\\]*not |IgnorePatterns|passWithNoTests"
    r"|pytest_collection_modifyitems|mark\.(skip|xfail)|test.*\|\| *true"
)
_NAMED = re.compile(
    r"\s*(?:(?:async |public )*(?:def|func|function) (?P<plain>[tT]est\w*)"
    r"|(?:[xf]?it|x?test|@test)(?:\.\w+)*[ (]+(?P<quote>['\"`])(?P<quoted>.+?)(?P=quote)"
    r"|TEST(?:_[FP]|_CASE)?\((?P<macro>[^)]+)\))"
)
_ATTRIBUTE = re.compile(r"\s*(#\[(\w+::)?test\b|@\w*Test\b|\[(Fact|Theory|Test\w*)\b)")
_FUNCTION = re.compile(r"\s*(?:\w+ )+(\w+)\s*\(")
_CLASS = re.compile(r"class (\w+)")
_DECORATOR = re.compile(r"\s*(@\w|#\[|\[[A-Z]\w*[](])")
_ASSERTION = re.compile(
    r"\bassert|\bexpect\b|\b(EXPECT|ASSERT)_|\bAssert\.|\braises\b|\brequire\.|\bt\.(Error|Fatal)|\bshould\b|\bCHECK\("
)
_SKIP = re.compile(
    r"[.@](skip|xfail|todo|only|importorskip|expectedFailure)|\.Skip|\bSkip *=|SkipTest|_SKIP\b|[@[](Ignore|Disabled)"
    r"|^(x(it|test|describe)|f(it|describe)|skip|pending)\b[ (]*(['\"`]|$)|#\[ignore|DISABLED_|^//go:build|__test__"
)
_ESCAPE = re.compile(r"(return;?|if (False|0):|if \((false|0)\).*|except\b.*|.*\bcatch *[({].*|.*suppress\(.*)$")
_IMPORT = re.compile(
    r"^[ \t]*(?:(?:from \S+ )?import [^\n({;]*+(?:\([^()]*\)|\{[^{}]*\})?[^\n;(]*+|(?:use|using) [\w:.{}, *\\]+(?=;)"
    r"|(?:const|let|var) [\w{}, :]+= *require\([^()]*\)[\w.]*|(?:#include|require(?:_relative)?) [<'\"]\S+);?\r?$",
    re.MULTILINE,
)
_SNAPSHOT_NAME = re.compile(r"\.(snap|ambr|golden|snapshot|expected|(approved|verified|golden|snap)\.\w+)$")
_SNAPSHOT_FOLDER = re.compile(r"(^|[/_-])(snap(shot)?s?|goldens?|expected|baselines?|testdata)_*/", re.IGNORECASE)
_SNAPSHOT_ENTRY = re.compile(r"^(?=exports\[|# name: )", re.MULTILINE)
_COMMENT = re.compile(r"#(?!\[)|//(?!go:)|/?\*|--")


class Versions(NamedTuple):
    old_path: str
    path: str
    old: str
    new: str | None  # None once deleted


@dataclass
class _Test:
    line: int | None = None
    header: list[str] = field(default_factory=list)  # decorators, then the line that names it
    body: list[str] = field(default_factory=list)

    def count(self, pattern: re.Pattern[str]) -> int:
        return sum(bool(pattern.search(line)) for line in self.header + self.body)


def concerns(path: str) -> bool:
    return bool(_TEST_FILE.search(path) or _SETTINGS_FILE.search(path)) or _is_snapshot(path)


def is_test(path: str) -> bool:
    """Whether the file holds only tests or their data. Rust's source files may hold tests too, but do not count."""
    return bool(_TEST_FILE.search(re.sub(r"\.rs$", ".rust", path))) or path.rpartition("/")[2] == "conftest.py"


def weakened(files: Sequence[Versions]) -> list[Spot]:
    spots = [spot for file in files if _SETTINGS_FILE.search(file.path) for spot in _left_out(file)]
    spots += [spot for file in files if _is_snapshot(file.old_path) for spot in _recorded_anew(file)]
    tested = [file for file in files if _TEST_FILE.search(file.old_path) and not _SETTINGS_FILE.search(file.path)]
    tested = [file for file in tested if not _is_snapshot(file.old_path)]
    before = {file.path: _tests(file.old) for file in tested}
    after = {file.path: _tests(file.new or "") for file in tested}
    arrived = {name: test for path in after for name, test in after[path].items() if name not in before[path]}
    for file in tested:
        spots += _in_file(file, before[file.path], after[file.path], arrived)
    return spots


def _is_snapshot(path: str) -> bool:
    return bool(_SNAPSHOT_NAME.search(path) or (_SNAPSHOT_FOLDER.search(path) and not is_source(path)))


def _recorded_anew(file: Versions) -> Iterator[Spot]:
    """Names a snapshot that no longer expects what it did. A further entry beside the old ones is a new test."""
    old, new = (
        {tuple(entry.strip().splitlines()) for entry in _SNAPSHOT_ENTRY.split(text)}
        for text in (file.old, file.new or "")
    )
    if file.old and any(old - new):
        yield Spot(path=file.path, what=f"a test's expected output was {'deleted' if file.new is None else 'changed'}")


def _left_out(file: Versions) -> Iterator[Spot]:
    old = set(file.old.splitlines())
    for number, line in enumerate((file.new or "").splitlines(), 1):
        if line not in old and _LEAVES_OUT.search(line):
            yield Spot(path=file.path, line=number, what="a new setting may leave tests out")


def _in_file(file: Versions, old: dict[str, _Test], new: dict[str, _Test], arrived: dict[str, _Test]) -> Iterator[Spot]:
    if _COLLECTED_NAME.search(file.old_path) and not _COLLECTED_NAME.search(file.path):
        yield Spot(path=file.path, what=f"renamed from {file.old_path}, so its tests may no longer be found")
    if file.new is None and len(old) == 1 and not file.path.endswith(".rs"):
        yield Spot(path=file.path, what="the file was deleted")
        return
    renamed = {tuple(test.body) for test in arrived.values()}
    for name in {**old, **new}:
        was, now = old.get(name, _Test()), new.get(name) or arrived.get(name)
        if now is None and tuple(was.body) not in renamed:
            yield Spot(path=file.path, what=f"{name} was deleted")
        elif now and (name or not file.path.endswith(".rs")) and (how := _how_weaker(was, now)):
            yield Spot(path=file.path, line=now.line, what=f"{name or 'code outside the tests'} {how}")


def _how_weaker(was: _Test, now: _Test) -> str | None:
    if now.count(_SKIP) > was.count(_SKIP):
        return "is now skipped, or makes other tests be"
    gone = Counter(was.body) - Counter(now.body)
    if lost := sum(count for line, count in gone.items() if _ASSERTION.search(line)):
        return f"lost or changed {lost} of its {was.count(_ASSERTION)} assertions"
    if not was.header:
        return None
    if len(now.header) < len(was.header):
        return "lost cases or decorators"
    if sum(bool(_ESCAPE.match(line)) for line in now.body) > sum(bool(_ESCAPE.match(line)) for line in was.body):
        return "may now return early or swallow a failure"
    return f"had {gone.total()} of its lines changed or removed" if gone else None


def _tests(text: str) -> dict[str, _Test]:
    """The file's tests, by name. What lies outside every test goes under the empty name."""
    tests = {"": _Test()}
    current, depth, group = tests[""], 0, ""
    pending: list[str] = []
    without_imports = _IMPORT.sub(lambda statement: "\n" * statement[0].count("\n"), text)
    for number, raw in enumerate(without_imports.splitlines(), 1):
        line, indent = " ".join(raw.split()), len(raw) - len(raw.lstrip())
        if not line or _COMMENT.match(line):
            continue
        if (name := _name(line, pending)) is not None:
            name = f"{group}.{name}" if group and indent else name
            current = tests[f"{name} (again, {len(tests)})" if name in tests else name] = _Test(
                number, [*pending, line]
            )
            depth, pending = indent, []
        elif _DECORATOR.match(line) and not pending and indent > depth and current.header:
            current.body.append(line)
        elif _DECORATOR.match(line) or (pending and (indent > depth or line[0] in ")]")):
            depth = depth if pending else indent
            pending.append(line)
        else:
            current = current if indent > depth or line[0] in ")]}{" else tests[""]
            group = match[1] if (match := _CLASS.match(raw)) else group
            (tests[""] if pending else current).body += [*pending, line]
            current, pending = tests[""] if pending else current, []
    return tests


def _name(line: str, decorators: list[str]) -> str | None:
    if named := _NAMED.match(line):
        return (named["plain"] or named["quoted"] or named["macro"])[:120]
    function = _FUNCTION.match(line) if any(map(_ATTRIBUTE.match, decorators)) else None
    return function[1][:120] if function else None
