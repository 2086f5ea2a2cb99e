"""A loop whose state is older than what GitHub shows passes nothing and spends nothing until a maintainer says so."""

from bot.loop.model.note import note
from bot.loop.model.step import Step
from bot.loop.rounds import phases
from bot.loop.turns.turn import retry


def notice(step: Step, is_new: bool) -> None:
    """Stops a loop of which GitHub knows more than we do.

    Its verdict may have been overturned since, and its turns taken.
    """
    loop, ahead = step.loop, step.facts.ahead
    if ahead is None or loop.over or loop.restored_at:
        return
    loop.restored_at, loop.orders = step.now, max(loop.orders, ahead.orders)
    if is_new:
        step.halt(*(("blocked", note("restore.lost_pull")) if loop.adopted else ("cancel", note("restore.lost"))))
        return
    for turn in [turn for turn in loop.turns.values() if not turn.superseded]:
        step.supersede(turn)
        if not turn.kind.aside:
            retry(step, turn, attempt=0)
    phases.withdraw_verdict(step, afresh=True)
    step.halt("blocked", note("restore.behind"))


def keep_halted(step: Step) -> None:
    """Halts a restored loop again.

    Old commands are found again, and may bring the state forward. None of them sets it going.
    """
    if step.loop.restored_at and not step.loop.halt:
        step.halt("blocked", note("restore.behind"))
