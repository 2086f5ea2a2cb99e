"""What a reviewer holds against a change: in its answer, and in the rest of its message, which may not be JSON."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from gates.protocol.answers import CodeReviewAnswer

_PAIR = re.compile(r"""\b(id|status|priority|lane|decision|verdict)["']?\s*:\s*["']?([^"',\n]{0,40})""")
_ID = re.compile(r"(?i)(?<![a-z])(AC|F)\W*0*(\d+)")
_BAD_STATUS = {"AC": r"(?i)PARTIAL|NOT.?MET|UNMET|FAIL|DEFERRED|BLOCKED", "F": r"(?i)open"}


def in_answer(answer: CodeReviewAnswer) -> set[str]:
    parts = [answer, *answer.criteria, *answer.earlier, *answer.findings]
    return {each for part in parts for each in _objections(dict(part))}


def in_text(text: str) -> set[str]:
    """Goes by the schema's own words between two braces, which JSON that is quoted from the code seldom has."""
    parts = (dict(reversed(_PAIR.findall(part))) for part in re.split("[{}]", text))
    return {each for part in parts for each in _objections(part)}


def _objections(part: Mapping[str, Any]) -> Iterator[str]:
    """A finding counts by its priority and each lesser one, so it may be reworded or made worse."""
    if (id := _ID.search(part.get("id", ""))) and re.match(_BAD_STATUS[id[1].upper()], part.get("status", "")):
        yield f"{id[1].upper()}-{id[2]}"
    if lane := re.match("(?i)mainline|blocking|(queued)", part.get("lane", "")):
        priority = re.search(r"\d", str(part.get("priority")))
        yield from (f"P{each}" for each in range(int(priority[0]) if priority else 9, 10))
        if not lane[1]:
            yield "blocking"
    yield from re.findall("^(?:CONTINUE|STOP|BLOCKED)", part.get("decision") or "")
    yield from re.findall("^REGRESSED", part.get("verdict", ""))
