"""What the engine does on its own timers."""

import logging
import time
from collections.abc import Callable
from functools import partial

from bot import metrics
from bot.engine import retention
from bot.engine.handler import Handling
from bot.engine.inbox import retry, timers
from bot.engine.services import Chore, Envelope, Services
from bot.engine.sweep import Sweep
from bot.github import apps
from bot.github.client import Rejected
from bot.github.models import HookDelivery
from bot.github.webhooks import ABOUT_ACCESS, READERS
from bot.loop.model.events import AnyEvent, Woke
from bot.loop.model.records import Repo
from bot.store import cursors, inbox, loops, upkeep

HISTORY_SECONDS = 86400  # of the queue, which nothing reads; repeats are caught by `applied_events`
WINDOW_SECONDS = 3 * 86400  # how far back we look for failed deliveries
RESENDS = 5
OVERLAP_SECONDS = 300
HOPELESS = (400, 413)  # we read it, and it made no sense
log = logging.getLogger(__name__)


class Chores:
    def __init__(self, services: Services, submit: Callable[[AnyEvent], bool]) -> None:
        self.services, self.submit = services, submit

    def run(self, chore: Chore) -> None:
        try:
            getattr(self, f"_{chore.errand}")(chore)
        except Exception as error:
            tries, wait = retry.after(f"The chore {chore.name}", error, chore.tries)
            if wait is not None:
                with self.services.database.begin() as db:
                    timers.once(db, chore.model_copy(update={"tries": tries}), self.services.clock() + wait)

    def _retry(self, chore: Chore) -> None:
        self._handling(chore).take([])

    def _mirror(self, chore: Chore) -> None:
        handling = self._handling(chore)
        saved = loops.load(self.services.database, chore.loop_id or "")
        handling.touched = {saved.loop.id: saved.loop} if saved and not saved.loop.cut_off else {}
        handling.take([], chore.tries)

    def _reconcile(self, chore: Chore) -> None:
        """Wakes a loop, which then reads its runs, its branch, its issue and its pull request afresh."""
        services, now = self.services, self.services.clock()
        with services.database.begin() as db:
            saved, stuck = loops.load(db, chore.loop_id or ""), inbox.of(db, chore.key)
            assert saved
            loop = saved.loop
            timers.reconciled(db, loop, now - saved.updated_at, now, services.settings.reconcile_seconds)
        orders: list[str | None] = [] if stuck or loop.rests_on_another else [*loop.turns] or [None]
        wakings = (Woke(id=f"{order or loop.id}-at-{now}", repo=loop.repo, order=order) for order in orders)
        self._handling(chore).take([Envelope(key=loop.key, loop_id=loop.id, event=each).message for each in wakings])

    def _resend(self, chore: Chore) -> None:
        resend_failed(self.services)

    def _sweep(self, chore: Chore) -> None:
        """Sweeps the repositories. Each installation gets a chore, so that its rate limit holds up no other."""
        services = self.services
        if chore.installation:
            for repo in [chore.repo] if chore.repo else apps.repositories(services.github, chore.installation):
                self._sweep_one(repo, chore.all_again)
            return
        for each in apps.installations(services.github):
            if not each.suspended_at:
                services.assign(Chore(key=f"sweep-{each.id}", errand="sweep", installation=each.id))

    def _sweep_one(self, repo: Repo, all_again: bool) -> None:
        sweep = Sweep(self.services, self.submit, self.services.github.repo(repo))
        for part in (sweep.people, partial(sweep.heads, all_again)):
            try:
                part()
            except Rejected as error:
                log.info("A part of %s cannot be read: %s", repo.name, error)

    def _prune(self, chore: Chore) -> None:
        upkeep.prune(
            self.services.database, self.services.clock(), time.time(), bundles=self.services.settings.keep_days is None
        )
        self.services.inbox.prune(time.time() - HISTORY_SECONDS)
        retention.prune(self.services)

    def _handling(self, chore: Chore) -> Handling:
        assert chore.repo
        return Handling(self.services, self.submit, chore.key, chore.repo)


def resend_failed(services: Services) -> None:
    """Has GitHub send its failed webhooks again, oldest first.

    Each search overlaps the one before, since GitHub lists a delivery only once it has ended.
    """
    now = services.clock()
    last = cursors.read(services.database, cursors.DELIVERIES_SEARCHED) or 0
    since = max(now - WINDOW_SECONDS, last - OVERLAP_SECONDS if last <= now else 0)
    for delivery in reversed(list(apps.failed_deliveries(services.github, since))):
        seen = loops.was_applied(services.database, f"failed-{delivery.id}")
        if not seen and delivery.event in (*READERS, *ABOUT_ACCESS) and delivery.status_code not in HOPELESS:
            _resend(services, delivery)
            loops.note_once(services.database, f"failed-{delivery.id}", services.clock())
    cursors.move(services.database, cursors.DELIVERIES_SEARCHED, now)


def _resend(services: Services, delivery: HookDelivery) -> None:
    """Has a webhook sent again, up to a limit. A resend that fails is listed as a new failure with the same GUID."""
    resends = f"resent-{delivery.guid}"
    if cursors.count(services.database, resends) >= RESENDS:
        return
    try:
        apps.resend(services.github, delivery.id)
        metrics.RECOVERED.labels("delivery").inc()
    except Rejected as error:
        log.warning("Delivery %s cannot be resent: %s", delivery.guid, error)
    cursors.count_up(services.database, resends, RESENDS, services.clock())
