"""What every kind of turn shares: the order, the store, and the report that it fills in."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from action.agents.session import Session
from action.git.bare import Store
from action.git.checkout import Checkout
from action.isolation.accounts import account
from action.job import Job
from action.proxy.meter import Meter
from action.transcript import Transcript
from gates.protocol.order import Order
from gates.protocol.result import Report

JOB_MINUTES = 335  # of the 360 after which GitHub ends a job. The rest is for its other steps, and for saving


@dataclass
class TurnContext:
    job: Job
    order: Order
    store: Store
    scratch: Path
    report: Report

    def __post_init__(self) -> None:
        self.meter = Meter(self.order, self.report)
        self.transcript = Transcript(self.job, self.order.config)
        self.started = time.monotonic()

    @contextmanager
    def checkout(self, role: str, extra: Sequence[str] = ()) -> Iterator[Checkout]:
        """A fresh copy of the order's commit, owned by the account for `role`."""
        with account(self.job, self.scratch, role, self.order.config.env) as user:
            yield Checkout(self.store, self.order, user, extra)

    def session(self, checkout: Checkout) -> Session:
        assert self.order.agent is not None
        order = in_time(self.order, (time.monotonic() - self.started) / 60)
        session = Session(self.job, order, self.order.agent, checkout, self.report, self.store, self.meter)
        session.on_event, session.quote = self.transcript.add, self.transcript.quote
        return session


def in_time(order: Order, minutes_used: float) -> Order:
    """The order, with a turn that ends before GitHub ends the job, which would leave no time to save the work."""
    minutes = max(min(order.config.turn_minutes, JOB_MINUTES - minutes_used), 1 / 60)
    if minutes >= order.config.turn_minutes:
        return order
    return order.model_copy(update={"config": order.config.model_copy(update={"turn_minutes": round(minutes, 2)})})
