"""The plan that a coding agent writes before it starts. Its section on verification says when the work is done."""

from gates.plan.sections import Outline, Section, named

is_verification = named(r"verification(?: plan| steps| checklist)?|how to verify|(?:testing (?:and|&) )verification")


def sections(outline: Outline) -> list[Section]:
    """The sections on verification, if a bullet there is not ticked.

    A bug form may have such a section too, of boxes that its reporter has ticked.
    """
    found = outline.sections(is_verification)
    return found if any(line.kind == "item" and not line.ticked for each in found for line in each.lines) else []
