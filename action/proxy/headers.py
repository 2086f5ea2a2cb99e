"""The headers that cross the proxy. Any other could choose an account, a route or a method for the key to sign."""

import re
from collections.abc import Mapping

_TO_THE_VENDOR = re.compile(
    r"accept|content-type|user-agent|x-stainless-[\w-]+|x-client-request-id"
    r"|anthropic-(version|beta|dangerous-direct-browser-access)|x-app|x-claude-code-session-id"
    r"|openai-beta|originator|version|(session|conversation|thread)[_-]id|x-codex-[\w-]+|x-openai-subagent"
    r"|x-openai-internal-codex-responses-lite"  # it says in which form the body is
    r"|x-goog-api-client|x-(opencode-)?session-id|x-session-affinity"
)
_OWN_LOGIN = re.compile(r"authorization|x-api-key|x-goog-api-key|x-goog-user-project|openai-(organization|project)")
_TO_THE_AGENT = re.compile(
    r"content-type|retry-after(-ms)?|x-should-retry|(x-)?request-id|(x|anthropic)-ratelimit-[\w-]+"
    r"|x-codex-[\w-]+|x-reasoning-included|openai-model"
)


def for_vendor(headers: Mapping[str, str], own_login: bool) -> dict[str, str]:
    """The headers to pass on.

    Names are in lower case. Only a CLI that brings its own login may say whose account pays.
    """
    return {
        name: value
        for name, value in headers.items()
        if _TO_THE_VENDOR.fullmatch(name) or (own_login and _OWN_LOGIN.fullmatch(name))
    }


def for_agent(headers: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if _TO_THE_AGENT.fullmatch(name)}
