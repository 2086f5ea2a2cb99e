"""Merge groups: a pull request merged onto its base, or onto the group before it, on a branch of GitHub's own."""

from bot.sandbox.errors import ApiError
from bot.sandbox.state.hub import Hub
from bot.sandbox.state.model import Repo


def enqueue(
    hub: Hub, repo: Repo, number: int, behind: str | None = None, squash: bool = False, rebase: bool = False
) -> str:
    """Returns the group's commit. With `squash` or `rebase`, it does not have the pull request's own commits."""
    with hub.lock:
        pull, queue = repo.pulls[number], hub.user("github-merge-queue[bot]")
        base, head = pull["base"]["ref"], pull["head"]["sha"]
        parent = behind or repo.branches[base]
        tree = repo.git.merge_tree(parent, head)
        if tree is None:
            raise ApiError(405, "Pull Request is not mergeable")
        parents = [_rebased(repo, parent, head)] if rebase else [parent] if squash else [parent, head]
        sha = repo.git.commit_tree(tree, parents, f"Merge #{number}", queue["login"])
        branch = f"gh-readonly-queue/{base}/pr-{number}-{parent}"
        hub.set_branch(repo, branch, sha, queue)
        refs = {"head_ref": f"refs/heads/{branch}", "base_ref": f"refs/heads/{base}"}
        group = refs | {"head_sha": sha, "base_sha": parent}
        hub.emit(repo, "merge_group", "checks_requested", queue, merge_group=group)
    return sha


def _rebased(repo: Repo, onto: str, head: str) -> str:
    """Copies of all but the last of the pull request's commits."""
    tip = onto
    for sha in repo.git.run("rev-list", "--reverse", "--no-merges", head, f"^{onto}").split()[:-1]:
        if (tree := repo.git.merge_tree(onto, sha)) is None:
            raise ApiError(405, "Pull Request is not mergeable")
        tip = repo.git.commit_tree(tree, [tip], f"Rebase {sha}", "github-merge-queue[bot]")
    return tip
