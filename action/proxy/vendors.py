"""Each API's inference routes, credentials and way of reporting tokens, and the providers' addresses."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from gates.config.agents import KINDS, Agent, maker_of
from gates.config.prices import Tokens

Json = dict[str, Any]
SEARCH = Tokens(searches=1)
_FAST_TIERS = {"priority": 2, "fast": 2, "ultrafast": 3}  # times the list price
_BEDROCK = re.compile(r"https://bedrock-[\w.-]+\.(api\.aws|amazonaws\.com)(?=/|$)")
_AZURE = re.compile(r"https://[\w.-]+\.(openai|services\.ai|cognitiveservices)\.azure\.(com|us|cn)(?=/|$)")
# Providers that speak Chat Completions, from OpenCode's catalogue. Any other needs its address in the workflow.
CHAT_URLS = {
    "alibaba": "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
    "deepseek": "https://api.deepseek.com",
    "groq": "https://api.groq.com/openai/v1",
    "moonshotai": "https://api.moonshot.ai/v1",
    "openrouter": "https://openrouter.ai/api/v1",
    "xai": "https://api.x.ai/v1",
    "zai": "https://api.z.ai/api/paas/v4",
}
_PRELUDE = r"ping|keepalive|message_start|codex\..*|response\.(created|queued|in_progress|metadata|\w+\.added)"


@dataclass(frozen=True)
class Vendor:
    name: str
    secret: str  # the repository secret that holds its key
    url: str
    routes: str  # a pattern; the group `model` is for vendors that name the model in the path
    key_header: str
    tokens: Callable[[Json], Tokens | None]  # the counts in one reply or event
    api: str = ""

    @property
    def variable(self) -> str:
        """The repository variable that may hold another address."""
        return self.secret.replace("_API_", "_BASE_").removesuffix("KEY") + "URL"

    @property
    def federation_variable(self) -> str:
        """The repository variable that may hold the ids for federation."""
        return f"{self.name.upper()}_FEDERATION"

    def route(self, path: str) -> re.Match[str] | None:
        return re.fullmatch(self.routes, path)

    def base_url(self, gateway: str) -> str:
        """Where calls go. A gateway's address may be given with or without the API's version, and its route.

        Of a cloud's, only the host counts, since its console shows many paths. Chat Completions has more than one.
        """
        if not gateway:
            return self.url
        base = re.sub(r"/(chat/completions|responses|messages)$", "", gateway.rstrip("/"))
        if (cloud := cloud_of(base)) and not (self.api == "chat" and base.endswith("/v1")):
            return cloud + ("/openai/v1" if self.name == "openai" else f"/{self.name}")
        if self.name == "openai":
            return base if base.count("/") > 2 else f"{base}/v1"
        return re.sub(r"/v1(beta)?$", "", base)

    def credentials(self, key: str, gateway: str) -> dict[str, str]:
        """The headers that carry the key. Gateways differ in which of the two headers they read."""
        bearer = {"authorization": f"Bearer {key}"}
        if _AZURE.match(gateway):
            return {"api-key": key} | ({self.key_header: key} if self.key_header else {})
        if not self.key_header or is_subscription(key) or _BEDROCK.match(gateway):
            return bearer
        return {self.key_header: key} | (bearer if gateway and self.name == "anthropic" else {})

    def named_for(self, gateway: str, body: bytes) -> bytes:
        """The request, with its model named as Bedrock names it: with its maker in front, and with no date."""
        if not (_BEDROCK.match(gateway) and isinstance(model := (request := json.loads(body)).get("model"), str)):
            return body
        if not re.match(r"claude-|gpt-", model):
            return body
        return json.dumps(request | {"model": f"{maker_of(model)}.{re.sub(r'-20[0-9]{6}$', '', model)}"}).encode()

    def counted(self, body: bytes) -> bytes:
        """The request, asking for token counts. A stream of Chat Completions gives them only when asked."""
        if self.api == "chat" and (request := json.loads(body)).get("stream"):
            return json.dumps(request | {"stream_options": {"include_usage": True}}).encode()
        return body

    def flat(self, path: str) -> Tokens | None:
        """What to charge for a route whose reply has no counts."""
        return SEARCH if path.startswith("/alpha/search") else None

    def error(self, event: Json) -> Any:
        match event:
            case {"type": "error"} | {"promptFeedback": {"blockReason": _}} | {"delta": {"stop_reason": "refusal"}}:
                return event
        return event.get("error") or (event.get("response") or {}).get("error")

    def is_output(self, event: Json) -> bool:
        """Whether an event of a stream holds more than the news that the call has begun."""
        if "choices" in event:
            parts = [(each.get("delta") or {}) | {"role": each.get("finish_reason")} for each in event["choices"] or []]
            return any(any(part.values()) for part in parts)
        return bool(event) and not re.fullmatch(_PRELUDE, str(event.get("type")))

    def secret_for(self, key: str) -> str:
        return "CLAUDE_CODE_OAUTH_TOKEN" if is_subscription(key) and self is VENDORS["anthropic"] else self.secret


def cloud_of(address: str) -> str | None:
    """The scheme and host of an address at Bedrock or Azure."""
    found = _BEDROCK.match(address) or _AZURE.match(address)
    return found[0] if found else None


def is_subscription(key: str) -> bool:
    return key.startswith("sk-ant-oat")


def _anthropic(event: Json) -> Tokens | None:
    usage = event.get("usage") or (event.get("message") or {}).get("usage")
    return messages_tokens(usage) if usage else None


def messages_tokens(usage: Json) -> Tokens:
    """The counts of Anthropic's API. A compaction's stand only among the iterations."""
    parts = [usage, *(each for each in usage.get("iterations") or [] if each.get("type") == "compaction")]

    def total(key: str) -> int:
        return sum(each.get(key) or 0 for each in parts)

    read, written = total("cache_read_input_tokens"), total("cache_creation_input_tokens")
    lifetimes = (lifetime for each in parts for lifetime in (each.get("cache_creation") or {}).items())
    return Tokens(
        input=total("input_tokens") + read + written,
        output=total("output_tokens"),
        cache_read=read,
        cache_write=written,
        cache_write_1h=sum(count or 0 for name, count in lifetimes if name != "ephemeral_5m_input_tokens"),
        searches=(usage.get("server_tool_use") or {}).get("web_search_requests") or 0,
        times=_FAST_TIERS.get(str(usage.get("speed")), 1),
    )


def _openai(event: Json) -> Tokens | None:
    response = event.get("response") or event
    if not (usage := response.get("usage")):
        return None
    searches = sum(each.get("type") == "web_search_call" for each in response.get("output") or [])
    return responses_tokens(usage)._replace(searches=searches, times=_tier(response))


def _tier(response: Json) -> int:
    return _FAST_TIERS.get(str(response.get("service_tier")), 1)


def responses_tokens(usage: Json) -> Tokens:
    cache = usage.get("input_tokens_details") or {}
    read, written = cache.get("cached_tokens") or 0, cache.get("cache_write_tokens") or 0
    return Tokens(usage.get("input_tokens") or 0, usage.get("output_tokens") or 0, read, written)


def _chat(event: Json) -> Tokens | None:
    """Reads the counts of Chat Completions.

    Providers differ in where they put the counts and the cache's share, and in whether thinking is output.
    """
    if not (usage := event.get("usage") or (event.get("choices") or [{}])[0].get("usage")):
        return None
    sent, cache = usage.get("prompt_tokens") or 0, usage.get("prompt_tokens_details") or {}
    read = cache.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or usage.get("cached_tokens") or 0
    received = max(usage.get("completion_tokens") or 0, (usage.get("total_tokens") or 0) - sent)
    return Tokens(sent, received, read, cache.get("cache_write_tokens") or 0, times=_tier(event))


def _google(event: Json) -> Tokens | None:
    if not (usage := event.get("usageMetadata")):
        return None
    grounded = (each.get("groundingMetadata") or {} for each in event.get("candidates") or [])
    return Tokens(
        input=usage.get("promptTokenCount", 0) + usage.get("toolUsePromptTokenCount", 0),
        output=usage.get("candidatesTokenCount", 0) + usage.get("thoughtsTokenCount", 0),
        cache_read=usage.get("cachedContentTokenCount", 0),
        searches=sum(len(each.get("webSearchQueries") or []) for each in grounded),
    )


VENDORS = {
    vendor.name: vendor
    for vendor in (
        Vendor(
            "anthropic",
            "ANTHROPIC_API_KEY",
            "https://api.anthropic.com",
            r"/v1/messages(?P<free>/count_tokens)?",
            "x-api-key",
            _anthropic,
            "messages",
        ),
        Vendor(
            "openai",
            "OPENAI_API_KEY",
            "https://api.openai.com/v1",
            r"/responses(/compact)?|/alpha/search",
            "",
            _openai,
            "responses",
        ),
        Vendor(
            "google",
            "GEMINI_API_KEY",
            "https://generativelanguage.googleapis.com",
            r"/v1beta/models/(?P<model>\w[\w.-]*):(streamGenerateContent|generateContent|(?P<free>countTokens))",
            "x-goog-api-key",
            _google,
            "gemini",
        ),
    )
}
APIS = {vendor.api: vendor for vendor in VENDORS.values()}
APIS["chat"] = replace(VENDORS["openai"], routes="/chat/completions", tokens=_chat, api="chat")


def vendor_for(agent: Agent, role: str) -> Vendor:
    """The vendor that serves the agent.

    No address comes from the order, so an app that was taken over cannot have the key sent to itself.
    """
    vendor = VENDORS.get(agent.provider) or replace(APIS["chat"], url=CHAT_URLS.get(agent.provider, ""))
    if not KINDS[agent.agent].maker and (other := APIS.get(agent.api, vendor)).api != vendor.api:
        vendor = replace(other, url=vendor.url and other.base_url(vendor.url))
    return replace(vendor, secret=f"HUMANIZE_{role.upper()}_KEY") if agent.takes_role_key else vendor
