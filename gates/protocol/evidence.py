"""Commands that a reviewer cited. Each stays with the loop, as a criterion's proof or a finding's probe."""

from collections.abc import Mapping
from typing import Literal

from gates.model import Frozen

COMMAND_CHARS = 4000  # a longer command is not run again
MOST_REPLAYS = 100  # that a loop keeps
TIMED_OUT, NOT_RUN = 124, 125  # as `timeout` has them
Shown = Literal["proved", "kept", "read"]


class Replay(Frozen):
    """A command, with how it last fared in a clean copy."""

    command: str
    limit: float  # in seconds
    exit_code: int | None = None  # on the head that was last judged; None if it did not run there
    log: str = ""  # the end of its output there, if it failed
    base: str = ""  # the merge base on which it ran, if it did
    base_exit_code: int | None = None

    @property
    def fails(self) -> bool:
        return bool(self.exit_code)

    @property
    def evidence(self) -> Shown:
        """What the command shows of a criterion."""
        if self.exit_code != 0:
            return "read"
        return "proved" if self.base_exit_code else "kept"


def has_lost(before: Mapping[str, Replay], now: Mapping[str, Replay]) -> bool:
    """Whether a command that passed now fails, so that no earlier verdict may be carried to this head."""
    return any(each.fails and id in before and before[id].exit_code == 0 for id, each in now.items())


def time_limit(took: float, building: float = 0) -> float:
    """The seconds allowed for running a command again. `building` is what a clean copy may need before it can start."""
    return round(10 + 4 * took + 2 * building, 1)
