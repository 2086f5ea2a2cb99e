"""Reads a vendor's error as a kind of failure, with the time to wait if the vendor gave one."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime

from gates.protocol.result import Failure, FailureKind
from gates.text.safe import clip

_QUOTA = r"usage.limit|insufficient_quota|credit balance|billing_|PerDay"
_BUSY = r"overloaded|rate_limit|server_error|api_error"


def failure_of(status: int, headers: Mapping[str, str], body: str, now: float) -> Failure:
    """`status` is 200 for an error in the middle of a stream."""
    kind = _kind(status, headers, body)
    wait = _wait(headers, body, now, kind) if kind in ("quota", "rate_limit") else None
    detail = f"The vendor answered {status}: {clip(' '.join(body.split()), 600)}"
    return Failure(kind=kind, detail=detail, retry_after=None if wait is None else max(wait, 0))


def _kind(status: int, headers: Mapping[str, str], body: str) -> FailureKind:
    if status == 402 or headers.get("anthropic-ratelimit-unified-status") == "rejected":
        return "quota"
    if status in (200, 400, 403, 429) and re.search(_QUOTA, body):
        return "quota"
    if status in (401, 403) or "API_KEY_INVALID" in body:
        return "auth"
    if status in (408, 429) or status >= 500 or (status == 200 and re.search(_BUSY, body)):
        return "rate_limit"
    return "environment" if status == 404 or 300 <= status < 400 or "model_not_found" in body else "crash"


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
