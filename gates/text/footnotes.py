"""Footnotes, as GitHub's parser reads them. It shows one only if the text refers to it."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

_DEFINITION = re.compile(r"\[\^([^\] \t\n]+)\]:[ \t]*")
_REFERENCE = re.compile(r"(?<![!\]])\[\^([\w.-]{1,99})\](?![(\[])")  # only those that nobody could read otherwise
INDENT = 4


def plug_into(parser: MarkdownIt) -> None:
    interrupts = ["paragraph", "reference", "blockquote"]
    parser.block.ruler.before("reference", "footnote", _definition, {"alt": interrupts})
    parser.inline.ruler.after("link", "footnote", _reference)


def without_unused(tokens: list[Token], parser: MarkdownIt, env: dict[str, object], swallowed: bool) -> list[Token]:
    """Drops the footnotes that GitHub does not show.

    Of two with one label, GitHub shows the first. All come last, so open HTML may have `swallowed` them.
    """
    homes, inside, seen = list[tuple[str, ...]](), list[str](), set[str]()
    for token in tokens:
        if token.type == "footnote_open":
            inside.append("" if token.info in seen or inside else token.info)
            seen.add(token.info)
        homes.append(tuple(inside))
        if token.type == "footnote_close":
            inside.pop()
    used = set[str]()
    for token, home in zip(tokens, homes, strict=True):
        if token.type == "inline" and "[^" in token.content and used.issuperset(home) and not swallowed:
            parser.inline.parse(token.content, parser, {**env, "source": token.content, "edits": [], "used": used}, [])
    return [token for token, home in zip(tokens, homes, strict=True) if used.issuperset(home)]


def _definition(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """A container like a list's item: it goes on through the lines that are indented."""
    found = _DEFINITION.match(state.src, state.bMarks[first] + state.tShift[first], state.eMarks[first])
    if not found or state.is_code_block(first) or silent:
        return bool(found) and not state.is_code_block(first)
    opener = state.push("footnote_open", "", 1)
    saved = state.bMarks[first], state.tShift[first], state.sCount[first], state.blkIndent
    state.blkIndent += INDENT
    state.bMarks[first], state.tShift[first], state.sCount[first] = found.end(), 0, state.blkIndent
    state.md.block.tokenize(state, first, end)
    state.bMarks[first], state.tShift[first], state.sCount[first], state.blkIndent = saved
    opener.info, opener.map = found[1].casefold(), [first, state.line]
    state.push("footnote_close", "", -1)
    return True


def _reference(state: StateInline, silent: bool) -> bool:
    """Notes a footnote's reference, and leaves its characters to be read as text."""
    found = _REFERENCE.match(state.src, state.pos, state.posMax)
    if found and not silent and "used" in state.env and state.src is state.env["source"]:
        state.env["used"].add(found[1].casefold())
    return False
