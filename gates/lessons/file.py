"""The lessons file, in the format of the Humanize plugin's BitLesson: reading it, adding to it and merging it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count

from markdown_it import MarkdownIt

from gates.model import Model
from gates.text.safe import visible

LESSONS_PATH = ".humanize/bitlesson.md"
LESSON_ID = re.compile(r"BL-[0-9]{8}-[A-Za-z0-9._-]+")
FIELDS = (
    "Lesson ID",
    "Scope",
    "Problem Description",
    "Root Cause",
    "Solution",
    "Constraints",
    "Validation Evidence",
    "Source Rounds",
)
_HEADING = re.compile(r"[\s#*_]*Lesson\s*[:：](.*)", re.IGNORECASE)
_FIELD = re.compile(rf"^[ \t*_+-]*({'|'.join(FIELDS)})[*_ ]*[:：](?:\*\*|__)?", re.IGNORECASE | re.MULTILINE)
_BLANK = re.compile(r"\s*(\[[^\]]*\]|<[^>]*>)?\s*")
_WRAPPING = " \t\n`*#"


@dataclass(frozen=True)
class Lesson:
    id: str
    text: str  # the whole entry, as it stands in the file
    fields: Mapping[str, str]

    @property
    def missing(self) -> list[str]:
        return [name for name in FIELDS if is_blank(self.fields.get(name, ""))]


class LessonFacts(Model):
    """The lessons file at a turn's head."""

    missing: dict[str, list[str]] = {}  # for every lesson, the fields that it leaves unfilled
    changed: list[str] = []  # by this turn
    changed_in_pull: list[str] = []


def is_blank(text: str) -> bool:
    """Empty, or a template's `[...]` or `<...>`."""
    return _BLANK.fullmatch(text) is not None


def read_lessons(text: str) -> dict[str, Lesson]:
    return {lesson.id: lesson for lesson in _split(text)[1]}


def lesson_facts(head: str, start: str, base: str) -> LessonFacts:
    lessons = read_lessons(head)

    def changed_since(old: str) -> list[str]:
        before = {id: lesson.text.split() for id, lesson in read_lessons(old).items()}
        return [id for id, lesson in lessons.items() if before.get(id) != lesson.text.split()]

    missing = {id: lesson.missing for id, lesson in lessons.items()}
    return LessonFacts(missing=missing, changed=changed_since(start), changed_in_pull=changed_since(base))


def write_lesson(id: str, *values: str) -> str:
    """A lesson's entry in the file.

    `values` are the fields after the id. Each is put on one line, so that none can start an entry of its own.
    """
    lines = [f"{name}: {' '.join(visible(value).split())}" for name, value in zip(FIELDS, (id, *values), strict=True)]
    return "\n".join([f"## Lesson: {id}", *lines])


def merge_lessons(base: str, ours: str, theirs: str) -> str:
    """Merges two versions of the file.

    Never conflicts. `theirs` is the base branch. Where both sides wrote one id differently, both entries stay.
    """
    (old_intro, old), (our_intro, mine), (their_intro, other) = (_texts(text) for text in (base, ours, theirs))
    merged: dict[str, str] = {}
    for id in other | mine:
        was, our, their = old.get(id), mine.get(id), other.get(id)
        if our and their and len({was, our, their}) == 3:
            free = next(name for n in count(2) if (name := f"{id}-{n}") not in other | mine)
            merged |= {id: their, free: our.replace(id, free)}
        elif kept := (their if our == was else our if their == was else our or their):
            merged[id] = kept
    intro = our_intro if their_intro == old_intro else their_intro
    text = "\n\n".join(filter(None, [intro, *merged.values()])) + "\n"
    return text.replace("\n", "\r\n") if "\r\n" in theirs else text


def _texts(text: str) -> tuple[str, dict[str, str]]:
    intro, lessons = _split(text)
    texts: dict[str, str] = {}
    for lesson in lessons:  # an id that is used twice keeps both of its entries
        texts[lesson.id] = f"{texts.get(lesson.id, '')}\n\n{lesson.text}".strip()
    return intro, texts


def _split(text: str) -> tuple[str, list[Lesson]]:
    lines = re.split(r"\r\n?|\n", text.removeprefix("\ufeff"))
    starts = [*_starts(lines), len(lines)]
    entries = ("\n".join(lines[first:last]).strip() for first, last in zip(starts, starts[1:], strict=False))
    return "\n".join(lines[: starts[0]]).strip(), [_lesson(entry) for entry in entries]


def _starts(lines: list[str]) -> Iterator[int]:
    """The lines on which lessons begin.

    The plugin's own file shows the format in a code fence, and that is no lesson.
    """
    for token in MarkdownIt().disable("inline").parse("\n".join(lines)):
        if token.type == "heading_open" and token.map and _HEADING.match(lines[token.map[0]]):
            yield token.map[0]


def _lesson(entry: str) -> Lesson:
    heading, _, body = entry.partition("\n")
    names = {name.lower(): name for name in FIELDS}
    parts = _FIELD.split(visible(body))
    fields = {names[name.lower()]: value.strip() for name, value in zip(parts[1::2], parts[2::2], strict=True)}
    named = fields.get("Lesson ID", "").strip(_WRAPPING) or _HEADING.sub(r"\1", heading).strip(_WRAPPING)
    return Lesson(named.partition("\n")[0], entry, fields)
