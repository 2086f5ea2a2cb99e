"""Rounds and money that a better loop would not have needed. No dollar has two causes."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

from bot.loop.model.journal import Charged, Failed
from bot.loop.model.records import Round
from bot.loop.model.state import Loop
from bot.store.loops import Entry
from gates.protocol.tasks import TASKS

Cause = Literal["failed_turns", "turned_back", "stalled", "rejected_claims", "fixes", "abandoned"]


class Loss(NamedTuple):
    times: int  # turns that failed; otherwise rounds
    usd: float


def losses(loop: Loop, journal: Sequence[Entry]) -> dict[Cause, Loss]:
    abandoned: Cause | None = "abandoned" if loop.outcome == "cancel" and not (loop.merged or loop.released) else None
    causes = {each.number: _cause(loop, each) or abandoned for each in loop.rounds}
    failed = {each.order for each in Failed.among(journal)}
    usd: dict[Cause | None, float] = defaultdict(float)
    for cost in Charged.among(journal):
        of_round = abandoned if TASKS[cost.task].aside else causes.get(cost.of_round, abandoned)
        usd["failed_turns" if cost.order in failed else of_round] += cost.usage.usd
    counted = Counter(causes.values())
    counted["failed_turns"] = len(failed)
    found = {cause: Loss(counted[cause], usd[cause]) for cause in (*counted, *usd) if cause}
    return {cause: loss for cause, loss in found.items() if any(loss)}


def _cause(loop: Loop, round: Round) -> Cause | None:
    causes: dict[Cause, object] = {
        "turned_back": round.turned_back,
        "stalled": round.stall,
        "rejected_claims": round.rejected_claims,
        "fixes": round.task == "fix" and not _asked_for(loop, round),
    }
    return next((cause for cause, holds in causes.items() if holds), None)


def _asked_for(loop: Loop, round: Round) -> bool:
    """Whether the round had findings to fix, and people had raised them all."""
    raised = (each for each in loop.findings if each.round < round.number)
    to_fix = [each for each in raised if each.blocks or (each.settled_in or 0) >= round.number]
    return bool(to_fix) and all(each.raised_by for each in to_fix)
