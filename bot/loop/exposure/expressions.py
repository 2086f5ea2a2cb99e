"""GitHub's `${{ }}` expressions, read ahead of any run. Whatever depends on something unknown is `UNKNOWN`."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

Known = Mapping[str, Any]  # by dotted name in lower case. A name that is None has no properties either
UNKNOWN: Any = object()
EVERY_SECRET = "*"

_STRING = r"'(?:[^']|'')*'"
_EMBEDDED = re.compile(rf"\$\{{\{{((?:{_STRING}|[^'])*?)\}}\}}")
_TOKEN = re.compile(rf"{_STRING}|[=!<>]=|&&|\|\||[\w-]+|\S")
_LITERALS = {"true": True, "false": False, "null": None}
_STATUS = re.compile(r"\b(?:always|cancelled|failure|success)\s*\(", re.IGNORECASE)


def may_hold(condition: str, known: Known) -> bool:
    """Whether an `if` can be true. Text around `${{ }}` makes it a string, which always is."""
    value = value_of(condition, known) if "${{" in condition else _evaluate(condition or "true", known)
    return value is UNKNOWN or bool(value)


def asks_for_status(condition: str) -> bool:
    """Whether an `if` lets its job run although a job that it needs was skipped."""
    return bool(_STATUS.search(condition))


def value_of(text: str, known: Known) -> Any:
    """The value of text that is plain, or is one expression."""
    parts = _EMBEDDED.split(text)
    if len(parts) == 3 and not (parts[0] or parts[2]):
        return _evaluate(parts[1], known)
    return text if len(parts) == 1 else UNKNOWN


def secrets_in(text: str) -> Iterator[str]:
    """The names that the text's expressions read. Any other use of the context may read `EVERY_SECRET`."""
    for expression in _EMBEDDED.findall(text):
        tokens = ["", *_TOKEN.findall(expression.upper())]
        for index, token in enumerate(tokens):
            if token != "SECRETS" or tokens[index - 1] == ".":
                continue
            match tokens[index + 1 :]:
                case [".", name, *_]:
                    yield name
                case ["[", name, "]", *_] if name.startswith("'"):
                    yield name.strip("'")
                case _:
                    yield EVERY_SECRET


def _evaluate(expression: str, known: Known) -> Any:
    reader = _Reader(_TOKEN.findall(expression), known)
    try:
        value = reader.either()
    except (IndexError, ValueError, TypeError):
        return UNKNOWN
    return UNKNOWN if reader.tokens else value


class _Reader:
    """A method for each level of precedence, the loosest first."""

    def __init__(self, tokens: list[str], known: Known) -> None:
        self.tokens, self.known = tokens, known

    def either(self) -> Any:
        value = self._both()
        while self._take("||"):
            other = self._both()
            value = value or other
        return value

    def _both(self) -> Any:
        value = self._comparison()
        while self._take("&&"):
            other = self._comparison()
            value = _and(value, other)
        return value

    def _comparison(self) -> Any:
        value = self._negation()
        while operator := self._take("==", "!=", "<", "<=", ">", ">="):
            other = self._negation()
            same = _equal(value, other) if operator in ("==", "!=") else UNKNOWN
            value = same if same is UNKNOWN else same == (operator == "==")
        return value

    def _negation(self) -> Any:
        if not self._take("!"):
            return self._atom()
        value = self._negation()
        return value if value is UNKNOWN else not value

    def _atom(self) -> Any:
        token = self.tokens.pop(0)
        if token.startswith("'"):
            return token[1:-1].replace("''", "'")
        if token == "(":
            [value] = self._until(")")
        elif self._take("("):
            value = _call(token.lower(), self._until(")"))
        else:
            return self._look_up([token, *self._properties()])
        return UNKNOWN if self._properties() else value

    def _properties(self) -> list[Any]:
        names: list[Any] = []
        while opening := self._take(".", "["):
            names += [self.tokens.pop(0)] if opening == "." else self._until("]")
        return names

    def _look_up(self, path: list[Any]) -> Any:
        names = [str(name).lower() for name in path]
        if any(self.known.get(".".join(names[:end]), UNKNOWN) is None for end in range(1, len(names))):
            return None
        return {**self.known, **_LITERALS}.get(".".join(names), UNKNOWN)

    def _until(self, closing: str) -> list[Any]:
        values = []
        while not self._take(closing):
            values.append(self.either())
            self._take(",")
        return values

    def _take(self, *wanted: str) -> str | None:
        return self.tokens.pop(0) if self.tokens and self.tokens[0] in wanted else None


class _SomethingFalse:
    """The value of `unknown && false`: it is false, and may be any of the false values."""

    def __bool__(self) -> bool:
        return False


def _and(left: Any, right: Any) -> Any:
    if left is UNKNOWN:
        return UNKNOWN if right else _SomethingFalse()
    return left and right


def _equal(left: Any, right: Any) -> Any:
    """Strings match in any case, and null is the empty string or false. Other mixed types are not worked out."""
    left, right = (type(other)() if one is None else one for one, other in ((left, right), (right, left)))
    if type(left) is type(right) and isinstance(left, str | bool | None):
        return str(left).lower() == str(right).lower()
    return UNKNOWN


def _call(name: str, arguments: list[Any]) -> Any:
    if name == "contains" and isinstance(arguments[0], list):
        matches = [_equal(item, arguments[1]) for item in arguments[0]]
        return True in matches or (UNKNOWN if UNKNOWN in matches else False)
    if name not in _ON_TEXT or not all(isinstance(each, str | None) for each in arguments):
        return UNKNOWN
    return _ON_TEXT[name](*((each or "").lower() for each in arguments))


def _list_from_json(text: str) -> Any:
    value = json.loads(text)
    return value if value and isinstance(value, list) else UNKNOWN


_ON_TEXT: dict[str, Callable[..., Any]] = {
    "contains": str.__contains__,
    "startswith": str.startswith,
    "endswith": str.endswith,
    "format": lambda text, *values: re.sub(r"\{(\d+)\}", lambda match: values[int(match[1])], text),
    "fromjson": _list_from_json,
}
