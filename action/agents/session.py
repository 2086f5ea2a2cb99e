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
from action.proxy.meter import Meter, ModelCall
from action.proxy.outage import Outage
from gates.config.keys import Agent
from gates.config.runner import McpServer
from gates.protocol.order import Order
from gates.protocol.result import Failure, Report
from gates.protocol.tasks import TASKS
from gates.text.safe import clip

WARNING_SECONDS = 300  # before the turn ends, or a tenth of it if that is less


@dataclass
class AgentConversation:
    """What lasts from one run of a CLI to the next."""

    folder: str = field(default_factory=lambda: f"run-{secrets.token_hex(3)}")  # in HOME, for the CLI's own files
    id: str = ""  # the CLI's name for it. Empty until it can be resumed, and always for a `command` agent
    has_looked: bool = False  # the agent has read a file or run a command
    said: list[str] = field(default_factory=list)  # every message and draft, so that no objection is dropped
    calls: list[ModelCall] = field(default_factory=list)  # to its model
    outage: Outage = field(default_factory=Outage)


@dataclass(frozen=True)
class AgentRequest:
    task: str
    prompt: str
    schema: dict[str, Any]
    conversation: AgentConversation = field(default_factory=AgentConversation)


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
    quote: Callable[[str, int], str] = clip  # what a failure may repeat of the agent's words, within a length
    servers: dict[str, McpServer] = field(default_factory=dict)  # the task's own tools, which need no approval
    env: dict[str, str] = field(default_factory=dict)  # the task's own variables for the agent
    conversation: AgentConversation = field(default_factory=AgentConversation)  # about the order's own task
    warned: bool = False  # that the turn is about to end

    @property
    def role(self) -> str:
        """Whose key the turn has. `doctor` probes both."""
        builder, agent = self.order.config.builder, self.order.agent or self.agent
        probes_it = (
            self.order.task == "probe"
            and not self.order.issue
            and (agent.agent, agent.model) == (builder.agent, builder.model)
        )
        builds = probes_it or TASKS[self.order.task].role == "builder"
        return self.order.config.role_of(agent, "builder" if builds else "reviewer")

    @property
    def warning_seconds(self) -> float:
        return min(WARNING_SECONDS, self.order.config.turn_minutes * 6)

    @property
    def timed_out(self) -> Failure:
        minutes = self.order.config.turn_minutes
        return Failure(kind="timeout", detail=f"No answer within {minutes:g} minutes (`turn_minutes`).")

    @property
    def ending(self) -> Failure | None:
        """What the turn is about to fail of, unless the agent answers soon."""
        if self.meter.exhausted or self.seconds_left <= 0:
            return None
        if self.seconds_left <= self.warning_seconds:
            return self.timed_out
        return self.meter.used_up if self.meter.running_low else None

    @property
    def seconds_left(self) -> float:
        return self.order.config.turn_minutes * 60 - (time.monotonic() - self.started)

    def tell(self, event: Event) -> None:
        self.on_event(replace(event, seconds=time.monotonic() - self.started))

    def run(
        self, argv: Sequence[str], stdin: str | Dialogue, env: Mapping[str, str] | None = None, spare: float = 0
    ) -> Finished:
        """Ends `spare` seconds before the turn does, at the latest."""
        source, seconds = stdin.encode() if isinstance(stdin, str) else stdin, self.seconds_left - spare
        account, root = self.checkout.account, self.checkout.path
        try:
            with account.sealed(root, [root] if TASKS[self.order.task].verifies else []):  # a reviewer only reads
                done = account.run(argv, root, seconds, source, {**self.env, **(env or {})})
        except OSError as error:
            raise TurnFailed("environment", f"`{argv[0]}` could not be started: {error.strerror}.") from error
        if done.timed_out:
            raise TurnFailed.of(self.timed_out)
        return done
