"""Gherkin scenarios, in prose, in bullets or in a code block. Each is folded into one bullet."""

import re
from collections.abc import Iterator
from dataclasses import replace

from gates.plan.lines import Line, code_blocks
from gates.plan.spelling import plain

_TITLE = re.compile(r"scenario(?: outline| template)?(?: \d+)? ?[:-](?: |$)", re.IGNORECASE)
_STEP = re.compile(r"(given|when|then|and|but)\b", re.IGNORECASE)
_ENDS_A_SCENARIO = re.compile(r"@|(?:feature|rule|background):", re.IGNORECASE)
# Over one letter for each line. With no title it takes a `Then`, so two bullets that start with "When" stay two.
_SCENARIO = re.compile(r"S[GWTAX][GWTAX|]*|(?:G[GA]{0,20}(?:WA{0,20})?|WA{0,20})T[TA]*")


def with_scenarios(lines: list[Line], text: str) -> list[Line]:
    folded, done = list[Line](), 0
    for match in _SCENARIO.finditer("".join(map(_letter, lines))):
        first, *steps = lines[match.start() : match.end()]
        is_titled = match[0][0] == "S"
        if is_titled or not first.continues:
            folded += [*lines[done : match.start()], _as_one(first, [step.text for step in steps], is_titled)]
            done = match.end()
    in_code = list(_in_code(text)) if re.search("scenario", text, re.IGNORECASE) else []
    return sorted(folded + lines[done:] + in_code, key=lambda line: line.number)


def _letter(line: Line) -> str:
    """S is a title, X a whole scenario on one line, and | a row of examples. A step has its keyword's initial."""
    words = plain(line.text[:40])
    if line.cells:
        return "|"
    if _TITLE.match(words):
        return "S"
    if line.kind == "heading" or not (step := _STEP.match(words)):
        return "A" if words.lower() == "examples:" else "."
    letter = step[1][0].upper().replace("B", "A")
    return "X" if letter in "GW" and re.search(r"\bthen\b", line.text, re.IGNORECASE) else letter


def _in_code(text: str) -> Iterator[Line]:
    for start, block in code_blocks(text):
        scenarios: list[tuple[Line, list[str]]] = []
        steps: list[str] = []
        for number, line in enumerate((each.strip() for each in block.split("\n")), start):
            if _TITLE.match(line):
                scenarios.append((Line("text", line, number), steps := []))
            elif _ENDS_A_SCENARIO.match(line):
                steps = []
            elif line and not line.startswith("#"):
                steps.append(line)
        yield from (_as_one(title, steps, is_titled=True) for title, steps in scenarios if any(map(_STEP.match, steps)))


def _as_one(first: Line, steps: list[str], is_titled: bool) -> Line:
    start = first.text
    if is_titled:
        name = _TITLE.sub("", first.text.replace("**", "").replace("：", ": "), count=1).strip(" .:")
        start = f"{name}:" if name else ""
    text = " ".join([start, *steps]).strip()
    return replace(first, kind="item", text=text, depth=max(first.depth, 1), level=0, continues=False, scenario=True)
