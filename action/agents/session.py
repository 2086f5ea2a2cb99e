"""What an adapter needs to run its agent, and where it counts the cost."""

import secrets
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from action.agents.events import Event
from action.git.bare import Store
from action.git.checkout import Checkout
from action.isolation.process import Dialogue, Finished
from action.job import Job, TurnFailed
from action.proxy.meter import Call, Meter
from gates.config.keys import Agent
from gates.config.runner import McpServer
from gates.protocol.order import Order
from gates.protocol.result import Report


@dataclass
class Conversation:
    """What lasts from one run of a CLI to the next."""

    folder: str = field(default_factory=lambda: f"run-{secrets.token_hex(3)}")  # in HOME, for the CLI's own files
    id: str = ""  # the CLI's name for it. Empty until it can be resumed, and always for a `command` agent
    has_looked: bool = False  # the agent has read a file or run a command
    calls: list[Call] = field(default_factory=list)  # to its model


@dataclass(frozen=True)
class AgentRequest:
    task: str
    prompt: str
    schema: dict[str, Any]
    conversation: Conversation = field(default_factory=Conversation)


@dataclass
class Session:
    job: Job
    order: Order
    agent: Agent
    checkout: Checkout
    report: Report
    store: Store
    meter: Meter
    versions: dict[str, str] = field(default_factory=dict)  # of the CLIs that have been checked
    started: float = field(default_factory=time.monotonic)
    on_event: Callable[[Event], None] = lambda event: None  # called from other threads, for side questions too
    servers: dict[str, McpServer] = field(default_factory=dict)  # the task's own tools, which need no approval
    env: dict[str, str] = field(default_factory=dict)  # the task's own variables for the agent
    conversation: Conversation = field(default_factory=Conversation)  # about the order's own task

    @property
    def seconds_left(self) -> float:
        return self.order.config.turn_minutes * 60 - (time.monotonic() - self.started)

    def tell(self, event: Event) -> None:
        self.on_event(replace(event, seconds=time.monotonic() - self.started))

    def run(self, argv: Sequence[str], stdin: str | Dialogue, env: Mapping[str, str] | None = None) -> Finished:
        source = stdin.encode() if isinstance(stdin, str) else stdin
        try:
            done = self.checkout.account.run(
                argv, self.checkout.path, self.seconds_left, source, {**self.env, **(env or {})}
            )
        except OSError as error:
            raise TurnFailed("environment", f"`{argv[0]}` could not be started: {error.strerror}.") from error
        if done.timed_out:
            raise TurnFailed(
                "timeout", f"No answer within {self.order.config.turn_minutes:g} minutes (`turn_minutes`)."
            )
        return done
