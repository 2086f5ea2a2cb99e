"""Gherkin scenarios, in prose, in bullets, in a code block or in a feature file. Each is folded into one bullet."""

import re
from collections.abc import Iterator
from dataclasses import replace

from gates.plan.lines import Line, code_blocks, tidied
from gates.plan.sections import rank
from gates.plan.spelling import leading_criterion, plain

_TITLE = re.compile(r"scenario(?: outline| template)?(?: \d+)? ?[:-](?: |$)", re.IGNORECASE)
_TITLE_IN_A_FEATURE = re.compile(r"(?:Scenario(?: Outline| Template)?|Example):\s*")
_STEP = re.compile(r"(given|when|then|and|but)\b", re.IGNORECASE)
_ENDS_A_SCENARIO = re.compile(r"(?:feature|rule|background):", re.IGNORECASE)
_FEATURE_FILE = re.compile(r"\s*+(?:[#@].*\n\s*+)*+Feature:")
# Over one letter for each line. With no title it takes a `Then`, so two bullets that start with "When" stay two.
_SCENARIO = re.compile(r"Sd{0,20}[GWTAX][GWTAX|+]*|(?:G[GA+]{0,20}(?:W[A+]{0,20})?|W[A+]{0,20})T[TA+]*")


def with_scenarios(lines: list[Line], text: str) -> list[Line]:
    if _is_a_feature_file(source := tidied(text) if "Feature:" in text else "", lines):
        return list(_scenarios_in(source, start=1))
    folded, done = list[Line](), 0
    for match in _SCENARIO.finditer("".join(_letters(lines))):
        first, *steps = lines[match.start() : match.end()]
        is_titled = match[0][0] == "S"
        if is_titled or not first.continues:
            folded += [*lines[done : match.start()], _as_one(first, [step.text for step in steps], is_titled)]
            done = match.end()
    blocks = code_blocks(text) if re.search("scenario|Feature:", text, re.IGNORECASE) else []
    in_code = [scenario for start, block in blocks for scenario in _scenarios_in(block, start)]
    return sorted(folded + lines[done:] + in_code, key=lambda line: line.number)


def is_title(line: Line) -> bool:
    return bool(_TITLE.match(plain(line.text[:40])))


def _is_a_feature_file(source: str, lines: list[Line]) -> bool:
    """Markdown would take its indented parts for code, and its comments for headings."""
    has_markdown = any(line.level > 1 or leading_criterion(line.text) for line in lines) or re.search(r"\n- ", source)
    return bool(_FEATURE_FILE.match(source)) and not has_markdown and any(_scenarios_in(source, start=1))


def _letters(lines: list[Line]) -> Iterator[str]:
    """Returns a letter for each line's kind.

    A `d` describes the scenario above it, and a `+` belongs to the step above it.
    """
    above, kind = None, "."
    for line in lines:
        letter = _letter(line)
        if above and letter == "." and not (line.kind == "heading" or leading_criterion(line.text)):
            if kind == "S":
                letter = "d" if line.kind == "text" and not rank(line) else "."
            elif _is_part_of(above, line):
                letter = "+"
        if letter not in "d+":
            above, kind = (None if letter in ".|" else line), letter
        yield letter


def _is_part_of(step: Line, line: Line) -> bool:
    """Whether the line belongs to the step. It is nested in the step's bullet, or wraps the step's sentence."""
    nested = step.kind == "item" and line.depth >= step.depth + (line.kind == "item")
    return nested or (line.continues and (line.text[:1].islower() or line.text.startswith("|")))


def _letter(line: Line) -> str:
    """The line's kind, as one character.

    S is a title, X a whole scenario on one line, and | a row of examples. A step has its keyword's initial.
    """
    words = plain(line.text[:40])
    if line.cells:
        return "|"
    if is_title(line):
        return "S"
    if line.kind == "heading" or not (step := _STEP.match(words)):
        return "A" if words.lower() == "examples:" else "."
    letter = step[1][0].upper().replace("B", "A")
    return "X" if letter in "GW" and re.search(r"\bthen\b", line.text, re.IGNORECASE) else letter


def _scenarios_in(gherkin: str, start: int) -> Iterator[Line]:
    """The scenarios in a block of code. In other code, a title counts only if a step follows it."""
    scenarios: list[tuple[Line, list[str]]] = []
    steps: list[str] = []
    is_feature = bool(_FEATURE_FILE.match(gherkin))
    for number, line in enumerate((each.strip() for each in gherkin.split("\n")), start):
        if named := _TITLE.match(line) or (is_feature and _TITLE_IN_A_FEATURE.match(line)):
            scenarios.append((Line("text", f"Scenario: {line[named.end() :]}", number), steps := []))
        elif _ENDS_A_SCENARIO.match(line):
            steps = []
        elif line and not line.startswith(("#", "@")):
            steps.append(line)
    for title, steps in scenarios:
        if is_feature or any(map(_STEP.match, steps)):
            yield _as_one(title, steps, is_titled=True)


def _as_one(first: Line, steps: list[str], is_titled: bool) -> Line:
    start = first.text
    if is_titled:
        name = _TITLE.sub("", first.text.replace("**", "").replace("：", ": "), count=1).strip(" .:")
        start = f"{name}:" if name else ""
    text = " ".join([start, *steps]).strip() if steps else start.removesuffix(":")
    return replace(first, kind="item", text=text, depth=max(first.depth, 1), level=0, continues=False, scenario=True)
