"""Rounds and money: what a turn may spend, and when there is no more."""

from bot.loop.model.note import Note, note
from bot.loop.model.state import Loop
from bot.loop.model.transitions import HaltKind
from bot.loop.model.turn import PendingTurn
from gates.config.prices import needs_token_cap
from gates.protocol.result import Usage
from gates.protocol.tasks import TASKS, TaskName

TURN_SHARE = 0.25  # of the whole budget, so that one runaway turn cannot take it all
BUILDER_SHARE = 0.6  # of what is left, so that the round can still be reviewed
CRUMBS = 0.02  # too little of the budget to start a round with


def left(loop: Loop) -> tuple[float, int]:
    """Dollars and unpriced tokens that are neither spent nor reserved."""
    used = _gone(loop) + loop.reserved + (loop.series.reserved if loop.series else Usage())
    return loop.config.budget_usd - used.usd, loop.config.max_tokens - used.unpriced_tokens


def _gone(loop: Loop) -> Usage:
    """What counts as spent. A series and its parts have one budget."""
    return loop.spent_in_all + loop.part.elsewhere if loop.part else loop.spent_in_all


def allowance(loop: Loop, task: TaskName, named: str | None = None) -> Usage:
    config, agent = loop.config, loop.config.agent_for(TASKS[task].role, named)
    if agent is None or agent.agent == "command":
        return Usage()
    usd, tokens = left(loop)
    share = BUILDER_SHARE if TASKS[task].is_round else 1
    if needs_token_cap(agent):
        return Usage(unpriced_tokens=max(int(min(config.max_tokens * TURN_SHARE, tokens * share)), 1))
    return Usage(usd=max(min(config.budget_usd * TURN_SHARE, usd * share), 0))


def awaits_refunds(loop: Loop, pending: PendingTurn) -> bool:
    """Whether only superseded turns' reserves are in the way. Each settles by its deadline, and may cost nothing."""
    live = {id: turn for id, turn in loop.turns.items() if not turn.superseded}
    return limit_reached(loop.model_copy(update={"turns": live}), pending) is None


def limit_reached(loop: Loop, pending: PendingTurn) -> tuple[HaltKind, Note] | None:
    """The halt, if a limit keeps the turn from starting. Round caps stop only builders, so every round is reviewed."""
    config, task = loop.config, pending.kind
    if task.is_round and not pending.is_retry:
        if loop.round >= config.max_rounds:
            return "maxiter", note("halts.max_rounds", limit=config.max_rounds)
        asked_for = any(each.raised_by and each.round == loop.round for each in loop.blockers)  # by a person, just now
        if pending.task == "fix" and loop.fix_rounds >= config.max_review_rounds and not asked_for:
            return "maxiter", note("halts.max_review_rounds", limit=config.max_review_rounds)
    if task.role == "none":
        return None
    usd, tokens = left(loop)
    floor = CRUMBS if task.is_round else 1e-9
    if usd < config.budget_usd * floor:
        return "budget", note("halts.budget", spent=_gone(loop).usd, limit=config.budget_usd)
    if tokens < config.max_tokens * floor:
        return "budget", note("halts.tokens", spent=_gone(loop).unpriced_tokens, limit=config.max_tokens)
    return None
