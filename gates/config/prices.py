"""What a model's tokens cost."""

import re
from functools import cache
from typing import NamedTuple

from gates.config.agents import KINDS, Agent, Price, maker_of

CACHE_READ_SHARE = 0.1  # what a token from the cache counts against `max_tokens`, as most vendors price it
SEARCH_USD, SEARCH_TOKENS = 0.01, 1000  # what one search costs, and counts against `max_tokens`
# What a cloud puts around a model's name: a region and the maker before it, a version or a date after it.
_CLOUD_PARTS = re.compile(r"^(?:[a-z-]+\.)?(?:anthropic|openai)\.|-v\d+(?::\d+)?$|@\d{8}$")
_LISTED_AS = {"moonshot": "moonshotai", "xai": "x-ai", "zhipu": "zai", "togetherai": "together"}

Listing = tuple[str, str]  # a provider and a model, as genai-prices names them


class Tokens(NamedTuple):
    input: int = 0  # with those read from and written to the cache
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0  # with those kept for an hour
    cache_write_1h: int = 0  # or longer
    searches: int = 0
    times: int = 1  # a fast tier costs a multiple of the list price

    @property
    def total(self) -> int:
        return self.input + self.output

    @property
    def weighed(self) -> int:
        """The tokens that count against `max_tokens`, with those read from the cache at a discount."""
        counted = self.total - round(min(self.cache_read, self.input) * (1 - CACHE_READ_SHARE))
        return counted * self.times + self.searches * SEARCH_TOKENS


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
    """Whether the agent's model has no known price. A command agent has no tokens that we can count."""
    if agent.agent == "command" or agent.price or priced_by_its_cli(agent):
        return False
    return _listing(agent, agent.served_model) is None


def priced_by_its_cli(agent: Agent) -> bool:
    """Whether the CLI's own figure can be used.

    Claude Code knows what its maker's models cost, and takes any other for one of them.
    """
    is_claude = maker_of(agent.model) == "anthropic" or agent.model in ("default", "best") or "opusplan" in agent.model
    return agent.agent == "claude" and is_claude and not agent.price


def price(agent: Agent, model: str, tokens: Tokens) -> float:
    """What the tokens cost, in dollars. Never fails, since the app's price list may be newer than this one."""
    return _of_tokens(agent, model, _consistent(tokens)) * tokens.times + tokens.searches * SEARCH_USD


def _consistent(tokens: Tokens) -> Tokens:
    """The counts, with no part larger than its whole. A gateway's figures may not add up."""
    read = min(tokens.cache_read, tokens.input)
    written = min(tokens.cache_write, tokens.input - read)
    return Tokens(tokens.input, tokens.output, read, written, min(tokens.cache_write_1h, written))


def _of_tokens(agent: Agent, model: str, tokens: Tokens) -> float:
    import genai_prices

    own = _listing(agent, model)
    if agent.price and not (own and model == agent.cheaper.served_model != agent.served_model):
        return _at(agent.price, tokens)
    provider, listed = own or _listing(agent, agent.served_model) or _newest(KINDS["claude"].model) or ("", "")
    kinds = ("input", "output", "cache_read", "cache_write", "cache_write_1h")
    usage = genai_prices.Usage(**{f"{kind}_tokens": getattr(tokens, kind) for kind in kinds})
    return float(genai_prices.calc_price(usage, listed, provider_id=provider).total_price)


def _at(stated: Price, tokens: Tokens) -> float:
    read = stated.input if stated.cache_read is None else stated.cache_read
    write = stated.input * 1.25 if stated.cache_write is None else stated.cache_write
    costs = (
        (tokens.input - tokens.cache_read - tokens.cache_write) * stated.input,
        tokens.cache_read * read,
        (tokens.cache_write - tokens.cache_write_1h) * write,
        tokens.cache_write_1h * max(write, 2 * stated.input),
        tokens.output * stated.output,
    )
    return sum(costs) / 1e6


def _listing(agent: Agent, model: str) -> Listing | None:
    """Where the price list has the model.

    A maker's CLI may reach another maker's model through a gateway. A server of your own has no list price.
    """
    model = _CLOUD_PARTS.sub("", model) if KINDS[agent.agent].maker else model
    provider = (maker_of(model) or agent.provider) if KINDS[agent.agent].maker else agent.provider
    provider = _LISTED_AS.get(provider, provider)
    if provider and list_price(provider, model):
        return provider, model
    return _newest(model) if provider == "anthropic" else None


@cache
def _newest(model: str) -> Listing | None:
    """The newest listed Claude of the model's family.

    Claude Code's aliases run ahead of the price list, so a new Claude is priced as the newest of its family.
    """
    from genai_prices.data import providers

    words = re.findall("[a-z]+", model.lower())
    listed = [each.id for provider in providers if provider.id == "anthropic" for each in provider.models]
    family = [
        ([int(number) for number in re.findall(r"\d+", found[2])], id)
        for id in listed
        if (found := re.fullmatch(r"claude-([a-z]+)-([\d-]+)", id)) and found[1] in words
    ]
    return ("anthropic", max(family)[1]) if family else None
