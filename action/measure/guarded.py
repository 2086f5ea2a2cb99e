"""Holds the final tree's protected and frozen content against the merge base, and against what writers pushed.

It compares trees, so it does not matter by which commits, merges or renames the content came.
"""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from action.git.bare import Store
from action.git.diff import each_object, read_objects
from gates.git import LINK, GitError, PathChange, TreeEntry
from gates.protocol.diff import DiffFacts, Guarded, Spot
from gates.protocol.order import Order
from gates.rules import frozen
from gates.rules.protected_paths import Protection

MODULES = ".gitmodules"
Changes = dict[str, PathChange]


@dataclass
class WritersPush:
    """One push by a writer: the pull request's change before it, and after."""

    sha: str
    before: Changes
    after: Changes


def add_guarded(store: Store, order: Order, facts: DiffFacts, any_marks: bool) -> None:
    """Adds the facts on protected paths and frozen regions.

    `any_marks` says whether a changed file mentions a frozen region.
    """
    changes, pushes = _changes(store, facts.merge_base, facts.head), list(_written(store, order, facts))
    facts.guarded = found = Guarded()
    links = links_in(store, facts.head) if changes else {}
    covered = dict(_protected(store, Protection(order.config.protected, links), facts, changes))
    binding = covered
    if covered and order.has_no_builder:
        # `.github` is kept from a builder. No job reads a contributor's, so that is only reviewed.
        binding = dict(_protected(store, Protection(order.config.protected, links, ours=[]), facts, changes))
    for path, how in covered.items():
        theirs = path not in binding or _is_a_writers(store, facts, path, changes[path].new, pushes)
        (found.by_writers if theirs else found.breached).append(Spot(path=path, what=how))
    if any_marks or pushes:
        _add_frozen(store, facts, found, changes, pushes)


def _changes(store: Store, old: str, new: str) -> Changes:
    return store.git.changes("diff-tree", "--ignore-submodules=none", old, new)


def _written(store: Store, order: Order, facts: DiffFacts) -> Iterator[WritersPush]:
    def change_at(sha: str | None) -> Changes:
        store.fetch(sha)
        return _changes(store, store.git("merge-base", order.base_sha, sha), sha) if sha else {}

    if order.sha == facts.merge_base:  # the branch holds nobody's commits yet
        return
    for push in order.pushes:
        with suppress(GitError):  # a commit that is gone vouches for nothing
            yield WritersPush(push.after, change_at(push.before), change_at(push.after))


def _protected(store: Store, protection: Protection, facts: DiffFacts, changes: Changes) -> Iterator[tuple[str, str]]:
    for path in changes:
        if how := protection.breach(path):
            yield path, how
        elif path == MODULES and len({_modules(store, sha, protection) for sha in (facts.merge_base, facts.head)}) > 1:
            yield path, f"{path} (the settings of a protected submodule)"


@lru_cache(2)  # it lists every file, and a turn asks several times
def links_in(store: Store, head: str) -> dict[str, str]:
    links = {path: entry.id for path, entry in store.git.tree(head).items() if entry.mode == LINK}
    targets = read_objects(store, list(links.values()))
    return {path: os.fsdecode(targets[blob][:4096]) for path, blob in links.items()}


def _modules(store: Store, sha: str, protection: Protection) -> tuple[str, ...]:
    """Each setting of the submodules at protected paths. One can leave the folder empty, or fill it from elsewhere."""
    try:
        settings = store.git("config", "--null", "--list", "--no-includes", f"--blob={sha}:{MODULES}").split("\0")
    except GitError:
        return ()
    pairs = (setting.partition("\n") for setting in settings)
    sections = tuple(key[:-4] for key, _, path in pairs if key.endswith(".path") and protection.breach(path))
    return tuple(setting for setting in settings if setting.startswith(sections))


def _is_a_writers(store: Store, facts: DiffFacts, path: str, entry: TreeEntry, pushes: list[WritersPush]) -> bool:
    """The last push that changed the path left it so, or that merged with the base does."""
    last = next((each for each in reversed(pushes) if _new(each.before, path) != _new(each.after, path)), None)
    if last is None or path not in last.after:
        return False
    if last.after[path].new == entry:
        return True
    merged = store.merge_tree(last.sha, facts.merge_base)
    return merged is not None and path not in _changes(store, merged, facts.head)


def _new(changes: Changes, path: str) -> TreeEntry | None:
    return changes[path].new if path in changes else None


def _add_frozen(store: Store, facts: DiffFacts, found: Guarded, changes: Changes, pushes: list[WritersPush]) -> None:
    deltas = [changes, *(each for push in pushes for each in (push.before, push.after))]
    blobs = list(
        {entry.blob for delta in deltas for change in delta.values() for entry in (change.old, change.new)} - {""}
    )
    contents = zip(blobs, each_object(store, blobs), strict=True)
    texts = {blob: os.fsdecode(content) for blob, content in contents if frozen.MENTION.search(content)}

    def sides(change: PathChange) -> tuple[str, str]:
        return texts.get(change.old.blob, ""), texts.get(change.new.blob, "")

    def thaw(delta: Changes, path: str) -> tuple[Counter[str], Counter[str]]:
        """The regions that the change takes away, and those that it adds."""
        old, new = map(frozen.bodies, sides(delta[path]) if path in delta else ("", ""))
        return old - new, new - old

    for path in sorted({path for delta in deltas for path, change in delta.items() if any(sides(change))}):
        theirs = [thaw(each.after, path) for each in pushes if thaw(each.after, path) != thaw(each.before, path)]
        lifted, added = theirs[-1] if theirs else (Counter[str](), Counter[str]())
        same = "" if path in changes else _text(store, facts.head, path)
        old, new = sides(changes[path]) if path in changes else (same, same)
        facts.thawed += frozen.missing(path, (frozen.bodies(old) - lifted) | added, new)
        found.by_writers += frozen.missing(path, frozen.bodies(old) & lifted, new)


def _text(store: Store, sha: str, path: str) -> str:
    with suppress(GitError):  # it has no such file
        return os.fsdecode(store.git.raw("cat-file", "blob", f"{sha}:{path}"))
    return ""
