"""Everything on GitHub that follows from a loop's state."""

import logging
from collections.abc import Callable

from bot.engine.mirror import refusals, restored
from bot.engine.mirror.checks import publish_checks
from bot.engine.mirror.holds import take_commits, wake_watchers
from bot.engine.mirror.postmortem import publish_postmortem
from bot.engine.mirror.publisher import Publisher
from bot.engine.mirror.series import publish_parts, tell_the_series, wake_parts
from bot.engine.mirror.status import publish_call, publish_status
from bot.github import issues, pulls
from bot.github.client import Json, Rejected
from bot.github.errors import NotYet

log = logging.getLogger(__name__)


def mirror(out: Publisher) -> None:
    """Makes GitHub show the loop's state.

    One part that fails does not hold up the others. The first failure is raised at the end, for a retry.
    """
    if restored.doubt(out.services, out.loop):
        return
    failures = []
    for part in PARTS:
        try:
            part(out)
            refusals.mended(out, part.__name__)
        except Rejected as error:
            log.warning("GitHub refused %s of loop %s: %s", part.__name__, out.loop.id, error)
            refusals.tell(out, part.__name__, error)
        except NotYet:
            raise
        except Exception as error:
            failures.append(error)
    if failures:
        raise failures[0]


def _pull(out: Publisher) -> None:
    loop = out.loop
    if not loop.pushed or ((loop.over or loop.gone) and out.published.value("pull") is None):
        return
    pull, is_stacked = out.pull(), loop.part and not loop.part.is_lowest
    if loop.outcome == "complete" and pull.get("draft") and not (is_stacked or loop.merged):
        _set_draft(out, pull, False)
    elif is_stacked and not (loop.over or loop.gone or out.is_new("draft", "False")):  # a new part was put below it
        _set_draft(out, pull, True)


def _set_draft(out: Publisher, pull: Json, draft: bool) -> None:
    pulls.set_draft(out.api, pull["node_id"], draft)
    out.published.put("pull", pull | {"draft": draft}, out.published.known["pull"].digest)
    if out.loop.part:
        out.mark_done("draft", str(draft))


def _assignee(out: Publisher) -> None:
    """Assigns the pull request, only once, so that people can undo it."""
    loop, pull = out.loop, out.published.value("pull")
    approver = loop.approved.approved_by if loop.approved else None
    if pull and not (loop.adopted or loop.over or out.published.value(f"assigned:{approver}")):
        issues.assign(out.api, pull["number"], approver)
        out.published.put(f"assigned:{approver}", {"done": True})


def _threads(out: Publisher) -> None:
    """Resolves or reopens the findings' threads.

    A ruleset can demand resolved threads, so only a blocker's stays open.
    """
    wanted = {f"thread:{each.id}": "open" if each.blocks else "resolved" for each in out.loop.findings}
    stale = {
        name: kept.value for name, kept in out.published.known.items() if wanted.get(name, kept.digest) != kept.digest
    }
    threads = dict(pulls.threads(out.api, out.pull()["number"])) if stale else {}
    for name, comment in stale.items():
        if comment and comment["node_id"] in threads:
            pulls.set_resolved(out.api, threads[comment["node_id"]], wanted[name] == "resolved")
        out.published.put(name, comment, wanted[name])


PARTS: list[Callable[[Publisher], None]] = [
    publish_checks,
    take_commits,
    wake_watchers,
    _pull,
    _assignee,
    _threads,
    tell_the_series,
    publish_parts,
    wake_parts,
    publish_postmortem,
    publish_status,
    publish_call,
]
