"""GitHub's `${{ }}` expressions: its operators and loose comparison, and the functions that our workflows use."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

Contexts = Mapping[str, Any]
_TOKEN = re.compile(r"'(?:[^']|'')*'|[=!]=|&&|\|\||[\w-]+|\S")
_LITERALS = {"true": True, "false": False, "null": None}


def expand(text: str, contexts: Contexts) -> str:
    return re.sub(r"\$\{\{(.*?)\}\}", lambda match: _text(evaluate(match[1], contexts)), text, flags=re.DOTALL)


def holds(condition: str, contexts: Contexts) -> bool:
    """Whether the condition is true. An `if:` may leave out the braces."""
    return _is_true(evaluate(condition.strip().removeprefix("${{").removesuffix("}}"), contexts))


def evaluate(expression: str, contexts: Contexts) -> Any:
    reader = _Reader(_TOKEN.findall(expression), contexts)
    value = reader.either()
    if reader.tokens:
        raise ValueError(f"Unexpected `{reader.tokens[0]}` in `{expression}`")
    return value


class _Filtered(list[Any]):
    """What `.*` gives. A property of it is that property of each item."""


class _Reader:
    """A method for each level of precedence, the loosest first."""

    def __init__(self, tokens: list[str], contexts: Contexts) -> None:
        self.tokens, self.contexts = tokens, contexts

    def either(self) -> Any:
        value = self._both()
        while self._take("||"):
            other = self._both()
            value = value if _is_true(value) else other
        return value

    def _both(self) -> Any:
        value = self._comparison()
        while self._take("&&"):
            other = self._comparison()
            value = other if _is_true(value) else value
        return value

    def _comparison(self) -> Any:
        value = self._negation()
        while operator := self._take("==", "!="):
            value = _equal(value, self._negation()) == (operator == "==")
        return value

    def _negation(self) -> Any:
        if self._take("!"):
            return not _is_true(self._negation())
        value = self._atom()
        while opening := self._take(".", "["):
            value = _property(value, self.tokens.pop(0) if opening == "." else self._until("]")[0])
        return value

    def _atom(self) -> Any:
        token = self.tokens.pop(0)
        if token == "(":
            return self._until(")")[0]
        if token.startswith("'"):
            return token[1:-1].replace("''", "'")
        if self._take("("):
            return _FUNCTIONS[token.lower()](*self._until(")"))
        return int(token) if token.isdecimal() else _LITERALS[token] if token in _LITERALS else self.contexts.get(token)

    def _until(self, closing: str) -> list[Any]:
        values = []
        while not self._take(closing):
            values.append(self.either())
            self._take(",")
        return values

    def _take(self, *wanted: str) -> str | None:
        return self.tokens.pop(0) if self.tokens and self.tokens[0] in wanted else None


def _property(value: Any, name: Any) -> Any:
    if name == "*":
        return _Filtered(value.values() if isinstance(value, dict) else value or [])
    if isinstance(value, _Filtered):
        return _Filtered(_property(each, name) for each in value)
    if isinstance(value, list):
        return value[name] if isinstance(name, int) and name < len(value) else None
    return value.get(name) if isinstance(value, dict) else None


def _is_true(value: Any) -> bool:
    return isinstance(value, dict | list) or bool(value)


def _text(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


def _equal(left: Any, right: Any) -> bool:
    """Compares as Actions does. Strings match in any case. Values of different types are compared as numbers."""
    if isinstance(left, str) and isinstance(right, str):
        return left.lower() == right.lower()
    try:
        return float(left or 0) == float(right or 0)
    except (ValueError, TypeError):
        return False


def _contains(within: Any, item: Any) -> bool:
    if isinstance(within, list):
        return any(_equal(each, item) for each in within)
    return _text(item).lower() in _text(within).lower()


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "always": lambda: True,
    "contains": _contains,
    "format": lambda text, *values: text.format(*map(_text, values)),
    "fromjson": json.loads,
    "join": lambda items, glue=",": glue.join(map(_text, items or [])),
    "startswith": lambda text, start: _text(text).lower().startswith(start.lower()),
    "tojson": json.dumps,
}
