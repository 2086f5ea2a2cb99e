"""Compares one repository with GitHub, and submits each event that we have not heard of.

`serve` sweeps on a timer, and the conductor in each job. An event has the same id however we come to hear of it.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from bot import metrics
from bot.engine.inbox.route import route
from bot.engine.services import Chore, Services
from bot.engine.transaction import mark_of
from bot.github import history, pulls, repos, webhooks
from bot.github.client import RepoApi
from bot.github.history import Happening
from bot.github.models import PullHeads
from bot.loop.model.effects import Reply
from bot.loop.model.events import AnyEvent, Changed, Commanded, HeadSeen, Labelled
from bot.loop.model.ids import key_of
from bot.loop.model.note import note
from bot.store import cursors, loops, outbox, ownership, repositories
from bot.store.repositories import Bases

DAY = 86400
COMMENT_SECONDS = 14 * DAY  # the furthest that we look back; less than the time for which ids are remembered
LABEL_SECONDS = 3 * DAY  # for labels, at the first sweep and with webhooks, which GitHub resends for as long
OVERLAP_SECONDS = 300  # since GitHub's lists can lag


@dataclass(frozen=True)
class Sweep:
    services: Services
    submit: Callable[[AnyEvent], object]
    api: RepoApi

    def people(self, heard: Happening | None = None, reviewed: int | None = None) -> None:
        """Submits the labels, comments and reviews since the last sweep, in the order written.

        `heard` came by itself, and takes its place among them. `reviewed` is a pull request said to have a review.
        """
        found = [heard] if heard else []
        try:
            listed = list(pulls.open_pulls(self.api))
            now = self.services.github.answered_at() or self.services.clock()
            found += [each for each in self._happenings(listed, now, reviewed) if not _is_same(each, heard)]
        finally:
            for each in sorted(found, key=place_of):
                self._submit_if_new(each, is_recovered=each is not heard)
        cursors.move(self.services.database, cursors.swept(self.api.repo.id), now)

    def heads(self, all_again: bool = False) -> None:
        """Submits each pull request, base and merge group that is not as the last sweep left it."""
        database, repo, listed = self.services.database, self.api.repo, list(pulls.open_pulls(self.api))
        heads = {str(pull.number): webhooks.head_of(pull, {"id": _id_of(pull), "repo": repo}) for pull in listed}
        for group in pulls.groups(self.api):
            heads[f"group-{group['sha']}"] = HeadSeen(id=f"group-{group['sha']}", repo=repo, **group)
        before, now = repositories.heads(database, repo.id), {name: mark_of(each.id, 0) for name, each in heads.items()}
        for closed in sorted(filter(str.isdecimal, before.keys() - now.keys())):  # a pass may have rested on it
            self.submit(Changed(id=f"closed-{closed}-{time.time_ns()}", repo=repo, number=int(closed), on_pull=True))
        self._bases(listed)
        for name, head in heads.items():
            if all_again or before.get(name) != now[name]:
                self.submit(head.model_copy(update={"id": f"{head.id}-{time.time_ns()}"}) if all_again else head)
        repositories.keep_heads(database, repo.id, now)

    def _happenings(self, listed: list[PullHeads], now: float, reviewed: int | None) -> Iterator[Happening]:
        database, repo_id, has_webhooks = self.services.database, self.api.repo.id, self.services.mode.has_webhooks
        swept = cursors.read(database, cursors.swept(repo_id))
        last = min(swept or cursors.read(database, cursors.FIRST_SWEEP) or now, now)
        since = max(last, now - COMMENT_SECONDS) - OVERLAP_SECONDS
        labels_since = since if swept else now - LABEL_SECONDS
        if has_webhooks:
            labels_since = max(labels_since, now - LABEL_SECONDS)
        for issue in history.labelled(self.api, labels_since):
            heard_at = cursors.read(database, cursors.labelled(repo_id, issue.number)) or 0
            yield from history.labelling(self.api, issue, after=max(labels_since, heard_at))
        yield from history.comments(self.api, since)
        for pull in listed:
            if pull.number == reviewed or _updated_at(pull) >= int(since):
                yield from history.feedback(self.api, pull.number, since, with_review_commands=not has_webhooks)

    def _submit_if_new(self, happening: Happening, is_recovered: bool) -> None:
        event = happening.event
        with self.services.database.begin() as db:
            if loops.was_applied(db, event.id):
                return
            if route(db, event) is None:  # it must not reach a loop that starts after it
                loops.note_once(db, event.id, self.services.clock())
                return
        if not happening.was_edited():
            metrics.RECOVERED.labels(event.kind).inc(is_recovered)
            self.submit(event)
        elif isinstance(event, Commanded):
            self._answer_edited(event)

    def _answer_edited(self, command: Commanded) -> None:
        """Answers an edited command, and does not obey it. Its webhook, with the words as written, still counts."""
        assert command.number and command.sender
        if not repos.may_write(self.api, command.sender):
            return
        key, id = key_of(command.repo.id, command.number), f"{command.id}-edited"
        with self.services.database.begin() as db:
            if not loops.note_once(db, id, self.services.clock()):
                return
            reply = Reply(number=command.number, note=note("conductor.edited", name=command.name))
            outbox.queue_effect(db, key, None, mark_of(id, 0), reply)
        self.services.assign(Chore(key=key, errand="retry", repo=command.repo))

    def _bases(self, listed: list[PullHeads]) -> None:
        """Submits a push for each base that has moved. With no server, only the default branch's starts a job."""
        database, repo = self.services.database, self.api.repo
        if not (listed and ownership.any_loop(database, repo.id)):
            return
        default = next((pull.base.repo.default_branch for pull in listed if pull.base.repo), "")
        names = sorted({default, *(pull.base.ref for pull in listed)} - {""})
        stacked = {pulls.own_branch(pull, repo.id): pull.head.sha for pull in listed if pull.head.ref != default}
        tips = {name: tip for name in names if (tip := stacked.get(name) or repos.branch(self.api, name).head)}
        before = repositories.bases(database, repo.id) or Bases(default=default)
        for name, tip in tips.items():
            old = before.tips.get(_hashed(name), tip)
            is_new_default = name == default != before.default
            if old != tip or is_new_default:
                forced = is_new_default or pulls.compare(self.api, tip, old) != {}
                self.submit(Changed(id=f"base-{time.time_ns()}", repo=repo, branch=name, forced=forced))
        hashed = {_hashed(name): tip for name, tip in tips.items()}
        repositories.keep_bases(database, repo.id, Bases(default=default, tips=hashed))


def _is_same(found: Happening, heard: Happening | None) -> bool:
    """Whether both tell of one thing. A label's webhook lacks the id that GitHub lists it under."""
    if heard and isinstance(found.event, Labelled) and isinstance(heard.event, Labelled):
        return found.event.number == heard.event.number
    return heard is not None and found.event.id == heard.event.id


def place_of(happening: Happening) -> tuple[float, bool, int]:
    """A key to sort by. Within one second a label comes first, then reviews, and then comments by their ids."""
    event = happening.event
    comment = int(event.id.rpartition("-")[2]) if event.id.startswith("comment-") else 0
    return happening.at, not isinstance(event, Labelled), comment


def _id_of(pull: PullHeads) -> str:
    """An id for a head's event. It has the time, since a pull request can return to an earlier head or base."""
    return f"head-{pull.number}-{pull.head.sha}-{_hashed(pull.base.ref)}-{_updated_at(pull):.0f}"


def _updated_at(pull: PullHeads) -> float:
    return pull.updated_at.timestamp() if pull.updated_at else 0


def _hashed(branch: str) -> str:
    """A stand-in for a branch's name. If push protection objected to a name here, no event could be set aside."""
    return mark_of(branch, 0)
