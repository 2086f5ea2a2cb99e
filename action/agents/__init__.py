"""One adapter for each kind of agent."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from action.agents import acp, claude, codex, command, gemini, opencode
from action.agents.cli import Cli
from action.agents.session import AgentRequest, Session
from action.isolation.accounts import Grant
from action.job import Job
from gates.config.agents import Agent

Adapter = Callable[[Session, AgentRequest], str]  # returns the words that should hold the answer
ADAPTERS: dict[str, Adapter] = {
    "claude": claude.ask,
    "codex": codex.ask,
    "gemini": gemini.ask,
    "opencode": opencode.ask,
    "acp": acp.ask,
    "command": command.ask,
}


def with_needs_of(agent: Agent, job: Job, grant: Grant) -> Grant:
    """The grant, with the files that the agent's `run` names, and on a person's machine with its CLI's login."""
    grant = replace(grant, programs=[Path(word) for word in agent.run if word.startswith("/")])
    adapter = ADAPTERS[agent.agent]
    return adapter.with_login(agent, job, grant) if isinstance(adapter, Cli) and job.is_local else grant
