"""The key proxy, with a plain HTTP client in the place of an agent."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, cycle, takewhile
from threading import Event

import httpx
import pytest
import respx

from action.job import Job, TurnFailed
from action.proxy import outage
from action.proxy.credentials import Credentials, credentials_of
from action.proxy.errors import failure_of
from action.proxy.meter import Meter
from action.proxy.outage import Outage
from action.proxy.relay import USUAL_OUTPUT, Relay
from action.proxy.server import serving
from action.proxy.vendors import APIS, VENDORS, vendor_for
from gates.config.keys import Agent
from gates.config.prices import Tokens, price
from gates.protocol.result import Report
from tests.harness.desk import order_of
from tests.harness.dialects import OpenAI, sse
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
def relay(monkeypatch):
    monkeypatch.setattr(outage, "TIME_SCALE", 0.0001)
    return Relay(VENDORS["openai"], "the-key", GATEWAY, Meter(order_of("codex", allowance_usd=1), Report()))


@pytest.fixture
def url(relay, vendor):
    with serving(relay, socket.create_server(("127.0.0.1", 0))) as url:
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


@pytest.mark.parametrize("allowance", [{"allowance_usd": 1}, {"allowance_tokens": 200_000}])
def test_a_side_question_is_stopped_at_its_share_and_leaves_the_turn_the_rest(allowance):
    meter, tokens = Meter(order_of("codex", **allowance), Report()), Tokens(input=50_000)

    with meter.held_to(0.1):
        meter.finish(meter.admit("gpt-5.5", tokens))
        assert meter.admit("gpt-5.5", tokens) is None

    assert meter.admit("gpt-5.5", tokens) and meter.spent.tokens == 100_000


def test_the_address_is_dead_once_the_run_is_over(relay):
    with serving(relay, socket.create_server(("127.0.0.1", 0))) as url:
        pass
    with pytest.raises(httpx.ConnectError):
        httpx.post(f"{url}/responses", json=ASKING)


def test_many_calls_at_once_cannot_run_past_the_allowance(url, vendor, relay):
    half_a_dollar = ASKING | {"input": "four" * 100_000}
    with ThreadPoolExecutor(6) as pool:
        statuses = list(pool.map(lambda _: httpx.post(f"{url}/responses", json=half_a_dollar).status_code, range(6)))

    assert sorted(statuses) == [200, 200, 400, 400, 400, 400]
    assert relay.failure.kind == "allowance" and relay.meter.spent.usd == pytest.approx(1)


def test_calls_that_answer_at_length_side_by_side_overrun_by_one_call_at_most(url, vendor, relay):
    vendor.side_effect = lambda request: Event().wait(0.2) or reply(0, 30_000)  # 90 cents
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: httpx.post(f"{url}/responses", json=ASKING), range(6)))

    assert relay.meter.spent.usd == pytest.approx(1.8)


def test_a_call_that_waited_its_turn_is_not_sent_once_the_run_is_over(relay, vendor):
    admit = relay.meter.admit
    relay.meter.admit = lambda *call: relay.stopped.set() or admit(*call)
    with serving(relay, socket.create_server(("127.0.0.1", 0))) as url:
        assert httpx.post(f"{url}/responses", json=ASKING).status_code == 400

    assert not vendor.called and relay.meter.spent.usd == 0


USED = {"usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 500}}
BEGUN = {"type": "message_start", "message": {"usage": {"input_tokens": 10, "output_tokens": 1}}}


@pytest.mark.parametrize(
    ("name", "path", "said", "tokens"),
    [
        ("anthropic", "/v1/messages", sse(BEGUN, {"type": "content_block_delta"}), 10 + USUAL_OUTPUT),
        ("google", "/v1beta/models/m:streamGenerateContent", json.dumps([{"candidates": []}, USED]), 510),
    ],
    ids=["broken off", "a list"],
)
def test_output_is_charged_however_the_reply_comes(relay, name, path, said, tokens):
    relay.vendor = VENDORS[name]
    with respx.mock() as mock:
        asked = mock.post(GATEWAY + path).respond(200, text=said)
        relay.forward(path, {}, b"{}", "gpt-5.5", lambda *_: None, lambda _: None)

    assert (asked.call_count, relay.meter.spent.tokens) == (1, tokens)


def test_ten_minutes_of_outage_are_sat_out_for_nothing_and_an_endless_one_is_not(url, vendor, relay):
    busy, inside = httpx.Response(529, headers={"retry-after": "1"}), httpx.Response(200, text=OpenAI().overloaded()[1])
    faults = cycle([busy, inside, httpx.ConnectError("refused"), httpx.Response(200, text="")])
    vendor.side_effect = chain(takewhile(lambda _: relay.outage.paused < 600, faults), [reply(1000, 10, 1000)], faults)
    told = []
    relay.on_outage = told.append

    assert httpx.post(f"{url}/responses", json=ASKING).status_code == 200 and relay.failure is None
    assert 10 < vendor.call_count < 20 and len(told) == 1
    assert httpx.post(f"{url}/responses", json=ASKING).status_code == 400 and relay.failure.kind == "rate_limit"
    assert relay.meter.spent.usd == pytest.approx(1000 * 0.5e-6 + 10 * 30e-6)


def test_calls_that_wait_side_by_side_do_not_shorten_the_wait():
    shared, at_once = Outage(), Event()
    at_once.set()

    assert all(shared.sit_out(failure_of(529, {}, "", 0), True, at_once) for _ in range(50))


def test_a_long_wait_is_sat_out_only_to_save_a_conversation_that_was_paid_for(url, vendor, relay):
    later = httpx.Response(429, headers={"retry-after": "300"})
    vendor.side_effect = [reply(1000), later, reply(1000)]

    assert [httpx.post(f"{url}/responses", json=ASKING).status_code for _ in range(2)] == [200, 200]
    assert not Outage().sit_out(failure_of(429, later.headers, "", 0), False, relay.stopped)


def test_a_stream_that_breaks_off_after_output_is_charged_an_estimate_and_its_error_is_read(url, vendor, relay):
    failed = {
        "type": "response.failed",
        "response": {"error": {"code": "rate_limit_exceeded", "message": "try again in 7s"}},
    }
    vendor.return_value = httpx.Response(200, text=sse({"type": "response.output_text.delta", "delta": "A"}, failed))

    httpx.post(f"{url}/responses", json=ASKING | {"input": "four" * 10_000})

    assert relay.meter.spent.tokens > 10_000
    assert (relay.failure.kind, relay.failure.retry_after) == ("rate_limit", 7)


def test_an_error_before_any_output_that_the_cli_can_mend_reaches_it_and_costs_nothing(url, vendor, relay):
    failed = {"type": "response.failed", "response": {"error": {"code": "context_length_exceeded"}}}
    vendor.return_value = httpx.Response(200, text=sse({"type": "response.created"}, failed))

    assert "context_length_exceeded" in httpx.post(f"{url}/responses", json=ASKING).text
    assert relay.meter.spent.usd == 0


@pytest.mark.parametrize(
    ("api", "event", "tokens"),
    [
        (
            "responses",
            {"usage": {"input_tokens": 9, "input_tokens_details": {"cached_tokens": 2, "cache_write_tokens": 3}}},
            Tokens(9, 0, 2, 3),
        ),
        (
            "chat",
            {"usage": {"prompt_tokens": 9, "completion_tokens": 1, "prompt_cache_hit_tokens": 4}},
            Tokens(9, 1, 4),
        ),
        (
            "chat",
            {"choices": [{"usage": {"prompt_tokens": 9, "completion_tokens": 1, "total_tokens": 15}}]},
            Tokens(9, 6),
        ),
        ("chat", {"choices": [], "usage": None}, None),
    ],
)
def test_the_counts_are_read_wherever_a_provider_puts_them(api, event, tokens):
    assert APIS[api].tokens(event) == tokens


def test_an_agent_cannot_ask_for_chat_completions_without_counts():
    sent = json.loads(APIS["chat"].counted(b'{"stream": true, "stream_options": {"include_usage": false}}'))

    assert sent["stream_options"] == {"include_usage": True}


@pytest.mark.parametrize(
    ("model", "environ", "outcome"),
    [
        ("deepseek/deepseek-v4-pro", {"HUMANIZE_MODEL_KEY": "key"}, "https://api.deepseek.com"),
        ("vllm/qwen3", {"HUMANIZE_MODEL_URL": "127.0.0.1:8000"}, "`HUMANIZE_BUILDER_URL` (`model-url`) must look"),
        ("vllm/qwen3", {"HUMANIZE_MODEL_URL": "http://127.0.0.1:PORT/v1"}, "must look like"),
        ("deepseek/deepseek-v4-pro", {}, "`HUMANIZE_BUILDER_KEY` is empty"),
        ("vllm/qwen3", {"HUMANIZE_MODEL_URL": "http://127.0.0.1:1"}, "http://127.0.0.1:1/v1"),
        ("vllm/qwen3", {"HUMANIZE_MODEL_KEY": "key"}, "`HUMANIZE_BUILDER_URL`"),
        ("anthropic/claude-opus-5", {"HUMANIZE_MODEL_KEY": "sk-ant-oat01-dummy"}, "only Claude Code may use"),
    ],
)
def test_a_provider_is_reached_by_key_and_address_or_what_is_missing_is_named(model, environ, outcome):
    try:
        found = credentials_of(
            Job("1", "", "", "", None, environ), Agent(agent="opencode", model=model), "builder", logged_in=False
        )
        said = found.vendor.base_url(found.gateway)
    except TurnFailed as error:
        said = error.failure.detail

    assert outcome in said


@pytest.mark.parametrize(
    ("model", "api", "base"),
    [
        ("openrouter/anthropic/claude-opus-5", "messages", "https://openrouter.ai/api"),
        ("anthropic/claude-opus-5", "chat", "https://api.anthropic.com/v1"),
        ("xai/grok-4.3", "responses", "https://api.x.ai/v1"),
    ],
)
def test_a_provider_that_is_asked_in_another_api_gets_that_apis_version_once(model, api, base):
    assert vendor_for(Agent(agent="opencode", model=model, api=api), "builder").url == base


@pytest.mark.parametrize(
    "outcome",
    [httpx.ConnectError("refused"), httpx.Response(200, html="<p>Sign in"), httpx.Response(404), httpx.Response(405)],
)
def test_a_wrong_address_fails_a_probe_within_a_minute_and_its_variable_is_named(url, vendor, relay, outcome):
    relay.is_probe, vendor.side_effect = True, cycle([outcome])

    httpx.post(f"{url}/responses", json=ASKING)

    failure = Credentials(relay.vendor, relay.key, GATEWAY, False).explained(relay.failure, "reviewer.model")
    assert failure.kind == "environment" and "Check the address in `OPENAI_BASE_URL`" in failure.detail
    assert relay.outage.paused < 60 and relay.meter.spent.usd == 0


def test_an_error_that_quotes_the_key_reaches_the_agent_without_it(url, vendor):
    vendor.return_value = httpx.Response(403, text="the-key may not use this model")

    assert httpx.post(f"{url}/responses", json=ASKING).text == "[key] may not use this model"


def test_an_unlisted_claude_is_priced_as_the_newest_of_its_family_and_the_clis_figure_cannot_undercut_that():
    tokens, claude = Tokens(input=1_000_000), Agent(agent="claude")
    assert price(claude, "claude-opus-4-8", tokens) == 5
    assert 4 == price(claude, "claude-opus-99", tokens) <= price(claude, "in-house", tokens)

    meter = Meter(order_of("claude"), Report())
    call = meter.admit("claude-opus-99", tokens)
    assert meter.spent.usd == 4
    for figure, charged in ((0.01, 4), (40, 40)):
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
        (400, {}, "Incorrect API key provided: du***my.", "auth", None),
        (400, {}, "The supported API model names are deepseek-v4-pro, but you passed v4.", "environment", None),
        (404, {}, error("not_found_error", "model: opsu"), "environment", None),
        (400, {}, '{"detail": "The \'gpt-5.5\' model is not supported when using Codex"}', "environment", None),
        (400, {}, '{"error": {"message": "Model Not Exist"}}', "environment", None),
        (200, {}, '{"code": "cyber_policy"}', "environment", None),
        (200, {}, '{"code": "server_is_overloaded"}', "rate_limit", None),
        (400, {}, "This model's maximum context length is 128000 tokens.", "crash", None),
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
        ("openai", "https://llm.example/v1/chat/completions", "https://llm.example/v1"),
        ("anthropic", "https://llm.example/v1/messages", "https://llm.example"),
        ("google", "https://llm.example/v1beta", "https://llm.example"),
    ],
)
def test_a_gateway_may_be_given_with_or_without_the_version(name, gateway, base):
    assert VENDORS[name].base_url(gateway) == base


@pytest.mark.parametrize(
    ("status", "body", "lasting"),
    [
        (429, error("project_spend_limit_exceeded", "No."), True),
        (200, '{"code": "credit_balance_exhausted"}', True),
        (429, "Your prepayment credits are depleted.", True),
        (429, DAILY, True),
        (402, "Insufficient Balance", True),
        (400, '{"error": {"code": "Arrearage"}}', True),
        (429, error("exceeded_current_quota_error", "No."), True),
        (429, error("usage_limit_reached", "Reached.", resets_at=1600), False),
    ],
)
def test_waiting_mends_a_usage_limit_but_not_a_lack_of_credit(status, body, lasting):
    failure = failure_of(status, {}, body, now=1000)

    assert (failure.kind, failure.lasting) == ("quota", lasting)
