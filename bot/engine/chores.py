"""What the engine does on its own timers."""

import logging
import time
from collections.abc import Callable
from itertools import takewhile

from bot import metrics
from bot.engine import missed_events
from bot.engine.handler import Handling
from bot.engine.inbox import queue, retry, timers
from bot.engine.services import Errand, Services
from bot.engine.transaction import label_mark
from bot.github.client import Json, Rejected, RepoApi
from bot.github.missed_events import labelled, labelling, repositories
from bot.github.webhooks import ABOUT_ACCESS, READERS, seconds
from bot.loop.model.events import AnyEvent
from bot.store import inbox, loops, upkeep

HISTORY_SECONDS = 86400  # of the queue, which nothing reads; repeats are caught by `applied_events`
log = logging.getLogger(__name__)


class Errands:
    def __init__(self, services: Services, submit: Callable[[AnyEvent], bool]) -> None:
        self.services, self.submit = services, submit

    def run(self, errand: Errand) -> None:
        try:
            getattr(self, f"_{errand.errand}")(errand)
        except Exception as error:
            tries, wait = retry.after(f"The errand {errand.name}", error, errand.tries)
            if wait is not None:
                with self.services.database.begin() as db:
                    timers.once(db, errand.model_copy(update={"tries": tries}), self.services.clock() + wait)

    def _handling(self, errand: Errand) -> Handling:
        assert errand.repo
        return Handling(self.services, self.submit, errand.key, errand.repo)

    def _retry(self, errand: Errand) -> None:
        self._handling(errand).take([])

    def _mirror(self, errand: Errand) -> None:
        handling = self._handling(errand)
        with self.services.database.begin() as db:
            saved = loops.load(db, errand.loop_id or "")
        handling.touched = {saved.loop.id: saved.loop} if saved and not saved.loop.cut_off else {}
        handling.take([], errand.tries)

    def _reconcile(self, errand: Errand) -> None:
        services = self.services
        with services.database.begin() as db:
            saved, stuck = loops.load(db, errand.loop_id or ""), inbox.of(db, errand.key)
            assert saved
            now = services.clock()
            timers.reconciled(db, saved.loop, now - saved.updated_at, now, services.settings.reconcile_seconds)
        found = [] if stuck else missed_events.everything(services, saved.loop)
        self._handling(errand).take([each.message for each in found])

    def _resend(self, errand: Errand) -> None:
        resend_failed(self.services)

    def _labels(self, errand: Errand) -> None:
        """One errand for each installation, so that one's rate limit holds up no other."""
        github = self.services.github
        if errand.installation:
            for repo in repositories(github, errand.installation):
                self._labels_in(github.repo(repo))
            return
        for each in github.listed("/app/installations"):
            if not each.get("suspended_at"):
                part = Errand(key=f"labels-{each['id']}", errand="labels", installation=each["id"])
                queue.enqueue(part.key, part.name, part.message)

    def _labels_in(self, api: RepoApi) -> None:
        """Only recent ones: a new database must not start every issue that was ever labelled."""
        since = self.services.clock() - WINDOW_SECONDS
        try:
            for issue in labelled(api, since):
                with self.services.database.begin() as db:
                    seen = loops.noted_at(db, label_mark(api.repo.id, issue["number"])) or 0
                if event := labelling(api, issue, after=max(since, seen)):
                    metrics.RECOVERED.labels(event.kind).inc()
                    self.submit(event)
        except Rejected as error:
            log.info("The labels of %s cannot be read: %s", api.repo.name, error)

    def _prune(self, errand: Errand) -> None:
        with self.services.database.begin() as db:
            upkeep.prune(db, self.services.clock(), time.time())
        queue.prune(time.time() - HISTORY_SECONDS)


WINDOW_SECONDS = 3 * 86400
RESENDS = 5
HOPELESS = (400, 413)  # we read it, and it made no sense
log = logging.getLogger(__name__)


def resend_failed(services: Services) -> None:
    """Oldest first, so the first one that we have seen before ends the next search."""

    def is_new(delivery: Json) -> bool:
        with services.database.begin() as db:
            seen = loops.was_applied(db, f"failed-{delivery['id']}")
        return not seen and seconds(delivery["delivered_at"]) > services.clock() - WINDOW_SECONDS

    failed = list(takewhile(is_new, services.github.listed("/app/hook/deliveries", status="failure")))
    for delivery in reversed(failed):
        status = delivery["status_code"]
        if delivery["event"] in (*READERS, *ABOUT_ACCESS) and status not in HOPELESS and not 200 <= status < 300:
            _resend(services, delivery)
        with services.database.begin() as db:
            loops.note_once(db, f"failed-{delivery['id']}", services.clock())


def _resend(services: Services, delivery: Json) -> None:
    """A resend that fails is listed as a new failure with the same GUID."""
    tries = (f"resent-{delivery['guid']}-{n}" for n in range(RESENDS))
    with services.database.begin() as db:
        this_try = next((each for each in tries if not loops.was_applied(db, each)), None)
    if this_try is None:
        return
    try:
        services.github.call("POST", f"/app/hook/deliveries/{delivery['id']}/attempts")
        metrics.RECOVERED.labels("delivery").inc()
    except Rejected as error:
        log.warning("Delivery %s cannot be resent: %s", delivery["guid"], error)
    with services.database.begin() as db:
        loops.note_once(db, this_try, services.clock())
