"""What one turn has spent. The report is kept up to date, so that a turn that dies is counted too."""

from dataclasses import dataclass
from threading import Condition

from gates.config.prices import Tokens, price_range
from gates.protocol.order import Order
from gates.protocol.result import Report, Usage


@dataclass
class Call:
    """One request. Until the vendor has given its counts, `cost` is an estimate, which stands if it never does."""

    model: str
    cost: Usage
    least_usd: float = 0  # below `cost.usd` only for a model whose price is not listed
    running: bool = True


class Meter:
    def __init__(self, order: Order, report: Report) -> None:
        self.order, self.report = order, report
        self._calls: list[Call] = []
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
        if self.order.allowance_tokens:
            return self.spent.unpriced_tokens >= self.order.allowance_tokens
        return self.spent.usd >= self.order.allowance_usd

    @property
    def allowance(self) -> str:
        tokens = self.order.allowance_tokens
        return f"{tokens:,} tokens" if tokens else f"${self.order.allowance_usd:.2f}"

    def admit(self, model: str, estimate: Tokens) -> Call | None:
        """Calls under way count at their estimates, so that many at once cannot run past the allowance."""
        with self._changed:
            self._changed.wait_for(lambda: not (self.exhausted and any(call.running for call in self._calls)))
            if self.exhausted:
                return None
            call = Call(model, Usage())
            self._calls.append(call)
            self.count(call, estimate)
            return call

    def count(self, call: Call, tokens: Tokens) -> None:
        assert self.order.agent
        with self._changed:
            if self.order.allowance_tokens:
                call.cost = Usage(tokens=tokens.total, unpriced_tokens=tokens.total)
            else:
                call.least_usd, most = price_range(self.order.agent, call.model, tokens)
                call.cost = Usage(tokens=tokens.total, usd=most)
            self._add_up()

    def finish(self, call: Call) -> None:
        with self._changed:
            call.running = False
            self._changed.notify_all()

    def reprice(self, calls: list[Call], usd: float) -> None:
        """A CLI's own figure replaces our cautious one, but the agent could forge it, so it has a floor."""
        with self._changed:
            least = sum(call.least_usd for call in calls)
            for call in calls:
                call.cost.usd = call.least_usd * max(usd / least, 1) if least else 0
            self._add_up()

    def _add_up(self) -> None:
        self.report.usage = sum((call.cost for call in self._calls), Usage())
