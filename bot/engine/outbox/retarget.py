"""Gives a part's pull request its new base, and reopens it if GitHub closed it when the old one was deleted."""

from bot.github import pulls, repos
from bot.github.client import Rejected, RepoApi
from bot.loop.model.effects import Retarget


def retarget(api: RepoApi, effect: Retarget) -> None:
    """Safe to repeat. If a person closes or merges the pull request meanwhile, it leaves that for the loop to see."""
    try:
        if effect.deleted_base:
            _reopen_on(api, effect, effect.deleted_base)
        else:
            pulls.edit(api, effect.pull, base=effect.base)
    except Rejected:
        if effect.deleted_base or pulls.get(api, effect.pull).state == "open":
            raise


def _reopen_on(api: RepoApi, effect: Retarget, old_base: str) -> None:
    """GitHub neither reopens a pull request whose base is gone nor retargets a closed one.

    So the old base is there again for a moment, which keeps the pull request's number and its reviews.
    """
    pull = pulls.get(api, effect.pull)
    if pull.merged:
        return
    if pull.base.ref != effect.base:
        if repos.branch(api, old_base).head is None:
            repos.create_branch(api, old_base, repos.tip(api, effect.base))
        pulls.edit(api, effect.pull, state="open")
        pulls.edit(api, effect.pull, base=effect.base)
    repos.delete_branch(api, old_base)
