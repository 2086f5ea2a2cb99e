"""Reports the three checks on every head of a pull request or merge group, or hands the head to its loop.

These events do not queue behind a loop's, so a loop can take a commit, or let it go, while we write. Hence we look
at the owners again after writing, and leave a watch with each loop that the ruling rests on.
"""

import time
from dataclasses import dataclass

from bot import templates
from bot.engine.mirror.publisher import Publisher
from bot.engine.services import Envelope, Services
from bot.github import ci, pulls, repos
from bot.github.client import RepoApi
from bot.github.models import CheckRun
from bot.loop import checks
from bot.loop.checks import Check
from bot.loop.model.events import Changed, HeadSeen
from bot.loop.model.state import Loop
from bot.store import loops, ownership
from bot.store.published import Published


@dataclass(frozen=True)
class Owners:
    of_head: Loop | None
    carried: list[Loop]

    @property
    def all(self) -> list[Loop]:
        return [*([self.of_head] if self.of_head else []), *self.carried]

    def reports_on(self, sha: str) -> bool:
        """A loop's head gets its checks from the loop."""
        return self.of_head is not None and self.of_head.head == sha and not self.of_head.released

    def same_as(self, other: "Owners") -> bool:
        ours, theirs = ([(each.id, each.head, checks.hold(each)) for each in side.all] for side in (self, other))
        return ours == theirs


def handle(services: Services, event: HeadSeen) -> None:
    assert event.sha
    api = services.github.repo(event.repo)
    with services.database.begin() as db:
        by_number = None if event.queued else ownership.loop_of(db, event.repo.id, "number", event.number)
        by_branch = ownership.loop_of(db, event.repo.id, "branch", event.branch)
        home = by_number or (by_branch if by_branch and checks.holds_its_branch(by_branch) else None)
        known = ownership.owner(db, event.repo.id, "commit", event.sha)
        if home and not home.released:
            if event.by_bot and known == home.id and not home.read_only:
                return  # our own pull request, or our own push
            if event.sha not in (home.base.sha, home.base.tip):  # a branch reset to its base takes nothing
                ownership.take_commit(db, home, event.sha)
    loop = by_number if by_number and not by_number.released else _rule(services, api, event, home).of_head
    if loop and not loop.released:
        changed = Changed(id=f"{event.id}-loop", repo=event.repo, recheck="anew" if event.again else "if_replaced")
        services.inbox.send(Envelope(key=loop.key, loop_id=loop.id, event=changed))


def rule_on_the_queue(out: Publisher) -> None:
    """A pull request that is labelled while it is queued must not ride in on its group's free pass."""
    if out.loop.adopted and out.published.value("queue") is None:
        for group in pulls.groups(out.api):
            event = HeadSeen(id=f"{out.loop.id}-{group['sha']}", repo=out.loop.repo, **group)
            out.services.inbox.send(Envelope(key=event.key, event=event))
        out.published.put("queue", {"done": True})


def wake_watchers(out: Publisher) -> None:
    hold = checks.hold(out.loop)
    for name, kept in list(out.published.known.items()):
        if name.startswith("watch:") and kept.value and kept.digest != hold:
            event = HeadSeen.model_validate(kept.value | {"id": f"{name}-{time.time_ns()}", "repo": out.loop.repo})
            out.services.inbox.send(Envelope(key=event.key, event=event))
            out.published.put(name, kept.value, hold)


def _rule(services: Services, api: RepoApi, event: HeadSeen, home: Loop | None) -> Owners:
    assert event.sha
    runs = ci.our_runs(api, event.sha)
    commits = _commits(services, api, event, seen_before=bool(runs))
    owners = _owners(services, event, commits, home)
    while True:
        for loop in owners.all:
            watch = event.model_copy(update={"again": False}).model_dump(mode="json")
            Published(services.database, loop.id).put(f"watch:{event.sha}", watch, checks.hold(loop))
        if not owners.reports_on(event.sha):
            for check in checks.checks_for_commit(owners.of_head, owners.carried, commits, event.queued):
                runs[check.name] = _report(api, event.sha, check, None if event.again else runs.get(check.name))
        before, owners = owners, _owners(services, event, commits, home)
        if owners.same_as(before):
            return owners


def _commits(services: Services, api: RepoApi, event: HeadSeen, seen_before: bool) -> list[str]:
    """What merging this head would bring in. One check serves all its pull requests, so all their bases count."""
    assert event.sha
    with services.database.begin() as db:
        if not ownership.any_loop(db, event.repo.id):
            return []
    bases = {event.base} if event.base else set()
    if seen_before and not event.queued:
        bases |= {pull.base.ref for pull in pulls.open_pulls(api) if pull.head.sha == event.sha}
    bases = bases or {repos.default_branch(api)}
    commits = [sha for base in bases for sha in pulls.between(api, base, event.sha)]
    if event.queued:  # a queue that squashes or rebases leaves the pull requests' own commits out
        numbers = {event.number, *(group["number"] for group in pulls.groups(api) if group["sha"] in commits)}
        commits += [pulls.get(api, number).head.sha for number in numbers if number]
    return commits


def _owners(services: Services, event: HeadSeen, commits: list[str], home: Loop | None) -> Owners:
    with services.database.begin() as db:
        saved = (loops.load(db, id) for id in ownership.owners_of(db, event.repo.id, commits))
        carried = [each.loop for each in saved if each]
        return Owners(ownership.loop_of(db, event.repo.id, "commit", event.sha) or home, carried)


def _report(api: RepoApi, sha: str, check: Check, latest: CheckRun | None) -> CheckRun:
    text = templates.say(check.note, None)
    if latest and (latest.conclusion, latest.output.summary) == (check.conclusion, text):
        return latest
    return ci.create_run(api, sha, ci.check_fields(check, text))
