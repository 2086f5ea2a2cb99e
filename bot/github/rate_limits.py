"""When a call may go out: not while its installation is rate limited, and writes no faster than the pace."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from bot.github.errors import NotYet, RateLimited

Weight = Literal["read", "write", "create"]
Throttle = Callable[[int, Weight], None]  # returns when the write may go, or raises `NotYet`
LONGEST_REST_SECONDS = 3600


def weigh(method: str, path: str, body: Any) -> Weight:
    """`create` is what we take GitHub's hourly limit on new content to count."""
    if path.endswith("/graphql"):
        return "write" if body["query"].lstrip().startswith("mutation") else "read"
    if method == "GET" or path.endswith("/access_tokens"):
        return "read"
    return "create" if method == "POST" and path.startswith("/repos/") and "/actions/" not in path else "write"


@dataclass
class _Rest:
    until: float
    strikes: int


class RateLimits:
    """Installation 0 is the App itself."""

    def __init__(self, clock: Callable[[], float], pace: Throttle | None) -> None:
        self.clock, self.pace = clock, pace
        self._rests: dict[tuple[int, bool], _Rest] = {}  # by installation, and whether only writes must rest

    def before(self, installation: int, weight: Weight) -> None:
        for writes_only in {False, weight != "read"}:
            rest = self._rests.get((installation, writes_only))
            if rest and (left := rest.until - self.clock()) > 0:
                raise NotYet("GitHub's rate limit has not lifted yet", left)
        if self.pace and weight != "read":
            self.pace(installation, weight)

    def limited(self, installation: int, weight: Weight, limit: RateLimited) -> None:
        """A secondary limit that strikes again soon after it lifted doubles the rest."""
        key, now = (installation, weight != "read" and not limit.primary), self.clock()
        last = self._rests.get(key)
        again = last is not None and not limit.primary and now < last.until + LONGEST_REST_SECONDS / 12
        strikes = last.strikes + (now >= last.until) if last and again else 0
        limit.retry_after = max(limit.retry_after, min(limit.retry_after * 2**strikes, LONGEST_REST_SECONDS))
        self._rests[key] = _Rest(now + limit.retry_after, strikes)
