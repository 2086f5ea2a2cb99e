"""Reads the ids and rulings in an agent's answer. Of two rulings on one thing, the worse stands.

A good ruling counts only under exactly one whole id. A bad one counts for every id that it may mean.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from gates.plan.spelling import leading_criterion, plain
from gates.protocol.answers import CriterionRuling, EarlierRuling, Response

Ruling = TypeVar("Ruling")
_CRITERIA = ("MET", "PARTIAL", "DEFERRED", "NOT_MET", "BLOCKED")  # each from best to worst
_FINDINGS = ("fixed", "withdrawn", "open")
_RESPONSES = ("fixed", "queued", "disputed")
_FINDING = re.compile(r"[\W_]*F[-_ #]{0,3}(\d{1,6})[\W_]*", re.IGNORECASE)
_PRIORITY = re.compile(r"\bP\d\b", re.IGNORECASE)
_NUMBER = re.compile(r"(?<!\d)(?<!\d\.)\d{1,6}")
_RANGE = re.compile(r"(\d{1,3}) ?(?:\.\.+|to|through|-(?= ?[A-Z])) ?(?:[A-Z]+[-_ ]?)?(\d{1,3})", re.IGNORECASE)


def on_criteria(rulings: Iterable[CriterionRuling]) -> dict[str, CriterionRuling]:
    return _worst(rulings, lambda each: _criteria(each.id, each.status == "MET"), lambda each: each.status, _CRITERIA)


def on_findings(rulings: Iterable[EarlierRuling]) -> dict[str, EarlierRuling]:
    return _worst(rulings, lambda each: _findings(each.id, each.status != "open"), lambda each: each.status, _FINDINGS)


def responses(given: Iterable[Response]) -> dict[str, Response]:
    return _worst(given, lambda each: _findings(each.finding, exactly=True), lambda each: each.action, _RESPONSES)


def finding_id(text: str | None) -> str:
    """`f1` and `**F-01**` are F-1. Empty for anything but one whole id."""
    found = _FINDING.fullmatch(plain(text or ""))
    return f"F-{int(found[1])}" if found else ""


def _worst(
    rulings: Iterable[Ruling], ids: Callable[[Ruling], list[str]], word: Callable[[Ruling], str], order: Sequence[str]
) -> dict[str, Ruling]:
    worst: dict[str, Ruling] = {}
    for ruling in rulings:
        for id in ids(ruling):
            if id not in worst or order.index(word(ruling)) > order.index(word(worst[id])):
                worst[id] = ruling
    return worst


def _criteria(text: str, exactly: bool) -> list[str]:
    words = plain(text)
    if exactly:
        found = leading_criterion(words)
        return [found.id] if found and not (found.part or found.note or found.text) else []
    starts = re.finditer("(?i)(?<![a-z])AC", words)
    named = [found.id for start in starts if (found := leading_criterion(words[start.start() :][:40]))]
    is_one = (found := leading_criterion(words)) and not re.match(r"(?i)[\W\d]*(?:and|to|through)?[\W]*\d", found.text)
    return named + [f"AC-{number}" for number in (_ranges(words) if is_one else _numbers(words))]


def _findings(text: str, exactly: bool) -> list[str]:
    if (id := finding_id(text)) or exactly:
        return [id] if id else []
    clauses = _PRIORITY.sub("", plain(text)).split(":")  # what follows the ids is talk about them
    return [f"F-{number}" for number in next(filter(None, map(_numbers, clauses)), [])]


def _numbers(words: str) -> list[int]:
    return [*map(int, _NUMBER.findall(words)), *_ranges(words)]


def _ranges(words: str) -> list[int]:
    return [number for first, last in _RANGE.findall(words) for number in range(int(first), int(last) + 1)]
