"""What people without write access get: no text of theirs is stored, and they have a share of our writes.

An installation may create 400 things an hour.
"""

from contextlib import suppress

from sqlalchemy import Connection

from bot.engine.services import Envelope, Services
from bot.github import history, repos
from bot.github.client import Rejected, Unavailable
from bot.loop.commands.obey import COMMANDS
from bot.loop.model.events import AnyEvent, Commanded, Commented, HeadSeen, Reviewed
from bot.loop.model.state import Loop
from bot.store import cursors, timers

HOUR = 3600
REPLIES = (2, 20)  # in an hour: to one person, and in the installation
HEADS = (10, 50)  # in an hour: of one fork's pull request, and of all. Each takes three check runs


class Reworded(Exception):
    """A comment was edited or deleted before its text was taken in."""


def screened(services: Services, event: AnyEvent) -> AnyEvent:
    """The event as it may be stored: without its text, unless GitHub says now that a writer wrote it."""
    if not (isinstance(event, Commanded | Commented | Reviewed) and event.sender):
        return event
    with suppress(Unavailable, Rejected):  # the decision asks again, and then reads a writer's text afresh
        is_doctors = event.sender.endswith("[bot]") and event.sender == services.github.login
        if is_doctors or repos.may_write(services.github.repo(event.repo), event.sender):
            return event
    blank: dict[str, object] = {"text": ""} if isinstance(event, Commented) else {"body": "", "command": None}
    if isinstance(event, Commanded):
        blank = {
            "name": event.name if event.name in COMMANDS else "",
            "rest": "",
            "more": "",
            "above": "",
            "path": None,
        }
    return event.model_copy(update=blank | {"withheld": True})


def with_its_text(services: Services, event: AnyEvent) -> AnyEvent:
    """Reads a withheld event again from GitHub. An edit could put words in a writer's mouth, so it must have none."""
    assert event.number
    api, since = services.github.repo(event.repo), getattr(event, "written_at", 0)
    said = list(history.comments_on(api, event.number, event.on_pull, since))
    if event.on_pull:
        said += history.feedback(api, event.number, since)
    if found := next((each for each in said if each.event.id == event.id and not each.was_edited()), None):
        return found.event
    raise Reworded(event.id)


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
        return cursors.count_up(db, f"{name}-{int(now // HOUR)}", limit, now)

    return take(f"{share}-{who}", limits[0]) and take(share, limits[1])
