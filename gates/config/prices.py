"""What a model's tokens cost."""

from functools import cache
from typing import NamedTuple

from gates.config.keys import Agent

CLAUDE_FAMILIES = ("haiku", "sonnet", "opus", "fable")  # the dearest last


class Tokens(NamedTuple):
    input: int = 0  # with those read from and written to the cache
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0  # with those kept for an hour
    cache_write_1h: int = 0

    @property
    def total(self) -> int:
        return self.input + self.output


@cache
def list_price(vendor: str, model: str) -> bool:
    """Whether genai-prices knows the model."""
    import genai_prices  # most of a second to import, and command agents never need it

    try:
        genai_prices.calc_price(genai_prices.Usage(input_tokens=1), model, provider_id=vendor)
    except LookupError:
        return False
    return True


def needs_token_cap(agent: Agent) -> bool:
    """Claude Code prices its own models. A command agent has no tokens that we can count."""
    return agent.agent not in ("claude", "command") and not list_price(agent.vendor, agent.model)


def price_range(agent: Agent, model: str, tokens: Tokens) -> tuple[float, float]:
    """The least and the most that a call to `model` in this agent's turn costs. They are equal for a listed model."""
    import genai_prices

    usage = genai_prices.Usage(**{f"{name}_tokens": count for name, count in tokens._asdict().items()})
    models = _priced_as(agent.vendor, model, agent.model)
    prices = [float(genai_prices.calc_price(usage, each, provider_id=agent.vendor).total_price) for each in models]
    return min(prices), max(prices)


@cache
def _priced_as(vendor: str, model: str, turn_model: str) -> list[str]:
    """Claude Code's aliases run ahead of the price list, so a new Claude is priced as the last three of its family."""
    from genai_prices.data import providers

    if list_price(vendor, model):
        return [model]
    if vendor != "anthropic":
        return [turn_model]  # listed, or the turn would have a token cap
    family = next((each for each in CLAUDE_FAMILIES if each in model), CLAUDE_FAMILIES[-1])
    listed = [each.id for provider in providers if provider.id == vendor for each in provider.models]
    return sorted(id for id in listed if id.startswith(f"claude-{family}-"))[-3:]
