"""A company's cloud, and federation. Each stand-in serves the vendor's own SDK and our proxy alike, in this process."""

import json
from itertools import count

import anthropic
import httpx
import httpx2
import openai
import pytest
import respx
from anthropic.lib.credentials import WorkloadIdentityCredentials
from openai.providers import bedrock

from action.job import Job, TurnFailed
from action.proxy import outage
from action.proxy.credentials import credentials_of
from action.proxy.errors import failure_of
from action.proxy.meter import Meter
from action.proxy.relay import Relay, Stopped
from action.proxy.vendors import VENDORS
from gates.config.keys import Agent
from gates.config.prices import Tokens, needs_token_cap, price
from gates.protocol.result import Report
from tests.harness.desk import order_of
from tests.harness.dialects import sse

BEDROCK = "https://bedrock-mantle.us-east-1.api.aws"
FOUNDRY, AZURE = "https://ours.services.ai.azure.com", "https://ours.openai.azure.com"
OIDC = {"ACTIONS_ID_TOKEN_REQUEST_URL": "http://127.0.0.1:1/oidc?v=2", "ACTIONS_ID_TOKEN_REQUEST_TOKEN": "request"}
IDS = {
    "claude": {"federation_rule_id": "fdrl_1", "organization_id": "org"},
    "codex": {"identity_provider_id": "idp_1", "service_account_id": "sa"},
}
USAGE = {"input_tokens": 1000, "output_tokens": 10}
SIGNATURE = ("authorization", "x-api-key", "api-key")


class StandIn:
    """Notes what matters of each call. It gives a token for each new assertion, and takes only the newest token."""

    def __init__(self):
        self.calls, self.exchanges, self.used, self.live, self.jwts = [], [], set(), None, count()
        self.refuses = False

    def __call__(self, request, response=httpx.Response):
        if request.url.path == "/oidc":
            return response(200, json={"value": f"jwt-{next(self.jwts)}-for-{request.url.params['audience']}"})
        body = json.loads(request.content)
        if request.url.path.endswith("/oauth/token"):
            return self._exchange(request, body, response)
        signature = {name: request.headers[name] for name in SIGNATURE if name in request.headers}
        if self.live and signature != {"authorization": f"Bearer {self.live}"}:
            return response(401, json={"error": {"message": f"{signature} is not live"}})
        self.calls.append((str(request.url), body["model"], signature, request.headers.get("anthropic-beta")))
        return response(200, json={"id": "1", "type": "message", "content": [], "output": [], "usage": USAGE})

    def _exchange(self, request, body, response):
        jwt = body.pop("assertion", None) or body.pop("subject_token")
        if self.refuses or jwt in self.used:
            return response(400, json={"error": "invalid_grant", "error_description": f"{jwt} is refused"})
        self.used.add(jwt)
        self.exchanges.append((str(request.url), body, set(request.headers.get("anthropic-beta", "").split(","))))
        self.live = f"sk-ant-oat01-{len(self.used)}"
        return response(200, json={"access_token": self.live, "token_type": "Bearer", "expires_in": 600})

    @property
    def for_an_sdk(self):
        return httpx2.Client(transport=httpx2.MockTransport(lambda request: self(request, httpx2.Response)))


@pytest.fixture
def stand_in(monkeypatch):
    monkeypatch.setattr(outage, "TIME_SCALE", 0.0001)
    monkeypatch.setattr("os.environ", {})
    with respx.mock(assert_all_called=False) as mock:  # so nothing is dialled
        mock.route().mock(side_effect=(stand_in := StandIn()))
        yield stand_in


def relay_for(cli, **environ):
    paying = credentials_of(Job("", "", "", "", None, environ), Agent(agent=cli), "builder", logged_in=False)
    meter = Meter(order_of(cli, allowance_usd=10), Report())
    return Relay(paying.vendor, paying.key, paying.gateway, meter, federation=paying.federation)


def ask(relay, model):
    said, path = [], "/v1/messages" if relay.vendor.name == "anthropic" else "/responses"
    body = json.dumps({"model": model}).encode()
    relay.forward(path, {"x-api-key": "the agent's own"}, body, model, lambda *_: None, said.append)
    return b"".join(said).decode()


def ask_by_sdk(client, model):
    if hasattr(client, "responses"):
        return client.responses.create(model=model, input="Hello")
    return client.messages.create(model=model, max_tokens=10, messages=[])


