"""Whether the state branch can be believed. The repository's CI runs the builder's code, perhaps with a write token."""

from typing import NoReturn

from bot import templates
from bot.conductor import calls
from bot.conductor.branch import MustStop
from bot.github import repos
from bot.github.client import RepoApi
from bot.loop.model.note import note
from gates.protocol.state_branch import BRANCH, is_locked


class Unguarded(MustStop):
    """No ruleset keeps others from writing the state."""


def require_ruleset(api: RepoApi) -> None:
    rules = repos.rules(api, BRANCH)
    if not is_locked(rule.type for rule in rules or []):
        raise Unguarded(templates.say(note("conductor.unguarded", branch=BRANCH, possible=rules is not None), None))


def last_own_state(api: RepoApi, head: str | None) -> str | None:
    """The App's last save, by GitHub's log of the branch. None if there never was one.

    A ruleset can be off for a while, or let others by, and the App may not read who. So what anyone else has written,
    put back or deleted is passed over. The log can lag, so a head newer than our last entry rests on the ruleset.
    """
    log = calls.activity(api)
    newest = next(log, None)
    if newest is None:
        return head
    if _is_ours(api, newest):
        return head or newest.after
    if ours := next((entry.after for entry in log if _is_ours(api, entry)), None):
        return ours if head in (None, newest.after) else _lagging()
    if head:
        raise MustStop(templates.say(note("conductor.foreign", branch=BRANCH), None))
    return None


def _lagging() -> NoReturn:
    raise MustStop(templates.say(note("conductor.lagging", branch=BRANCH), None))


def _is_ours(api: RepoApi, entry: repos.Activity) -> bool:
    return entry.actor is not None and entry.actor.login == api.app.login
