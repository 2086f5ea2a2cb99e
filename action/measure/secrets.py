"""Finds the credentials that a turn would make public: by their shape, and by the values that its job knows."""

import re
from collections.abc import Iterable
from typing import Any

from action.git.bare import Store
from action.git.diff import Patch
from gates.protocol.diff import IN_THE_ANSWER, Spot
from gates.protocol.order import Order
from gates.text.credentials import Hit, find, mask, strings

Known = dict[str, re.Pattern[str]]  # what matches each variable's value, by its name
Found = list[tuple[Spot, str]]  # each with its value, which only this module reads


def in_patch(patch: Patch, known: Known) -> Found:
    text = patch.added.decode(errors="replace")
    hits = sorted(_hits(text, known), key=lambda hit: hit.start)
    lines = patch.lines_at(text.count("\n", 0, hit.start) for hit in hits)
    return [
        (Spot(path=mask(patch.path), line=line, what=hit.kind), hit.value)
        for hit, line in zip(hits, lines, strict=True)
    ]


def in_history(messages: list[str], paths: list[str], known: Known) -> Found:
    return _in_texts("a commit message", messages, known) + _in_texts("a file's name", paths, known)


def in_answer(answer: Any) -> Found:
    """Finds credentials in an answer by their shape. A known value is masked, which costs no second try."""
    return _in_texts(IN_THE_ANSWER, strings(answer), {})


def new(store: Store, order: Order, found: Found) -> list[Spot]:
    """What the repository holds already, such as a test's key that was only moved, is not this turn's leak."""
    held = store.holding({line for _, value in found for line in _lines(value)}, order.sha, order.base_sha)
    return [spot for spot, value in found if not (value and held.issuperset(_lines(value)))]


def _hits(text: str, known: Known) -> list[Hit]:
    """The credentials in the text. A known one has no value here, since no text of the repository can excuse it."""
    matches = ((name, pattern.search(text)) for name, pattern in known.items())
    return find(text)[:100] + [Hit(f"The value of {name}", each.start(), "") for name, each in matches if each]


def _in_texts(where: str, texts: Iterable[str], known: Known) -> Found:
    return [(Spot(path=where, what=hit.kind), hit.value) for hit in _hits("\n\0".join(texts), known)]


def _lines(value: str) -> list[str]:
    return [line.strip() for line in value.splitlines() if line.strip()]
