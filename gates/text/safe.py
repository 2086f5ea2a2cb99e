"""Keeps people's and agents' text from acting as anything but text."""

import re
from functools import lru_cache

from gates.text.hidden import displayed, without_invisible

JOINER = "\u2060"  # invisible, and enough to break a mention, a tag or a command
_CLOSING = re.compile(
    r"(?<![a-z0-9])((?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)[*_`:]*+)\s*+"
    r"(?=[\s:*_`\[<]*+(?:(?:[\w.-]+/[\w.-]+)?#\d|GH-\d|https?://\S{1,300}/(?:issues|pull)/\d))",
    re.IGNORECASE,
)
_LIVE = re.compile(
    r"(?<![a-z0-9])@(?=[\w&\\])"  # a mention
    r"|/(?=humanize)"
    r"|<(?=[a-z/!?])|!(?=\[)|&(?=#|commat)"  # a tag or one of our marks, an image, any of these as an entity
    r"|^[ \t]*:(?=:[a-z])|#(?=#\[)"  # an Actions command, should a log print the text
    r"|\[(?=skip[ -](?:ci|actions)\]|(?:ci|actions) skip\]|no ci\])|^skip(?=-checks:)",  # turns CI off for a commit
    re.IGNORECASE | re.MULTILINE | re.ASCII,
)


@lru_cache(maxsize=16)  # a plan is read again at every event
def visible(text: str, keep_lines: bool = False) -> str:
    """What a reader of the rendered issue saw. With `keep_lines`, each block starts on the line where it did."""
    source = re.sub("\r\n?", "\n", text.removeprefix("\ufeff"))
    return without_invisible(displayed(source, keep_lines))  # in this order: they change what is parsed


def inert(text: str) -> str:
    """Safe to post on GitHub or commit: no mention, command, tag, marker, image or closing keyword."""
    plain = _CLOSING.sub(r"\1 issue ", without_invisible(text))
    return _LIVE.sub(lambda match: match[0] + JOINER, plain)


def tail(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"[{len(text) - limit:,} earlier characters cut]\n{text[-limit:]}"


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]} [{len(text) - limit:,} more characters cut]"
