"""What a reviewer holds against a change: in its answer, and in the rest of its message, which may not be JSON."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from gates.protocol.answers import CodeReviewAnswer

_PAIR = re.compile(r"""\b(id|status|priority|lane|decision|verdict)["']?\s*:\s*["']?([^"',\n]{0,40})""")
# An id, and below it a status that counts against the change.
_AGAINST = re.compile(r"(?i)\W*(?:AC\b|AC\d).*\n(?:PARTIAL|UNMET|FAIL|DEFERRED|BLOCKED)|\W*F\W*\d.*\nopen|.+\nNOT.?MET")
_UNMET = re.compile(r"""["']\s*:\s*["']NOT.?MET""")


def in_answer(answer: CodeReviewAnswer) -> set[str]:
    parts = [answer, *answer.criteria, *answer.earlier, *answer.findings]
    unmet = {"NOT_MET" for each in answer.criteria if each.status == "NOT_MET"}
    return unmet | {each for part in parts for each in _objections(dict(part))}


def in_text(text: str) -> set[str]:
    """Goes by the schema's own words between two braces, which JSON that is quoted from the code seldom has."""
    parts = (dict(reversed(_PAIR.findall(part))) for part in re.split("[{}]", text))
    unmet = {"NOT_MET"} if _UNMET.search(text) else set()  # under whatever key, and with or without an id
    return unmet | {each for part in parts for each in _objections(part)}


def _objections(part: Mapping[str, Any]) -> Iterator[str]:
    """A finding counts by its priority and each lesser one, so it may be reworded or made worse."""
    id = part.get("id", "")
    if _AGAINST.match(f"{id}\n{part.get('status')}"):
        yield re.sub(r"(?<!\d)0+|\W", "", id.partition(":")[0].upper())
    if lane := re.match("(?i)mainline|blocking|(queued)", part.get("lane", "")):
        priority = re.search(r"\d", str(part.get("priority")))
        yield from (f"P{each}" for each in range(int(priority[0]) if priority else 9, 10))
        if not lane[1]:
            yield "blocking"
    yield from re.findall("^(?:CONTINUE|STOP|BLOCKED)", part.get("decision") or "")
    yield from re.findall("(?i)^(?:REGRESSED|REJECT|REQUEST.?CHANGES)", part.get("verdict", ""))
