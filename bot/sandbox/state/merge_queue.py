"""Merge groups: a pull request merged onto its base, or onto the group before it, on a branch of GitHub's own."""

from bot.sandbox.state import merging
from bot.sandbox.state.hub import Hub
from bot.sandbox.state.model import Repo

QUEUE = "github-merge-queue[bot]"


def enqueue(
    hub: Hub, repo: Repo, number: int, behind: str | None = None, squash: bool = False, rebase: bool = False
) -> str:
    """Returns the group's commit. With `squash` or `rebase`, it does not have the pull request's own commits."""
    with hub.lock:
        pull, queue = repo.pulls[number], hub.user(QUEUE)
        base = pull["base"]["ref"]
        parent = behind or repo.branches[base]
        sha = merging.commit(repo, number, parent, QUEUE, squash, rebase)
        branch = f"gh-readonly-queue/{base}/pr-{number}-{parent}"
        hub.set_branch(repo, branch, sha, queue)
        refs = {"head_ref": f"refs/heads/{branch}", "base_ref": f"refs/heads/{base}"}
        group = refs | {"head_sha": sha, "base_sha": parent}
        hub.emit(repo, "merge_group", "checks_requested", queue, merge_group=group)
    return sha


def land(hub: Hub, repo: Repo, number: int, group: str) -> None:
    """Moves the base to the group's commit, which merges the pull request. It is the group's checks that count."""
    with hub.lock:
        merging.refuse_if_unready(repo, number, group)
        merging.land(hub, repo, number, group, hub.user(QUEUE))
        for branch in [name for name, sha in repo.branches.items() if sha == group and name.startswith("gh-readonly")]:
            hub.set_branch(repo, branch, None, hub.user(QUEUE))
