"""The App's own token, and its installations'.

GitHub's servers learn of a new installation token by degrees, and until then answer 401, 403 or 404.
"""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeVar

import jwt
from githubkit import GitHub
from jwt.algorithms import RSAAlgorithm

from bot.github.errors import Rejected

LAG_SECONDS = 15
LIFE_SECONDS = 55 * 60  # of its hour
LAG_STATUSES = (401, 403, 404)
PAUSES = (0, 0, 0.1, 0.4, 1.5, 3, 5, 5)  # they add up to `LAG_SECONDS`
CONFIRMATIONS = 2
SIGNED_SECONDS = 240  # for which the App's token is used again
T = TypeVar("T")
log = logging.getLogger(__name__)


@lru_cache(maxsize=4)
def private_key(text: str) -> Any:
    """The parsed key. Checking its primes takes longer than most events do."""
    return RSAAlgorithm(RSAAlgorithm.SHA256).prepare_key(text)


class Signer:
    """GitHub judges the App's token by its own clock, so a host whose clock is wrong must sign in GitHub's time."""

    def __init__(self, app_id: int, key: str) -> None:
        self._issuer, self._key, self._behind = str(app_id), key, 0.0
        self._signed = (0, "")

    def token(self) -> str:
        now, (at, token) = int(time.time() + self._behind), self._signed
        if not 0 <= now - at < SIGNED_SECONDS:
            claims = {"iss": self._issuer, "iat": now - 60, "exp": now + 480}
            token = jwt.encode(claims, private_key(self._key), "RS256")
            self._signed = (now, token)
        return token

    def refused(self, error: Rejected, githubs_time: float | None) -> None:
        if githubs_time and ("('exp')" in str(error) or "('iat')" in str(error)):
            self._behind, self._signed = githubs_time - time.time(), (0, "")
            if abs(self._behind) > 30:
                log.warning("This host's clock is %+.0f s from GitHub's. Put it right.", -self._behind)


@dataclass
class InstallationToken:
    client: GitHub[Any]
    minted_at: float
    refused: set[str] = field(default_factory=set)  # calls whose refusal was confirmed

    def is_younger_than(self, seconds: float, now: float) -> bool:
        return 0 <= now - self.minted_at < seconds


def despite_lag(send: Callable[[], T], is_known: Callable[[], bool], is_installed: Callable[[], bool]) -> T:
    """Sends again while GitHub may not know a new token.

    A refusal stands only if it keeps coming while the token demonstrably works. It did nothing, so even a POST may be
    repeated.
    """
    pauses, confirmed = list(PAUSES), 0
    while True:
        try:
            return send()
        except Rejected as error:
            if error.status not in LAG_STATUSES or confirmed == CONFIRMATIONS:
                raise
            if is_known():
                confirmed += 1
            elif not pauses or (pauses[0] and not is_installed()):
                raise
            else:
                confirmed = 0
                time.sleep(pauses.pop(0))
