"""What the engine does on its own timers."""

import logging
import time
from collections.abc import Callable

from bot import metrics
from bot.engine import missed_events, retention
from bot.engine.handler import Handling
from bot.engine.inbox import retry, timers
from bot.engine.services import Chore, Services
from bot.engine.transaction import label_mark
from bot.github import apps
from bot.github.client import Rejected, RepoApi
from bot.github.missed_events import labelled, labelling, repositories
from bot.github.models import Delivery
from bot.github.webhooks import ABOUT_ACCESS, READERS
from bot.loop.model.events import AccessChanged, AnyEvent
from bot.loop.model.records import Repo
from bot.store import inbox, loops, upkeep

HISTORY_SECONDS = 86400  # of the queue, which nothing reads; repeats are caught by `applied_events`
WINDOW_SECONDS = 3 * 86400  # how far back we look for labels and failed deliveries
RESENDS = 5
SEARCHED, OVERLAP_SECONDS = "deliveries-searched", 300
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
        with self.services.database.begin() as db:
            saved = loops.load(db, chore.loop_id or "")
        handling.touched = {saved.loop.id: saved.loop} if saved and not saved.loop.cut_off else {}
        handling.take([], chore.tries)

    def _reconcile(self, chore: Chore) -> None:
        services = self.services
        with services.database.begin() as db:
            saved, stuck = loops.load(db, chore.loop_id or ""), inbox.of(db, chore.key)
            assert saved
            now = services.clock()
            timers.reconciled(db, saved.loop, now - saved.updated_at, now, services.settings.reconcile_seconds)
        found = [] if stuck else missed_events.everything(services, saved.loop)
        self._handling(chore).take([each.message for each in found])

    def _resend(self, chore: Chore) -> None:
        resend_failed(self.services)

    def _labels(self, chore: Chore) -> None:
        """Looks for labels that we missed.

        One chore for each installation, so that one's rate limit holds up no other.
        """
        github = self.services.github
        if chore.installation:
            for repo in repositories(github, chore.installation):
                self._labels_in(github.repo(repo))
            return
        for each in apps.installations(github):
            if not each.suspended_at:
                part = Chore(key=f"labels-{each.id}", errand="labels", installation=each.id)
                self.services.inbox.enqueue(part.key, part.name, part.message)

    def _pulls(self, chore: Chore) -> None:
        """Looks at every open pull request, after a time in which no webhook was even sent."""
        for each in apps.installations(self.services.github):
            if not each.suspended_at:
                everywhere = Repo(id=0, name="", installation=each.id)
                self.submit(AccessChanged(id=f"pulls-{each.id}-{time.time_ns()}", repo=everywhere, gained=True))

    def _prune(self, chore: Chore) -> None:
        with self.services.database.begin() as db:
            upkeep.prune(db, self.services.clock(), time.time(), bundles=self.services.settings.keep_days is None)
        self.services.inbox.prune(time.time() - HISTORY_SECONDS)
        retention.prune(self.services)

    def _handling(self, chore: Chore) -> Handling:
        assert chore.repo
        return Handling(self.services, self.submit, chore.key, chore.repo)

    def _labels_in(self, api: RepoApi) -> None:
        """Submits the repository's missed labels.

        Only recent ones: a new database must not start every issue that was ever labelled.
        """
        since = self.services.clock() - WINDOW_SECONDS
        try:
            for issue in labelled(api, since):
                with self.services.database.begin() as db:
                    seen = loops.noted_at(db, label_mark(api.repo.id, issue.number)) or 0
                if event := labelling(api, issue, after=max(since, seen)):
                    metrics.RECOVERED.labels(event.kind).inc()
                    self.submit(event)
        except Rejected as error:
            log.info("The labels of %s cannot be read: %s", api.repo.name, error)


def resend_failed(services: Services) -> None:
    """Has GitHub send its failed webhooks again, oldest first.

    Each search overlaps the one before, since GitHub lists a delivery only once it has ended.
    """
    now = services.clock()
    with services.database.begin() as db:
        last = loops.noted_at(db, SEARCHED) or 0
    since = max(now - WINDOW_SECONDS, last - OVERLAP_SECONDS if last <= now else 0)
    for delivery in reversed(list(apps.failed_deliveries(services.github, since))):
        with services.database.begin() as db:
            seen = loops.was_applied(db, f"failed-{delivery.id}")
        if not seen and delivery.event in (*READERS, *ABOUT_ACCESS) and delivery.status_code not in HOPELESS:
            _resend(services, delivery)
            with services.database.begin() as db:
                loops.note_once(db, f"failed-{delivery.id}", services.clock())
    with services.database.begin() as db:
        loops.note_again(db, SEARCHED, now)


def _resend(services: Services, delivery: Delivery) -> None:
    """Has it sent again, up to a limit. A resend that fails is listed as a new failure with the same GUID."""
    tries = (f"resent-{delivery.guid}-{n}" for n in range(RESENDS))
    with services.database.begin() as db:
        this_try = next((each for each in tries if not loops.was_applied(db, each)), None)
    if this_try is None:
        return
    try:
        apps.resend(services.github, delivery.id)
        metrics.RECOVERED.labels("delivery").inc()
    except Rejected as error:
        log.warning("Delivery %s cannot be resent: %s", delivery.guid, error)
    with services.database.begin() as db:
        loops.note_once(db, this_try, services.clock())
