"""Turns git objects into the facts that gates judge."""

import hashlib
import re

from action.git import lfs
from action.git.bare import GitError, Store
from action.git.diff import PATCH, Changed, Patch, changed_files, own_range, parse
from action.measure import secrets
from action.measure.whole_files import examine
from gates.lessons.file import LESSONS_PATH, lesson_facts
from gates.protocol.diff import Commit, DiffFacts, Hunks, Spot
from gates.protocol.order import Order

_MARKER = re.compile(r"(<{7}|>{7})( |\r?$)")


def measure(store: Store, order: Order, head: str) -> DiffFacts:
    merge_base = store.git("merge-base", order.base_sha, head)
    tree, start_tree = store.git("rev-parse", f"{head}^{{tree}}", f"{order.sha}^{{tree}}").split()
    patches = {patch.path: patch for patch in _patches(store, merge_base, head)}
    files = changed_files(store, merge_base, head)
    for change, *_ in files:
        change.hunks = patches[change.path].hunks if change.path in patches else []
    facts = DiffFacts(
        head=head,
        tree=tree,
        start_tree=start_tree,
        merge_base=merge_base,
        patch_id=_patch_id(files, patches),
        files=[each.file for each in files],
        markers=[spot for patch in patches.values() for spot in _markers(patch)],
        lessons=lesson_facts(*store.texts(LESSONS_PATH, head, order.sha, merge_base)),
        since=_changed_since(store, order.since, head),
    )
    add_merge_facts(store, order, facts)
    if head != order.sha:
        _add_own_commits(store, order, facts)
    own = files if order.sha == merge_base else changed_files(store, order.sha, head) if facts.touched else []
    examine(store, order, facts, files, own)
    return facts


def add_merge_facts(store: Store, order: Order, facts: DiffFacts) -> None:
    if order.merge:
        store.fetch(order.merge)
        facts.lacks_base = not store.contains(facts.head, order.merge)
    if order.cleared and _merge_tree(store, order.cleared.head, facts.merge_base) == facts.tree:
        facts.clean_merge_of = order.cleared.head


def _add_own_commits(store: Store, order: Order, facts: DiffFacts) -> None:
    own = own_range(order, facts.head)
    facts.descends = store.contains(facts.head, order.sha)
    entries = store.git("log", "-z", "--format=%H%n%B%n%an %ae %cn %ce", *own).split("\0")[:-1]
    facts.commits = [Commit(sha=entry[:40], subject=entry.split("\n")[1][:200]) for entry in entries]
    names = _own_changes(store, own, "--name-only", "-z").decode(errors="replace")
    facts.touched = sorted(set(names.split("\0")) - {""})
    patches = list(parse(_own_changes(store, own, *PATCH, "--text")))
    facts.lfs_objects = lfs.new_objects(store, order, patches)
    facts.secrets += secrets.in_commits(store, order, patches, entries, facts.touched)


def _own_changes(store: Store, own: tuple[str, ...], *shape: str) -> bytes:
    """Against a merge, what is ours is how it differs from the merge that git would have made.

    Git makes none for more than two parents, so there all that the merge brings in counts as ours.
    """
    log = ("log", "--format=", "--no-renames", *shape)
    usual = store.raw(*log, "--max-parents=2", "--diff-merges=remerge", *own)
    return usual + store.raw(*log, "--min-parents=3", "--diff-merges=first-parent", *own)


def _patches(store: Store, old: str, new: str) -> list[Patch]:
    return list(parse(store.raw("diff-tree", "-r", "-M", *PATCH, old, new)))


def _patch_id(files: list[Changed], patches: dict[str, Patch]) -> str:
    """Like `git patch-id`, it ignores line numbers. Unlike it, it minds whitespace, which can change behaviour."""
    digest = hashlib.sha256()
    for change, blob, *_ in files:
        patch = patches.get(change.path)
        content = ([text for _, text in patch.added], patch.removed) if patch else blob
        digest.update(ascii((change.path, change.old_path, change.old_mode, change.mode, content)).encode())
    return digest.hexdigest()


def _markers(patch: Patch) -> list[Spot]:
    return [
        Spot(path=patch.path, line=line, what="conflict marker") for line, text in patch.added if _MARKER.match(text)
    ]


def _changed_since(store: Store, since: str | None, head: str) -> dict[str, Hunks] | None:
    if since is None:
        return None
    try:
        store.fetch(since)
    except GitError:  # lost to a force push
        return None
    return {patch.path: patch.hunks for patch in _patches(store, since, head)}


def _merge_tree(store: Store, ours: str, base: str) -> str | None:
    try:
        store.fetch(ours)
        return store.git("merge-tree", "--write-tree", ours, base)
    except GitError:  # they conflict, or the commit was lost to a force push
        return None
