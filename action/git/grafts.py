"""Moves a change to a base that lacks the commit on which it was made, as after a squash or a rebase below it.

git would take the old base's commits for part of the change. So it is given a graft: the new base's tree, in a commit
that has the old base as a further parent. No graft is ever pushed.
"""

from action.git.bare import Store
from gates.git import Git
from gates.protocol.order import Order

_IDENTITY = ("-c", "user.name=graft", "-c", "user.email=graft@example.invalid")


def graft(git: Git, base: str, old_base: str | None) -> str:
    """A commit whose merge replaces `old_base` with `base`. That is `base` itself if it has the other."""
    if old_base is None or git.found("merge-base", base, old_base) == old_base:
        return base
    return _commit(git, f"{base}^{{tree}}", [base, old_base])


def own_commits(store: Store, order: Order, own: tuple[str, ...]) -> tuple[str, ...]:
    """The turn's commits for `git log`, with a merge of the base shown as the merge of its graft that it was."""
    if not order.merge or (grafted := graft(store.git, order.merge, order.rests_on)) == order.merge:
        return own
    shown = []
    for sha, tree, *parents in map(str.split, store.git("log", "--format=%H %T %P", *own).splitlines()):
        in_its_place = [grafted if each == order.merge else each for each in parents]
        shown.append(sha if in_its_place == parents else _commit(store.git, tree, in_its_place))
    return ("--no-walk", *shown) if shown else own


def _commit(git: Git, tree: str, parents: list[str]) -> str:
    return git(*_IDENTITY, "commit-tree", "--no-gpg-sign", tree, *(f"-p{each}" for each in parents), "-m", "Graft")
