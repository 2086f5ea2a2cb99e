"""An installation may create 400 things an hour. People without write access get a share of that, and no more."""

from sqlalchemy import Connection

from bot.engine.services import Envelope, Services
from bot.loop.model.events import AnyEvent, HeadSeen
from bot.loop.model.state import Loop
from bot.store import loops, timers

HOUR = 3600
REPLIES = (2, 20)  # in an hour: to one person, and in the installation
HEADS = (10, 50)  # in an hour: of one fork's pull request, and of all. Each takes three check runs


def may_be_answered(db: Connection, event: AnyEvent, now: float) -> bool:
    return _within(db, f"reply-{event.repo.installation}", event.sender, REPLIES, now)


def must_wait(services: Services, event: HeadSeen, home: Loop | None) -> bool:
    """Whether a fork's head is put off.

    A fork's head that is over the share gets its checks in the next hour. Until then it does not pass.
    """
    if not (event.from_fork or (home and home.read_only)):
        return False
    now, pull = services.clock(), f"{event.repo.id}-{event.number}"
    with services.database.begin() as db:
        if _within(db, f"head-{event.repo.installation}", pull, HEADS, now):
            return False
        later = event.model_copy(update={"id": f"{event.sha}-after-{now}"})
        timers.put(db, f"fork:{pull}", (now // HOUR + 1) * HOUR, Envelope(key=later.key, event=later).message)
    return True


def _within(db: Connection, share: str, who: object, limits: tuple[int, int], now: float) -> bool:
    def take(name: str, limit: int) -> bool:
        return any(loops.note_once(db, f"{name}-{int(now // HOUR)}-{place}", now) for place in range(limit))

    return take(f"{share}-{who}", limits[0]) and take(share, limits[1])
