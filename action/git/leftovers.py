"""Commits what the builder made, all of it and nothing else, and says what stayed out."""

import contextlib
import os
import re
from collections import Counter, defaultdict
from pathlib import PurePosixPath

from action.git.checkout import Checkout, pattern
from action.git.clone import LITTER, SET_UP
from gates.git import SUBMODULE, GitError, TreeEntry, joined
from gates.limits import BUNDLE_BYTES, FILE_BYTES
from gates.protocol.result import LeftOut

CROWD = 200  # a folder in which `setup` left more files is ignored whole, since git tries every pattern on every path
NESTING = 4
LISTED = 30
_UNTRACKED = ("ls-files", "--others", "--exclude-standard", "-z")
_CACHE = re.compile(r"(.+/)(?:conda-meta/history|CACHEDIR\.TAG)", re.DOTALL)


def set_aside(checkout: Checkout) -> None:
    """Has git ignore what is untracked now. File by file, so that what is later put beside them still counts."""
    files = checkout.git.paths(*_UNTRACKED)
    whole = _environments(files)
    if len(files) > CROWD:
        whole += _crowded(files, checkout.git.paths(*_UNTRACKED, "--directory"))
    _ignore(checkout, [*whole, *(file for file in files if not file.startswith(tuple(whole)))])
    checkout.account.run(["touch", SET_UP], checkout.path, 60)


def commit(checkout: Checkout, message: str) -> list[LeftOut]:
    """Commits what would vanish with the runner, and returns what it left out. This also concludes a merge."""
    left_out = _sort_out(checkout)
    # Otherwise `add` stores a copy of each file that is as new as the index, since it may not touch the shared pack.
    # This also shows an edit that `--assume-unchanged` would hide.
    with contextlib.suppress(GitError):
        checkout.git.raw("update-index", "-q", "--unmerged", "--really-refresh")
    try:
        checkout.git("add", "--all", "--ignore-errors")
    except GitError:
        if not (refused := checkout.git.paths(*_UNTRACKED)):
            raise
        left_out += [LeftOut(path=path, why="refused") for path in refused[:LISTED]]
    left_out += _inside_submodules(checkout) + _under_empty_gitlinks(checkout)
    try:
        checkout.git("commit", "--quiet", "--message", message)
    except GitError:
        if checkout.git("diff", "--cached", "--name-only"):  # otherwise there was nothing to commit
            raise
    return left_out + _shrink(checkout, message)


def squash(checkout: Checkout, message: str) -> None:
    """Replaces the turn's commits with one commit of the index. It is a merge if they merged the base."""
    order = checkout.order
    shared = checkout.git("merge-base", "HEAD", order.base_sha)
    merged = [sha for sha in (order.merge, shared) if sha and checkout.is_past(sha)]
    tips = checkout.git("merge-base", "--independent", order.sha, *merged).split()
    parents = [f"-p{sha}" for sha in dict.fromkeys([order.sha, *tips])]
    checkout.move("reset", "--soft", checkout.git("commit-tree", checkout.git("write-tree"), *parents, "-m", message))


def ignored(checkout: Checkout, named: list[LeftOut]) -> list[LeftOut]:
    """Files written since `setup` that git ignores. The builder's own commands see them, and nobody else will."""
    entries = checkout.git.paths(*_UNTRACKED, "--ignored", "--directory")
    told = tuple(each.path for each in named)
    entries = [entry for entry in entries if not entry.startswith(told)]
    litter = [each.rstrip("/") for each in LITTER]
    entries = [entry for entry in entries if not any(map(PurePosixPath(entry).match, litter))][: 10 * LISTED]
    if not entries:
        return []
    pruned = [word for name in litter for word in ("-name", name, "-prune", "-o")]
    find = ["find", *(f"./{entry}" for entry in entries), *pruned, "!", "-type", "d", "-newer", SET_UP, "-print0"]
    files = {os.fsdecode(name)[2:] for name in checkout.account.run(find, checkout.path, 120).stdout.split(b"\0")[:-1]}
    by_entry, known = defaultdict(list), set(entries)
    for file in sorted(file for file in files if not file.startswith(told)):
        by_entry[next((each for each in reversed(_folders(file)) if each in known), file)].append(file)
    paths = [path for entry, inside in by_entry.items() for path in (inside if len(inside) <= 3 else [entry])]
    return [LeftOut(path=path, why="ignored") for path in paths[:LISTED]]


def _sort_out(checkout: Checkout) -> list[LeftOut]:
    """Keeps out of the commit what does not belong there.

    Environments and linked work trees stay out, even if committed. A project with its own `.git` comes in.
    """
    left_out = []
    for _ in range(NESTING):
        added = _added(checkout)
        paths = [*added, *checkout.git.paths(*_UNTRACKED)]
        environments, nested = _environments(paths), _undeclared(checkout, [p for p in paths if p.endswith("/")])
        if not (environments or nested):
            break
        linked = [path for path in nested if checkout.account.read(checkout.path / path / ".git") is not None]
        dropped = [path.rstrip("/") for path in added if path.startswith((*environments, *nested))]
        checkout.git.raw("update-index", "--force-remove", "-z", "--stdin", stdin=joined(dropped))
        _ignore(checkout, environments + linked)
        own = [f"{path}.git" for path in nested if path not in linked]
        checkout.account.run(["rm", "-rf", "--", *own], checkout.path, 600)
        left_out += [LeftOut(path=path, why="environment") for path in environments]
        left_out += [LeftOut(path=path, why="worktree") for path in linked]
    return left_out[:LISTED]


