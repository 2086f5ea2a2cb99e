"""One adapter for each kind of agent."""

from collections.abc import Callable
from typing import Any

from action.agents import claude, codex, command, gemini
from action.agents.session import AgentRequest, Session

Adapter = Callable[[Session, AgentRequest], list[Any]]  # returns each value that may be the answer, in order
ADAPTERS: dict[str, Adapter] = {"claude": claude.ask, "codex": codex.ask, "gemini": gemini.ask, "command": command.ask}
