"""Turns git objects into the facts that gates judge."""

import hashlib
import re
from collections.abc import Iterator
from itertools import accumulate, chain, groupby, pairwise
from typing import Any

from pydantic import ValidationError

from action.git import grafts, lfs
from action.git.bare import Store
from action.git.diff import PATCH, ChangedFile, Patch, changed_files, own_range, patches
from action.measure import secrets
from action.measure.whole_files import examine
from gates.git import GitError
from gates.lessons.file import LESSONS_PATH, lesson_facts
from gates.protocol.answers import CodeReviewAnswer
from gates.protocol.diff import DiffFacts, Hunks, OwnCommit, Spot
from gates.protocol.order import Cleared, Order

_MARKER = re.compile(rb"(?m)^(<{7}|>{7})( |\r?$)")
_PIECE_BYTES = 2**16


def measure(store: Store, order: Order, head: str, known: secrets.Known | None = None) -> DiffFacts:
    """The facts of the change up to `head`. Only the `work` job has `known` values to look for."""
    merge_base = store.merge_base(order.base_sha, head)
    tree, start_tree = store.git("rev-parse", f"{head}^{{tree}}", f"{order.sha}^{{tree}}").split()
    files = changed_files(store, merge_base, head)
    patch_id, markers = _read_patches(files, _patches(store, merge_base, head))
    facts = DiffFacts(
        head=head,
        tree=tree,
        start_tree=start_tree,
        merge_base=merge_base,
        patch_id=patch_id,
        files=[each.file for each in files],
        markers=markers,
        lessons=lesson_facts(*store.texts(LESSONS_PATH, head, order.sha, merge_base)),
        since=_changed_since(store, order.since, head),
    )
    add_merge_facts(store, order, facts)
    if head != order.sha:
        _add_own_commits(store, order, facts, known or {})
    own = files if order.sha == merge_base else changed_files(store, order.sha, head) if facts.touched else []
    examine(store, order, facts, files, own)
    return facts


def add_merge_facts(store: Store, order: Order, facts: DiffFacts) -> None:
    if order.merge:
        store.fetch(order.merge)
        facts.lacks_base = not store.contains(facts.head, order.merge)
    if order.cleared and _moved_to(store, order.cleared, facts.merge_base) == facts.tree:
        facts.clean_merge_of = order.cleared.head


def _add_own_commits(store: Store, order: Order, facts: DiffFacts, known: secrets.Known) -> None:
    own = own_range(order, facts.head)
    facts.descends = store.contains(facts.head, order.sha)
    entries = store.git("log", "-z", "--format=%H%n%B%n%an %ae %cn %ce", *own).split("\0")[:-1]
    facts.commits = [OwnCommit(sha=entry[:40], subject=entry.split("\n")[1][:200]) for entry in entries]
    own = grafts.own_commits(store, order, own)
    names = {name for log in _own_changes(own, "--name-only", "-z") for name in store.git.paths(*log)}
    facts.touched = sorted(names - {""})
    found = secrets.in_history(entries, facts.touched, known)
    for patch in chain.from_iterable(patches(store, *log) for log in _own_changes(own, *PATCH, "--text")):
        facts.lfs_objects += lfs.new_objects(store, order, patch)
        found += secrets.in_patch(patch, known)
    facts.secrets += secrets.new(store, order, found)


def _own_changes(own: tuple[str, ...], *shape: str) -> list[tuple[str, ...]]:
    """The git commands that show our own changes.

    Of a merge, that is how it differs from the one that git would make.
    """
    kinds = (("--max-parents=2", "--diff-merges=remerge"), ("--min-parents=3", "--diff-merges=first-parent"))
    return [("log", "--format=", "--no-renames", *shape, *kind, *own) for kind in kinds]


def _patches(store: Store, old: str, new: str) -> Iterator[Patch]:
    return patches(store, "diff-tree", "-r", "-M", *PATCH, old, new)


def _read_patches(files: list[ChangedFile], found: Iterator[Patch]) -> tuple[str, list[Spot]]:
    """Gives each file its hunks. Returns the patch id, and the conflict markers.

    Like `git patch-id`, the id ignores line numbers. Unlike it, it minds whitespace, which can change behaviour.
    """
    digest, markers, done = hashlib.sha256(), [], 0
    places = {each.file.path: index for index, each in enumerate(files)}

    def take(changed: ChangedFile, patch: Patch | None = None) -> None:
        for piece in _spelled(changed, patch):
            digest.update(piece.encode())

    for path, parts in groupby(found, lambda patch: patch.path):
        *_, patch = parts  # a file that became a link has two
        markers += _markers(patch)
        index = places[path]
        for changed in files[done:index]:
            take(changed)
        take(files[index], patch)
        files[index].file.hunks, done = patch.hunks, max(done, index + 1)
    for changed in files[done:]:
        take(changed)
    return digest.hexdigest(), markers


def _spelled(changed: ChangedFile, patch: Patch | None) -> Iterator[str]:
    """`ascii` of (path, old path, old mode, mode, blob or (added, removed)), in pieces. Clearances hold its hash."""
    file = changed.file
    yield ascii((file.path, file.old_path, file.old_mode, file.mode))[:-1] + ", "
    if patch:
        yield from chain(["(["], _listed(patch.added), ["], ["], _listed(patch.removed), ["]))"])
    else:
        yield f"{changed.blob!a})"


def _listed(lines: bytearray) -> Iterator[str]:
    start = 0
    while start < len(lines):
        end = lines.index(b"\n", min(start + _PIECE_BYTES, len(lines) - 1))
        yield ", " * bool(start) + ascii(lines[start:end].decode(errors="replace").split("\n"))[1:-1]
        start = end + 1


def _markers(patch: Patch) -> list[Spot]:
    starts = [0, *(match.start() for match in _MARKER.finditer(patch.added))]
    indexes = accumulate(patch.added.count(b"\n", *between) for between in pairwise(starts))
    return [Spot(path=patch.path, line=line, what="conflict marker") for line in patch.lines_at(indexes)]


def _changed_since(store: Store, since: str | None, head: str) -> dict[str, Hunks] | None:
    if since is None:
        return None
    try:
        store.fetch(since)
    except GitError:  # lost to a force push
        return None
    unlined: dict[str, Hunks] = {each.file.path: [] for each in changed_files(store, since, head)}  # binary, or moved
    return unlined | {patch.path: patch.hunks for patch in _patches(store, since, head)}


def named_files(store: Store, order: Order, facts: DiffFacts, answer: dict[str, Any] | None) -> list[str]:
    """The files that a review's findings name, and that the first code review had before it too."""
    if order.since is None or facts.since is None:
        return []
    try:
        named = {each.path for each in CodeReviewAnswer.model_validate(answer).findings}
    except ValidationError:
        return []
    files = store.git.tree(facts.head) if named else {}
    return [path for path, entry in files.items() if path in named and entry.mode.startswith("100")]


def _moved_to(store: Store, cleared: Cleared, base: str) -> str | None:
    """The tree that git makes of the cleared change on this base, or None if they conflict."""
    try:
        store.fetch(cleared.head, cleared.merge_base)
        return store.merge_tree(cleared.head, grafts.graft(store.git, base, cleared.merge_base))
    except GitError:  # lost to a force push
        return None
