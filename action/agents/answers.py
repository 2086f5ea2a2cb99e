"""Finds the answer in what an agent said, whatever prose or code fence it put around it."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NoReturn, TypeVar

from pydantic import ValidationError

from action.agents.schemas import Schema, without_nulls
from action.job import TurnFailed
from gates.limits import ANSWER_BYTES
from gates.model import Model
from gates.protocol import objections
from gates.protocol.answers import CodeReviewAnswer
from gates.text.safe import clip

Shape = TypeVar("Shape", bound=Model)
_OPENING = re.compile(r'\{\s*"(\w*)')
_VERDICT_KEYS = ("summary", "criteria", "findings", "earlier", "decision")
_VERDICT_KEY = re.compile('"(' + "|".join(_VERDICT_KEYS) + ')"')
_ONLY_ONE = "Give only one JSON object, and quote nothing outside it."
_DISAGREE = f"The message holds several answers, and they disagree. {_ONLY_ONE} Use only the schema's keys."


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


@dataclass(frozen=True)
class _Found:
    value: Any
    start: int
    end: int


def answer_in(text: str, schema: Schema, shape: type[Model] | None, quote: Callable[[str, int], str] = clip) -> Any:
    """The last object of the right shape. If there is none, the likeliest attempt, for `fitting` to name its fault."""
    _check_size(text)
    if text.strip() == "{}":
        return {}
    if not (found := list(_objects(text, schema))):
        raise TurnFailed("malformed", f"The agent's answer is not one JSON object: {quote(text.strip(), 300)}")
    for last in reversed(found):
        try:
            answer = shape and fitting(last.value, shape)
        except TurnFailed:
            continue
        if isinstance(answer, CodeReviewAnswer):
            _check_verdict(answer, text, last, [each for each in found if each is not last])
        return last.value
    return max(reversed(found), key=lambda each: _likeness(each.value, schema)).value


def _objects(text: str, schema: Schema) -> Iterator[_Found]:
    """Each outermost JSON object that is not empty. A broken one counts if it begins as an answer does."""
    position = 0
    while opening := _OPENING.search(text, position):
        try:
            value, position = _DECODER.raw_decode(text, opening.start())
            yield _Found(without_nulls(value, schema), opening.start(), position)
        except json.JSONDecodeError as error:
            is_cut_off = error.msg.startswith("Unterminated")
            position = len(text) if is_cut_off else max(error.pos, opening.end())
            if not opening[1]:  # a brace that prose quotes, as in "{", must not swallow the answer
                position = opening.end()
            if opening[1] in schema.get("properties", {}):
                broken = Unreadable(f"The agent's answer is not one JSON object: {error}.")
                yield _Found(broken, opening.start(), position)
        except ValueError:  # a number of thousands of digits
            position = opening.end()
        except RecursionError:
            return


def _likeness(value: Any, schema: Schema) -> float:
    """How many of the answer's keys it has. A broken object has shown one, and may have more."""
    return 1.5 if isinstance(value, Unreadable) else len(value.keys() & schema.get("properties", {}))


def _check_verdict(answer: CodeReviewAnswer, text: str, found: _Found, others: list[_Found]) -> None:
    """Refuses a verdict that a broken correction follows, or that drops an objection made beside it.

    A draft must not stand in for its correction, nor a quoted answer for the reviewer's own.
    """
    for each in others:
        if each.start > found.start and _may_correct(each, text):
            try:
                fitting(each.value, type(answer))
            except TurnFailed as error:
                raise TurnFailed("malformed", f"{error.failure.detail} {_ONLY_ONE}") from None
    unknown = {key: value for key, value in found.value.items() if key not in type(answer).model_fields}
    beside = objections.in_text(text.replace(text[found.start : found.end], json.dumps(unknown)))
    closed_early = re.match(r'\s*,\s*"\w+"\s*:', text[found.end :])
    drops_findings = not answer.findings and any(_has_findings(each.value) for each in others)
    if closed_early or drops_findings or beside - objections.in_answer(answer):
        raise TurnFailed("malformed", _DISAGREE)


def _has_findings(value: Any) -> bool:
    """Whether it is a verdict with findings, or a lone finding, even if it does not fit the schema."""
    if not isinstance(value, dict):
        return False
    is_verdict = len(value.keys() & _VERDICT_KEYS) > 1 and isinstance(value.get("findings"), list)
    return bool(value["findings"]) if is_verdict else value.keys() == {"priority", "title"}


def _may_correct(found: _Found, text: str) -> bool:
    """Whether an object is more like a verdict than like JSON that is quoted from the code."""
    if isinstance(found.value, Unreadable):
        return found.end == len(text) or len(set(_VERDICT_KEY.findall(text, found.start))) > 1
    findings = found.value.get("findings")
    return bool(findings and isinstance(findings, list)) or len(found.value.keys() & _VERDICT_KEYS) > 1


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
