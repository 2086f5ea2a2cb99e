"""Follows a repository that was renamed or transferred, and notices when the App can no longer reach it."""

from bot.engine.facts.read import order_facts, read_facts
from bot.engine.services import Chore, Services
from bot.github import apps
from bot.github.client import App, Rejected
from bot.loop.model.events import AccessChanged, AnyEvent, Changed
from bot.loop.model.facts import Facts, Loss
from bot.loop.model.records import Repo
from bot.loop.model.state import Loop
from bot.store import loops, ownership


def look(services: Services, loop: Loop | None, event: AnyEvent) -> tuple[AnyEvent, Facts]:
    """The event with the repository's present address, and the facts read there."""
    if loop is None:
        return event, read_facts(services, loop, event)
    if not (loop.cut_off or event.repo != loop.repo or (isinstance(event, Changed) and event.moved)):
        try:
            return event, read_facts(services, loop, event)
        except Rejected as error:
            if error.status not in (401, 403, 404):
                raise
    found = locate(services.github, loop.repo)
    if isinstance(found, str) and event.repo.name != loop.repo.name:
        found = locate(services.github, event.repo)
    if isinstance(found, str):
        return event, Facts(now=services.clock(), cut_off=found, order=order_facts(services, event))
    event = event.model_copy(update={"repo": found})
    return event, read_facts(services, loop, event, moved=True)


def changed(services: Services, event: AccessChanged) -> None:
    """Wakes the loops whose access may have changed.

    These webhooks come in any order, so each loop asks GitHub for itself.
    """
    named = {repo.id: repo for repo in event.repos}
    with services.database.begin() as db:
        live = ownership.touched_by_access(db, event.repo.installation, list(named))
        found = {id: loops.load(db, id) for id in live}
        for repo in event.repos:  # the dashboard takes a repository's name from its last loop to change
            for id in loops.recent_ids(db, repo.id, limit=1):
                if (saved := loops.load(db, id)) and saved.loop.repo.name != repo.name:
                    found[id] = saved
    for loop in (saved.loop for saved in found.values() if saved):
        moved = Changed(id=f"{event.id}-{loop.id}", repo=named.get(loop.repo.id, loop.repo), moved=True)
        services.tell(loop, moved)
    if event.gained:
        for repo in event.repos or apps.repositories(services.github, event.repo.installation):
            if services.settings.serves(repo.name):  # its pull requests would wait for their checks for ever
                about = {"repo": repo, "installation": repo.installation, "all_again": True}
                services.assign(Chore(key=f"sweep-repository-{repo.id}", errand="sweep", **about))


def locate(github: App, repo: Repo) -> Repo | Loss:
    """The repository as it is now, or how we lost it.

    GitHub redirects an old name, until someone gives it to another repository.
    """
    try:
        installation = apps.installation_on(github, repo.name)
        if installation is None:
            return "removed"
        if installation.suspended_at:
            return "suspended"
        found = apps.repository(github, repo.name, installation.id)
    except Rejected as error:
        if error.status != 404:
            raise
        return "removed"
    return found if found.id == repo.id else "removed"
