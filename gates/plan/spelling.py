"""The many ways in which people type the same id or word."""

import re
from typing import NamedTuple

_FOLD = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans("‐‑‒–—―−【】。、’", "-------[].,'")
_DECORATION = re.compile(r"[*_`]+|</?(?:b|strong|em|i|u|h[1-6]|summary|details|p)\b[^<>]{0,40}>", re.IGNORECASE)
_LEAD = r"(?:[^\w~<]|_|<(?:b|strong)>){0,12}"  # emphasis, brackets, an emoji
_CRITERION = re.compile(
    _LEAD + r"AC(?:[-_ #]{0,3}(?P<number>\d{1,6})|[-_ ](?P<letters>[A-Z]{1,8}-?)(?P<serial>\d{1,6})|-(?P<letter>[A-Z]))"
    r"(?P<part>(?:[.-]\d{1,3}){0,4}(?:(?<=\d)\.?(?-i:[a-z]))?)(?![A-Z0-9])",
    re.IGNORECASE,
)
_DECISION = re.compile(_LEAD + r"DEC[-_ #]{0,3}(\d{1,6})(?![A-Z0-9])", re.IGNORECASE)
_UP_TO_MARK = r"(?P<close>(?:[*_`\])]|</\w+>){0,6})\s*(?P<note>[*_]{0,3}[(\[][^()\[\]]{1,80}[)\]](?!\()[*_]{0,3})?\s*"
_PAST_MARK = r"(?:[*_]{1,3}(?=\s|$))?\s*"
_AFTER_ID = re.compile(rf"{_UP_TO_MARK}(?P<mark>[:.|=]|-+(?=\s)|,)?{_PAST_MARK}")
_BEFORE_ANSWER = re.compile(rf"{_UP_TO_MARK}(?P<mark>[:|=,]|(?<!\s)\.|\.(?!\S)|-+(?=\s))?{_PAST_MARK}")
_PLACEHOLDER = re.compile(
    r"[\W_]*|<[^<>]*>\.?|\[[^\[\]]*\]\.?|\{+[^{}]*\}+\.?|\(?(?:tb[dac]|todo|fixme|placeholder|待定|待补充)(?:\)|\s*[:(.-].*)?"
    r"|x{3,}|n/?a|none\.?|no response|to be (?:defined|determined|decided|written|added|filled in)\b.*"
    r"|(?:acceptance )?criteri(?:on|a) ?\d*|lorem ipsum.*|fill (?:this |me )?in\.?",
    re.IGNORECASE,
)
_OPTIONAL = (
    r"(?:optional(?:e|es)?|opcional|facultatif|(?:nice[ -]to|could)[ -]haves?|stretch(?: goals?)?|not required"
    r"|non-?blocking|可选项?|可選|选做|任意|선택|необязательно|اختياري)"
)
_MARKED = rf"[(\[]\s*(?:[^()\[\]]{{0,40}}[,;]\s*)?{_OPTIONAL}\s*(?:(?:[,;:]|- )[^()\[\]]{{0,80}})?[)\]]"
_OPTIONAL_FIRST = re.compile(rf"{_MARKED}|{_OPTIONAL}\s*(?::|- |\.?$)", re.IGNORECASE)
_OPTIONAL_LAST = re.compile(
    rf"(?:[(\[][^()\[\]]*?(?<!not )\b{_OPTIONAL}\b[^()\[\]]*[)\]]|(?: -|(?<=\.)) {_OPTIONAL})[.:]?$", re.IGNORECASE
)
_BARE_MARK = re.compile(rf"\W*{_OPTIONAL}\W*", re.IGNORECASE)
_INPUT = re.compile(r"\b(?:arg(?:ument)?|param(?:eter)?|field|flag|option)s?\b", re.IGNORECASE)
# What else a mark at the end could be about: a thing that is brought in, a name right before it, or an input.
_RIVAL = re.compile(
    r"""[,;:()]|[`"'”]$|\w_\w+$|(?:^| )--?\w\S*$|\b(?:an?|and|or|with|plus|takes?|accepts?)\b"""
    rf"|{_INPUT.pattern}",
    re.IGNORECASE,
)
_DESCRIBES = re.compile(r"blocking|required", re.IGNORECASE)  # marks that are also said of what software does
_OPTIONAL_GROUP = re.compile(
    rf"[\W\d]*{_OPTIONAL}(?: (?:acceptance )?criteria| goals| items)?(?: ?\([^()]*\))?\W*", re.IGNORECASE
)


