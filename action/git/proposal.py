"""Takes a builder's edits to protected paths out of its commits, and makes a patch of them for a person to push."""

import os
import re
from collections.abc import Sequence

from action.git.bare import Store
from action.git.diff import own_range, read_objects
from gates.git import ABSENT, TreeEntry
from gates.limits import PATCH_BYTES
from gates.protocol.diff import ProposedPatch
from gates.protocol.order import Order
from gates.text.hidden import spelled_out

_NO_FILE = TreeEntry(ABSENT, "0" * 40)
_BINARY = re.compile(r"^Binary files .* differ$", re.MULTILINE)


def split(store: Store, order: Order, head: str, paths: Sequence[str]) -> tuple[str, ProposedPatch | None]:
    """The head without its changes to `paths`, and the patch that makes them.

    Changes that are too large or are not text cannot be shown whole. They stay in the commits, where a gate stops them.
    """
    rest = _without(store, order, head, paths)
    try:
        text = store.git.raw("diff-tree", "-r", "-M", "--patch", "--no-ext-diff", "--no-textconv", rest, head).decode()
    except UnicodeDecodeError:
        return head, None
    if _BINARY.search(text) or len(text) > PATCH_BYTES or len(spelled_out(text).encode()) > PATCH_BYTES:
        return head, None
    changes = store.git.changes("diff-tree", rest, head)
    before = {path: each.old.blob for path, each in changes.items() if each.old.blob != each.new.blob}
    if not store.git("rev-list", *own_range(order, rest)):
        rest = _no_change(store, order) if text else order.sha
    return rest, ProposedPatch(text=text, paths=list(changes), before=before) if text else None


def _no_change(store: Store, order: Order) -> str:
    """The head for a round that is only a patch. A first round makes an empty commit, so that a pull request opens."""
    if not store.contains(order.base_sha, order.sha):
        return order.sha
    git = store.git.configured({"user.name": order.author.name, "user.email": order.author.email})
    return git("commit-tree", f"{order.sha}^{{tree}}", "-p", order.sha, "-m", "Start the branch")


def _without(store: Store, order: Order, head: str, paths: Sequence[str]) -> str:
    """Copies the turn's own commits with those paths untouched, and drops any commit that changed nothing else."""
    shas = store.git("rev-list", "--reverse", "--topo-order", *own_range(order, head)).split()
    on_the_branch = store.git.changes("diff-tree", store.merge_base(order.base_sha, order.sha), order.sha)
    copies: dict[str, str] = {}
    for sha, raw in read_objects(store, shas).items():
        on_the_base = store.git.tree(store.merge_base(order.base_sha, sha))
        kept = {path: on_the_branch[path].new if path in on_the_branch else on_the_base.get(path) for path in paths}
        copies[sha] = _copy(store, raw, _tree_with(store, sha, kept), copies)
    return copies.get(head, head)


def _tree_with(store: Store, sha: str, entries: dict[str, TreeEntry | None]) -> str:
    lines = ("{} {}\t{}\0".format(*(entry or _NO_FILE), path) for path, entry in entries.items())
    store.git("read-tree", sha)
    store.git("update-index", "-z", "--index-info", stdin=os.fsencode("".join(lines)))
    return store.git("write-tree")


def _copy(store: Store, commit: bytes, tree: str, copies: dict[str, str]) -> str:
    """The commit with another tree, on the copies of its parents. It is its parent if it would change nothing."""
    header, _, message = os.fsdecode(commit).partition("\n\n")
    fields = [line.partition(" ") for line in header.split("\n")]
    parents = list(dict.fromkeys(copies.get(value, value) for key, _, value in fields if key == "parent"))
    if len(parents) == 1 and store.git("rev-parse", f"{parents[0]}^{{tree}}") == tree:
        return parents[0]
    people = [f"{key} {value}" for key, _, value in fields if key in ("author", "committer")]
    lines = [f"tree {tree}", *(f"parent {each}" for each in parents), *people, "", message]
    return store.git("hash-object", "-w", "-t", "commit", "--stdin", stdin=os.fsencode("\n".join(lines)))
