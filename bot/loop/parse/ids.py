"""The ids that a command names: findings, questions, decisions and suggestions."""

import re

from bot.loop.parse.comments import ID_END
from gates.plan.spelling import fold

_AND = r"(?:[\s,;&+/]|and\b)*"
_ENDS_A_LIST = re.compile(r"[:.\n-]")  # as in `F-1: F-2 covers it`
_ID = re.compile(
    r"(?<!\w)(F|Q|DEC|S)-? ?(\d{1,6})\b((?:(?:[ ,&+/.-]|and\b|to\b|through\b)++\d{1,6}\b)*)", re.IGNORECASE
)


def leading_ids(text: str, kind: str, bare: bool = False) -> tuple[list[str], str]:
    """The list of ids that `text` starts with, and the words after it. With `bare`, a number alone is an id too."""
    prefix = rf"(?:{kind}-? ?|#)?" if bare else rf"{kind}-?"
    one = re.compile(rf"{_AND}[`*]*{prefix}(\d{{1,6}}){ID_END}", re.IGNORECASE)
    ids, position, folded = [], 0, fold(text)
    while match := one.match(folded, position):
        ids.append(f"{kind}-{int(match[1])}")
        position = match.end()
        if _ENDS_A_LIST.search(match[0], match.end(1) - match.start()):
            break
    return list(dict.fromkeys(ids)), text[position:]


def ids_to_adopt(text: str) -> tuple[list[str], str]:
    """The findings, or else the suggestions, that `text` starts with, and the words after them."""
    findings = leading_ids(text, "F")
    return findings if findings[0] else leading_ids(text, "S", bare=True)


def mentioned_ids(text: str) -> list[str]:
    """Every id in the text. The numbers that run on from one, as in `F-1 and 2`, count as more of its kind."""
    return [
        f"{kind.upper()}-{int(number)}"
        for kind, first, more in _ID.findall(fold(text))
        for number in (first, *re.findall(r"\d+", more))
    ]
