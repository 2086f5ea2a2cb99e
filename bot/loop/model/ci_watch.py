"""What a loop remembers of the repository's own CI: one record for each check."""

from typing import Literal

from bot.loop.model.facts import CiRun, CiState
from gates.model import Frozen, Model

# "absent": an earlier head had it. "endless": it was awaited in vain. "excused": it is red, and so is the base.
# "outdated": it is red, and the base was too but passes now, so a merge may mend it.
Standing = CiState | Literal["absent", "endless", "excused", "outdated"]


class Mending(Frozen):
    """What builders have made of a check since it was last green."""

    tried: str | None = None  # the fingerprint of the failure that a round was given
    given_up: bool = False  # that round showed that no code mends it
    insisted: bool = False  # a maintainer has asked for a round all the same


class Watched(Frozen):
    state: Standing
    since: float = 0  # when it came into that state
    reruns: dict[int, float] = {}  # by workflow run, of this head or of the base: until when its re-run is awaited
    was_red: CiRun | None = None  # on this head, before it was run again
    mending: Mending = Mending()


class CiWatch(Model):
    head: str
    since: float
    base: str = ""  # the base's tip when this head was new, which its CI merges it with
    checks: dict[str, Watched] = {}
    of_other_apps: list[str] = []  # those checks, whose end may start no conductor
    known: bool = False  # CI has been waited out once, so `checks` has all that are to be expected
    until: float = 0  # the end of the wait that is under way
    timers: list[float] = []  # the last that were set
    refusal: str = ""  # why GitHub would not run a job again, on this head or an earlier one

    def named(self, *states: Standing) -> list[str]:
        return [name for name, each in self.checks.items() if each.state in states]

    @property
    def awaited(self) -> list[str]:
        """While a wait is under way, the checks that are at work or to be run again."""
        return self.named("pending", "red")

    @property
    def was_red(self) -> list[CiRun]:
        return [each.was_red for each in self.checks.values() if each.was_red]

    def set_mending(self, name: str, mending: Mending) -> None:
        self.checks[name] = self.checks.get(name, Watched(state="absent")).replace(mending=mending)