def _inside_submodules(checkout: Checkout) -> list[LeftOut]:
    """Names the submodules that were edited, and takes back a pin to a commit that only this checkout has."""
    if not (declared := [module.path for module in checkout.submodules.modules]):
        return []
    pins = {path: id for path, (_, id) in _staged(checkout, checkout.order.sha).items() if path in declared}
    local = [path for path, id in pins.items() if _was_committed_in(checkout, path, id)]
    if local:
        checkout.git.on_paths(local, "reset", "--quiet", checkout.order.sha)
    dirty = checkout.git.paths("diff-files", "--name-only", "-z", "--ignore-submodules=none")
    edited = [path for path in dirty if path in declared and _was_written_in(checkout, path)]
    return [LeftOut(path=path, why="submodule") for path in dict.fromkeys([*local, *edited])]


def _under_empty_gitlinks(checkout: Checkout) -> list[LeftOut]:
    """Names the gitlinks that were not checked out, and were written in. git sees no file there."""
    declared = {module.path for module in checkout.submodules.modules}
    entries = checkout.git.tree(checkout.order.sha, "-d").items()
    empty = [path for path, entry in entries if entry.mode == SUBMODULE and path not in declared]
    kept = [
        path for path in empty if checkout.git.raw("ls-files", "--stage", f":(literal){path}").startswith(b"160000")
    ]
    return [LeftOut(path=path, why="submodule") for path in kept if _was_written_in(checkout, path)]


def _was_written_in(checkout: Checkout, folder: str) -> bool:
    """Whether a file in the folder was written since `setup`."""
    find = ["find", f"./{folder}", "!", "-type", "d", "-newer", SET_UP, "-print", "-quit"]
    return bool(checkout.account.run(find, checkout.path, 120).stdout)


def _was_committed_in(checkout: Checkout, submodule: str, sha: str) -> bool:
    with contextlib.suppress(GitError):  # it is not checked out
        moves = checkout.git(f"--git-dir={submodule}/.git", "reflog", "--format=%H %gs")
        return bool(re.search(rf"^{sha} (commit|cherry-pick|revert|am)\b", moves, re.MULTILINE))
    return False


def _added(checkout: Checkout) -> list[str]:
    """What the index has that neither the start nor the base being merged had. A gitlink ends in a slash."""
    found = [
        {path + "/" * (mode == SUBMODULE) for path, (mode, _) in _staged(checkout, sha, "--diff-filter=A").items()}
        for sha in filter(None, (checkout.order.sha, checkout.order.merge))
    ]
    return sorted(set.intersection(*found))


def _staged(checkout: Checkout, against: str, *options: str) -> dict[str, TreeEntry]:
    """What the index has at each path that differs from the commit."""
    changes = checkout.git.changes("diff-index", "--cached", *options, against, "--")
    return {path: change.new for path, change in changes.items()}


def _undeclared(checkout: Checkout, repositories: list[str]) -> list[str]:
    settings = ("config", "--null", "--file=.gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    declared = []
    if repositories:
        with contextlib.suppress(GitError):  # there is no such file, or the builder has broken it
            declared = checkout.git.paths(*settings)
    submodules = {entry.partition("\n")[2].rstrip("/") + "/" for entry in declared}
    return [path for path in repositories if path not in submodules]


def _environments(paths: list[str]) -> list[str]:
    known = set(paths)
    folders = [path.removesuffix("pyvenv.cfg") for path in paths if path.endswith("/pyvenv.cfg")]
    caches = [match[1] for match in map(_CACHE.fullmatch, paths) if match]
    return sorted({*(folder for folder in folders if f"{folder}bin/python" in known), *caches})


def _crowded(files: list[str], untracked: list[str]) -> list[str]:
    """The untracked folders that have more than `CROWD` files besides those of their fullest subfolder."""
    counts = Counter(folder for file in files for folder in _folders(file))
    fullest: dict[str, int] = defaultdict(int)
    for folder, count in counts.items():
        for parent in _folders(folder)[-1:]:
            fullest[parent] = max(fullest[parent], count)
    tops = tuple(path for path in untracked if path.endswith("/"))
    return [folder for folder, count in counts.items() if count - fullest[folder] > CROWD and folder.startswith(tops)]


def _shrink(checkout: Checkout, message: str) -> list[LeftOut]:
    """Squashes commits that are too large to deliver, and returns the largest files that it had to drop."""
    order = checkout.order
    new = checkout.git.raw(
        "rev-list", "--objects", "--no-object-names", "HEAD", "--not", order.sha, order.base_sha, "--"
    )
    listing = checkout.git.raw("cat-file", "--batch-check=%(objectname) %(objectsize) %(objectsize:disk)", stdin=new)
    sizes = {id: (int(size), int(packed)) for id, size, packed in map(str.split, listing.decode().splitlines())}
    if all(size <= FILE_BYTES for size, _ in sizes.values()) and sum(p for _, p in sizes.values()) <= BUNDLE_BYTES:
        return []
    files = [(*sizes[id], path) for path, (_, id) in _staged(checkout, order.sha).items() if id in sizes]
    room, dropped = BUNDLE_BYTES * 0.9, []  # the rest is for trees
    for size, packed, path in sorted(files):
        if size > FILE_BYTES or packed > room:
            dropped.append(path)
        else:
            room -= packed
    if dropped:
        checkout.git.on_paths(dropped, "reset", "--quiet", order.sha)
    squash(checkout, message)
    return [LeftOut(path=path, why="large") for path in reversed(dropped[-LISTED:])]


def _ignore(checkout: Checkout, paths: list[str]) -> None:
    checkout.append(".git/info/exclude", map(pattern, paths))


def _folders(path: str) -> list[str]:
    """The folders above the path, the outermost first."""
    return [path[: match.end()] for match in re.finditer("/", path.rstrip("/"))]
