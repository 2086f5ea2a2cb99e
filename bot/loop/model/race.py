"""A round in which several builders start from one commit, until one of their attempts has won."""

from typing import Literal

from bot.loop.model.records import Limit
from bot.loop.model.turn import Landing
from gates.model import Model
from gates.protocol.answers import BuildAnswer
from gates.protocol.diff import ProposedPatch
from gates.protocol.order import Carry
from gates.protocol.result import LeftOut


class Entrant(Model):
    """An attempt that was delivered. Its commits are on no branch."""

    answer: BuildAnswer | None
    landing: Landing
    is_empty: bool
    left_out: list[LeftOut] = []
    patch: ProposedPatch | None = None
    cut_off_by: Limit | None = None
    carry: Carry | None = None  # once the app has its commits. Only an attempt that passed the gates is asked for them

    @property
    def out_as(self) -> Literal["wrong", "empty", "failed"] | None:
        """Why it will not be measured, as things stand."""
        if self.landing.failed:
            return "wrong"
        return "empty" if self.is_empty else None if self.carry else "failed"


class Race(Model):
    size: int
    entrants: dict[int, Entrant] = {}  # by the attempt's number
    interrupted: bool = False  # its builders are being stopped, to start again with a note

    @property
    def finalists(self) -> dict[int, Carry]:
        return {number: each.carry for number, each in sorted(self.entrants.items()) if each.carry}

    @property
    def has_results(self) -> bool:
        return any(each.out_as != "failed" for each in self.entrants.values())
