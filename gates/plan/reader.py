"""The one reader of plans, for the app and for `humanize-bot plan check`."""

import re
from collections.abc import Iterator, Mapping

from gates.limits import PLAN_BYTES
from gates.plan.advice import advise, on_drawings
from gates.plan.comments import has_markers
from gates.plan.criteria import FoundCriteria, find_criteria
from gates.plan.decisions import find_decisions
from gates.plan.formats import agent_plan, gherkin, openspec, spec_kit
from gates.plan.lines import read_lines, with_newlines
from gates.plan.model import Plan
from gates.plan.parts import add_parts, ids_to_keep
from gates.plan.sections import CRITERIA_TITLES, Outline, Section, is_elsewhere
from gates.plan.spelling import leading_criterion
from gates.plan.tasks import find_tasks
from gates.plan.unread import on_unread_lists
from gates.text.markdown import fenced_lines

LISTED = 20  # problems or warnings; more would bury the first
TOO_LARGE = f"The plan is over the limit of {PLAN_BYTES >> 20} MB. Split it into smaller plans."
_HOW = "one bullet for each, such as `- AC-1: what must be true`."


def read_plan(text: str, earlier: Plan | None = None) -> Plan:
    """The plan in the text. As an edit of `earlier`, a series, its criteria that have no ids keep those they had."""
    plan = _read(text, {})
    return _read(text, ids_to_keep(earlier, plan)) if earlier and plan.parts else plan


def _read(text: str, kept_ids: Mapping[int, str]) -> Plan:
    if len(text.encode(errors="replace")) > PLAN_BYTES:
        return Plan(problems=[TOO_LARGE])
    if "\0" in text:
        return Plan(problems=["The plan is not UTF-8 text. Save it as UTF-8."])
    outline = Outline(gherkin.with_scenarios(read_lines(text), text))
    sections, found = _criteria(outline, text, kept_ids)
    if not found.criteria and re.search(r"^(?: {4}|\t|>)", text, re.MULTILINE):
        lenient = Outline(gherkin.with_scenarios(read_lines(text, lenient=True), ""))
        if (again := _criteria(lenient, "", kept_ids))[0] and again[1].criteria and (sections or not outline.lines):
            outline, (sections, found) = lenient, again
    plan = Plan(criteria=found.criteria, decisions=find_decisions(outline), tasks=find_tasks(outline))
    plan.problems = found.problems if found.criteria else [_why_none(text, sections)]
    plan.attempted = bool(found.criteria) or any(line.kind == "item" for each in sections for line in each.lines)
    unread = on_unread_lists(plan, outline, sections, found.unread, text)
    add_parts(plan, outline.lines, text)
    plan.warnings = _first(found.warnings + unread + plan.warnings + advise(plan, outline.lines)) + on_drawings(text)
    if has_markers(text):
        plan.warnings.append("The plan still has comments in it. `/humanize refine` works them in.")
    plan.problems = _first(plan.problems)
    return plan


def _criteria(outline: Outline, text: str, kept_ids: Mapping[int, str]) -> tuple[list[Section], FoundCriteria]:
    if sections := next(filter(None, _titled(outline)), None):
        return sections, find_criteria(sections, kept_ids)
    lines = outline.outside(is_elsewhere)
    found = find_criteria([Section(lines[0], lines)], kept_ids, ids_only=True) if lines else FoundCriteria()
    if found.criteria:
        return [], found
    scenarios = [line for line in lines if line.scenario]
    sections = openspec.sections(outline) or [Section(line, [line]) for line in scenarios]
    sections = sections or agent_plan.sections(outline, text)
    return sections, find_criteria(sections, kept_ids) if sections else found


def _titled(outline: Outline) -> Iterator[list[Section]]:
    """The sections that may hold criteria, in order of trust.

    A Spec Kit spec's success criteria are only a part of it.
    """
    yield from map(outline.sections, CRITERIA_TITLES[:2])
    yield spec_kit.sections(outline)
    yield from map(outline.sections, CRITERIA_TITLES[2:])


def _why_none(text: str, sections: list[Section]) -> str:
    source = with_newlines(text).split("\n")
    for number in sorted(fenced_lines(text)):
        if label := leading_criterion(source[number - 1]):
            return f"Line {number}: no acceptance criteria, since {label.id} is inside a code block. Move it out."
    if sections:
        return f"Line {sections[0].title.number}: no acceptance criteria are listed under this heading. Add {_HOW}"
    last = len(text.rstrip().splitlines()) or 1
    return (
        f"Line {last}: the plan ends with no acceptance criteria. Add the heading `## Acceptance Criteria` and {_HOW}"
    )


def _first(messages: list[str]) -> list[str]:
    return messages if len(messages) <= LISTED else [*messages[:LISTED], f"And {len(messages) - LISTED:,} more."]
