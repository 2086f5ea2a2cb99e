"""Makes Markdown inert, and leaves the code in it exactly as it was.

People copy from the rendered page, and bots read its source. So code whose source could act is written as HTML, with
character references in place of the characters that would. The page shows the same code, and no bot finds a command.
"""

import re
from collections.abc import Callable, Iterator

from markdown_it.token import Token

from gates.text import markdown
from gates.text.hidden import without_invisible
from gates.text.safe import JOINER, inert, triggers

Clean = Callable[[str], str]

_HELD = "\ufdd0"  # a noncharacter, which stands for a piece of code while the prose around it is cleaned
_ESCAPE_OR_SPAN = re.compile(r"\\.|(`++)(?:(.{1,5000}?)(?<!`)\1(?!`))?", re.DOTALL)
_FENCE_MARK = re.compile("```|~~~")
_LANGUAGE = re.compile(rf"(?!(?:suggestion|{markdown.DRAWN})\b)[\w+#.-]{{1,24}}", re.IGNORECASE | re.ASCII)


def block(code: str, language: str = "text") -> str:
    """A block of code, for the start of a line."""
    code = without_invisible(code)
    found = triggers(code)
    return markdown.html_block(code, language, found) if found else markdown.fence(code, language)


def span(code: str, clean: Clean = inert) -> str:
    """One line of code. Any stray backtick could undo a span, so it stays one only if it would be harmless as prose."""
    code = without_invisible(code)
    written = markdown.span(code)
    return written if clean(written) == written else markdown.html_span(code)


def line(text: str, clean: Clean = inert) -> str:
    """One line, with its prose cleaned and its spans kept."""
    held: list[str] = []
    cleaned = _put_back(clean(_hold_spans(_plain(text), clean, held)), held)
    return cleaned + JOINER if cleaned.endswith("\\") else cleaned  # which would escape the tag of a span after it


def document(text: str, clean: Clean = inert) -> str:
    """A text of any shape, with its prose cleaned and its code kept."""
    held: list[str] = []
    prose: list[str] = []
    is_certain = True  # that no fence is open here, however a parser reads the lines above
    for token, source in _pieces(_plain(text)):
        if token and token.type in ("fence", "code_block"):
            prose.append(_hold_block(token, source, clean, held, is_certain))
        else:
            prose.append(_hold_spans(source, clean, held, in_table=bool(token and token.type == "tr_open")))
        is_certain = is_certain and not _FENCE_MARK.search(prose[-1])
    return _put_back(clean("\n".join(prose)), held)


def _plain(text: str) -> str:
    return without_invisible(re.sub("\r\n?", "\n", text)).replace(_HELD, "")


def _pieces(text: str) -> Iterator[tuple[Token | None, str]]:
    """Each block of code, paragraph, heading and row with its source, and the lines between them with no token."""
    lines, done = text.split("\n"), 0
    for token in markdown.BLOCKS.parse(text):
        if token.type in ("fence", "code_block", "tr_open", "inline") and token.map and token.map[0] >= done:
            first, end = token.map
            yield from ((None, each) for each in lines[done:first])
            yield token, "\n".join(lines[first:end])
            done = end
    yield from ((None, each) for each in lines[done:])


def _hold_block(token: Token, source: str, clean: Clean, held: list[str], is_certain: bool) -> str:
    """What stands for a block of code in the prose. Code that is harmless even as prose may stay there."""
    code, opening = token.content.removesuffix("\n"), source.partition("\n")[0]
    language = named[0] if (named := _LANGUAGE.match(token.info.strip())) else "text"
    if token.type == "fence":
        marks = opening[: opening.index(token.markup)]
    else:
        marks = re.sub(r"(?: {1,4}|\t)\Z", "", opening.removesuffix(code.partition("\n")[0]))
    if is_certain and token.type == "fence" and not marks:
        held.append(block(code, language))
    elif clean(source) == source and "\n\n\n" not in source:  # a page's runs of blank lines are shortened
        return source
    else:
        held.append(markdown.html_block(code, language, triggers(code)))
    return re.sub(r"[^\s\d>*+.)-].*", "", marks) + _HELD


def _hold_spans(source: str, clean: Clean, held: list[str], in_table: bool = False) -> str:
    def hold(found: re.Match[str]) -> str:
        if not found[2] or clean(found[0]) == found[0]:
            return found[0]
        code = re.sub(r"\n[ \t>]*", " ", found[2].replace("\\|", "|") if in_table else found[2])
        is_padded = code[0] == code[-1] == " " and code.strip()
        held.append(markdown.html_span(code[1:-1] if is_padded else code))
        return _HELD

    return _ESCAPE_OR_SPAN.sub(hold, source) if "`" in source else source


def _put_back(prose: str, held: list[str]) -> str:
    return "".join(piece + code for piece, code in zip(prose.split(_HELD), [*held, ""], strict=True))
