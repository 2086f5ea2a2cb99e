"""The key proxy, with a plain HTTP client in the place of an agent."""

import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import respx

from action.proxy.errors import failure_of
from action.proxy.meter import Meter
from action.proxy.relay import Relay
from action.proxy.server import serving
from action.proxy.vendors import VENDORS
from gates.config.keys import Agent
from gates.config.prices import Tokens, price_range
from gates.protocol.result import Report
from tests.harness.desk import order_of
from tests.harness.dialects import sse
from tests.harness.models import error

GATEWAY = "http://127.0.0.1:1/llm"
ASKING = {"model": "gpt-5.5"}


def reply(input=100_000, output=0, cached=0):
    usage = {"input_tokens": input, "output_tokens": output, "input_tokens_details": {"cached_tokens": cached}}
    return httpx.Response(200, text=sse({"type": "response.completed", "response": {"usage": usage}}))


@pytest.fixture
def vendor():
    with respx.mock(assert_all_called=False) as mock:
        mock.post(url__regex=r"/[0-9a-f]{32}/").pass_through()
        yield mock.post(f"{GATEWAY}/responses").mock(return_value=reply())


@pytest.fixture
def relay():
    return Relay(VENDORS["openai"], "the-key", GATEWAY, Meter(order_of("codex", allowance_usd=1), Report()))


@pytest.fixture
def url(relay, vendor):
    with serving(relay) as url:
        yield url


def test_only_inference_passes_and_only_with_the_token(url, vendor):
    wrong_token = url[:-32] + "0" * 32
    for refused in (
        f"{url}/files",
        f"{url}/responses/resp_1",
        f"{url}/responses/%2e%2e/files",
        f"{wrong_token}/responses",
    ):
        assert httpx.post(refused, json=ASKING).status_code == 404
    assert httpx.post(f"{url}/responses", content=b"\xff").status_code == 400
    assert not vendor.called

    assert httpx.post(f"{url}/responses", json=ASKING, headers={"authorization": "Bearer mine"}).status_code == 200
    assert vendor.calls.last.request.headers["authorization"] == "Bearer the-key"


def test_the_address_is_dead_once_the_run_is_over(relay):
    with serving(relay) as url:
        pass
    with pytest.raises(httpx.ConnectError):
        httpx.post(f"{url}/responses", json=ASKING)


def test_many_calls_at_once_cannot_run_past_the_allowance(url, vendor, relay):
    half_a_dollar = ASKING | {"input": "four" * 100_000}
    with ThreadPoolExecutor(6) as pool:
        statuses = list(pool.map(lambda _: httpx.post(f"{url}/responses", json=half_a_dollar).status_code, range(6)))

    assert sorted(statuses) == [200, 200, 400, 400, 400, 400]
    assert relay.failure.kind == "allowance" and relay.meter.spent.usd == pytest.approx(1)


def test_a_short_outage_is_sat_out_and_a_long_one_is_not(url, vendor, relay):
    busy = httpx.Response(503, headers={"retry-after": "0"})
    vendor.side_effect = [busy, busy, reply(1000, 10, cached=1000), *[busy] * 4]

    assert httpx.post(f"{url}/responses", json=ASKING).status_code == 200 and relay.failure is None
    assert httpx.post(f"{url}/responses", json=ASKING).status_code == 400 and relay.failure.kind == "rate_limit"
    assert relay.meter.spent.usd == pytest.approx(1000 * 0.5e-6 + 10 * 30e-6)


def test_a_stream_that_breaks_off_is_charged_an_estimate_and_its_error_is_read(url, vendor, relay):
    failed = {
        "type": "response.failed",
        "response": {"error": {"code": "rate_limit_exceeded", "message": "try again in 7s"}},
    }
    vendor.return_value = httpx.Response(200, text=sse(failed))

    httpx.post(f"{url}/responses", json=ASKING | {"input": "four" * 10_000})

    assert relay.meter.spent.tokens > 10_000
    assert (relay.failure.kind, relay.failure.retry_after) == ("rate_limit", 7)


