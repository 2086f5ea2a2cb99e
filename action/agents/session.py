"""What an adapter needs to run its agent, and where it counts the cost."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from action.git.bare import Store
from action.git.checkout import Checkout
from action.isolation.process import Finished
from action.job import Job, TurnFailed
from action.proxy.meter import Meter
from gates.config.keys import Agent
from gates.protocol.order import Order
from gates.protocol.result import Report


@dataclass(frozen=True)
class AgentRequest:
    task: str
    prompt: str
    schema: dict[str, Any]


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

    @property
    def seconds_left(self) -> float:
        return self.order.config.turn_minutes * 60 - (time.monotonic() - self.started)

    def run(self, argv: Sequence[str], stdin: str, env: Mapping[str, str] | None = None) -> Finished:
        try:
            done = self.checkout.account.run(argv, self.checkout.path, self.seconds_left, stdin.encode(), env)
        except OSError as error:
            raise TurnFailed("environment", f"`{argv[0]}` could not be started: {error.strerror}.") from error
        if done.timed_out:
            raise TurnFailed(
                "timeout", f"No answer within {self.order.config.turn_minutes:g} minutes (`turn_minutes`)."
            )
        return done
