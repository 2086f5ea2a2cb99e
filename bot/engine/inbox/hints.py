"""A hint is an event that only says to look. One look at GitHub answers a whole run of the same hint."""

from collections.abc import Iterable
from itertools import takewhile
from typing import Any, TypeVar

Message = dict[str, Any]
T = TypeVar("T")
_WHERE = ("number", "on_pull", "branch", "sha")  # these have done their work once the event's loop is known


def is_hint(message: Message) -> bool:
    return message.get("event", {}).get("kind") in ("changed", "briefed")


def repeats_of(hint: Message, behind: Iterable[tuple[T, Message]]) -> list[tuple[T, Message]]:
    """The messages at the head of its key's line that say no more than the hint."""
    return list(takewhile(lambda each: is_hint(each[1]) and _gist(each[1]) == _gist(hint), behind))


def with_repeats(hint: Message, repeats: list[tuple[T, Message]]) -> Message:
    """The hint, whose decision is to settle those too."""
    return hint | {"repeats": [each["event"]["id"] for _, each in repeats]} if repeats else hint


def _gist(hint: Message) -> object:
    return hint["loop_id"], hint["event"] | dict.fromkeys(("id", *(_WHERE if hint["loop_id"] else ())))
