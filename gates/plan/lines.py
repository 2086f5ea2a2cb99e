"""Markdown as a flat list of lines, each with its place in the structure. Code and hidden text are left out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import dedent
from typing import Literal

from markdown_it.token import Token

from gates.plan.spelling import fold
from gates.text.markdown import BLOCKS
from gates.text.safe import visible

DRAFT_START, DRAFT_END = "--- Original Design Draft Start ---", "--- Original Design Draft End ---"
Kind = Literal["heading", "item", "text", "header", "row"]

_SPACES = str.maketrans({"\u00a0": " ", "\u202f": " ", "\u2007": " ", "\u2009": " ", "\u3000": "  "})
_COLOUR = re.compile(r"\x1b\[[\d;]*m")  # in text that was copied from a terminal
EMOJI = r"[\u2190-\u2bff\U0001f300-\U0001faff]\ufe0f?"
_TYPED_MARKERS = [
    (re.compile(r"^([ \t]*)(?:[•◦▪‣●○·・☐☑☒] *|[－＊–—] +|-(?=[^\W\d_]|\[|\*\*))", re.MULTILINE), r"\1- "),
    (re.compile(rf"^([ \t]*)(?:{EMOJI} *)?(?=\[[ xX✓]?\] +\S)", re.MULTILINE), r"\1- "),
    (re.compile(r"^([ \t]*)[(（]?(\d{1,3})(?:[、．）](?!\d) *|\) +)", re.MULTILINE), r"\1\2. "),
]
_TYPED_HEADING = re.compile(r"^(?:＃{1,6}|#{2,6}(?![#\s]))", re.MULTILINE)
_CHECKBOX = re.compile(r"\[([ xX✓]?)\](?:\s+|$)")
_DRAFT_MARK = re.compile(r"[\\\s*_-]*original design draft (start|end)[\s*_-]*", re.IGNORECASE)


@dataclass(slots=True)
class Line:
    kind: Kind
    text: str
    number: int
    depth: int = 0  # how many lists it is inside
    level: int = 0  # of a heading
    group: int = 0  # the same for the items of one list
    continues: bool = False  # the line above is of the same paragraph
    ticked: bool = False
    scenario: bool = False  # a scenario's title and steps, folded into one item
    cells: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()  # the header of a row's table

    @property
    def by_column(self) -> list[tuple[str, str]]:
        return list(zip(self.columns, self.cells, strict=False))


def read_lines(text: str, lenient: bool = False) -> list[Line]:
    """Parses a plan into lines.

    Without the appended draft. `lenient` also reads what is quoted, or indented so far that it counts as code.
    """
    source = tidied(text).split("\n")
    for token in BLOCKS.parse("\n".join(source)) if lenient else []:
        if token.type == "code_block" and token.map and not token.level:
            source[slice(*token.map)] = dedent("\n".join(source[slice(*token.map)])).split("\n")
    lines = list(_lines(source, lenient))
    draft = _draft_range(text, lines)
    return [line for line in lines if line.number not in draft]


def draft_range(text: str) -> range:
    """The line numbers of the appended draft, with its markers."""
    if "draft" not in text.lower():
        return range(0)
    return _draft_range(text, list(_lines(tidied(text).split("\n"), lenient=False)))


def code_blocks(text: str) -> Iterator[tuple[int, str]]:
    """The first line's number and the content of each, outside lists, quotes and the draft."""
    draft = draft_range(text)
    for token in BLOCKS.parse(tidied(text)):
        if token.type in ("fence", "code_block") and token.map and not token.level and token.map[0] + 1 not in draft:
            yield token.map[0] + (2 if token.type == "fence" else 1), token.content


def with_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def tidied(text: str) -> str:
    """What is shown, with typed lists and headings as Markdown. Each line stays where it was."""
    text = visible(_COLOUR.sub("", with_newlines(text)), keep_lines=True).translate(_SPACES)
    for pattern, replacement in _TYPED_MARKERS:
        text = pattern.sub(replacement, text)
    return _TYPED_HEADING.sub(lambda match: f"{fold(match[0])} ", text)


def _draft_range(text: str, lines: list[Line]) -> range:
    """Where the appended draft lies. To the last end marker, so that nothing inside the draft can close it early."""
    start = next((line.number for line in lines if _draft_mark(line.text) == "start"), None)
    if start is None:
        return range(0)
    source = with_newlines(text).split("\n")
    ends = (number for number in range(len(source), start, -1) if _draft_mark(source[number - 1]) == "end")
    return range(start, next(ends, len(source)) + 1)


def _draft_mark(text: str) -> str | None:
    match = _DRAFT_MARK.fullmatch(fold(text)) if len(text) < 80 else None
    return match[1].lower() if match else None


def _lines(source: list[str], lenient: bool) -> Iterator[Line]:
    tokens = BLOCKS.parse("\n".join(source))
    lists: list[int] = []
    columns: tuple[str, ...] = ()
    quotes = 0
    for index, token in enumerate(tokens):
        if token.type.startswith("blockquote"):
            quotes += 0 if lenient else token.nesting
        elif token.type.endswith("list_open"):
            lists.append(index + 1)
        elif token.type.endswith("list_close"):
            lists.pop()
        elif quotes or not token.map:
            continue
        elif token.type == "tr_open":
            cells, is_header = _cells(tokens, index), tokens[index - 1].type == "thead_open"
            columns = cells if is_header else columns
            kind: Kind = "header" if is_header else "row"
            yield Line(kind, " | ".join(cells), token.map[0] + 1, len(lists), cells=cells, columns=columns)
        elif token.type in ("heading_open", "paragraph_open"):
            opens_item = index > 0 and tokens[index - 1].type == "list_item_open"
            yield from _block(token, tokens[index + 1].content, source, lists, opens_item)


def _cells(tokens: list[Token], index: int) -> tuple[str, ...]:
    cells = []
    while tokens[index + 1].type != "tr_close":
        cells.append(tokens[index + 2].content)
        index += 3
    return tuple(cells)


def _block(opener: Token, content: str, source: list[str], lists: list[int], opens_item: bool) -> Iterator[Line]:
    assert opener.map
    texts = content.split("\n")
    for offset, text in enumerate(texts):
        line = Line("text", text.strip().removesuffix("\\"), opener.map[0] + offset + 1, len(lists))
        line.continues = offset > 0
        if opens_item and not offset:
            line.kind, line.group = "item", lists[-1]
            if box := _CHECKBOX.match(line.text):
                line.text, line.ticked = line.text[box.end() :], bool(box[1].strip())
        elif opener.type == "heading_open" and offset == len(texts) - 1:
            line.kind, line.level = "heading", int(opener.tag[1])
        elif not source[line.number - 1][:1].isspace():
            line.depth = 0  # Markdown keeps an unindented line in the list above it, but its author did not mean that
        yield line
