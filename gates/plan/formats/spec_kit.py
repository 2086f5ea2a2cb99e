"""A Spec Kit spec: its user stories' acceptance scenarios, its functional requirements and its success criteria."""

from gates.plan.sections import Outline, Section, named

_is_scenarios = named(r"acceptance scenarios?")
_is_binding = named(r"acceptance scenarios?|functional requirements|success criteria")


def sections(outline: Outline) -> list[Section]:
    return outline.sections(_is_binding) if outline.sections(_is_scenarios) else []
