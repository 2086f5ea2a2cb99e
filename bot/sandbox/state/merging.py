"""Merges a pull request by any of the three methods, for a person and for the merge queue."""

import re

from bot.sandbox.errors import ApiError
from bot.sandbox.state.hub import Hub
from bot.sandbox.state.model import Json, Repo
from bot.sandbox.state.settings import satisfies

_CLOSES = re.compile(r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+#(\d+)", re.IGNORECASE)


def refuse_if_unready(repo: Repo, number: int, checked: str) -> None:
    """Refuses a draft, a closed pull request, and one whose commit `checked` lacks a required check."""
    pull = repo.pulls[number]
    rules = [rule for rule in repo.rules_on(pull["base"]["ref"]) if rule["type"] == "required_status_checks"]
    is_closed = repo.issues[number]["state"] == "closed"
    if pull["draft"] or is_closed or not all(satisfies(repo, checked, rule) for rule in rules):
        raise _not_mergeable()


def commit(repo: Repo, number: int, onto: str, login: str, squash: bool, rebase: bool) -> str:
    """The commit that the merge would leave on top of `onto`."""
    head = repo.pulls[number]["head"]["sha"]
    if (tree := repo.git.merge_tree(onto, head)) is None:
        raise _not_mergeable()
    if rebase:
        return _rebased(repo, onto, head, login)
    return repo.git.commit_tree(tree, [onto] if squash else [onto, head], f"Merge pull request #{number}", login)


def land(hub: Hub, repo: Repo, number: int, merged: str, user: Json) -> None:
    pull = repo.pulls[number]
    base, head = pull["base"]["ref"], pull["head"]
    messages = repo.git.run("log", "--format=%B", f"{repo.branches[base]}..{head['sha']}")
    pull.update(merged=True, merge_commit_sha=merged)
    hub.edit(repo, number, user, {"state": "closed"})
    hub.set_branch(repo, base, merged, user)
    if base == repo.default_branch:
        for named in {*map(int, _CLOSES.findall(f"{repo.issues[number]['body']}\n{messages}"))} & repo.issues.keys():
            hub.edit(repo, named, user, {"state": "closed"})
    if repo.deletes_merged_branches and head["repo"]["id"] == repo.id:
        _delete_and_retarget(hub, repo, head["ref"], base, user)


def _delete_and_retarget(hub: Hub, repo: Repo, branch: str, base: str, user: Json) -> None:
    """Only a merge's own deletion of the branch retargets the pull requests above it. Any other closes them."""
    for number, pull in hub.open_pulls(repo).items():
        if pull["base"]["ref"] == branch:
            hub.retarget(repo, number, base, user)
    hub.set_branch(repo, branch, None, user)


def _rebased(repo: Repo, onto: str, head: str, login: str) -> str:
    """Copies of the pull request's commits. As `git rebase` does, it drops merges and what the base has a copy of."""
    tip, git = onto, repo.git
    for sha in git.run(
        "rev-list", "--reverse", "--no-merges", "--cherry-pick", "--right-only", f"{onto}...{head}"
    ).split():
        on_its_parent = git.commit_tree(f"{tip}^{{tree}}", [f"{sha}^"], "So that only this commit is merged", login)
        if (tree := git.merge_tree(on_its_parent, sha)) is None:
            raise ApiError(405, "This branch can't be rebased")
        if tree != git.run("rev-parse", f"{tip}^{{tree}}"):
            tip = git.commit_tree(tree, [tip], f"Rebase {sha}", login)
    return tip


def _not_mergeable() -> ApiError:
    return ApiError(405, "Pull Request is not mergeable")
