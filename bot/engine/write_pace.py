"""Spaces out each installation's writes. A long wait is spent on a timer, so that workers stay free for others."""

import time
from collections.abc import Callable

from bot.github.errors import NotYet
from bot.github.rate_limits import Weight
from bot.store import paces
from bot.store.database import Database
from bot.store.paces import Pace

BURST, PER_HOUR = 100, 400  # so that no hour holds more than the 500 new things that GitHub allows
SLEEPERS = 2  # how many gaps a worker waits out itself


def reserve(pace: Pace, weight: Weight, now: float, gap: float) -> tuple[float, Pace]:
    """When this write may go, and the pace once it has."""
    at, cost = max(now, pace.write_at), 3600 / PER_HOUR
    if weight != "create":
        return at, pace._replace(write_at=at + gap)
    at = max(at, pace.create_at - (BURST - 1) * cost)
    return at, Pace(at + gap, max(pace.create_at, at) + cost)


class Pacer:
    def __init__(self, database: Database, clock: Callable[[], float], gap: float) -> None:
        self.database, self.clock, self.gap = database, clock, gap
        self._last_return: dict[tuple[int, Weight], float] = {}

    def __call__(self, installation: int, weight: Weight) -> None:
        with self.database.begin() as db:
            pace, now = paces.lock(db, installation), self.clock()
            at, after = reserve(pace, weight, now, self.gap)
            if at - now > SLEEPERS * self.gap:
                raise NotYet("Writes are being paced", self._return_at(installation, weight, at) - now)
            paces.save(db, installation, after)
        time.sleep(at - now)

    def _return_at(self, installation: int, weight: Weight, free_at: float) -> float:
        """Those turned away come back one by one."""
        key = (installation, weight)
        self._last_return[key] = max(free_at, self._last_return.get(key, 0) + self.gap)
        return self._last_return[key]
