"""What a failed call to GitHub means for the caller."""

import httpx

SECONDARY_SECONDS = 60  # GitHub's advice when it names no time
_TOO_FAST = ("secondary rate limit", "submitted too quickly")


class Unavailable(Exception):
    """Worth asking again later. A write may or may not have happened."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class RateLimited(Unavailable):
    """GitHub told the installation to rest."""

    def __init__(self, primary: bool, retry_after: float) -> None:
        super().__init__(f"GitHub's {'primary' if primary else 'secondary'} rate limit is reached", retry_after)
        self.primary = primary


class NotYet(Unavailable):
    """We held the call back ourselves, so nothing failed."""


class Rejected(Exception):
    """GitHub said no, and will say so again."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"GitHub answered {status}: {message}")
        self.status = status


def of_reply(reply: httpx.Response, now: float) -> Unavailable | Rejected:
    """The typed error for a reply.

    Either rate limit may come as 403 or as 429, and so may a missing permission as 403.
    """
    status, headers = reply.status_code, reply.headers
    after = float(headers["retry-after"]) if headers.get("retry-after", "").isdecimal() else 0
    if status >= 500 or status == 408:
        return Unavailable(f"GitHub answered {status}", after)
    too_fast = any(words in reply.text for words in _TOO_FAST)
    if status in (403, 429) and headers.get("x-ratelimit-remaining") == "0":
        return RateLimited(not too_fast, after or max(float(headers.get("x-ratelimit-reset", 0)) - now, 0) + 1)
    if too_fast or status == 429 or (status == 403 and after):
        return RateLimited(False, after or SECONDARY_SECONDS)
    return Rejected(status, reply.text[:1000])


def of_graphql(errors: list[dict[str, str]]) -> Unavailable | Rejected:
    """The typed error for GraphQL's errors, all of which come with status 200."""
    text = str(errors)
    if "RATE_LIMIT" in errors[0].get("type", "") or any(words in text for words in _TOO_FAST):
        return RateLimited(False, SECONDARY_SECONDS)
    return Unavailable(text[:1000]) if "Something went wrong" in text else Rejected(422, text[:1000])


def is_about_size(refusal: str) -> bool:
    """Whether GitHub refused a push because a file in it, or the whole of it, is too large."""
    return any(sign in refusal for sign in ("GH001", "exceeds maximum allowed size", "HTTP 413", "file size limit"))


def is_about_workflows(refusal: str) -> bool:
    """Whether GitHub refused a push because the App may not change workflow files."""
    return "`workflows` permission" in refusal
