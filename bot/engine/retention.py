"""Deletes what the operator no longer wants kept. States, journals and the owners of commits always stay."""

import logging
from contextlib import suppress
from itertools import chain

from bot.engine.facts import access
from bot.engine.services import Services
from bot.github.client import Rejected
from bot.loop.commands import control
from bot.loop.model.effects import Record
from bot.loop.model.events import Woke
from bot.loop.model.facts import Facts
from bot.loop.model.note import note
from bot.loop.model.records import Repo
from bot.loop.model.step import Step
from bot.store import loops, repositories, slots, upkeep
from bot.store.published import Published

DAY = 86400
log = logging.getLogger(__name__)


def prune(services: Services) -> None:
    settings, now = services.settings, services.clock()
    if settings.keep_days is not None:
        quiet = upkeep.with_orders(services.database, before=now - settings.keep_days * DAY)
        for id in chain(*quiet.values()):
            _prune(services, id)
    if settings.keep_uninstalled_days is not None:
        repositories = upkeep.with_orders(services.database, before=now)
        for repo, ids in repositories.items():
            since = _uninstalled_since(services, repo, ids)
            if since is not None and now >= since + settings.keep_uninstalled_days * DAY:
                for id in ids:
                    _prune(services, id, end_it=True)


def _prune(services: Services, id: str, end_it: bool = False) -> None:
    with suppress(loops.Stale), services.database.begin() as db:
        saved, now = loops.load(db, id), services.clock()
        assert saved
        loop = saved.loop
        if end_it and loop.cut_off and not loop.over:  # it could not resume without its orders
            step = Step(loop, Woke(id=f"{id}-expired", repo=loop.repo), Facts(now=now))
            control.end(step, note("refusals.expired"))
            loop.turns, loop.slot = {}, None
            loops.save(db, loop, saved.revision, now)
            slots.save(db, loop, now)
            for record in (each for each in step.effects if isinstance(each, Record)):
                loops.append(db, id, record, now)
        if loop.over and not loop.turns:
            upkeep.drop_orders(db, id)
            log.info("Deleted the orders of loop %s, which has ended.", id)
    if loop.over:
        _forget_old_checks(Published(services.database, id), loop.head)


def _forget_old_checks(published: Published, head: str) -> None:
    """A loop writes only on its head, so the ids of its checks on earlier commits serve nothing."""
    for name in list(published.known):
        if name.startswith("check:") and not name.startswith(f"check:{head}:"):
            published.forget(name)


def _uninstalled_since(services: Services, repo_id: int, ids: list[str]) -> float | None:
    """The time since which each look has found the App uninstalled. A suspension does not count."""
    newest = loops.load(services.database, ids[-1])
    assert newest
    since = None
    if _is_removed(services, newest.loop.repo):
        since = repositories.uninstalled_since(services.database, repo_id) or services.clock()
    repositories.keep_uninstalled_since(services.database, repo_id, since)
    return since


def _is_removed(services: Services, repo: Repo) -> bool:
    try:
        return access.locate(services.github, repo) == "removed"
    except Rejected:  # which is no proof
        return False
