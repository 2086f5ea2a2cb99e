"""Finds work that the builder left where `HEAD` does not reach: in a stash, on another branch, or on none."""

import contextlib
import re
from typing import NamedTuple

from action.git.checkout import Checkout
from gates.git import GitError
from gates.protocol.result import LeftOut

LISTED = 10
_KNOWN = ("--not", "HEAD", "--remotes", "--glob=refs/humanize")


class Stray(NamedTuple):
    name: str  # as git takes it
    sha: str
    paths: list[str]  # those whose content no commit of the round has had

    @property
    def is_stash(self) -> bool:
        return self.name.startswith("stash@{")


def return_to_branch(checkout: Checkout) -> None:
    """Goes back to the loop's branch, if the builder left it only to look at older code, or made a longer one."""
    branch = checkout.order.branch
    with contextlib.suppress(GitError):  # uncommitted changes may be in the way, and then they are the work
        if checkout.git("branch", "--show-current") == branch:
            return
        tip = checkout.git("rev-parse", "--verify", f"refs/heads/{branch}")
        if not _any(checkout, tip, "--not", "HEAD"):  # not by `checkout`, which would forget a merge under way
            checkout.git("update-ref", f"refs/heads/{branch}", "HEAD")
            checkout.git("symbolic-ref", "HEAD", f"refs/heads/{branch}")
        elif not _any(checkout, "HEAD", "--not", tip, "--remotes"):
            checkout.move("checkout", "--quiet", branch, "--")


def put_back_new_code(checkout: Checkout) -> None:
    """Restores the files that the turn committed and then set back to older code, as if to look at it.

    It is for a builder that was cut off, and so could not do that itself.
    """
    order = checkout.order

    def differing(*commits: str) -> set[str]:
        return set(checkout.git.paths("diff", "--name-only", "-z", "--no-renames", *commits, "--"))

    with contextlib.suppress(GitError):
        if checkout.account.read(checkout.path / ".git/MERGE_HEAD") is None:
            undone = differing(order.sha, "HEAD") & differing("HEAD")
            olds = (order.sha, order.base_sha, checkout.git("merge-base", order.sha, order.base_sha))
            if paths := undone - set.intersection(*map(differing, olds)):
                checkout.git.on_paths(paths, "restore", "--source=HEAD", "--staged", "--worktree")


def leave_a_foreign_branch(checkout: Checkout) -> None:
    """Makes a stray of work that was built on other code. Delivered as it is, it would undo the earlier rounds."""
    order = checkout.order
    with contextlib.suppress(GitError):
        if _any(checkout, order.sha, "--not", "HEAD"):
            checkout.move("checkout", "--quiet", order.branch, "--")


def find(checkout: Checkout) -> list[Stray]:
    """The stray work. What was reset or deleted is given up, and what was applied or picked has arrived."""
    with contextlib.suppress(GitError):
        if _any(checkout, "--reflog", "--branches", *_KNOWN):
            own = ("--diff-merges=first-parent", "HEAD", "--not", checkout.order.sha, "--remotes")
            arrived = {(path, each.new.id) for path, each in checkout.git.each_change("log", "--format=", *own)}
            found = (_stray(checkout, name, sha, arrived) for sha, name in _tips(checkout).items())
            return [each for each in found if each.paths][:LISTED]
    return []


def take_in(checkout: Checkout, stray: Stray, left_at: str) -> bool:
    """Brings stray work into a clean checkout, if it goes on from the commit at which the builder left off."""
    if _any(checkout, left_at, "--not", stray.sha):
        return False
    try:
        checkout.move(*(("stash", "apply") if stray.is_stash else ("merge", "--ff-only")), "--quiet", stray.sha)
    except GitError:
        checkout.discard_leftovers()
        return False
    return True


def left_out(strays: list[Stray]) -> list[LeftOut]:
    files = [
        LeftOut(path=path, why="stashed" if each.is_stash else "elsewhere") for each in strays for path in each.paths
    ]
    return files[:LISTED]


def _tips(checkout: Checkout) -> dict[str, str]:
    """The names of stashes, branches and detached heads, by their commits."""
    left = re.findall(r"^checkout: moving from (\w{40}) to ", checkout.git("reflog", "--format=%gs"), re.MULTILINE)
    trees = re.findall(r"^HEAD (\w{40})\ndetached", checkout.git("worktree", "list", "--porcelain"), re.MULTILINE)
    branches = checkout.git("for-each-ref", "--format=%(objectname) %(refname:short)", "refs/heads")
    stashes = checkout.git("stash", "list", "--format=%H %gd")
    named = re.findall(r"^(\w{40}) (.+)", f"{branches}\n{stashes}", re.MULTILINE)
    return {sha: sha for sha in (*left, *trees)} | dict(named)


def _stray(checkout: Checkout, name: str, sha: str, arrived: set[tuple[str, str]]) -> Stray:
    stray = Stray(name, sha, [])
    if stray.is_stash:
        changes = checkout.git.changes("stash show", "--include-untracked", sha)
    else:
        changes = checkout.git.changes("log", "--reverse", "--topo-order", "--format=", sha, *_KNOWN)
    return stray._replace(paths=[path for path, each in changes.items() if (path, each.new.id) not in arrived])


def _any(checkout: Checkout, *revisions: str) -> bool:
    return bool(checkout.git("rev-list", "--max-count=1", *revisions, "--"))
