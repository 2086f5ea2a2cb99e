"""Keeps people's and agents' text from acting as anything but text."""

import re
import sys
from functools import lru_cache
from html.entities import html5

from gates.text.hidden import displayed, without_invisible
from gates.text.markdown import with_plain_code

JOINER = "\u2060"  # invisible, and enough to break a mention, a tag or a command
_KEYWORDS = ("closes", "closed", "close", "fixes", "fixed", "fix", "resolves", "resolved", "resolve")
_CLOSING = re.compile(  # as it is written or as it is shown: emphasis, escapes and entities count for nothing
    rf"(?<![a-z0-9])((?:{'|'.join('[*_~`]{0,6}'.join(word) for word in _KEYWORDS)})[*_`:]*+)\s*+"
    r"(?=(?:[\s:*_~`\[<>\\]|&#?\w{1,32};)*+(?:[^\[\]\n]{0,200}\]\(<?)?"
    r"(?:(?:[\w.\\-]+/[\w.\\-]+)?#[*_~`]*\d|GH\\?-\d|https?\\?:\S{1,300}/(?:issues|pull)\\?/\d))",
    re.IGNORECASE,
)
_COMMANDS = (  # bots read the source, so these act in code too
    r"(?<![a-z0-9.`])/(?=humani[sz]e)"  # ours, which is no command within a path or at the start of a span
    r"|^[ \t>]*+(?:[/!](?=[a-z][\w-]*+(?:\s|$))|(?=(?:bors|atlantis|digger)\b)\w)"  # other bots' commands
    r"|t(?=est\W+this\W+please)|\bo(?=k\W+to\W+test)"  # Jenkins takes these anywhere
    r"|<(?=!--)"  # a hidden mark, ours or another bot's
    r"|^[ \t]*:(?=:[a-z])|#(?=#\[)"  # an Actions command, should a log print the text
    r"|\[(?=skip[ -](?:ci|actions)\]|(?:ci|actions) skip\]|no ci\])|^skip(?=-checks:)"  # turns CI off for a commit
)
_MENTION = r"(?<![a-z0-9])@(?=[\w&\\]|\Z)"  # which also commands many bots
_MARKUP = r"<(?=[a-z/!?])|!(?=\[)|&(?=#)"  # a tag, an image, or anything live as an entity
_FLAGS = re.IGNORECASE | re.MULTILINE | re.ASCII
_LIVE = re.compile(f"{_MENTION}|{_COMMANDS}|{_MARKUP}", _FLAGS)
_LIVE_IN_CODE = re.compile(rf"{_MENTION}(?=(?:(\w+)\.\w)?)|{_COMMANDS}", _FLAGS)
_ENTITY = re.compile(r"&(?!amp;|lt;|gt;|quot;)(\w+;)")


@lru_cache(maxsize=16)  # a plan is read again at every event
def visible(text: str, keep_lines: bool = False) -> str:
    """What a reader of the rendered issue saw. With `keep_lines`, each block starts on the line where it did."""
    source = re.sub("\r\n?", "\n", text.removeprefix("\ufeff"))
    shown = with_plain_code(displayed(source, keep_lines), blocks=not keep_lines)
    return without_invisible(shown)  # last, since they change what is parsed


def inert(text: str) -> str:
    """Safe to post on GitHub or commit: no mention, command, tag, marker, image or closing keyword."""
    plain = _LIVE.sub(lambda match: match[0] + JOINER, closing_nothing(without_invisible(text)))
    return _ENTITY.sub(lambda match: f"&{JOINER}{match[1]}" if match[1] in html5 else match[0], plain)


def triggers(code: str) -> set[int]:
    """The place of one character in each part of the code that a bot, or GitHub in a commit, would act on.

    Any `@name` may be a bot's, but for a decorator from Python's own library, such as `@functools.cache`.
    """
    commands = {each.end() - 1 for each in _LIVE_IN_CODE.finditer(code) if each[1] not in sys.stdlib_module_names}
    return commands | {each.start() for each in _CLOSING.finditer(code)}


def closing_nothing(text: str) -> str:
    return _CLOSING.sub(r"\1 issue ", text)


def tail(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"[{len(text) - limit:,} earlier characters cut]\n{text[-limit:]}"


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]} [{len(text) - limit:,} more characters cut]"
