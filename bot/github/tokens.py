"""Installation tokens. GitHub's servers learn of a new one by degrees, and until then answer 401, 403 or 404."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from githubkit import GitHub

from bot.github.errors import Rejected

LAG_SECONDS = 15
LIFE_SECONDS = 55 * 60  # of its hour
LAG_STATUSES = (401, 403, 404)
PAUSES = (0, 0, 0.1, 0.4, 1.5, 3, 5, 5)  # they add up to `LAG_SECONDS`
CONFIRMATIONS = 2
T = TypeVar("T")


@dataclass
class Token:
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


def await_lag(is_known: Callable[[], bool]) -> None:
    for pause in PAUSES:
        if is_known():
            return
        time.sleep(pause)
