"""Frozen statements: marked regions of a file that must stay the same while the rest changes."""

import re
from collections import Counter

from gates.protocol.diff import Spot

MENTION = re.compile(rb"humanize: ?freeze", re.IGNORECASE)
_MARK = re.compile(r"[^\w`'\"]*(?:(?:rem|dnl|c) )?humanize: ?(un)?freeze\b", re.IGNORECASE)


def regions(text: str) -> list[tuple[int, str]]:
    """Each region with its first line's number. Its marks are part of it, and one left open runs to the end."""
    found: list[tuple[int, list[str]]] = []
    inside = False
    for number, line in enumerate(text.rstrip().replace("\r\n", "\n").split("\n"), 1):
        mark = _MARK.match(line)
        if mark and not mark[1] and not inside:
            found.append((number, []))
            inside = True
        if inside:
            found[-1][1].append(line)
            inside = not (mark and mark[1])
    return [(number, "\n".join(lines)) for number, lines in found]


def bodies(text: str) -> Counter[str]:
    return Counter(body for _, body in regions(text))


def missing(path: str, wanted: Counter[str], text: str) -> list[Spot]:
    changed = iter(number for number, body in regions(text) if body not in wanted)
    lost = wanted - bodies(text)
    return [Spot(path=path, line=next(changed, None), what=_first_statement(body)) for body in lost.elements()]


def _first_statement(region: str) -> str:
    statement = next((line.strip() for line in region.split("\n")[1:] if line.strip()), "")
    return statement[:80]