def test_an_error_that_quotes_the_key_reaches_the_agent_without_it(url, vendor):
    vendor.return_value = httpx.Response(403, text="the-key may not use this model")

    assert httpx.post(f"{url}/responses", json=ASKING).text == "[key] may not use this model"


def test_an_unlisted_claude_is_priced_as_the_newest_of_its_family_and_the_clis_figure_cannot_undercut_that():
    tokens, claude = Tokens(input=1_000_000), Agent(agent="claude")
    assert price_range(claude, "claude-opus-4-8", tokens) == (5, 5)
    least, most = price_range(claude, "claude-opus-99", tokens)
    assert 4 == least == most <= price_range(claude, "in-house", tokens)[1]

    meter = Meter(order_of("claude"), Report())
    call = meter.admit("claude-opus-99", tokens)
    assert meter.spent.usd == most
    for figure, charged in ((0.01, least), (40, 40)):
        meter.reprice([call], figure)
        assert meter.spent.usd == pytest.approx(charged)


DAILY = json.dumps({"error": {"details": [{"quotaId": "RequestsPerDayPerProject"}, {"retryDelay": "34s"}]}})
SUBSCRIPTION = {"anthropic-ratelimit-unified-status": "rejected", "anthropic-ratelimit-unified-reset": "5000"}


@pytest.mark.parametrize(
    ("status", "headers", "body", "kind", "wait"),
    [
        (429, {"retry-after": "20"}, error("rate_limit_error", "Slow down."), "rate_limit", 20),
        (429, {"retry-after": "Wed, 21 Oct 2026 07:28:00 GMT"}, "", "rate_limit", None),
        (
            429,
            {},
            '{"error": {"message": "Check your plan and billing details.", "retryDelay": "9s"}}',
            "rate_limit",
            9,
        ),
        (529, {}, error("overloaded_error", "Overloaded"), "rate_limit", None),
        (200, {}, error("overloaded_error", "Overloaded"), "rate_limit", None),
        (429, SUBSCRIPTION, error("rate_limit_error", "Error"), "quota", 4000),
        (429, {}, error("usage_limit_reached", "Reached.", resets_at=1600), "quota", 600),
        (429, {}, error("insufficient_quota", "No credit."), "quota", None),
        (429, {}, DAILY, "quota", 34),
        (400, {}, "You have reached your API usage limits. Back on 1970-01-02 at 00:00 UTC.", "quota", 85400),
        (400, {}, "Your credit balance is too low.", "quota", None),
        (401, {}, "", "auth", None),
        (400, {}, '{"reason": "API_KEY_INVALID"}', "auth", None),
        (404, {}, error("not_found_error", "model: opsu"), "environment", None),
        (400, {}, error("invalid_request_error", "The prompt is too long."), "crash", None),
    ],
)
def test_a_vendors_error_is_read_with_its_wait(status, headers, body, kind, wait):
    failure = failure_of(status, headers, body, now=1000)

    assert (failure.kind, failure.retry_after) == (kind, wait)


@pytest.mark.parametrize(
    ("name", "gateway", "base"),
    [
        ("anthropic", "", "https://api.anthropic.com"),
        ("anthropic", "https://llm.example/claude/v1/", "https://llm.example/claude"),
        ("openai", "https://llm.example/", "https://llm.example/v1"),
        ("openai", "https://llm.example/openai/v1", "https://llm.example/openai/v1"),
        ("google", "https://llm.example/v1beta", "https://llm.example"),
    ],
)
def test_a_gateway_may_be_given_with_or_without_the_version(name, gateway, base):
    assert VENDORS[name].base_url(gateway, {}) == base


def test_a_chatgpt_login_goes_to_chatgpt():
    assert VENDORS["openai"].base_url("", {"chatgpt-account-id": "1"}).startswith("https://chatgpt.com/")
