"""Merge groups: a pull request merged onto its base, or onto the group before it, on a branch of GitHub's own."""

from bot.sandbox.errors import ApiError
from bot.sandbox.state.hub import Hub
from bot.sandbox.state.model import Repo


def enqueue(hub: Hub, repo: Repo, number: int, behind: str | None = None, squash: bool = False) -> str:
    """Returns the group's commit. With `squash`, the pull request's own commits are not among its ancestors."""
    with hub.lock:
        pull, queue = repo.pulls[number], hub.user("github-merge-queue[bot]")
        base, head = pull["base"]["ref"], pull["head"]["sha"]
        parent = behind or repo.branches[base]
        tree = repo.git.merge_tree(parent, head)
        if tree is None:
            raise ApiError(405, "Pull Request is not mergeable")
        sha = repo.git.commit_tree(tree, [parent] if squash else [parent, head], f"Merge #{number}", queue["login"])
        branch = f"gh-readonly-queue/{base}/pr-{number}-{parent}"
        hub.set_branch(repo, branch, sha, queue)
        refs = {"head_ref": f"refs/heads/{branch}", "base_ref": f"refs/heads/{base}"}
        group = refs | {"head_sha": sha, "base_sha": parent}
        hub.emit(repo, "merge_group", "checks_requested", queue, merge_group=group)
    return sha
