"""Finds the `/humanize` command in a comment, and tells a person's own words from what their mail program added."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt

from gates.plan.spelling import fold, leading_decision, plain
from gates.text.markdown import fenced_lines
from gates.text.safe import visible

_PARSER = MarkdownIt().disable("inline")
_COMMAND = re.compile(
    r"\s*(\*\*|__)?/humani[sz]e(?![\w/.-])[\s:,]*(?:-+(?=\w))?(\w+(?:-\w+)*)?[.,:;!?]*", re.IGNORECASE
)
# In mid-line, all alone as code, or after a mention of the App. Code within a sentence is talk about a command.
_MISPLACED = re.compile(
    r"(?<=[^\S\n])/humani[sz]e +(\w+)|\A`/humani[sz]e +(\w+)[^`\n]*`\W*\Z"
    r"|\A@humani[sz]e[\w-]*(?:\[bot\])?[:,]? +(\w+)",
    re.IGNORECASE,
)
# Below these a mail program repeats the earlier message, and does not mark it as a quote.
_EARLIER_MAIL = re.compile(
    r"^(?:-{3,} ?(?:Original Message|Forwarded message|原始邮件) ?-{3,}|\**From:.*\n\**(?:Sent|Date):.*) *$",
    re.MULTILINE | re.IGNORECASE,
)
_SIGN_OFF = re.compile(
    r"^(?:(?:On|Am|Le|El|在) .{0,100}\d.{0,200}(?:\n.{0,200})?(?:wrote|schrieb.{0,200}|écrit ?|escribió|写道)[:：]"
    r"|--|_{10,}|Sent from my .{0,40}|Get Outlook for .{0,40}) *$",
    re.MULTILINE,
)
_FLAG_LINES = re.compile(r"(?: *--[a-z].*\n?)*")
AGAIN = "/humanize answer "  # how `cut_at_second` spells a further answer
# After an id. A dot or a dash that starts a word, as in `.env` and `-1`, is part of what was said.
ID_END = r"\b[`*]*(?:[.-](?=[^\W\d])|[ \t]*(?:[:：,]|[.-]+(?!\S)))?(?:\*+(?!\S))?\s*"
QUESTION = re.compile(rf" *[`*]*Q-?(\d+){ID_END}", re.IGNORECASE)


class Command(NamedTuple):
    name: str
    rest: str
    more: str


def find_command(comment: str) -> Command | None:
    """The command on the first line that starts with `/humanize`, outside quotes and code."""
    if "/humani" not in fold(comment).lower():
        return None
    lines = _latest_lines(comment)
    for number, name, rest in _commands(lines):
        return _with_flags_below(name, rest, _until_sign_off(_unquoted("\n".join(lines[number + 1 :]))))
    return None


def misplaced_command(text: str) -> str | None:
    """The name of what was meant as a command, in a comment where `find_command` finds none."""
    fenced = fenced_lines(text, unclosed=False) if "humani" in text.lower() else set()
    prose = "\n".join(line.strip() for number, line in enumerate(text.split("\n"), 1) if number not in fenced)
    found = _MISPLACED.search(fold(prose))
    return "".join(found.groups("")).lower() if found else None


def cut_at_second(command: Command) -> tuple[str, str | None]:
    """`more` up to a second command, and that command. A further answer of the same kind continues the first."""
    lines = command.more.split("\n")
    kind = command.name == "answer" and _kind_of_id(f"{command.rest}\n{command.more}".strip())
    for number, name, rest in _commands(lines):
        if not (name == "answer" and kind and kind == _kind_of_id(rest)):
            return "\n".join(lines[:number]).strip(), f"/humanize {name} {rest.strip()}".strip()
        lines[number] = f"{AGAIN}{rest.strip()}"
    return "\n".join(lines), None


def above_command(comment: str) -> str:
    """The comment's text above its command, or all of it if it has none."""
    lines = _latest_lines(comment)
    return "\n".join(lines[: next((number for number, _, _ in _commands(lines)), None)]).rstrip()


def own_words(comment: str, may_quote: str) -> str:
    """The writer's own words above any command. A reply may quote a stranger, so only quotes of `may_quote` stay."""
    text = _unquoted(above_command(comment), plain(may_quote))
    return _until_sign_off(text) or _until_sign_off("".join(_around(_SIGN_OFF, text)))  # written below the quote


def _latest_lines(comment: str) -> list[str]:
    return _around(_EARLIER_MAIL, visible(comment))[0].split("\n")


def _commands(lines: list[str]) -> Iterator[tuple[int, str, str]]:
    """The line number, the name and the rest of each command."""
    for token in _PARSER.parse("\n".join(lines)):
        is_prose = token.type == "paragraph_open" or (token.type == "heading_open" and token.markup in ("-", "="))
        for number in range(*token.map) if is_prose and token.map and not token.level else ():
            if match := _COMMAND.match(fold(lines[number])):
                rest = lines[number][match.end() :].replace(match[1] or "\0", "", 1)
                yield number, (match[2] or "help").lower(), rest


def _kind_of_id(text: str) -> str | None:
    return "DEC" if leading_decision(text) else "Q" if QUESTION.match(text) else None


def _unquoted(text: str, may_quote: str = "") -> str:
    """The text without its quotes, but for those from `may_quote`, which is in plain form."""
    lines = text.split("\n")
    quotes = (token.map for token in _PARSER.parse(text) if token.type == "blockquote_open" and token.map)
    for number in {number for span in quotes for number in range(*span)}:
        said = plain(lines[number]).strip("> ")
        if lines[number].lstrip().startswith(">") and not (said and said in may_quote):
            lines[number] = ""
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines))


def _until_sign_off(text: str) -> str:
    return _around(_SIGN_OFF, text)[0].strip()


def _around(mark: re.Pattern[str], text: str) -> tuple[str, str]:
    """The text before and after the first such mark outside code, where a bare `--` is no signature."""
    fenced = fenced_lines(text, unclosed=False) if mark.search(text) else set()  # an open one would swallow the mark
    number, position = 1, 0
    for match in mark.finditer(text):
        number, position = number + text.count("\n", position, match.start()), match.start()
        if number not in fenced:
            return text[:position], text[match.end() :]
    return text, ""


def _with_flags_below(name: str, rest: str, more: str) -> Command:
    """Joins the lines of flags below to the command. A wrapped `--budget 5` must not be passed over."""
    flags = _FLAG_LINES.match(more)
    assert flags
    return Command(name, " ".join([rest, *flags[0].splitlines()]).strip(), more[flags.end() :].strip())
