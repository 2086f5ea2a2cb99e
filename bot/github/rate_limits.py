"""When a call may go out: not while its installation is rate limited, and writes no faster than the pace.

And the replies that let a read be conditional, and so free.
"""

from collections.abc import Callable
from dataclasses import dataclass
from threading import Lock
from typing import Any, Literal, NamedTuple

from bot.github.errors import NotYet, RateLimited

Weight = Literal["read", "write", "create", "free_pass"]
Throttle = Callable[[int, Weight], None]  # returns when the write may go, or raises `NotYet`
LONGEST_REST_SECONDS = 3600
KEPT_BYTES = 16 * 2**20


def weigh(method: str, path: str, body: Any) -> Weight:
    """What kind of request this is.

    `create` is what we take GitHub's hourly limit on new content to count. So is a free pass, which can wait.
    """
    if path.endswith("/graphql"):
        return "write" if body["query"].lstrip().startswith("mutation") else "read"
    if method == "GET" or path.endswith("/access_tokens"):
        return "read"
    if method == "POST" and path.endswith("/check-runs") and (body or {}).get("conclusion") == "neutral":
        return "free_pass"
    return "create" if method == "POST" and path.startswith("/repos/") and "/actions/" not in path else "write"


@dataclass
class _Rest:
    since: float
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
            if rest and rest.since <= (now := self.clock()) < rest.until:  # the clock may have been put back
                raise NotYet("GitHub's rate limit has not lifted yet", rest.until - now)
        if self.pace and weight != "read":
            self.pace(installation, weight)

    def limited(self, installation: int, weight: Weight, limit: RateLimited) -> None:
        """Notes a rate limit, and rests. A secondary limit that strikes again soon after it lifted doubles the rest."""
        key, now = (installation, weight != "read" and not limit.primary), self.clock()
        last = self._rests.get(key)
        again = last is not None and not limit.primary and now < last.until + LONGEST_REST_SECONDS / 12
        strikes = last.strikes + (now >= last.until) if last and again else 0
        limit.retry_after = max(limit.retry_after, min(limit.retry_after * 2**strikes, LONGEST_REST_SECONDS))
        self._rests[key] = _Rest(now, now + limit.retry_after, strikes)


class CachedReply(NamedTuple):
    etag: str
    body: bytes


class Replies:
    """The last reply to each read. Those that were used longest ago make room."""

    def __init__(self) -> None:
        self._kept: dict[str, CachedReply] = {}
        self._bytes, self._lock = 0, Lock()

    def get(self, key: str) -> CachedReply | None:
        with self._lock:
            if key in self._kept:
                self._kept[key] = self._kept.pop(key)
            return self._kept.get(key)

    def put(self, key: str, reply: CachedReply) -> None:
        with self._lock:
            self._drop(key)
            self._kept[key] = reply
            self._bytes += len(key) + len(reply.body)
            while self._bytes > KEPT_BYTES:
                self._drop(next(iter(self._kept)))

    def _drop(self, key: str) -> None:
        if old := self._kept.pop(key, None):
            self._bytes -= len(key) + len(old.body)