@pytest.mark.parametrize(
    ("cli", "address", "model", "their_name", "sdk"),
    [
        (
            "claude",
            BEDROCK,
            "claude-haiku-4-5-20251001",
            "anthropic.claude-haiku-4-5",
            lambda **how: anthropic.AnthropicBedrockMantle(api_key="key", aws_region="us-east-1", **how),
        ),
        (
            "codex",
            BEDROCK,
            "gpt-6.2-sol",
            "openai.gpt-6.2-sol",
            lambda **how: openai.OpenAI(provider=bedrock(region="us-east-1", api_key="key"), **how),
        ),
        (
            "claude",
            FOUNDRY,
            "claude-opus-5-5",
            "claude-opus-5-5",
            lambda **how: anthropic.AnthropicFoundry(api_key="key", resource="ours", **how),
        ),
        (
            "codex",
            f"{AZURE}/openai/v1/",
            "gpt-6.2-sol",
            "gpt-6.2-sol",
            lambda **how: openai.AzureOpenAI(api_key="key", base_url=f"{AZURE}/openai/v1", api_version="v1", **how),
        ),
    ],
    ids=["bedrock-claude", "bedrock-openai", "foundry", "azure"],
)
def test_a_cloud_is_called_as_its_sdk_calls_it(stand_in, cli, address, model, their_name, sdk):
    ask_by_sdk(sdk(http_client=stand_in.for_an_sdk), their_name)
    relay = relay_for(cli, HUMANIZE_MODEL_KEY="key", HUMANIZE_MODEL_URL=address)

    ask(relay, model)

    (their_url, *theirs), (our_url, *ours) = stand_in.calls
    assert (our_url, ours) == (their_url.partition("?")[0], theirs) and relay.meter.spent.usd > 0


@pytest.mark.parametrize(("cli", "route"), [("claude", "/anthropic/v1/messages"), ("codex", "/openai/v1/responses")])
@pytest.mark.parametrize(
    ("host", "path"),
    [
        *((BEDROCK, path) for path in ("/", "/v1", "/anthropic/", "/anthropic/v1/messages", "/openai/v1")),
        *((FOUNDRY, path) for path in ("/api/projects/ours", "/models")),
        *((AZURE, path) for path in ("/openai", "/openai/responses?api-version=2025-04-01-preview")),
    ],
)
def test_any_address_that_a_clouds_console_shows_serves_both_roles(stand_in, cli, route, host, path):
    ask(relay_for(cli, HUMANIZE_MODEL_KEY="key", HUMANIZE_MODEL_URL=host + path), "a-model")

    assert stand_in.calls[0][0] == host + route


def test_a_gateway_on_a_machine_at_azure_is_no_cloud_account(stand_in):
    gateway = "https://ours.eastus.cloudapp.azure.com"

    ask(relay_for("codex", HUMANIZE_MODEL_KEY="key", HUMANIZE_MODEL_URL=gateway), "a-model")

    assert stand_in.calls == [(f"{gateway}/v1/responses", "a-model", {"authorization": "Bearer key"}, None)]


@pytest.mark.parametrize(
    ("cli", "named", "listed"),
    [
        ("codex", "openai.gpt-6.2-sol", "gpt-6.2-sol"),
        ("claude", "us.anthropic.claude-haiku-4-5-20251001-v1:0", "claude-haiku-4-5"),
        ("claude", "claude-haiku-4-5@20251001", "claude-haiku-4-5"),
    ],
)
def test_a_clouds_name_has_its_models_price(cli, named, listed):
    agent, tokens = Agent(agent=cli, model=named), Tokens(input=100_000)

    assert not needs_token_cap(agent) and price(agent, named, tokens) == price(Agent(agent=cli), listed, tokens)


def federated(cli, written=None):
    ids = written or " ".join(f"{name}={value}" for name, value in IDS[cli].items())
    return relay_for(cli, HUMANIZE_MODEL_FEDERATION=ids, **OIDC)


@pytest.mark.parametrize("cli", IDS)
def test_the_exchange_and_the_call_are_those_of_the_sdk(stand_in, cli, monkeypatch):
    http = stand_in.for_an_sdk
    if cli == "claude":
        login = WorkloadIdentityCredentials(identity_token_provider=lambda: "jwt", http_client=http, **IDS[cli])
        client = anthropic.Anthropic(credentials=login, http_client=http)
    else:
        monkeypatch.setattr("openai.auth._workload.DefaultHttpx2Client", lambda **_: stand_in.for_an_sdk)
        identity = IDS[cli] | {"provider": {"token_type": "jwt", "get_token": lambda: "jwt"}}
        client = openai.OpenAI(workload_identity=identity, http_client=http)
    ask_by_sdk(client, "a-model")

    ask(federated(cli), "a-model")

    theirs, ours = stand_in.calls
    assert stand_in.exchanges[0] == stand_in.exchanges[1] and (theirs[0], theirs[3]) == (ours[0], ours[3])


