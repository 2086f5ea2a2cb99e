"""Finds the answer in what an agent said, whatever prose or code fence it put around it."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import ValidationError

from action.agents.schemas import Schema, without_nulls
from action.job import TurnFailed
from gates.limits import ANSWER_BYTES
from gates.model import Model
from gates.text.safe import clip

Shape = TypeVar("Shape", bound=Model)
_OPENING = re.compile(r'\{\s*"')
_DECODER = json.JSONDecoder(strict=False)  # models put line breaks in strings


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
        except RecursionError:
            break
    if not (found or text.strip() == "{}"):
        raise TurnFailed("malformed", f"The agent's answer is not one JSON object: {quote(text.strip(), 300)}")
    return found or [{}]


def chosen(values: list[Any], shape: type[Model] | None) -> Any:
    """The last value of the right shape. If there is none, the longest is taken to be the attempt."""
    for value in reversed(values):
        with suppress(TurnFailed):
            if shape:
                fitting(value, shape)
            return value
    return max(values, key=lambda value: len(str(value)))


def fitting(value: Any, shape: type[Shape]) -> Shape:
    _check_size(text := json.dumps(value, ensure_ascii=False))
    try:
        return shape.model_validate_json(text)
    except ValidationError as error:
        problems = [f"{'.'.join(map(str, each['loc'])) or 'answer'}: {each['msg']}" for each in error.errors()[:5]]
        raise TurnFailed("malformed", f"The answer does not fit the schema. {'; '.join(problems)}.") from None


def _check_size(text: str) -> None:
    if len(text.encode(errors="replace")) > ANSWER_BYTES:
        raise TurnFailed("malformed", f"The answer is over the limit of {ANSWER_BYTES >> 20} MB.")
