"""Which lessons and pages of knowledge bear on a turn. None is better than a weak match."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath

from pydantic import Field

from gates.lessons.file import Lesson
from gates.model import Model
from gates.text.stems import stems

MOST_PICKED = 6
_EVERYWHERE = re.compile(r"\W*(all|any|every(thing|where)|global|(project|repo(sitory)?)[ -]wide)\W*", re.IGNORECASE)
_COMMON = re.compile(
    r"a(ll|ny|nd|re)|but|can|code|does|each|f(or|rom|iles?)|ha(s|ve)|i(ndex|nto|ts)|must|not|only|readme|s(hould|rc)"
    r"|th(e|at|is|en|an|ey)|use[sd]?|w(as|ith|hen|hich|ill)|\d+"
)


class Briefing(Model):
    """The app's words for a job that picks lessons."""

    topic: str  # what the turn is about
    question: str  # for the selector; the catalogue follows it
    heading: str  # for the agent; what was picked follows it


class Selection(Model):
    ids: list[str] = Field(description="Ids from the catalogue, best first. Empty if none clearly applies.")
    rationale: str = Field("", description="One sentence.")


@dataclass(frozen=True)
class Selectable:
    id: str
    scope: str  # where it says that it applies
    about: str
    text: str


def of_lesson(lesson: Lesson) -> Selectable:
    about = " ".join(lesson.fields.get(name, "") for name in ("Problem Description", "Root Cause"))
    return Selectable(lesson.id, lesson.fields.get("Scope", ""), about, lesson.text)


def of_page(path: str, text: str) -> Selectable:
    heading = re.search(r"^#+ (.+)", text, re.MULTILINE)
    title = heading[1] if heading else PurePosixPath(path).stem
    return Selectable(path, title, text[:400], f"## Page: {path}\n{text}")


def ranked(candidates: Sequence[Selectable], topic: str) -> list[tuple[float, Selectable]]:
    wanted = _words(topic)
    return sorted(((_score(each, wanted), each) for each in candidates), key=lambda pair: -pair[0])


def by_keywords(candidates: Sequence[Selectable], topic: str) -> list[Selectable]:
    return [each for score, each in ranked(candidates, topic) if score >= 0.5][:MOST_PICKED]


def by_ids(candidates: Sequence[Selectable], ids: Sequence[str]) -> list[Selectable]:
    """The candidates with these ids. A selector may name things that do not exist."""
    known = {each.id: each for each in candidates}
    return [known[id] for id in dict.fromkeys(map(str.strip, ids)) if id in known][:MOST_PICKED]


def overlap(one: str, other: str) -> float:
    """The share of their words that two texts have in common."""
    ours, theirs = _words(one), _words(other)
    return len(ours & theirs) / len(ours | theirs) if ours else float(one == other)


def _score(candidate: Selectable, wanted: set[str]) -> float:
    """How well the candidate fits the topic.

    The topic must hold half of one of the places in the scope, or half of the description.
    """
    if _EVERYWHERE.fullmatch(candidate.scope):
        return 0.5
    places = [_words(place) for place in re.split(r"[,;\n]", candidate.scope)]
    in_scope = [len(words & wanted) / len(words) for words in places if len(words & wanted) >= min(len(words), 2) > 0]
    about = _words(candidate.about)
    return max([*in_scope, len(about & wanted) / max(len(about), 6)])


@lru_cache(4096)  # suggestions are compared in pairs
def _words(text: str) -> set[str]:
    words = (word for word in re.findall(r"[^\W_]{3,}", text.lower()) if not _COMMON.fullmatch(word))
    return stems(words)
