"""Keeps `setup`'s edits to tracked files in the builder's work tree, as in the oracles', and out of its commits."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from action.git.checkout import Checkout
from gates.git import GitError, joined

Edit = tuple[str, bytes]  # a path, and its patch
_DIFF = ("diff", "HEAD", "--diff-filter=DM", "--no-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules")


def take(checkout: Checkout) -> list[Edit]:
    """Returns the edits to tracked files, and undoes them."""
    paths = checkout.git.paths(*_DIFF, "--name-only", "-z")
    patch = checkout.git.raw(*_DIFF, "--binary", "--no-color", "--unified=1", "--src-prefix=a/", "--dst-prefix=b/")
    checkout.move("reset", "--quiet", "--hard")
    return list(zip(paths, re.split(rb"(?m)^(?=diff --git )", patch)[1:], strict=True))


@contextmanager
def applied(checkout: Checkout, edits: list[Edit]) -> Iterator[None]:
    """Makes the edits for a while, hidden from git. What else changes in those files meanwhile stays."""

    def patch(some: list[Edit], *options: str) -> None:
        checkout.git.raw("apply", "--whitespace=nowarn", *options, stdin=b"".join(patch for _, patch in some))

    def mark(some: list[Edit], flag: str) -> None:
        checkout.git.raw("update-index", flag, "-z", "--stdin", stdin=joined(path for path, _ in some))

    made = _where_possible(patch, edits)
    _where_possible(lambda some: mark(some, "--skip-worktree"), made)
    try:
        yield
    finally:
        if made:
            checkout.unlock()
        _where_possible(lambda some: mark(some, "--no-skip-worktree"), made)
        _where_possible(lambda some: patch(some, "--reverse"), made)


def _where_possible(do: Callable[[list[Edit]], None], edits: list[Edit]) -> list[Edit]:
    """Returns the edits for which `do` succeeded. git takes all or none, so a list that fails is halved."""
    try:
        if edits:
            do(edits)
    except GitError:
        half = len(edits) // 2
        return _where_possible(do, edits[:half]) + _where_possible(do, edits[half:]) if half else []
    return edits
