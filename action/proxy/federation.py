"""Reaches Anthropic or OpenAI with no stored key: the supervisor trades the job's OIDC token for a short-lived one."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Lock

import httpx

from action.api import identity_token, tls
from action.job import Job, TurnFailed
from gates.text.safe import clip

OAUTH_BETA = "oauth-2025-04-20"
EARLY_SECONDS = 120  # before a token ends, or half its life if that is less
_QUOTE = r"""["'`“”‘’]?"""  # noqa: RUF001
# A value is never followed by `=` or `:`, so an empty one does not take the next name.
_PAIR = re.compile(rf"(?<![\w-])([\w-]+){_QUOTE}\s*[=:]\s*{_QUOTE}(\w[\w:/.@+-]*+)(?<!:)(?!{_QUOTE}\s*[=:])")


@dataclass(frozen=True)
class Exchange:
    url: str
    audience: str
    required: tuple[str, ...]
    optional: tuple[str, ...]
    token_field: str
    fixed: dict[str, str]
    headers: dict[str, str]


EXCHANGES = {
    "anthropic": Exchange(
        "https://api.anthropic.com/v1/oauth/token",
        "https://api.anthropic.com",
        ("federation_rule_id", "organization_id"),
        ("service_account_id", "workspace_id"),
        "assertion",
        {"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer"},
        {"anthropic-beta": f"{OAUTH_BETA},oidc-federation-2026-04-01"},
    ),
    "openai": Exchange(
        "https://auth.openai.com/oauth/token",
        "https://api.openai.com/v1",
        ("identity_provider_id", "service_account_id"),
        (),
        "subject_token",
        {
            "grant_type": "urn:ietf:params:oauth:grant-type:token-exchange",
            "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        },
        {},
    ),
}


@dataclass
class Federation:
    job: Job
    exchange: Exchange
    ids: dict[str, str]
    clock: Callable[[], float] = time.monotonic
    issued: list[str] = field(default_factory=list, repr=False)  # every token, the newest last, for masking
    _renew_at: float = 0
    _lock: Lock = field(default_factory=Lock)

    def token(self) -> str:
        """A live token. It raises `httpx.HTTPError` while one side is down, and `TurnFailed` on a refusal."""
        with self._lock:
            if not self.issued or self.clock() >= self._renew_at:
                self._trade()
            return self.issued[-1]

    def forget(self, refused: str) -> None:
        """Has the next call get a new token, unless another thread has already replaced this one."""
        with self._lock:
            if refused == self.issued[-1]:
                self._renew_at = 0

    def _trade(self) -> None:
        exchange, ids = self.exchange, dict(self.ids)
        identity = identity_token(self.job, ids.pop("audience", exchange.audience))  # a vendor takes each only once
        body = ids | exchange.fixed | {exchange.token_field: identity}
        reply = httpx.post(exchange.url, json=body, headers=exchange.headers, timeout=30, verify=tls())
        if reply.is_client_error and reply.status_code != 429:
            said = clip(" ".join(reply.text.replace(identity, "[token]").split()), 600)
            raise TurnFailed("auth", f"The vendor answered {reply.status_code} to this job's OIDC token: {said}")
        try:
            granted = reply.raise_for_status().json()
            token, life = str(granted["access_token"]), float(granted["expires_in"])
        except (ValueError, LookupError, TypeError) as error:
            raise httpx.DecodingError("its answer to the exchange holds no token") from error
        self.issued.append(token)
        self._renew_at = self.clock() + life - min(EARLY_SECONDS, life / 2)


def ids_in(vendor: str, variable: str, text: str) -> dict[str, str]:
    """The ids in `text`, which is `NAME=VALUE` pairs or a JSON object, and comes from `variable`."""
    if (exchange := EXCHANGES.get(vendor)) is None:
        raise TurnFailed("auth", "Only Anthropic and OpenAI can be reached by federation. Give this agent a key.")
    ids = {name.lower().replace("-", "_").removeprefix(f"{vendor}_"): value for name, value in _PAIR.findall(text)}
    known = (*exchange.required, *exchange.optional, "audience")
    if faults := [f"lacks `{name}`" for name in exchange.required if name not in ids] + [
        f"has the unknown name `{clip(name, 40)}`" for name in ids if name not in known
    ]:
        raise TurnFailed("auth", f"`{variable}` {' and '.join(faults)}. It takes `NAME=VALUE` for {', '.join(known)}.")
    return ids


def federation_of(job: Job, vendor: str, variable: str, text: str) -> Federation:
    ids = ids_in(vendor, variable, text)
    if "ACTIONS_ID_TOKEN_REQUEST_URL" not in job.environ:
        advice = "Give the `work` job of humanize.yml `id-token: write`. Outside Actions, use a key or a login."
        raise TurnFailed("auth", f"`{variable}` is set, but this job can get no OIDC token. {advice}")
    return Federation(job, EXCHANGES[vendor], ids)
