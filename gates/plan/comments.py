"""The scanner for comments written into a plan: `CMT: ... ENDCMT`, `<cmt>...</cmt>` and `<comment>...</comment>`."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from gates.model import Model
from gates.plan.lines import draft_range, read_lines, with_newlines
from gates.text.markdown import fenced_lines
from gates.text.safe import visible

_MARKER = re.compile(
    r"(?P<code>(?<!`)(`+)[^`]+\2(?!`))|(?<![A-Z0-9])CMT[:：]|ENDCMT(?![A-Z0-9])|</?(?:cmt|comment)>", re.IGNORECASE
)
_CLOSERS = {"cmt:": "endcmt", "cmt：": "endcmt", "<cmt>": "</cmt>", "<comment>": "</comment>"}


class PlanComment(Model):
    id: str
    text: str
    line: int = 0
    column: int = 0
    heading: str = ""
    nearby: str = ""  # the text that it is about
    by: str | None = None  # set for a reply on the issue


class Scan(Model):
    comments: list[PlanComment] = []
    plan: str = ""  # without them, and without the draft


class ScanError(Exception):
    pass


@dataclass(frozen=True)
class _Marker:
    text: str
    line: int
    column: int
    start: int  # in the whole text

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class _Scanner:
    def __init__(self, text: str) -> None:
        draft = draft_range(text)
        shown = visible(with_newlines(text), keep_lines=True).split("\n")
        self.lines = ["" if number in draft else line for number, line in enumerate(shown, 1)]
        self.text = "\n".join(self.lines)
        self.headings = [line for line in read_lines(text) if line.kind == "heading"]

    def spans(self) -> Iterator[tuple[_Marker, _Marker]]:
        opener: _Marker | None = None
        for marker in self._markers():
            opens = marker.text.lower() in _CLOSERS
            if opener is None and not opens:
                raise self._error(marker, "closes no comment")
            if opener is None:
                opener = marker
            elif opens:
                raise self._error(marker, f"opens a comment inside the one from line {opener.line}")
            elif marker.text.lower() != _CLOSERS[opener.text.lower()]:
                raise self._error(marker, f"does not match `{opener.text}` on line {opener.line}")
            else:
                yield opener, marker
                opener = None
        if opener:
            raise self._error(opener, "is never closed")

    def heading(self, line: int) -> str:
        above = bisect_right(self.headings, line, key=lambda heading: heading.number)
        return _MARKER.split(self.headings[above - 1].text)[0].strip() if above else "Preamble"

    def _markers(self) -> Iterator[_Marker]:
        fenced, offset = fenced_lines(self.text), 0
        for number, line in enumerate(self.lines, 1):
            for match in () if number in fenced else _MARKER.finditer(line):
                if not match["code"]:
                    yield _Marker(match[0], number, match.start() + 1, offset + match.start())
            offset += len(line) + 1

    def _error(self, marker: _Marker, what: str) -> ScanError:
        excerpt = self.lines[marker.line - 1][max(marker.column - 30, 0) :][:80].strip()
        where = f'Line {marker.line}, column {marker.column}, under "{self.heading(marker.line)}"'
        return ScanError(f"{where}: `{marker.text}` {what}. The line has: {excerpt}")


def scan(text: str) -> Scan:
    """Finds the comments in a plan.

    Markers in code, in HTML comments and in the appended draft are just text. Blank comments get no id.
    """
    scanner, comments, kept, done = _Scanner(text), list[PlanComment](), list[str](), 0
    for opener, closer in scanner.spans():
        before, done = scanner.text[done : opener.start], closer.end
        kept.append(before)
        if said := scanner.text[opener.end : closer.start].strip():
            nearby = before.rstrip().rpartition("\n")[2].strip()[-200:]
            place = {"line": opener.line, "column": opener.column, "heading": scanner.heading(opener.line)}
            comments.append(PlanComment(id=f"CMT-{len(comments) + 1}", text=said, nearby=nearby, **place))
    return Scan(comments=comments, plan="".join([*kept, scanner.text[done:]]).strip())


def has_markers(text: str) -> bool:
    if not re.search("cmt|comment>", text, re.IGNORECASE):
        return False
    try:
        return any(_Scanner(text).spans())
    except ScanError:
        return True
