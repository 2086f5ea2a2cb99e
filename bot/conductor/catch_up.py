"""Finds what happened since the last conductor looked, since runs are dropped and reviews are only hinted at."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from bot.conductor.events import Heard
from bot.conductor.rehearsal import announce_if_marked
from bot.engine.engine import Engine
from bot.engine.missed_events import COMMENT_SECONDS
from bot.engine.services import Chore
from bot.engine.transaction import label_mark, mark_of
from bot.github import missed_events, pulls, repos, webhooks
from bot.github.client import RepoApi
from bot.github.no_server import conducting
from bot.loop.model.effects import Reply
from bot.loop.model.events import AnyEvent, Changed, Commanded, HeadSeen, Labelled
from bot.loop.model.ids import key_of
from bot.loop.model.note import note
from bot.store import loops, outbox, ownership
from bot.store.published import Published

LOOKED = "caught-up"  # under this name we note when we last did
OVERLAP_SECONDS = 300  # since GitHub's lists can lag


@dataclass
class CatchUp:
    engine: Engine
    api: RepoApi
    drain: Callable[[], None]

    def people(self, heard: Heard) -> None:
        """Submits what people did since the last look.

        Labels come before commands, since a command may need its loop. The event takes its place among them.
        """
        services = self.engine.services
        now = services.clock()
        with services.database.begin() as db:
            since = max(loops.noted_at(db, LOOKED) or now, now - COMMENT_SECONDS) - OVERLAP_SECONDS
        own = [heard.event] if heard.event else []
        self._submit(each for each in own if not isinstance(each, Commanded))
        try:
            self._labels(since)
            said = list(conducting.commands(self.api, since))
            self._submit(event for event, edited in said if not edited)
        finally:
            self._submit(own)
        for pull in conducting.open_pulls(self.api):
            if pull.number == heard.reviewed or pull.updated_at.timestamp() >= int(since):
                said += (found := list(conducting.feedback(self.api, pull.number, since)))
                self._submit(event for event, edited in found if not edited)
        for event in (event for event, edited in said if edited and isinstance(event, Commanded)):
            self._answer_edited(event)
        with services.database.begin() as db:
            loops.note_again(db, LOOKED, now)

    def heads(self) -> None:
        """Submits the heads that are open.

        Every open pull request and merge group needs its checks. This also stands in for the App's own events.
        """
        repo, listed = self.api.repo, conducting.open_pulls(self.api)
        self._closed(listed)
        self._bases(listed)
        found = [webhooks.head_of(pull, {"id": _name_of(pull), "repo": repo}) for pull in listed]
        found += [HeadSeen(id=f"group-{group['sha']}", repo=repo, **group) for group in pulls.groups(self.api)]
        self._submit(found)

    def _closed(self, listed: list[conducting.ListedPull]) -> None:
        """Submits the pull requests that have closed since the last look. A commit's pass may have rested on one."""
        services, repo = self.engine.services, self.api.repo
        noted, numbers = Published(services.database, f"repository-{repo.id}"), {pull.number for pull in listed}
        for number in sorted(set((noted.value("open") or {}).get("numbers", [])) - numbers):
            self.engine.submit(Changed(id=f"closed-{number}-{time.time_ns()}", repo=repo, number=number, on_pull=True))
        noted.put("open", {"numbers": sorted(numbers)})
        self.drain()

    def _bases(self, listed: list[conducting.ListedPull]) -> None:
        """Stands in for their pushes, since only the default branch's start a conductor."""
        services, repo = self.engine.services, self.api.repo
        with services.database.begin() as db:
            if not (listed and ownership.any_loop(db, repo.id)):
                return
        noted = Published(services.database, f"repository-{repo.id}")
        default = next((pull.base.repo.default_branch for pull in listed if pull.base.repo), "")
        names = sorted({default, *(pull.base.ref for pull in listed)} - {""})
        tips = {name: tip for name in names if (tip := repos.branch(self.api, name).head)}
        before = noted.value("bases") or {"default": default, "tips": {}}
        for name, tip in tips.items():
            old = before["tips"].get(_in_code(name)) or before["tips"].get(name, tip)  # as earlier releases kept it
            is_new_default = name == default != before["default"]
            if old != tip or is_new_default:
                forced = is_new_default or pulls.compare(self.api, tip, old) != {}
                self.engine.submit(Changed(id=f"base-{time.time_ns()}", repo=repo, branch=name, forced=forced))
        noted.put("bases", {"default": default, "tips": {_in_code(name): tip for name, tip in tips.items()}})
        self.drain()

    def _labels(self, since: float) -> None:
        for issue in missed_events.labelled(self.api, since):
            with self.engine.services.database.begin() as db:
                seen = loops.noted_at(db, label_mark(self.api.repo.id, issue.number)) or 0
            is_touched = issue.updated_at is None or issue.updated_at.timestamp() > seen
            if is_touched and (event := missed_events.labelling(self.api, issue, after=max(since, seen))):
                self._submit([event])

    def _submit(self, events: Iterable[AnyEvent]) -> None:
        for event in events:
            if isinstance(event, Labelled):
                announce_if_marked(self.engine.services.database, self.api, event)
            if self._is_news(event.id, "heard"):
                self.engine.submit(event)
                self.drain()

    def _is_news(self, id: str, how: str) -> bool:
        with self.engine.services.database.begin() as db:
            return not loops.was_applied(db, id) and loops.note_once(db, f"{id}-{how}", self.engine.services.clock())

    def _answer_edited(self, command: Commanded) -> None:
        """Answers an edited command, and does not obey it.

        An edit could put words in a writer's mouth, and we no longer see what they wrote.
        """
        assert command.number and command.sender
        services, key = self.engine.services, key_of(command.repo.id, command.number)
        with services.database.begin() as db:
            if loops.was_applied(db, f"{command.id}-heard"):
                return
        if self._is_news(command.id, "edited") and repos.may_write(self.api, command.sender):
            reply = Reply(number=command.number, note=note("conductor.edited", name=command.name))
            with services.database.begin() as db:
                outbox.queue_effect(db, key, None, mark_of(f"{command.id}-edited", 0), reply)
            chore = Chore(key=key, errand="retry", repo=command.repo)
            services.inbox.enqueue(key, chore.name, chore.message)
            self.drain()


def _name_of(pull: conducting.ListedPull) -> str:
    """An id for the event of this head.

    It has the time, since a pull request can come back to a head or a base that it had before.
    """
    return f"head-{pull.number}-{pull.head.sha}-{_in_code(pull.base.ref)}-{pull.updated_at.timestamp():.0f}"


def _in_code(branch: str) -> str:
    """A stand-in for a branch's name. If push protection objected to a name here, no event could be set aside."""
    return mark_of(branch, 0)
