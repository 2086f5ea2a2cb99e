"""Reads a vendor's error as a kind of failure, with the time to wait if the vendor gave one."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime

from gates.protocol.result import Failure, FailureKind
from gates.text.safe import clip

# Waiting mends none of these, but it does mend a usage limit, which says when it resets.
_NO_CREDIT = (
    r"(?i)insufficient.(quota|balance|credits)|credit.balance|billing_|spend_limit_exceeded|usage_not_included"
    r"|credits are depleted|PerDay|Quota exceeded\. Check your plan|Arrearage|exceeded_current_quota_error"
)
_USAGE_LIMIT = r"(?i)usage.limit|hit your (\w+ )?limit"
_POLICY = (
    r"(?i)(cyber|bio)_policy|policy_violation|invalid_prompt|usage polic|blockReason|content_filter"
    r'|"stop_reason": "refusal"'
)
_MODEL = (
    r"(?i)model_not_|not_found_error.{0,40}model|(unknown|invalid|unsupported|not a valid|with the selected) model"
    r"|supported API model names"
    r"|model is not supported|\bmodels?\b[^,\n]{0,80}(not found|not exist|retired|no longer (available|supported))"
)
_BUSY = (
    r"(?i)overloaded|rate.limit|server_error|api_error|timeout_error|slow_down|unavailable|RESOURCE_EXHAUSTED"
    r"|at capacity|high demand"
    r'|"code": (429|5\d\d)|stream disconnected|connection (error|failed|refused)|unable to connect|timed out'
)


def failure_of(status: int, headers: Mapping[str, str], body: str, now: float) -> Failure:
    """A vendor's error as a failure. `status` is 200 for an error in the middle of a stream."""
    kind = _kind(status, headers, body)
    wait = _wait(headers, body, now, kind) if kind in ("quota", "rate_limit") else None
    return Failure(
        kind=kind,
        detail=f"The vendor answered{f' {status}' * (status != 200)}: {clip(' '.join(body.split()), 600)}",
        retry_after=None if wait is None else max(wait, 0),
        lasting=kind == "quota" and (status == 402 or bool(re.search(_NO_CREDIT, body))),
    )


def failure_in(words: str, now: float) -> Failure | None:
    """The vendor's error, as a CLI tells it. None if it does not seem to be the vendor's."""
    status = re.search(r'status"?:? ?([45]\d\d)\b', words)
    failure = failure_of(int(status[1]) if status else 200, {}, words, now)
    if failure.kind == "crash" and re.search(r"(?i)not logged in|(log|sign) ?in again|/login", words):
        failure.kind = "auth"
    return None if failure.kind == "crash" else failure


def refuses_the_model(words: str) -> bool:
    return bool(re.search(_MODEL, words))


def is_a_safety_refusal(words: str) -> bool:
    return bool(re.search(_POLICY, words))


def misses_the_api(detail: str) -> bool:
    """Whether a failure reads as if the address were wrong."""
    return bool(re.match(r"\S+ cannot be reached|The vendor answered (40[45]|3\d\d|with a web page)", detail))


def _kind(status: int, headers: Mapping[str, str], body: str) -> FailureKind:
    if status == 402 or headers.get("anthropic-ratelimit-unified-status") == "rejected":
        return "quota"
    if status in (200, 400, 403, 429) and (re.search(_NO_CREDIT, body) or re.search(_USAGE_LIMIT, body)):
        return "quota"
    if status in (200, 400, 403, 404) and (refuses_the_model(body) or re.search(_POLICY, body)):
        return "environment"
    if "data_residency_mismatch" in body:
        return "environment"
    if status in (401, 403) or re.search("API_KEY_INVALID|Incorrect API key", body):
        return "auth"
    if status in (408, 429) or status >= 500 or (status == 200 and re.search(_BUSY, body)):
        return "rate_limit"
    return "environment" if status in (404, 405) or 300 <= status < 400 else "crash"


def _wait(headers: Mapping[str, str], body: str, now: float, kind: FailureKind) -> float | None:
    if kind == "quota":
        if (reset := headers.get("anthropic-ratelimit-unified-reset", "")).isdecimal():
            return int(reset) - now
        if found := re.search(r'"resets_at":\s*(\d+)', body):
            return int(found[1]) - now
        if found := re.search(r"(\d{4}-\d\d-\d\d) at (\d\d:\d\d) UTC", body):
            return datetime.fromisoformat(f"{found[1]}T{found[2]}").replace(tzinfo=UTC).timestamp() - now
    found = re.fullmatch(r"(\d+\.?\d*)", headers.get("retry-after", "")) or re.search(
        r'(?:"resets_in_seconds":\s*|"retryDelay":\s*"|try again in (?=[\d.]+s))(\d+\.?\d*)', body
    )
    return float(found[1]) if found else None
