"""Who makes a model, and what its tokens cost."""

import pytest

from gates.config.agents import KINDS, Agent, maker_of
from gates.config.prices import Tokens, needs_token_cap, price
from gates.config.read import read_config

MILLION = Tokens(input=1_000_000)


@pytest.mark.parametrize(
    ("model", "maker"),
    [
        ("opus[1m]", "anthropic"),
        ("us.anthropic.claude-sonnet-5-v1:0", "anthropic"),
        ("openrouter/anthropic/claude-opus-5", "anthropic"),
        ("groq/openai/gpt-oss-120b", "openai"),
        ("o3", "openai"),
        ("llama.cpp/Qwen3-Coder-30B", "alibaba"),
        ("openai/DeepSeek-R1-Distill-Llama-70B", "deepseek"),
        ("moonshotai/kimi-k3", "moonshot"),
        ("vllm/octopus-v2", ""),
    ],
)
def test_a_models_name_says_who_makes_it_whoever_serves_it(model, maker):
    assert maker_of(model) == maker


@pytest.mark.parametrize(
    ("config", "same"),
    [
        ("builder: {model: gpt-6-sol}", True),
        ("builder: {model: gpt-6-sol, vendor: other}", True),
        ("builder: {model: deepseek-v4-pro}\nreviewer: claude", False),
        ("builder: {model: in-house, vendor: us}\nreviewer: claude", False),
        ("builder: {model: in-house}\nreviewer: claude", True),
        ("reviewer: {agent: command, vendor: Claude, run: [x]}", True),
    ],
)
def test_another_vendor_is_another_maker_of_the_model(config, same):
    assert read_config(config).same_vendor == same


@pytest.mark.parametrize("name", [name for name, kind in KINDS.items() if kind.model])
def test_every_default_model_has_a_price_and_the_small_one_is_cheaper(name):
    agent = Agent(agent=name)

    assert not needs_token_cap(agent) and not needs_token_cap(agent.cheaper)
    assert 0 < price(agent, agent.cheaper.model, MILLION) < price(agent, agent.model, MILLION)


def test_another_makers_model_under_claude_has_its_own_price_or_none():
    foreign = Agent(agent="claude", model="deepseek-v4-pro")

    assert price(foreign, foreign.model, MILLION) < price(Agent(agent="claude"), "opus", MILLION) / 2
    assert foreign.cheaper.model == foreign.model and needs_token_cap(Agent(agent="claude", model="in-house"))


def test_the_config_may_state_a_price():
    agent = read_config("reviewer: {model: in-house, price: {input: 2, output: 10, cache_read: 0.5}}").reviewer

    assert not needs_token_cap(agent)
    assert price(agent, "in-house", Tokens(2_000_000, 100_000, cache_read=1_000_000)) == 3.5


def test_a_model_that_only_the_apps_price_list_knows_and_counts_that_do_not_add_up_are_still_charged():
    assert price(Agent(agent="codex", model="gpt-99"), "gpt-99", MILLION) > 0
    assert price(Agent(agent="codex"), "gpt-6.2-sol", Tokens(10, 0, cache_read=50, cache_write=50)) > 0


def test_a_token_from_the_cache_counts_a_tenth_against_max_tokens():
    assert Tokens(1000, 50, cache_read=900).weighed == 240
