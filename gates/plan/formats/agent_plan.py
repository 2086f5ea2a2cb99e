"""The plan that a coding agent writes before it starts. Its section on verification says when the work is done."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from gates.plan.lines import Line, code_blocks, tidied
from gates.plan.sections import Outline, Section, named
from gates.plan.spelling import is_placeholder, leading_criterion, plain
from gates.text.markdown import fenced_lines

is_verification = named(r"verification(?: plan| steps| checklist)?|how to verify|(?:testing (?:and|&) )verification")
_is_of_a_plan = named(
    r"(?:(?:proposed|recommended|implementation|key|code) )?(?:changes?|approach|plan|steps|design|implementation)"
    r"|context|(?:critical |key )?files(?: to \w+| changed| modified)?"
)
_is_of_a_report = named(r".*\brepro(?:duce|duction)?\b.*|what happened|(?:actual|current) (?:behaviou?r|results?)")
_OUTCOME = re.compile(r"(?i)(?:(?:it|this|that|they|these|all|both|you|output) )?(?:expect|should|must)")
_REMARK = re.compile(r"(?i)(?:notes?|no response|none|n/a)\W*(?::|$)")
CODE_LINES = 12  # of one block. The agents read the rest in the plan


def sections(outline: Outline, text: str) -> list[Section]:
    """The sections on verification, with each of their steps as a bullet.

    A bug report may have such a section too, of ticked boxes or of what its reporter tried. Those are no criteria.
    """
    found = outline.sections(is_verification)
    if listed := [line for each in found for line in each.lines if line.kind in ("item", "row")]:
        return [] if all(line.ticked for line in listed) else _made_whole(outline, found, text)
    if not (found and outline.sections(_is_of_a_plan)) or outline.sections(_is_of_a_report):
        return []
    steps = list(_steps(_parts(outline, found, text)))
    return [Section(found[0].title, steps)] if steps else []


def _made_whole(outline: Outline, found: list[Section], text: str) -> list[Section]:
    """Gives a bullet such as `Run:` the code below it, and a row its check as well as its outcome."""
    source, fenced = tidied(text).split("\n"), fenced_lines(text)
    starts = [line.number for line in outline.lines] + [len(source) + 1]
    ends = dict(pairwise(starts))

    def whole(line: Line) -> Line:
        if line.kind == "row" and not any(map(leading_criterion, line.cells[:2])):
            cells = [cell for cell in line.cells if cell and not cell.rstrip(".").isdigit()]
            return Line("item", ": ".join(cells), line.number, depth=1)
        if line.kind != "item" or not line.text.rstrip("*_").endswith(":"):
            return line
        code = [source[number - 1] for number in range(line.number, ends[line.number]) if number in fenced]
        inline = _inline("\n".join(each for each in code if not each.lstrip().startswith(("```", "~~~"))))
        return replace(line, text=f"{line.text} {inline}".strip())

    return [replace(each, lines=list(map(whole, each.lines))) for each in found]


def _parts(outline: Outline, found: list[Section], text: str) -> list[Line]:
    """The sections' subtitles, prose and code, in order. A block of code is one item."""
    kept = [each for each in found if not each.remark]
    ours = {line.number for each in kept for line in (each.title, *each.lines)}
    subtitles = {each.title.number for each in kept} - {found[0].title.number}
    blocks = [Line("item", _inline(block), start) for start, block in code_blocks(text) if block.strip()]
    parts, inside = [], False
    for line in sorted(outline.lines + blocks, key=lambda line: line.number):
        is_code = line.kind == "item" and not line.depth
        inside = inside if is_code else line.number in ours
        if inside and line.number in subtitles:
            parts.append(replace(line, text=f"{plain(line.text).rstrip(':')}:", continues=False))
        elif inside and line is not found[0].title:
            parts.append(line)
    return parts


def _steps(parts: list[Line]) -> Iterator[Line]:
    """Returns the plan's steps.

    A step is a paragraph, with what leads in to it, its code, and what is expected of that code.
    """
    steps: list[Line] = []
    for part in parts:
        last, is_code = steps[-1] if steps else None, part.kind == "item"
        if last and (is_code or part.continues or last.text.endswith(":") or _OUTCOME.match(plain(part.text[:80]))):
            last.text += f" {part.text}"
        else:
            steps.append(Line("item", f"This succeeds: {part.text}" if is_code else part.text, part.number, depth=1))
    return (step for step in steps if not (_REMARK.match(plain(step.text[:80])) or is_placeholder(step.text)))


def _inline(block: str) -> str:
    lines = [" ".join(line.split()) for line in block.replace("\\\n", " ").split("\n") if line.strip()]
    spans = [f"`` {line} ``" if "`" in line else f"`{line}`" for line in lines[:CODE_LINES]]
    return " ".join(spans + ["and so on"] * (len(lines) > CODE_LINES))
