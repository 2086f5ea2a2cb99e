"""Jobs' concurrency groups. One job of a group runs, and a newcomer cancels whoever no longer fits behind it."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition, Event

from bot.sandbox.state.model import Json

MOST_WAITING = 100  # with `queue: max`; otherwise one


class Groups:
    def __init__(self) -> None:
        self._lines: defaultdict[tuple[int, str], list[Event]] = defaultdict(list)  # the first is running
        self._moved = Condition()

    @contextmanager
    def turn(self, repo_id: int, concurrency: Json | str | None, cancelled: Event) -> Iterator[bool]:
        """Waits for the job's turn. False if it was cancelled first."""
        if concurrency is None:
            yield True
            return
        spec = concurrency if isinstance(concurrency, dict) else {"group": concurrency}
        with self._moved:
            line = self._lines[repo_id, spec["group"].lower()]
            _join(line, spec, cancelled)
            self._moved.notify_all()
            while line[0] is not cancelled and not cancelled.is_set():
                self._moved.wait(0.5)
        try:
            yield not cancelled.is_set()
        finally:
            with self._moved:
                line.remove(cancelled)
                self._moved.notify_all()


def _join(line: list[Event], spec: Json, newcomer: Event) -> None:
    if spec.get("queue") == "max":
        losers = [newcomer] if sum(not each.is_set() for each in line[1:]) >= MOST_WAITING else []
    else:
        losers = line[0 if spec.get("cancel-in-progress") == "true" else 1 :]
    for each in losers:
        each.set()
    line.append(newcomer)
