"""Finds the `DEC-n` entries, and whether each is still open."""

import re
from collections.abc import Iterator
from itertools import takewhile

from gates.plan.lines import Line
from gates.plan.model import Decision
from gates.plan.sections import Outline, is_decisions
from gates.plan.spelling import LineWithId, fold, is_placeholder, leading_decision, plain

_EXPLICIT = r"decision status|决[策定]状态"
_NAMES = rf"{_EXPLICIT}|status|decision|resolution|outcome|answer|状态|决定|结论"
_COLON = r"[*_]{0,3} ?:[*_]{0,3}"
_BARE = rf"(?=[*_`]{{0,3}}(?:resolved{_COLON}|(?-i:RESOLVED)(?![a-z])))"
_LABEL = re.compile(rf"(?:^|(?<=[\s(*_]))(?:(?:{_NAMES}){_COLON}|{_BARE})", re.IGNORECASE)
# A topic may hold the same words, as in "Which HTTP status: 404 or 410?".
_TOPIC_LABELS = [
    re.compile(rf"(?<=[\s(*_])(?:{_EXPLICIT}){_COLON}", re.IGNORECASE),
    re.compile(rf"(?:[(\[] ?|[.,:;?!)\]|>→-] {{1,3}}| [*_])[*_]{{0,3}}(?:{_NAMES}){_COLON}", re.IGNORECASE),
]
_TRUSTED = [re.compile(names, re.IGNORECASE) for names in (f"(?:{_EXPLICIT}) ?:$", "(?:status|状态) ?:$|^$")]
_WAITS = r"pending|undecided|unresolved|a?waiting|not (?:yet |been ){0,2}(?:decided|resolved)"
_OPEN_FIRST = re.compile(
    rf"\W*(?:(?:{_WAITS}|whether|not yet|(?:under|in) discussion|needs (?:an? )?(?:input|decision|discussion|answer))\b"
    r"|待定|待决|待确认|未决|open(?:\W*$| ?[,.:;(]| -| question\b))",
    re.IGNORECASE,
)
_OPEN_LATER = re.compile(
    rf"(?:[,.;(] ?|- |\b(?:still|currently|remains|is) )(?:{_WAITS})\b|\bstill open\b|(?-i:\bPENDING\b)|\?$"
    r"|\bpending (?:\S+ )?(?:review|approval|confirmation)\b",
    re.IGNORECASE,
)
_DONE = r"(?:resolved|decided|settled|closed|已解决|已决定|已确认)"
_DONE_FIRST = re.compile(rf"\W*{_DONE}", re.IGNORECASE)
_SETTLED = re.compile(rf"(?:^|[(\[:.?] ?|- |-> |→ ){_DONE}\s*(?:$|[)\]:.,(-]|by\b|as\b)|✅", re.IGNORECASE)
_BRACKETED = re.compile(rf"[(\[]{_DONE}\b", re.IGNORECASE)
_CAPITALS = re.compile(r"(?:^|[(\[.?>→-] ?)RESOLVED\b|\bRESOLVED(?:\.?$|:| -| \()")
_NOT_A_MARK = re.compile(r"\b(?:not|yet|be|been|until|once|when|if|as|to|or|and) resolved", re.IGNORECASE)


def find_decisions(outline: Outline) -> list[Decision]:
    """The plan's decisions. Outside a section of decisions, an entry counts only if it gives a status."""
    listed = {line.number for section in outline.sections(is_decisions) for line in section.lines}
    found: dict[str, Decision] = {}
    for label, lines in _entries(outline.lines):
        decision = _decision(label, lines)
        if decision.line in listed or decision.status_line:
            _keep(found, decision)
    return list(found.values())


def status_start(text: str, has_topic: bool) -> int | None:
    """Where the status begins in a line that gives one, for the reader and the writer alike."""
    text = fold(text)
    if not has_topic:
        label = _LABEL.search(text)
    elif not (label := _TOPIC_LABELS[0].search(text)) and not plain(text).endswith("?"):
        label = _TOPIC_LABELS[1].search(text)
    return label.end() if label else None


def _entries(lines: list[Line]) -> Iterator[tuple[LineWithId, list[Line]]]:
    current: tuple[LineWithId, list[Line]] | None = None
    for line in lines:
        label = leading_decision(line.cells[0] if line.cells else line.text)
        starts = label is not None and (label.defines or line.kind != "text")
        if starts or line.kind == "heading":
            yield from [current] if current else []
            current = (label, [line]) if label else None
        elif current:
            current[1].append(line)
    yield from [current] if current else []


def _decision(label: LineWithId, lines: list[Line]) -> Decision:
    first = lines[0]
    topic = label.text or next(iter(first.cells[1:]), "")
    number, status = _status(lines) or (None, "")
    pending = _is_open(status) if number else not (first.ticked or _is_marked(plain(label.note), plain(topic)))
    return Decision(id=label.id, topic=topic, line=first.number, pending=pending, status_line=number)


def _keep(found: dict[str, Decision], decision: Decision) -> None:
    """Adds the decision. Of two entries with one id, the first that gives a status stands."""
    if decision.id not in found or (decision.status_line and not found[decision.id].status_line):
        found[decision.id] = decision


def _status(lines: list[Line]) -> tuple[int, str] | None:
    """The line and its value. `Decision Status:` beats `Status:`, which beats a label such as `Decision:`."""
    first, *rest = lines
    own = list(takewhile(lambda line: not (line.kind == first.kind == "item" and line.depth <= first.depth), rest))
    given = [*_labelled(own), *_inline(first)]
    # Past the next bullet, a bare RESOLVED is about something else.
    given = given or [each for each in _labelled(rest[len(own) :]) if each[0]][:1]
    return min(given, key=lambda each: [not names.search(each[0]) for names in _TRUSTED])[1:] if given else None


def _labelled(lines: list[Line]) -> Iterator[tuple[str, int, str]]:
    """The label, number and value of each line that gives a status. The label of a bare `RESOLVED` is empty."""
    for line in lines:
        if not line.cells and (label := _LABEL.match(words := plain(line.text))):
            yield label[0], line.number, words[label.end() :].strip()


def _inline(line: Line) -> Iterator[tuple[str, int, str]]:
    """The same for the topic's own line. A table's status column has the last word."""
    if line.cells:
        named = [cell for column, cell in line.by_column[2:] if re.fullmatch(f"(?i:{_NAMES}) ?:?", plain(column))]
        yield from (("decision status:", line.number, plain(cell)) for cell in named[-1:])
    elif (start := status_start(line.text, has_topic=True)) is not None:
        yield plain(line.text[:start]), line.number, plain(line.text[start:])


def _is_open(status: str) -> bool:
    if _DONE_FIRST.match(status):
        return False
    return is_placeholder(status) or bool(_OPEN_FIRST.match(status) or _OPEN_LATER.search(status))


def _is_marked(note: str, topic: str) -> bool:
    """Whether the topic is marked as settled. Inside a question, a word such as "closed" is one of the choices."""
    if topic.endswith("?"):
        return bool(_SETTLED.search(note) or _SETTLED.match(topic) or _BRACKETED.search(topic))
    return bool(_SETTLED.search(f"{note} {topic}".strip()) or _CAPITALS.search(_NOT_A_MARK.sub("", topic)))