@pytest.mark.parametrize(
    "written",
    [
        "`federation_rule_id=fdrl_1 organization_id=org`",
        "federation_rule_id = \u201cfdrl_1\u201d,\r\norganization_id = 'org';",
        "workspace_id=\nfederation_rule_id=fdrl_1\norganization_id=org",
        "workspace-id:\nfederation-rule-id: fdrl_1\norganization-id: org",
        '{"workspace_id": "", "federation_rule_id": "fdrl_1", "organization_id": "org"}',
        "export ANTHROPIC_FEDERATION_RULE_ID=fdrl_1\nexport ANTHROPIC_ORGANIZATION_ID=org",
    ],
)
def test_the_ids_are_read_as_people_paste_them(written):
    assert federated("claude", written).federation.ids == IDS["claude"]
    assert federated("claude", f"{written} audience=api://a.b/c").federation.ids["audience"] == "api://a.b/c"


def test_a_token_is_kept_renewed_before_it_ends_and_replaced_when_it_is_revoked(stand_in):
    relay, now = federated("claude", json.dumps(IDS["claude"])), [0]
    relay.federation.clock = lambda: now[0]
    exchanges = []

    for now[0], live in ((0, None), (400, None), (500, None), (510, "revoked")):
        stand_in.live = live or stand_in.live
        ask(relay, "claude-opus-5-5")
        exchanges.append(len(stand_in.exchanges))

    assert exchanges == [1, 1, 2, 3] and len(stand_in.calls) == 4


def test_a_refused_exchange_ends_the_turn_unpaid_and_quotes_no_token(stand_in):
    relay, stand_in.refuses = federated("codex"), True

    with pytest.raises(Stopped):
        ask(relay, "gpt-6.2-sol")

    assert (relay.failure.kind, relay.meter.spent.usd) == ("auth", 0) and "[token] is refused" in relay.failure.detail


@pytest.mark.parametrize(
    ("environ", "cause"),
    [
        ({"HUMANIZE_MODEL_FEDERATION": "organisation_id=1", **OIDC}, "unknown name `organisation_id`"),
        ({"HUMANIZE_MODEL_FEDERATION": "federation_rule_id=1, organization_id=2"}, "`id-token: write`"),
        ({"HUMANIZE_MODEL_FEDERATION": "x=1", "HUMANIZE_MODEL_URL": BEDROCK}, "Unset `ANTHROPIC_BASE_URL`"),
    ],
)
def test_a_federation_that_cannot_work_is_refused_by_name(environ, cause):
    with pytest.raises(TurnFailed, match=cause):
        relay_for("claude", **environ)


MILLION = {"input_tokens": 1_000_000}


@pytest.mark.parametrize(
    ("vendor", "event", "usd"),
    [
        ("anthropic", {"usage": MILLION}, 4),
        ("anthropic", {"usage": MILLION | {"speed": "fast"}}, 8),
        ("anthropic", {"usage": {"server_tool_use": {"web_search_requests": 3}}}, 0.03),
        (
            "anthropic",
            {"usage": MILLION | {"iterations": [MILLION | {"type": t} for t in ("compaction", "message")]}},
            8,
        ),
        ("anthropic", {"usage": {"cache_creation_input_tokens": 1_000_000}}, 5),
        (
            "anthropic",
            {"usage": {"cache_creation_input_tokens": 10**6, "cache_creation": {"ephemeral_12h_input_tokens": 10**6}}},
            8,
        ),
        ("openai", {"response": {"usage": MILLION, "service_tier": "priority"}}, 8),
        ("openai", {"usage": MILLION, "service_tier": "ultrafast", "output": [{"type": "web_search_call"}]}, 12.01),
    ],
)
def test_tiers_searches_compaction_and_cache_writes_are_charged(vendor, event, usd):
    agent = Agent(agent="claude", model="ours", price={"input": 4, "output": 20})

    assert price(agent, "ours", VENDORS[vendor].tokens(event)) == pytest.approx(usd)


@pytest.mark.parametrize(
    ("status", "code", "kind"),
    [
        (400, "data_residency_mismatch", "environment"),
        (400, "content_filter", "environment"),
        (200, "timeout_error", "rate_limit"),
    ],
)
def test_the_clouds_errors_are_known(status, code, kind):
    assert failure_of(status, {}, json.dumps({"type": code}), 0).kind == kind


def test_a_safety_refusal_of_the_first_call_reaches_the_cli_which_may_ask_another_model():
    relay, answered = relay_for("claude", HUMANIZE_MODEL_KEY="key", HUMANIZE_MODEL_URL="http://127.0.0.1:1"), []
    relay.on_fallback = answered.append
    refusal = httpx.Response(200, text=sse({"type": "message_delta", "delta": {"stop_reason": "refusal"}}))

    with respx.mock() as mock:
        mock.route().mock(side_effect=[refusal, httpx.Response(200, json={"usage": USAGE})])
        assert "refusal" in ask(relay, "claude-opus-5-5") and relay.failure.kind == "environment"
        ask(relay, "claude-sonnet-5-5")

    assert (relay.failure, answered) == (None, ["claude-sonnet-5-5"])
