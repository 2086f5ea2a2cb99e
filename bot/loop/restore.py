"""A loop whose state is older than what GitHub shows passes nothing and spends nothing until a maintainer says so."""

from bot.loop.model.note import note
from bot.loop.model.step import Step
from bot.loop.rounds import phases
from bot.loop.turns.turn import retry


def notice(step: Step, is_new: bool) -> None:
    """Halts a loop of which GitHub knows more than the database. Its verdict and its turns may be outdated."""
    loop, ahead = step.loop, step.facts.ahead
    if ahead is None or loop.over or loop.restored_at:
        return
    loop.restored_at = step.now
    loop.orders = max(loop.orders, ahead.orders)
    if is_new:
        if loop.adopted:
            step.halt("blocked", note("restore.lost_pull"))
        else:
            step.halt("cancel", note("restore.lost"))
        return
    for turn in [turn for turn in loop.turns.values() if not turn.superseded]:
        step.supersede(turn)
        if not turn.kind.aside:
            retry(step, turn, attempt=0)
    phases.withdraw_verdict(step, afresh=True)
    step.halt("blocked", note("restore.behind"))


def keep_halted(step: Step) -> None:
    """Halts a restored loop again, since the old commands that are found again must not set it going."""
    if step.loop.restored_at and not step.loop.halt:
        step.halt("blocked", note("restore.behind"))
