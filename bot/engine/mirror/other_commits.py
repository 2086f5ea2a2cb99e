"""Reports the three checks on every head of a pull request or merge group, or hands the head to its loop.

A loop writes on its head while it holds that commit. Every other head is written here, one event at a time.
"""

import time

from bot import templates
from bot.engine import strangers
from bot.engine.mirror import restored
from bot.engine.mirror.check_runs import OF_A_COMMIT, post
from bot.engine.mirror.incoming import Holders, Incoming
from bot.engine.services import Envelope, Services
from bot.github import ci, pulls, webhooks
from bot.github.client import RepoApi
from bot.github.models import CheckRun
from bot.loop import checks
from bot.loop.checks import Check
from bot.loop.model.events import Changed, HeadSeen
from bot.loop.model.state import Loop
from bot.store import ownership


def handle(services: Services, event: HeadSeen) -> None:
    api = services.github.repo(event.repo)
    if event.sha is None:
        _base_was_rewound(services, api, event)
        return
    with services.database.begin() as db:
        by_number = None if event.queued else ownership.loop_of(db, event.repo.id, "number", event.number)
        by_branch = ownership.loop_of(db, event.repo.id, "branch", event.branch)
        home = by_number or (by_branch if by_branch and checks.owns_its_branch(by_branch) else None)
        if home and not (home.released or home.read_only or event.repeated):
            if event.by_bot and ownership.owner(db, event.repo.id, "commit", event.sha) == home.id:
                return  # our own pull request, or our own push
            if event.sha not in (home.base.sha, home.base.tip):  # a branch reset to its base takes nothing
                ownership.take_commits(db, home, [event.sha])
        owner = ownership.loop_of(db, event.repo.id, "commit", event.sha)
    if (
        by_number
        and not (by_number.released or event.repeated)
        and (by_number.head != event.sha or not by_number.pushed)
    ):
        _tell(services, by_number, event)  # it has yet to see this head, and then reports on it or sends it back
        if owner is None or owner.id == by_number.id:
            return
    if not _reports_on(owner, event.sha):
        owner = _report(services, api, event, home)
    if owner and not owner.released:
        _tell(services, owner, event)


def ask_again(services: Services, event: HeadSeen, anew: bool = False) -> None:
    event = event.asked_again().model_copy(update={"id": f"again-{event.sha}-{time.time_ns()}", "again": anew})
    services.inbox.send(Envelope(key=event.key, event=event))


def groups(api: RepoApi) -> list[HeadSeen]:
    return [HeadSeen(id="", repo=api.repo, **group) for group in pulls.groups(api)]


def _base_was_rewound(services: Services, api: RepoApi, event: HeadSeen) -> None:
    """Has the base's open heads judged again, since they may bring in the commits that the base lost."""
    for pull in pulls.open_pulls(api):
        if event.base in (pull.base.ref, pull.base.repo and pull.base.repo.default_branch):
            ask_again(services, webhooks.head_of(pull, {"id": "", "repo": event.repo}))


def _reports_on(owner: Loop | None, sha: str | None) -> bool:
    return owner is not None and owner.head == sha and not owner.released


def _tell(services: Services, loop: Loop, event: HeadSeen) -> None:
    recheck = "anew" if event.again else "if_replaced"
    changed = Changed(id=f"{event.id}-{loop.id}", repo=event.repo, recheck=recheck)
    services.tell(loop, changed)


def _report(services: Services, api: RepoApi, event: HeadSeen, home: Loop | None) -> Loop | None:
    """Returns the commit's owner, as it was once the checks were written."""
    assert event.sha
    runs = ci.our_runs(api, event.sha)
    anew = event.again or (event.from_fork and event.pushed)  # a run's age says if a writer can have seen the head
    if (anew or not runs) and strangers.must_wait(services, event, home):
        if not runs:
            return None
        anew = False
    incoming = Incoming(services, api, event, seen_before=bool(runs) or event.repeated)
    lost = restored.find_lost(services, api, event, incoming.open_pulls if runs else [])
    for answer in incoming.answers():
        if _reports_on(answer.owner, event.sha):
            continue
        found, about = (checks.checks_for_lost(), None) if lost else _conclude(incoming, answer, home)
        for check in found:
            latest = None if anew else runs.get(check.name)
            runs[check.name] = _write(api, event.sha, check, templates.say(check.note, about), latest)
    return answer.owner


def _write(api: RepoApi, sha: str, check: Check, text: str, latest: CheckRun | None) -> CheckRun:
    """Writes one check run.

    Our own run is edited, since GitHub's hourly limit counts only new ones, and a stranger can change a conclusion
    again and again by retargeting.
    """
    if latest and latest.conclusion:
        check = checks.concluded(check)
    if latest and (latest.conclusion, latest.output.summary) == (check.conclusion, text):
        return latest
    over = latest.id if latest and latest.external_id == OF_A_COMMIT else None
    return post(api, sha, ci.check_fields(check, text), over, by=OF_A_COMMIT)


def _conclude(incoming: Incoming, answer: Holders, home: Loop | None) -> tuple[list[Check], Loop | None]:
    """The commit's checks, with the loop that their words are about.

    A fork's loop leaves a head to whoever else proposes it.
    """
    event, owner = incoming.event, answer.owner
    if home and (home.released or not home.read_only):
        owner = owner or home
    elif not (event.queued or (owner and not owner.released)) and (fork := _forks_loop(incoming, home)):
        return checks.checks(fork), fork
    return checks.checks_for_commit(owner, answer.carried, answer.commits, event.queued, answer.off_head), None


def _forks_loop(incoming: Incoming, home: Loop | None) -> Loop | None:
    """The loop that waits for a writer's word on this head, unless another repository's pull request has it too."""
    if not (home or incoming.seen_before):
        return None
    with incoming.services.database.begin() as db:
        if not ownership.any_loop(db, incoming.event.repo.id):
            return None
    proposed, sha = incoming.open_pulls, incoming.event.sha
    with incoming.services.database.begin() as db:
        found = [ownership.loop_of(db, incoming.event.repo.id, "number", pull.number) for pull in proposed]
    waiting = (loop for loop in found if loop and loop.head_is_unvetted and not loop.released)
    fork = next((loop for loop in waiting if loop.head == sha and checks.hold(loop) == "held"), None)
    sources = {pull.head.repo and pull.head.repo.id for pull in proposed}
    if fork is None or len(sources) == 1:
        return fork
    if incoming.event.repo.id in sources:  # a writer's commit keeps its pass when their branch moves on
        return None
    with incoming.services.database.begin() as db:  # the pass must go when that pull request does
        for pull in proposed:
            ownership.hold_head(db, fork, pull.head.sha, pull.base.ref, pull.number)
    return None
