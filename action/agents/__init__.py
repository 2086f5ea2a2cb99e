"""One adapter for each kind of agent."""

from collections.abc import Callable
from typing import Any

from action.agents import acp, claude, codex, command, gemini, opencode
from action.agents.session import AgentRequest, Session

Adapter = Callable[[Session, AgentRequest], Any]  # returns the answer as JSON values, not yet checked
ADAPTERS: dict[str, Adapter] = {
    "claude": claude.ask,
    "codex": codex.ask,
    "gemini": gemini.ask,
    "opencode": opencode.ask,
    "acp": acp.ask,
    "command": command.ask,
}
