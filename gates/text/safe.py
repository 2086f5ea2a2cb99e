"""Keeps people's and agents' text from acting as anything but text."""

import re
from functools import lru_cache
from html.entities import html5

from gates.text.hidden import displayed, without_invisible

JOINER = "\u2060"  # invisible, and enough to break a mention, a tag or a command
_KEYWORDS = ("closes", "closed", "close", "fixes", "fixed", "fix", "resolves", "resolved", "resolve")
_CLOSING = re.compile(  # as it is written or as it is shown: emphasis, escapes and entities count for nothing
    rf"(?<![a-z0-9])((?:{'|'.join('[*_~`]{0,6}'.join(word) for word in _KEYWORDS)})[*_`:]*+)\s*+"
    r"(?=(?:[\s:*_~`\[<>\\]|&#?\w{1,32};)*+(?:[^\[\]\n]{0,200}\]\(<?)?"
    r"(?:(?:[\w.\\-]+/[\w.\\-]+)?#[*_~`]*\d|GH\\?-\d|https?\\?:\S{1,300}/(?:issues|pull)\\?/\d))",
    re.IGNORECASE,
)
_LIVE = re.compile(
    r"(?<![a-z0-9])@(?=[\w&\\]|\Z)"  # a mention, which also commands many bots
    r"|/(?=humanize)"
    r"|^[ \t>]*+(?:[/!](?=[a-z][\w-]*+(?:\s|$))|(?=(?:bors|atlantis|digger)\b)\w)"  # other bots' commands
    r"|t(?=est\W+this\W+please)|\bo(?=k\W+to\W+test)"  # Jenkins takes these anywhere
    r"|<(?=[a-z/!?])|!(?=\[)|&(?=#)"  # a tag or one of our marks, an image, any of these as an entity
    r"|^[ \t]*:(?=:[a-z])|#(?=#\[)"  # an Actions command, should a log print the text
    r"|\[(?=skip[ -](?:ci|actions)\]|(?:ci|actions) skip\]|no ci\])|^skip(?=-checks:)",  # turns CI off for a commit
    re.IGNORECASE | re.MULTILINE | re.ASCII,
)
_ENTITY = re.compile(r"&(?!amp;|lt;|gt;|quot;)(\w+;)")


@lru_cache(maxsize=16)  # a plan is read again at every event
def visible(text: str, keep_lines: bool = False) -> str:
    """What a reader of the rendered issue saw. With `keep_lines`, each block starts on the line where it did."""
    source = re.sub("\r\n?", "\n", text.removeprefix("\ufeff"))
    return without_invisible(displayed(source, keep_lines))  # in this order: they change what is parsed


def inert(text: str) -> str:
    """Safe to post on GitHub or commit: no mention, command, tag, marker, image or closing keyword."""
    plain = _LIVE.sub(lambda match: match[0] + JOINER, closing_nothing(without_invisible(text)))
    return _ENTITY.sub(lambda match: f"&{JOINER}{match[1]}" if match[1] in html5 else match[0], plain)


def closing_nothing(text: str) -> str:
    return _CLOSING.sub(r"\1 issue ", text)


def tail(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"[{len(text) - limit:,} earlier characters cut]\n{text[-limit:]}"


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]} [{len(text) - limit:,} more characters cut]"
