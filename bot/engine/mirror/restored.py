"""Notices that GitHub knows more than the database, as it does after a backup is restored.

A loop's status comment carries the revision of the state that it was drawn from. A restore needs a restart, so each
loop and each pull request is compared once in a process's life.
"""

import re
import time
from collections.abc import Sequence
from contextlib import suppress

from bot.engine.services import Envelope, Services
from bot.github import issues, markers, pulls, webhooks
from bot.github.client import Rejected, RepoApi
from bot.github.models import PullHeads
from bot.loop.model.events import Changed, HeadSeen
from bot.loop.model.facts import Ahead
from bot.loop.model.ids import LoopId, key_of
from bot.loop.model.records import Repo
from bot.loop.model.state import Loop
from bot.store import cursors, loops, ownership
from bot.store.published import Published

_STAMP = re.compile(r"<!-- humanize:revision:(\d{1,9}):(\d{1,9}) -->\s*\Z")
_LOOPS_BRANCH = re.compile(r"humanize/issue-\d+(-\d+)?")


def stamp(services: Services, loop: Loop) -> str:
    return "\n" + markers.mark(f"revision:{loops.revision(services.database, loop.id)}:{loop.orders}")


def ahead_of(services: Services, repo: Repo, id: LoopId) -> Ahead | None:
    """What GitHub shows of this loop, if the database has an earlier state of it or none."""
    if id in services.compared:
        return None
    if cursors.read(services.database, cursors.INTERRUPTED) and loops.revision(services.database, id):
        return None  # it shows what a conductor decided and did not live to save, which is being decided again
    comment = None
    with suppress(Rejected):  # the issue is gone, or our access is; the decision finds out which
        comment = issues.find_comment(services.github.repo(repo), id.number, f"status:{id}")
    shown = _STAMP.search(comment.body or "") if comment else None
    ours = loops.revision(services.database, id)
    if comment is None or ours >= (int(shown[1]) if shown else 1):
        services.compared.add(id)
        return None
    Published(services.database, id).distrust()
    return Ahead(orders=int(shown[2]) if shown else 0)


def doubt(services: Services, loop: Loop) -> bool:
    """Whether the loop is behind GitHub and does not know it yet. If so, the loop is told."""
    if loop.over or loop.restored_at or not ahead_of(services, loop.repo, loop.id):
        return False
    told = Changed(id=f"{loop.id}-behind-{time.time_ns()}", repo=loop.repo)
    services.tell(loop, told)
    return True


def find_lost(services: Services, api: RepoApi, event: HeadSeen, twins: Sequence[PullHeads] = ()) -> bool:
    """Gives each pull request whose loop is lost one that holds its commits. True if this head brings them in.

    `twins` have this head, which has checks already. Those may be a lost loop's, and no free pass must replace them.
    """
    lost = []
    if (everywhere := f"repo-{event.repo.id}") not in services.compared or _LOOPS_BRANCH.fullmatch(event.branch or ""):
        lost = [pull for pull in pulls.open_pulls(api) if _is_lost(services, api, pull)]
    lost += [pull for pull in twins if _lost_its_review(services, event.repo, pull.number)]
    numbers = {pull.number for pull in lost}
    if event.number and (event.pushed or event.again) and _lost_its_review(services, event.repo, event.number):
        numbers.add(event.number)
    for number in numbers:
        found = Changed(id=f"{event.id}-lost-{number}", repo=event.repo, number=number, on_pull=True, lost=True)
        services.inbox.send(Envelope(key=key_of(event.repo.id, number), event=found))
    if not lost:
        services.compared.add(everywhere)
    if event.number in numbers or any(pull.head.sha == event.sha for pull in lost):
        return True
    heads = {
        pull.head.sha for pull in lost if pulls.own_branch(pull, api.repo.id)
    }  # their loops will have us ask again
    return bool(heads and event.base and event.sha and heads & pulls.between(api, event.base, event.sha).keys())


def _is_lost(services: Services, api: RepoApi, pull: PullHeads) -> bool:
    if _is_ours(api, pull) and _is_unknown(services, api, pull):
        return True
    is_labelled = any(label.name.lower() == webhooks.LABEL for label in pull.labels)
    return is_labelled and _lost_its_review(services, api.repo, pull.number)


def _is_ours(api: RepoApi, pull: PullHeads) -> bool:
    named = _LOOPS_BRANCH.fullmatch(pulls.own_branch(pull, api.repo.id) or "")
    return bool(named and pull.user and pull.user.login == api.app.login)


def _is_unknown(services: Services, api: RepoApi, pull: PullHeads) -> bool:
    with services.database.begin() as db:
        names: dict[str, str | int] = {"number": pull.number, "branch": pull.head.ref}
        return not any(ownership.owner(db, api.repo.id, kind, name) for kind, name in names.items())


def _lost_its_review(services: Services, repo: Repo, number: int) -> bool:
    """Whether the database has lost this pull request's review.

    A released loop holds nothing, so it does not stand in for a later one.
    """
    known = ownership.loop_of(services.database, repo.id, "number", number)
    if known and not known.released:
        return False
    generation = known.generation + 1 if known and known.adopted else 1
    return ahead_of(services, repo, LoopId.of(repo.id, number, generation)) is not None
