"""Reads the one answer in what an agent said. Every adapter's words come here."""

import json
import re
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from pydantic import ValidationError

from action.agents.schemas import Schema, without_nulls
from action.job import TurnFailed
from gates.limits import ANSWER_BYTES
from gates.model import Model
from gates.protocol import verdict
from gates.protocol.answers import CodeReviewAnswer
from gates.text.safe import clip

Shape = TypeVar("Shape", bound=Model)
MOST_BROKEN = 100  # objects that are passed over. Each costs a scan of the text
_OPENING = re.compile(r'\{\s*"[^"\n]*"\s*:|\A\{\}\s*\Z')
_EMPTY_FENCE = re.compile(r"\s*(```(json)?\s*```\s*)?", re.IGNORECASE)


def answer_in(
    text: str,
    schema: Schema,
    shape: type[Model],
    quote: Callable[[str, int], str] = clip,
    terms: verdict.Terms | None = None,
    earlier: Iterable[str] = (),
    is_final: bool = False,
) -> dict[str, Any]:
    """The answer as JSON values. A verdict that is not wholly understood is refused, or comes with its doubts.

    `earlier` is all else that the agent has said. If it cannot be asked again, the answer `is_final`.
    """
    if len(text.encode(errors="surrogatepass")) > ANSWER_BYTES:
        raise TurnFailed("malformed", f"The answer is over the limit of {ANSWER_BYTES >> 20} MB.")
    written, beside = _only_object(text, schema, quote)
    answer = fitting(without_nulls(written, schema), shape)
    if not isinstance(answer, CodeReviewAnswer):
        return answer.model_dump()
    objections = verdict.objections(answer.model_dump_json())
    doubts = verdict.doubts(written, answer, terms)[:10]
    if not _EMPTY_FENCE.fullmatch(beside):
        doubts.append("There is text beside the JSON object.")
    if dropped := {each for said in earlier for each in verdict.objections(said)} - objections:
        doubts.append(f"A ruling or priority that was given before is gone: {', '.join(sorted(dropped))}.")
    if not doubts:
        return answer.model_dump()
    if verdict.surely_blocks(answer, terms or verdict.Terms()) or (is_final and objections):  # the app will know
        return answer.model_dump() | {verdict.DOUBTS_KEY: doubts}
    raise TurnFailed("malformed", " ".join(doubts))


def _only_object(text: str, schema: Schema, quote: Callable[[str, int], str]) -> tuple[dict[str, Any], str]:
    """The one outermost JSON object that has any of the schema's keys, and the text around it."""
    faults: list[str] = []
    found, position = [], 0
    for opening in _OPENING.finditer(text):
        if opening.start() < position or len(faults) == MOST_BROKEN:
            continue
        try:
            value, position = _DECODER.raw_decode(text, opening.start())
        except (ValueError, RecursionError) as error:
            faults.append(f" ({error})")
            continue
        if not value or value.keys() & schema["properties"].keys():
            found.append((value, opening.start(), position))
    if not found:
        raise TurnFailed(
            "malformed", f"The answer is not one JSON object{faults[0] if faults else ''}: {quote(text, 300)}"
        )
    first, start, end = found[0]
    if any(value != first for value, *_ in found):
        raise TurnFailed("malformed", "The message holds several answers. Give only one JSON object.")
    return first, text[:start] + text[end:]


def _unambiguous(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Makes a JSON object. A parser would let the last of two values for one key stand."""
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found and found[key] != value:
            raise ValueError(f"it gives `{key[:40]}` twice")
        found[key] = value
    return found


_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_unambiguous)  # models put line breaks in strings


def fitting(value: Any, shape: type[Shape]) -> Shape:
    try:
        return shape.model_validate_json(json.dumps(value))
    except ValidationError as error:
        problems = [f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:5]]
        raise TurnFailed("malformed", f"The answer does not fit the schema. {'; '.join(problems)}.") from None
