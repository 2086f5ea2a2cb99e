"""What one turn has spent. The report is kept up to date, so that a turn that dies is counted too."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Condition

from gates.config.prices import Tokens, price
from gates.protocol.order import Order
from gates.protocol.result import Failure, Report, Usage

LOW_SHARE = 0.1  # of the allowance. The agent is warned when this is left, or too little for three more calls
LONG_OUTPUT = 32_000  # tokens that are set aside for each call under way


@dataclass
class ModelCall:
    """One request. Until the vendor has given its counts, `cost` is an estimate, which stands if it never does."""

    model: str
    cost: Usage
    least_usd: float = 0  # by our own prices
    reserve: float = 0  # of the allowance, while it runs
    running: bool = True
    id: str = ""  # the CLI's name for it, if the CLI reported it


class Meter:
    def __init__(self, order: Order, report: Report) -> None:
        self.order, self.report = order, report
        self._calls: list[ModelCall] = []
        self._changed = Condition()

    @property
    def spent(self) -> Usage:
        return self.report.usage or Usage()

    @property
    def settled(self) -> tuple[int, float]:
        """Tokens and dollars, without the estimates for calls that are under way."""
        costs = [call.cost for call in self._calls if not call.running]
        return sum(cost.tokens for cost in costs), sum(cost.usd for cost in costs)

    @property
    def exhausted(self) -> bool:
        return self._amount(self.spent) >= self._limit

    @property
    def running_low(self) -> bool:
        costs = [self._amount(call.cost) for call in self._calls if not call.running]
        usual = min(costs[-2:]) if len(costs) > 1 else 0  # one call alone may have filled the cache
        return self._limit - sum(costs) < max(self._limit * LOW_SHARE, 3 * usual)

    @property
    def allowance(self) -> str:
        return self._said(self._limit)

    @property
    def left(self) -> str:
        return self._said(max(self._limit - self._amount(self.spent), 0))

    @property
    def used_up(self) -> Failure:
        return Failure(kind="allowance", detail=f"The turn used up its {self.allowance}.")

    @property
    def _limit(self) -> float:
        return self.order.allowance_tokens or self.order.allowance_usd

    def _amount(self, usage: Usage) -> float:
        return usage.unpriced_tokens if self.order.allowance_tokens else usage.usd

    def _said(self, amount: float) -> str:
        return f"{amount:,.0f} tokens" if self.order.allowance_tokens else f"${amount:.2f}"

    @contextmanager
    def held_to(self, share: float) -> Iterator[None]:
        """Meanwhile the allowance is only this share of itself. What is spent still counts against the whole."""
        whole, tokens = self.order, self.order.allowance_tokens
        part = {"allowance_usd": whole.allowance_usd * share, "allowance_tokens": tokens and int(tokens * share) + 1}
        self.order = whole.model_copy(update=part)
        try:
            yield
        finally:
            self.order = whole

    def admit(self, model: str, estimate: Tokens) -> ModelCall | None:
        """Begins a call, or returns None if the allowance is spent.

        It waits while long answers to the calls under way would spend the rest, so only one call can overrun.
        """
        with self._changed:
            self._changed.wait_for(self._has_room)
            if self.exhausted:
                return None
            call = ModelCall(
                model, Usage(), reserve=self._amount(self._cost(model, estimate._replace(output=LONG_OUTPUT)))
            )
            self._calls.append(call)
            self.count(call, estimate)
            return call

    def _has_room(self) -> bool:
        most = sum(max(self._amount(call.cost), call.reserve * call.running) for call in self._calls)
        return most < self._limit or not any(call.running for call in self._calls)

    def count(self, call: ModelCall, tokens: Tokens) -> None:
        with self._changed:
            call.cost = self._cost(call.model, tokens)
            call.least_usd = call.cost.usd
            self._add_up()

    def _cost(self, model: str, tokens: Tokens) -> Usage:
        assert self.order.agent
        if self.order.allowance_tokens:
            return Usage(tokens=tokens.total, unpriced_tokens=tokens.weighed)
        return Usage(tokens=tokens.total, usd=price(self.order.agent, model, tokens))

    def record(self, calls: list[ModelCall], id: str, model: str, tokens: Tokens) -> None:
        """A call that no proxy saw, as its CLI reports it, perhaps more than once. It joins `calls`."""
        with self._changed:
            if not (call := next((each for each in reversed(calls) if each.id == id), None)):
                call = ModelCall(model, Usage(), running=False, id=id)
                calls.append(call)
                self._calls.append(call)
            self.count(call, tokens)

    def finish(self, call: ModelCall) -> None:
        with self._changed:
            call.running = False
            self._changed.notify_all()

    def reprice(self, calls: list[ModelCall], usd: float) -> None:
        """Raises the calls' cost to `usd`.

        A CLI's own figure may hold fees that ours lacks. The agent could forge it, so it never lowers ours.
        """
        with self._changed:
            least = sum(call.least_usd for call in calls)
            for call in calls:
                call.cost.usd = call.least_usd * max(usd / least, 1) if least else 0
            self._add_up()

    def _add_up(self) -> None:
        self.report.usage = sum((call.cost for call in self._calls), Usage())
