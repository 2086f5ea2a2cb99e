"""What an agent does, in one form for every CLI. All of the text is the agent's own: unmasked, and of any length."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal

from gates.config.prices import Tokens
from gates.protocol.result import FailureKind

Json = dict[str, Any]
Kind = Literal["read", "shell", "edit", "mcp", "other"]
_TELLING = ("command", "cmd", "pattern", "file_path", "filePath", "path", "query", "url", "description")


@dataclass(frozen=True)
class Timed:
    seconds: float = field(default=0, kw_only=True)  # since the session began


@dataclass(frozen=True)
class Said(Timed):
    text: str


@dataclass(frozen=True)
class ToolCall(Timed):
    id: str
    tool: str  # as the CLI names it
    kind: Kind
    input: str  # the command, the path or the pattern; failing those, all of the arguments


@dataclass(frozen=True)
class ToolResult(Timed):
    id: str  # of its call
    output: str
    failed: bool
    tool: str = ""


@dataclass(frozen=True)
class Spent(Timed):
    """The turn's totals so far."""

    tokens: int
    usd: float


Event = Said | ToolCall | ToolResult | Spent


@dataclass(frozen=True)
class Opened:
    conversation: str


@dataclass(frozen=True)
class Drafted:
    """An answer that the agent gave its CLI, which may refuse it."""

    text: str


@dataclass(frozen=True)
class Ended:
    error: str = ""
    failure: FailureKind | None = None  # if the CLI says what kind of error it is
    answer: Any = None  # from a CLI that gives it apart from what it says
    usd: float | None = None  # for the whole conversation, from a CLI that prices its own calls


@dataclass(frozen=True)
class Used:
    """Counts only where no proxy does. A later one with the same id replaces it."""

    id: str
    model: str
    tokens: Tokens


Signal = Said | ToolCall | ToolResult | Opened | Drafted | Used | Ended  # what an adapter reads from its CLI


def gist(arguments: Any) -> str:
    named = arguments if isinstance(arguments, dict) else {}
    return next((named[key] for key in _TELLING if isinstance(named.get(key), str)), None) or text_of(arguments)


def text_of(value: Any) -> str:
    """The words of a result or an error, however its CLI wraps them."""
    match value:
        case None | str():
            return value or ""
        case list():
            return "\n".join(map(text_of, value))
        case {"text": inner} | {"message": inner} | {"content": inner} | {"data": {"message": inner}}:
            return text_of(inner)
    return json.dumps(value, ensure_ascii=False)
