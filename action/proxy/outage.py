"""How long to sit out a vendor's outage. The conversation survives that, and would not survive the turn's end."""

import time
from dataclasses import dataclass
from threading import Event

from gates.protocol.result import Failure

OUTAGE_SECONDS = 12 * 60
FIRST_PAUSE, LONGEST_PAUSE = 2, 60
TIME_SCALE = 1.0  # tests shrink it


@dataclass
class Outage:
    tries: int = 0
    paused: float = 0  # seconds in which any call was waiting
    _until: float = 0

    def sit_out(self, failure: Failure, has_paid: bool, stopped: Event) -> bool:
        """Pauses once. False if the turn should end: with nothing paid for yet, the app can wait longer for free."""
        asked = failure.retry_after or 0
        pause = max(asked, min(FIRST_PAUSE * 2**self.tries, LONGEST_PAUSE))
        if self.paused + max(asked, 1) > OUTAGE_SECONDS or (asked > LONGEST_PAUSE and not has_paid):
            return False
        now = time.monotonic() / TIME_SCALE
        until = max(self._until, now + pause)
        self.tries, self.paused, self._until = self.tries + 1, self.paused + until - max(self._until, now), until
        stopped.wait(pause * TIME_SCALE)
        return True

    def end(self) -> None:
        self.tries, self.paused = 0, 0
