"""Each vendor's inference routes, credentials and way of reporting tokens."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from gates.config.prices import Tokens

Json = dict[str, Any]
CHATGPT_URL = "https://chatgpt.com/backend-api/codex"


@dataclass(frozen=True)
class Vendor:
    name: str
    secret: str  # the repository secret that holds its key
    url: str
    routes: str  # a pattern; the group `model` is for vendors that name the model in the path
    key_header: str
    tokens: Callable[[Json], Tokens | None]  # the counts in one reply or event

    def route(self, path: str) -> re.Match[str] | None:
        return re.fullmatch(self.routes, path)

    def base_url(self, gateway: str, headers: Mapping[str, str]) -> str:
        """A gateway's address may be given with or without the API's version."""
        if not gateway:
            return CHATGPT_URL if self.name == "openai" and "chatgpt-account-id" in headers else self.url
        base = gateway.rstrip("/")
        if self.name == "openai":
            return base if base.count("/") > 2 else f"{base}/v1"
        return re.sub(r"/v1(beta)?$", "", base)

    def credentials(self, key: str, gateway: str) -> dict[str, str]:
        """Gateways differ in which of the two headers they read."""
        bearer = {"authorization": f"Bearer {key}"}
        if not self.key_header or is_subscription(key):
            return bearer
        return {self.key_header: key} | (bearer if gateway and self.name == "anthropic" else {})

    def secret_for(self, key: str) -> str:
        return "CLAUDE_CODE_OAUTH_TOKEN" if is_subscription(key) else self.secret


def is_subscription(key: str) -> bool:
    return key.startswith("sk-ant-oat")


def _anthropic(event: Json) -> Tokens | None:
    if not (usage := event.get("usage") or (event.get("message") or {}).get("usage")):
        return None
    read, written = usage.get("cache_read_input_tokens") or 0, usage.get("cache_creation_input_tokens") or 0
    return Tokens(
        input=(usage.get("input_tokens") or 0) + read + written,
        output=usage.get("output_tokens") or 0,
        cache_read=read,
        cache_write=written,
        cache_write_1h=(usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0,
    )


def _openai(event: Json) -> Tokens | None:
    if not (usage := event.get("usage") or (event.get("response") or {}).get("usage")):
        return None
    read = (usage.get("input_tokens_details") or {}).get("cached_tokens") or 0
    return Tokens(input=usage.get("input_tokens") or 0, output=usage.get("output_tokens") or 0, cache_read=read)


def _google(event: Json) -> Tokens | None:
    if not (usage := event.get("usageMetadata")):
        return None
    return Tokens(
        input=usage.get("promptTokenCount", 0) + usage.get("toolUsePromptTokenCount", 0),
        output=usage.get("candidatesTokenCount", 0) + usage.get("thoughtsTokenCount", 0),
        cache_read=usage.get("cachedContentTokenCount", 0),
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
        ),
        Vendor("openai", "OPENAI_API_KEY", "https://api.openai.com/v1", r"/responses(/compact)?", "", _openai),
        Vendor(
            "google",
            "GEMINI_API_KEY",
            "https://generativelanguage.googleapis.com",
            r"/v1beta/models/(?P<model>\w[\w.-]*):(streamGenerateContent|generateContent|(?P<free>countTokens))",
            "x-goog-api-key",
            _google,
        ),
    )
}
