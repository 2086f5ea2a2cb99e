"""What every kind of turn shares: the order, the store, and the report that it fills in."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from action.agents import with_needs_of
from action.agents.session import Session
from action.git.bare import Store
from action.git.checkout import Checkout
from action.isolation.accounts import Grant, account
from action.job import Job
from action.masking import Masker
from action.proxy.meter import Meter
from action.tasks.hosts import Hosts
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
    masker: Masker

    def __post_init__(self) -> None:
        self.meter = Meter(self.order, self.report)
        self.transcript = Transcript(self.job, self.order.config)
        self.hosts = Hosts(self.job, self.order, self.store, self.scratch, self.report)
        self.started = time.monotonic()

    @contextmanager
    def checkout(self, role: str, extra: Sequence[str] = (), sha: str | None = None) -> Iterator[Checkout]:
        """A fresh copy of `sha`, or of the order's commit, owned by the account for `role`."""
        order = self.order.model_copy(update={"sha": sha}) if sha else self.order
        if role != "reviewer":  # no command of the config runs there
            self.hosts.learn()
        grant = Grant(order.config.env, self.hosts.entries, folders=[self.store.objects])
        if role != "verify" and order.agent:
            grant = with_needs_of(order.agent, self.job, grant)
        with account(self.job, self.scratch, role, grant) as user:
            try:
                checkout = Checkout(self.store, order, user, extra)
                checkout.learn_again = self.hosts.learn_again
                checkout.announce, checkout.place = self.step, " on the base" if sha else ""
                yield checkout
            finally:
                self.hosts.note_refusals(user.gate.refused)

    def step(self, words: str) -> None:
        """Says in the log and the transcript what the job is doing while no agent is."""
        self.transcript.add_step(words, time.monotonic() - self.started)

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