class LineWithId(NamedTuple):
    """A line that starts with an id."""

    id: str
    part: str  # the `.1` of a sub-criterion
    note: str  # what stands in brackets after the id
    text: str
    defines: bool  # punctuation sets the id apart, so this is no mere mention


def fold(text: str) -> str:
    """Full-width characters and dashes as ASCII. Positions stay the same."""
    return text if text.isascii() else text.translate(_FOLD)


def plain(text: str) -> str:
    """Folded, and without emphasis: for comparing, not for showing."""
    return " ".join(_DECORATION.sub("", fold(text)).split())


def leading_criterion(text: str) -> LineWithId | None:
    match = _CRITERION.match(fold(text))
    return _labelled(text, match.end(), _canonical(match), match["part"]) if match else None


def leading_decision(text: str) -> LineWithId | None:
    match = _DECISION.match(fold(text))
    return _labelled(text, match.end(), f"DEC-{int(match[1])}", "") if match else None


def answered_decision(text: str) -> LineWithId | None:
    """Reads an id as `leading_decision` does, but the dot of `DEC-1 .env` belongs to the answer."""
    match = _DECISION.match(fold(text))
    return _labelled(text, match.end(), f"DEC-{int(match[1])}", "", _BEFORE_ANSWER) if match else None


def criterion_id(text: str) -> str:
    """The top-level id behind `ac1` or `AC-1.2`. Anything else comes back as it was."""
    found = leading_criterion(text.strip())
    return found.id if found and not found.text else text.strip()


def mentioned_criteria(text: str) -> list[str]:
    return [found.id for word in re.split(r"[\s,;/]+", fold(text)) if (found := leading_criterion(word))]


def is_placeholder(text: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(plain(text)))


def marks_optional(text: str) -> bool:
    """Whether the text has a mark that can only be about all of it: at its start, or alone after a plain statement."""
    if _OPTIONAL_FIRST.match(plain(text)):
        return True
    ending = fold(text).replace("*", "").strip("_ ").replace("_(", "(").replace(")_", ")")[-400:]
    if not (mark := _OPTIONAL_LAST.search(ending)):
        return False
    statement = ending[: mark.start()].rstrip()
    has_rival = _RIVAL.search(statement) or _DESCRIBES.search(mark[0])
    return is_optional_mark(mark[0]) and (statement.endswith(".") or not has_rival)


def ends_as_optional(text: str) -> bool:
    """Whether the text ends in something like a mark, whatever that is about."""
    return bool(_OPTIONAL_LAST.search(plain(text)[-400:]))


def is_optional_mark(text: str) -> bool:
    return bool(_BARE_MARK.fullmatch(plain(text)))


def names_an_input(text: str) -> bool:
    return bool(_INPUT.search(plain(text)))


def names_optional_group(title: str) -> bool:
    return bool(_OPTIONAL_GROUP.fullmatch(plain(title))) or marks_optional(title)


def _canonical(match: re.Match[str]) -> str:
    if match["letter"]:
        return f"AC-{match['letter'].upper()}"
    return f"AC-{(match['letters'] or '').upper()}{int(match['number'] or match['serial'])}"


def _labelled(text: str, end: int, id: str, part: str, gap: re.Pattern[str] = _AFTER_ID) -> LineWithId:
    after = gap.match(fold(text), end)
    assert after
    rest = text[after.end() :].strip()
    for marks in ("**", "__"):
        if text.startswith(marks) and marks not in text[2 : after.end()]:  # emphasis that began before the id
            rest = rest.replace(marks, "", 1)
    defines = after["mark"] != "," and bool(after["mark"] or after["note"] or after["close"] or not rest)
    return LineWithId(id, part, after["note"] or "", rest, defines)
