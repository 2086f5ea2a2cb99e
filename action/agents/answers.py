"""Finds the answer in what an agent said, whatever prose or code fence it put around it."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NoReturn, TypeVar

from pydantic import ValidationError

from action.agents.schemas import Schema, without_nulls
from action.job import TurnFailed
from gates.limits import ANSWER_BYTES
from gates.model import Model
from gates.protocol.answers import CodeReviewAnswer
from gates.text.safe import clip

Shape = TypeVar("Shape", bound=Model)
_OPENING = re.compile(r'\{\s*"(\w*)')
_RULINGS = {"criteria", "findings", "earlier", "decision"}


@dataclass(frozen=True)
class Unreadable:
    """Stands for a value that cannot be read. It fails an answer, but not the prose around one."""

    problem: str

    def refuse(self) -> NoReturn:
        raise TurnFailed("malformed", self.problem)


def unambiguous(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Makes a JSON object. A parser would let the last of two values for one key stand."""
    found: dict[str, Any] = {}
    for key, value in pairs:
        differs = key in found and found[key] != value
        found[key] = Unreadable(f"The answer gives `{key[:40]}` twice.") if differs else value
    return found


_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=unambiguous)  # models put line breaks in strings


def objects_in(text: str, schema: Schema, quote: Callable[[str, int], str] = clip) -> list[Any]:
    """Each outermost JSON object, in order. An empty one counts only if it is all that was said."""
    _check_size(text)
    found, position = [], 0
    while opening := _OPENING.search(text, position):
        try:
            value, position = _DECODER.raw_decode(text, opening.start())
            found.append(without_nulls(value, schema))
        except json.JSONDecodeError as error:
            position = max(error.pos, opening.end())
            if opening[1] in schema.get("properties", {}):
                found.append(Unreadable(f"The agent's answer is not one JSON object: {error}."))
        except RecursionError:
            break
    if not (found or text.strip() == "{}"):
        raise TurnFailed("malformed", f"The agent's answer is not one JSON object: {quote(text.strip(), 300)}")
    return found or [{}]


def chosen(values: list[Any], shape: type[Model] | None) -> Any:
    """The last value of the right shape. If there is none, the longest is taken to be the attempt."""
    if shape and issubclass(shape, CodeReviewAnswer) and (attempts := list(filter(_rules_on_something, values))):
        return _verdict(attempts, shape)
    for value in reversed(values):
        with suppress(TurnFailed):
            if shape:
                fitting(value, shape)
            return value
    return max(values, key=lambda value: len(str(value)))


def _rules_on_something(value: Any) -> bool:
    return isinstance(value, Unreadable) or not _RULINGS.isdisjoint(value)


def _verdict(attempts: list[Any], shape: type[CodeReviewAnswer]) -> Any:
    """A reviewer's last attempt, if it fits and drops no objection.

    A draft must not stand in for a correction that is broken, nor a quoted answer for the reviewer's own.
    """
    last, earlier = _objections(fitting(attempts[-1], shape)), set[object]()
    for attempt in attempts[:-1]:
        with suppress(TurnFailed):
            earlier |= _objections(fitting(attempt, shape))
    if earlier - last:
        raise TurnFailed("malformed", "The message holds several answers, and they disagree. Give only one.")
    return attempts[-1]


def _objections(answer: CodeReviewAnswer) -> set[object]:
    """A finding counts by its priority and each lesser one, so it may be reworded or made worse."""
    return {
        *(each.id for each in answer.criteria if each.status != "MET"),
        *(each.id for each in answer.earlier if each.status == "open"),
        *(priority for each in answer.findings for priority in range(each.priority, 10)),
        *({answer.decision} - {None, "COMPLETE"}),
    }


def fitting(value: Any, shape: type[Shape]) -> Shape:
    _check_size(text := json.dumps(value, ensure_ascii=False, default=Unreadable.refuse))
    try:
        return shape.model_validate_json(text)
    except ValidationError as error:
        problems = [f"{'.'.join(map(str, each['loc'])) or 'answer'}: {each['msg']}" for each in error.errors()[:5]]
        raise TurnFailed("malformed", f"The answer does not fit the schema. {'; '.join(problems)}.") from None


def _check_size(text: str) -> None:
    if len(text.encode(errors="replace")) > ANSWER_BYTES:
        raise TurnFailed("malformed", f"The answer is over the limit of {ANSWER_BYTES >> 20} MB.")
