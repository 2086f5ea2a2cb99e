"""How long to wait after a failure, and when to give up."""

import logging
import time
from collections.abc import Callable
from itertools import count

from sqlalchemy.exc import OperationalError

from bot.github.errors import NotYet, Unavailable
from bot.store.versions import TooNew

OUTAGE_TRIES = 100  # about a day
OTHER_TRIES = 5  # half a minute: a refusal or a bug will not mend itself
REFUSAL_TRIES = 36
LONGEST_SECONDS = 900
log = logging.getLogger(__name__)


def next_try(error: Exception, tries: int) -> tuple[int, float | None]:
    """The failures so far, and the seconds until the next try, or None if there is none."""
    if isinstance(error, NotYet):
        return tries, error.retry_after
    tries += 1
    if tries >= (OUTAGE_TRIES if isinstance(error, Unavailable | TooNew | OperationalError) else OTHER_TRIES):
        return tries, None
    return tries, max(min(2**tries, LONGEST_SECONDS), error.retry_after if isinstance(error, Unavailable) else 0)


def after(what: str, error: Exception, tries: int) -> tuple[int, float | None]:
    """Logs the failure, and returns its `next_try`."""
    tries, wait = next_try(error, tries)
    if wait is None:
        log.error("%s is given up after %d tries: %s", what, tries, error, exc_info=error)
    elif isinstance(error, Unavailable | TooNew):
        level = logging.DEBUG if isinstance(error, NotYet) else logging.WARNING
        log.log(level, "%s must wait %.0f s: %s", what, wait, error)
    else:
        log.error("%s failed.", what, exc_info=error)
    return tries, wait


def after_refusal(tries: int) -> float | None:
    """The seconds until the next try, if there is one.

    A refusal waits for a person to mend its cause, for about a month.
    """
    return float(min(60 * 4 ** min(tries, 9), 86400)) if tries < REFUSAL_TRIES else None


def until_stored(handle: Callable[[], None], running: Callable[[], bool]) -> None:
    """Handles a message, and tries again for as long as the database cannot be used.

    The handler fails only if it cannot store its own failure. The inbox must not drop the event for that.
    """
    for attempt in count():
        try:
            handle()
            return
        except Exception as error:
            if not running() or (attempt >= 100 and not isinstance(error, OperationalError)):
                raise
            log.exception("The database cannot be used. The event waits for it.")
            again = time.monotonic() + min(2**attempt, 10)
            while running() and time.monotonic() < again:
                time.sleep(0.1)
