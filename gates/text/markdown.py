"""Keeps someone's text in the one place of a Markdown document where it was put. Clean the text first."""

import re
import string
from collections.abc import Container

from markdown_it import MarkdownIt

DRAWN = "mermaid|math|geojson|topojson|stl"  # a fence in one of these languages is shown as a picture
_OPENS_A_BLOCK = re.compile(r"\s*(?:(?:#{1,6}|[-*+]|\d{1,9}[.)])(?:\s|$)|```|~~~|[>|]|[-=]+\s*$|(?:[-*_]\s*){3,}$)")
_HTML_CODE = re.compile(r'(?:^([ \t>]*)<pre(?: lang="([\w+#.-]*)")?>)?<code>([^<\n]*)</code>(?(1)</pre>)', re.MULTILINE)
_REFERENCE = re.compile(r"&#x([0-7]?[0-9A-F]);")
_WITH_HTML = MarkdownIt().disable("inline")
# Only blocks are parsed, which keeps the time linear. HTML is off, so that `<details>` swallows no list.
BLOCKS = MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline")


def one_line(text: str) -> str:
    return " ".join(text.splitlines())


def fenced_lines(text: str, unclosed: bool = True) -> set[int]:
    """The numbers of the lines in code fences, from 1. Without `unclosed`, a fence that never ends does not count."""
    lines = re.split(r"\r\n?|\n", text)
    fences = [(token.map, token.markup) for token in BLOCKS.parse(text) if token.type == "fence" and token.map]
    return {at + 1 for (start, end), mark in fences if unclosed or mark in lines[end - 1] for at in range(start, end)}


def opens_a_block(line: str) -> bool:
    """Whether the text would start a heading, a list, a quote, a rule, a table's row or a fence."""
    return bool(_OPENS_A_BLOCK.match(line))


def span(line: str) -> str:
    ticks = "`" * (_longest_ticks(line) + 1)
    return f"{ticks} {line} {ticks}" if "`" in line else f"`{line}`"


def fence(text: str, language: str = "text") -> str:
    ticks = "`" * max(3, _longest_ticks(text) + 1)
    return f"{ticks}{language}\n{text}\n{ticks}"


def html_span(code: str) -> str:
    """A span with no punctuation in its source, since Markdown is still read between the tags."""
    return f"<code>{''.join(_reference(each) if each in string.punctuation else each for each in code)}</code>"


def html_block(code: str, language: str, hidden: Container[int]) -> str:
    """A block on one line of source, which also lacks the characters at the places `hidden`."""
    spelled = (_reference(each) if at in hidden or each in "\n&<>`[|\\" else each for at, each in enumerate(code))
    return f'<pre lang="{language}"><code>{"".join(spelled)}</code></pre>'


def with_plain_code(text: str, blocks: bool = True) -> str:
    """Turns what `html_span` and `html_block` wrote back into spans and fences, for a reader that shows no HTML."""

    def plain(found: re.Match[str]) -> str:
        marks, code = found[1], _REFERENCE.sub(lambda each: chr(int(each[1], 16)), found[3])
        if code == found[3]:
            return found[0]
        if marks is None or not blocks:
            return (marks or "") + span(one_line(code))
        return "\n".join(marks + each for each in fence(code, found[2] or "text").split("\n"))

    return _HTML_CODE.sub(plain, text) if "&#x" in text else text


def quote(text: str) -> str:
    """Quotes every line. A quote also ends any fence that its text left open."""
    return "\n".join(f"> {each}" if each else ">" for each in text.splitlines())


def hanging(text: str) -> str:
    """Keeps every line, too far in to open a block."""
    return "\n        ".join(text.strip().splitlines())


def closed(text: str) -> str:
    """Ends a fence that the text left open."""
    last = _WITH_HTML.parse(f"{text}\n\nnext")[-1]
    return f"{text}\n{last.markup}" if last.type == "fence" else text


def _reference(character: str) -> str:
    return f"&#x{ord(character):X};"  # in decimal it would read as an issue's number


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall(r"`+", text)), default=0)
