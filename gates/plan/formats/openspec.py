"""An OpenSpec spec, or a change to one: `### Requirement: name`, each with its scenarios."""

import re
from collections.abc import Iterator
from dataclasses import replace

from gates.plan.lines import Line
from gates.plan.sections import Outline, Section, title_of

_REQUIREMENT = re.compile(r"requirement ?\d* ?[:：] *(\S.*)", re.IGNORECASE)


def sections(outline: Outline) -> list[Section]:
    """A criterion for each scenario. A requirement that has none, or that is to be removed, is one itself."""
    found = []
    for title, name, lines, removed in _requirements(outline.lines):
        scenarios = [replace(line, text=f"{name}, {line.text}") for line in lines if line.scenario]
        statement = " ".join(line.text for line in lines if not line.scenario)
        text = f"{name} is removed. {statement}" if removed else f"{name}: {statement}"
        whole = Line("item", text.strip(": "), title.number, depth=1)
        found.append(Section(replace(title, kind="text"), [whole] if removed or not scenarios else scenarios))
    return found


def _requirements(lines: list[Line]) -> Iterator[tuple[Line, str, list[Line], bool]]:
    headings = [index for index, line in enumerate(lines) if line.kind == "heading"]
    removed = False
    for start, end in zip(headings, [*headings[1:], len(lines)], strict=False):
        if named := _REQUIREMENT.fullmatch(lines[start].text):
            yield lines[start], named[1], lines[start + 1 : end], removed
        elif lines[start].level <= 2:
            removed = title_of(lines[start]) == "removed requirements"
