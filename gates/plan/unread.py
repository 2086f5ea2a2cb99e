"""Warnings on lists that could be criteria and were not read as such."""

import re
from bisect import bisect
from collections.abc import Iterator

from gates.plan.formats import gherkin
from gates.plan.formats.agent_plan import is_verification
from gates.plan.lines import EMOJI, Line, draft_range, tidied
from gates.plan.model import Plan
from gates.plan.sections import CRITERIA_TITLES, Outline, Section, is_elsewhere, is_test_label, named

_is_demanding = named(
    r"(?:(?:non-?)?functional |technical |renamed )?requirements|(?:acceptance |test )?scenarios|edge cases"
    r"|expected (?:behaviou?r|results?)|test(?:ing)? plan|must[ -]haves?|measurable outcomes|constraints"
)
_BOX = re.compile(r"(?:[\W\d_]|<[^<>]{0,80}>){0,20}?\[([ xX])\] +\S")
# A mark of its own, such as an emoji or `a)`, or else a demand.
_LIKE_A_CRITERION = re.compile(rf"{EMOJI}|:\w+: |\(?[a-z]\) |.*\b(?:must|shall)\b.*[^:]$")


def on_unread_lists(plan: Plan, outline: Outline, read: list[Section], left: list[Line], text: str) -> list[str]:
    """One warning for each list, at its first unread line. `left` is what the criteria's own sections left over."""
    if not plan.criteria:
        return []
    criteria = {each.line for each in plan.criteria}
    taken = {line.number for section in read for line in section.lines} | criteria
    candidates = [each for each in outline.sections(_could_be_criteria) if not each.remark]
    lists = [[line.number for line in each.lines if line.kind in ("item", "row")] for each in candidates]
    unread = [numbers for numbers in lists if numbers and taken.isdisjoint(numbers)]
    taken.update(*unread)
    rest = [line for line in outline.outside(is_elsewhere) if line.number not in taken]
    starts = [numbers[0] for numbers in unread] + [line.number for line in rest if line.scenario and read][:1]
    starts += [*_among(read, criteria), *_boxes(text, outline, read, rest), *_unfolded(outline, criteria)]
    starts += [each.tasks_follow for each in read if each.tasks_follow]
    starts += {line.group or -line.number: line.number for line in left[::-1] if line.number not in criteria}.values()
    return [
        f"Line {number}: what is listed here is not among the criteria, so no review rules on it. "
        "If it must hold, list it with them."
        for number in sorted(set(starts) - criteria)
    ]


def _could_be_criteria(title: str) -> bool:
    return _is_demanding(title) or is_verification(title) or any(each(title) for each in CRITERIA_TITLES[2:])


def _among(read: list[Section], criteria: set[int]) -> Iterator[int]:
    """Paragraphs that follow a list of criteria and look like more of them."""
    for section in (each for each in read if not each.remark):
        follows = False
        for line in section.lines:
            if line.number in criteria:
                follows = line.kind == "item"
            elif follows and line.kind == "text" and not (line.depth or line.continues or is_test_label(line.text)):
                yield from [line.number] if _LIKE_A_CRITERION.match(line.text[:400]) else []


def _boxes(text: str, outline: Outline, read: list[Section], rest: list[Line]) -> Iterator[int]:
    """The first of each run of checkboxes: any that is not a bullet among the criteria, and empty ones elsewhere."""
    parsed = {line.number: line for line in outline.lines}
    numbers, draft = list(parsed), draft_range(text)
    outside = {line.number for line in rest if line.depth < 2}
    inside = {line.number for each in read if not each.remark for line in [each.title, *each.lines]}
    last = -2
    for number, source in enumerate(tidied(text).split("\n"), 1):
        if "[" not in source or number in draft or not (box := _BOX.match(source)):
            continue
        if line := parsed.get(number):
            is_lost = box[1] == " " and number in outside
            is_lost |= number in inside and line.kind == "text" and not (line.depth or line.continues)
        else:  # in a quote, in code, or folded into a scenario
            above = parsed[numbers[at - 1]] if (at := bisect(numbers, number)) else None
            is_lost = bool(above and above.number in inside and not above.scenario and not source[0].isspace())
        if is_lost:
            yield from [number] if number > last + 1 else []
            last = number


def _unfolded(outline: Outline, criteria: set[int]) -> list[int]:
    """Beside scenarios that are criteria, the title of one whose steps could not be found."""
    if not any(line.scenario and line.number in criteria for line in outline.lines):
        return []
    titles = (line for line in outline.outside(is_elsewhere) if not line.scenario and gherkin.is_title(line))
    return [line.number for line in titles]
