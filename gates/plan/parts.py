"""Finds the parts of a plan: the groups of criteria under `Part 1: title`, `Part 2: title` and so on."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from gates.plan.lines import Line, draft_range, tidied
from gates.plan.model import Criterion, Plan, PlanPart
from gates.plan.sections import rank
from gates.plan.spelling import fold, plain

MOST_PARTS = 50  # GitHub gives an issue 100 sub-issues, and a part that is started afresh takes another
_TITLE = re.compile(
    r"(?:[\W_]|<\w+>){0,12}(?:part[ #-]{0,2}(\d{1,4})|第 ?(\d{1,4}) ?部分)"
    r"(?: ?(?:of|/) ?\d+)?(?!\.?\d)(?:[\s*_:.,)-]+|$)",
    re.IGNORECASE,
)
_LOOKALIKE = re.compile(
    r"(?:[\W\d_]|<\w+>){0,12}part (?:\d{1,4}|[a-z]{1,6})[\s*_]{0,4}(?:[:(–—-]|\.\s|$)", re.IGNORECASE
)
_TICK = re.compile(r"^(\s*[-*+] )\[[xX]\]")


class _Span(NamedTuple):
    """A part's heading, with the lines below it."""

    number: int
    title: str
    line: int
    below: range


def add_parts(plan: Plan, lines: list[Line], text: str) -> None:
    """Gives the plan its parts, with any problems and warnings about them. One part alone makes no series."""
    if any(map(_heading, lines)):
        _add_headed(plan, lines, text)
    plan.warnings += _on_lookalikes(plan, lines)


def ids_to_keep(earlier: Plan, edited: Plan) -> dict[int, str]:
    """The id of each criterion that an edit has left as it was in its part, by its line in the edited plan.

    Counting afresh would give new ids to all that follows a new criterion, and so change every part above it.
    """
    ids = defaultdict(list)
    for title, criterion in _placed(earlier):
        ids[title, criterion.text].append(criterion.id)
    return {each.line: ids[title, each.text].pop(0) for title, each in _placed(edited) if ids[title, each.text]}


def _placed(plan: Plan) -> Iterator[tuple[str, Criterion]]:
    return ((part.title, each) for part in plan.parts for each in plan.of_part(part).criteria)


def _on_lookalikes(plan: Plan, lines: list[Line]) -> list[str]:
    """A warning of what is meant as a part, in any form, and is not read as one."""
    named = [each for each in lines if _heading(each) or _LOOKALIKE.match(fold(each.text)) or _is_by_part(each)]
    how = "put each part's criteria under a heading such as `### Part 1: title`, below `## Acceptance Criteria`."
    if plan.parts:
        inside = range(plan.parts[0].line, max(each.line for each in plan.criteria))
        unread = (each for each in named if each.number in inside and not (_heading(each) or each.cells))
        return [f"Line {each.number}: this starts no part. If it should, {how}" for each in unread]
    whole = f"these are not read as parts, so the work would be one pull request. To get one for each, {how}"
    return [f"Line {named[0].number}: {whole}"] if len(named) > 1 else []


def _is_by_part(line: Line) -> bool:
    return line.kind == "row" and "part" in (plain(each).lower() for each in line.columns)


def _add_headed(plan: Plan, lines: list[Line], text: str) -> None:
    source = tidied(text).split("\n")
    spans = list(_spans(lines, draft_range(text).start or len(source) + 1))
    filled = [span for span in spans if any(each.line in span.below for each in plan.criteria)]
    if len(filled) > MOST_PARTS:
        plan.problems.append(f"There are {len(filled)} parts, and the limit is {MOST_PARTS}. Join some of them.")
    elif len(filled) > 1:
        plan.parts = _parts(plan, filled, source)
        plan.problems += _problems(plan)
        plan.warnings += _warnings(spans, filled)


def _heading(line: Line) -> re.Match[str] | None:
    found = _TITLE.match(fold(line.text))
    return found if found and rank(line) else None


def _spans(lines: list[Line], end: int) -> Iterator[_Span]:
    for index, line in enumerate(lines):
        if found := _heading(line):
            title = re.sub(r"(?:[\s*_:：]|</\w+>){1,20}$", "", line.text[found.end() :][:200])
            stop = next((each.number for each in lines[index + 1 :] if _ends(line, each)), None)
            below = range(line.number + 1, stop or max(end, lines[-1].number + 1))
            yield _Span(int(found[1] or found[2]), title, line.number, below)


def _ends(heading: Line, line: Line) -> bool:
    """Whether the line ends the part. A criterion may be a heading itself, of any level."""
    is_as_high = line.kind == "heading" and line.level <= (rank(heading) or 0)
    return bool(_heading(line)) or (is_as_high and not re.match(r"\W*AC\W*\d", line.text, re.IGNORECASE))


def _parts(plan: Plan, spans: list[_Span], source: list[str]) -> list[PlanPart]:
    criteria = [[each.id for each in plan.criteria if each.line in span.below] for span in spans]
    tasks = [[each.line for each in plan.tasks if set(each.criteria) & set(ids)] for ids in criteria]
    owned = [{*span.below, *rows} for span, rows in zip(spans, tasks, strict=True)]
    taken = {span.line for span in spans}.union(*owned)
    shared = _digest(source, set(range(1, len(source) + 1)) - taken)
    return [
        PlanPart(
            title=span.title or f"Part {span.number}",
            criteria=ids,
            line=span.line,
            digest=_digest(source, numbers, span.title, *ids),
            shared=shared,
        )
        for span, ids, numbers in zip(spans, criteria, owned, strict=True)
    ]


def _digest(source: list[str], numbers: set[int], *more: str) -> str:
    """A hash of those lines. Neither a tick nor a blank line is an edit."""
    texts = (_TICK.sub(r"\1[ ]", source[number - 1].rstrip()) for number in sorted(numbers))
    return hashlib.sha256("\n".join([*more, *filter(None, texts)]).encode(errors="replace")).hexdigest()[:32]


def _problems(plan: Plan) -> Iterator[str]:
    placed = {id for part in plan.parts for id in part.criteria}
    for criterion in plan.criteria:
        if criterion.id not in placed:
            yield f"Line {criterion.line}: {criterion.id} is in no part, so nothing would build it. Move it into one."
    first: dict[str, PlanPart] = {}
    for part in plan.parts:
        if (twin := first.setdefault(part.title, part)) is not part:
            yield f"Line {part.line}: this part has the title of the one on line {twin.line}. Give each its own."


def _warnings(spans: list[_Span], filled: list[_Span]) -> Iterator[str]:
    numbers = [span.number for span in filled]
    for span in spans:
        if span.number not in numbers:
            yield f"Line {span.line}: part {span.number} has no criteria, so it is not built."
    for place, span in enumerate(filled, 1):
        if span.number != place:
            yield f"Line {span.line}: parts are built in the order in which they stand, so this one is part {place}."
            return
