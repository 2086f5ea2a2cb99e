"""A merge of the base in a work tree. git, not the builder, says whether its conflicts are resolved."""

from action.git.bare import Store
from action.git.checkout import Checkout
from action.git.grafts import graft
from gates.git import GitError
from gates.lessons.file import LESSONS_PATH, merge_lessons
from gates.model import readable


def begin_merge(store: Store, checkout: Checkout, base: str) -> list[str]:
    """Leaves the merge uncommitted, and returns the paths that conflict."""
    grafted = graft(checkout.git, base, checkout.order.rests_on)
    try:
        checkout.move("merge", "--quiet", "--no-ff", "--no-commit", grafted)
    except GitError:
        if not unmerged(checkout):
            raise
    if grafted != base:
        resume_merge(checkout, base)
    if LESSONS_PATH in unmerged(checkout):
        _merge_lessons(store, checkout, base)
    return unmerged(checkout)


def unmerged(checkout: Checkout) -> list[str]:
    return _names(checkout, "--diff-filter=U")


def left_unresolved(checkout: Checkout) -> list[str]:
    """Conflicts that were neither staged nor edited. Markers in an edited file are another gate's concern."""
    conflicts = unmerged(checkout)
    edited = set(_names(checkout, "AUTO_MERGE", "--diff-filter=u")) if conflicts else set()
    return [path for path in conflicts if path not in edited]


def resume_merge(checkout: Checkout, base: str) -> None:
    """Makes the next commit a merge of `base`, after its first try was undone or was with a graft."""
    checkout.account.run(["tee", ".git/MERGE_HEAD"], checkout.path, 60, f"{base}\n".encode())


def _names(checkout: Checkout, *options: str) -> list[str]:
    return sorted(set(map(readable, checkout.git.paths("diff", "--name-only", "-z", *options))))


def _merge_lessons(store: Store, checkout: Checkout, base: str) -> None:
    ours = checkout.order.sha
    shared = store.git("merge-base", ours, graft(store.git, base, checkout.order.rests_on))
    merged = merge_lessons(*store.texts(LESSONS_PATH, shared, ours, base))
    checkout.account.run(["tee", LESSONS_PATH], checkout.path, 60, merged.encode())
    checkout.git("add", "--force", LESSONS_PATH)
