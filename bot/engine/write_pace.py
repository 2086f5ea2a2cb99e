"""Spaces out each installation's writes. A long wait is spent on a timer, so that workers stay free for others."""

import time
from collections.abc import Callable

from bot.github.errors import NotYet
from bot.github.rate_limits import Weight
from bot.store import paces
from bot.store.database import Database
from bot.store.paces import Pace

BURST, PER_HOUR = 100, 400  # so that no hour holds more than the 500 new things that GitHub allows
COST = 3600 / PER_HOUR  # of one new thing, in seconds
KEPT_FOR_LOOPS = 30  # of the burst: free passes leave it alone
SLEEPERS = 2  # how many gaps a worker waits out itself


def reserve(pace: Pace, weight: Weight, now: float, gap: float) -> tuple[float, Pace]:
    """When this write may go, and the pace once it has."""
    at = max(now, pace.write_at)
    if weight == "write":
        return at, pace._replace(write_at=at + gap)
    at = max(at, pace.create_at - (BURST - 1 - KEPT_FOR_LOOPS * (weight == "free_pass")) * COST)
    return at, Pace(at + gap, max(pace.create_at, at) + COST)


def believable(pace: Pace, now: float, gap: float) -> Pace:
    """Caps the pace's bookings. No write books further ahead than this, unless its clock was fast."""
    soon = now + (SLEEPERS + 1) * gap
    return Pace(min(pace.write_at, soon), min(pace.create_at, soon + BURST * COST))


class Pacer:
    def __init__(self, database: Database, clock: Callable[[], float], gap: float) -> None:
        self.database, self.clock, self.gap = database, clock, gap
        self._last_return: dict[tuple[int, Weight], tuple[float, float]] = {}  # with the time when it was set

    def __call__(self, installation: int, weight: Weight) -> None:
        with self.database.begin() as db:
            pace, now = paces.lock(db, installation), self.clock()
            pace = believable(pace, now, self.gap)
            at, after = reserve(pace, weight, now, self.gap)
            goes = at - now <= SLEEPERS * self.gap
            paces.save(db, installation, after if goes else pace)
        if not goes:
            each = COST * (3 if weight == "free_pass" else 1) if at > pace.write_at else self.gap
            raise NotYet("Writes are being paced", self._return_at((installation, weight), now, at, each) - now)
        time.sleep(at - now)

    def _return_at(self, key: tuple[int, Weight], now: float, free_at: float, each: float) -> float:
        """When a write that is turned away may come back.

        Those turned away come back one by one, when there is room, since each reads GitHub again first.
        """
        last, set_at = self._last_return.get(key, (0, 0))
        at = max(free_at + each - min(each, COST), last + each if set_at <= now else 0)
        self._last_return[key] = (at, now)
        return at
