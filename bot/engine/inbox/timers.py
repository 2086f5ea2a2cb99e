"""Every timer that the engine sets."""

from sqlalchemy import Connection

from bot.engine.services import Chore, ChoreName, Envelope, Services
from bot.loop.model.effects import Timer
from bot.loop.model.events import Woke
from bot.loop.model.state import Loop
from bot.store import cursors, timers

DAY = 86400
LISTENING_SECONDS = 5  # after a start, until the port is open and a resent webhook can arrive


def once(db: Connection, chore: Chore, at: float) -> None:
    timers.put(db, chore.name + ":again", at, chore.message)


def wake(db: Connection, loop: Loop, mark: str, timer: Timer) -> None:
    """Sets a timer that wakes the loop. An order has one deadline at a time."""
    woke = Envelope(key=loop.key, loop_id=loop.id, event=Woke(id=mark, repo=loop.repo, order=timer.order))
    timers.put(db, f"order:{timer.order}" if timer.order else mark, timer.at, woke.message)


def changed(db: Connection, before: Loop | None, loop: Loop, now: float, every: float) -> None:
    for order in before.turns.keys() - loop.turns.keys() if before and before.id == loop.id else ():
        timers.cancel(db, f"order:{order}")
    chore = _reconcile(loop)
    timers.no_later_than(db, chore.name, now + every, chore.message, every)


def reconciled(db: Connection, loop: Loop, quiet: float, now: float, every: float) -> None:
    """Sets or cancels the loop's next look at GitHub.

    A loop that has waited for a person for long is looked at less often, to spare the rate limit.
    """
    chore = _reconcile(loop)
    if loop.over and not loop.turns:
        timers.cancel(db, chore.name)
    elif not loop.turns and quiet / 4 > every:
        timers.put(db, chore.name, now + min(quiet / 4, 7 * DAY), chore.message, every)


def at_rest(db: Connection, loop: Loop) -> None:
    timers.cancel(db, _reconcile(loop).name)


def chores(db: Connection, services: Services, was_down: bool) -> None:
    """Sets the timers of the chores that repeat."""
    every, now = services.settings.reconcile_seconds, services.clock()
    periods: dict[ChoreName, float] = {"prune": DAY}
    if services.mode.has_webhooks:
        periods |= {"resend": every / 2, "sweep": every}
        if cursors.read(db, cursors.FIRST_SWEEP) is None:
            cursors.move(db, cursors.FIRST_SWEEP, now - every)
    for name, period in periods.items():
        chore = Chore(key=name, errand=name)
        first = min(LISTENING_SECONDS, period) if was_down and name == "resend" else period
        timers.no_later_than(db, chore.name, now + first, chore.message, period)


def _reconcile(loop: Loop) -> Chore:
    return Chore(key=loop.key, errand="reconcile", repo=loop.repo, loop_id=loop.id)
