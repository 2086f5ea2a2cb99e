"""Reads git's diffs and objects one file at a time, so that a large change is never in memory whole."""

import codecs
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from action.git.bare import Store
from gates.git import GitError
from gates.model import readable
from gates.protocol.diff import FileChange, Hunks
from gates.protocol.order import Order

PATCH = ("--patch", "--unified=0", "--no-color", "--no-ext-diff", "--no-textconv")
_HUNK = re.compile(rb"@@+ .*?\+(\d+)(?:,(\d+))? @@")


@dataclass
class Patch:
    """One file's changed lines. Each line of `added` and `removed` ends in a newline."""

    path: str = ""
    hunks: Hunks = field(default_factory=list)
    numbers: list[range] = field(default_factory=list)  # of the added lines, hunk by hunk
    added: bytearray = field(default_factory=bytearray)
    removed: bytearray = field(default_factory=bytearray)

    def lines_at(self, indexes: Iterable[int]) -> Iterator[int]:
        """The numbers in the file of these added lines, which are counted from 0 and given in order."""
        hunks, current, passed = iter(self.numbers), range(0), 0
        for index in indexes:
            while index >= passed + len(current):
                passed, current = passed + len(current), next(hunks)
            yield current[index - passed]


class ChangedFile(NamedTuple):
    file: FileChange
    old_blob: str  # ids; empty where that side has no file
    blob: str

    @property
    def old_path(self) -> str:
        return self.file.old_path or self.file.path


def patches(store: Store, *command: str) -> Iterator[Patch]:
    """Yields a patch for each file whose lines changed, from a git command that prints `PATCH`."""
    with store.git.stream(*command) as output:
        yield from parse(output)


def parse(lines: Iterable[bytes]) -> Iterator[Patch]:
    patch = Patch()
    for line in lines:
        mark = line[:1]
        if patch.hunks and mark in b"+-":
            (patch.added if mark == b"+" else patch.removed).extend(memoryview(line)[1:])
        elif hunk := _HUNK.match(line):
            first, count = int(hunk[1]), int(hunk[2] or 1)
            patch.hunks.append((first, first + count - 1 if count else first + 1))  # a deletion has two sides
            patch.numbers.append(range(first, first + count))
        elif line.startswith((b"--- ", b"+++ ")):
            patch.path = readable(_path(os.fsdecode(line[:-1]))) or patch.path
        elif line.startswith(b"diff --git "):
            if patch.hunks:
                yield patch
            patch = Patch()
    if patch.hunks:
        yield patch


def _path(header: str) -> str:
    name = header[4:].removesuffix("\t")
    if name.startswith('"'):
        name = os.fsdecode(codecs.decode(name[1:-1], "unicode_escape").encode("latin-1"))
    return "" if name == "/dev/null" else name[2:]


def changed_files(store: Store, old: str, new: str) -> list[ChangedFile]:
    return [
        ChangedFile(
            FileChange(path=path, old_path=each.renamed_from, mode=each.new.mode, old_mode=each.old.mode),
            each.old.blob,
            each.new.blob,
        )
        for path, each in store.git.each_change("diff-tree", "-M", old, new)
    ]


def each_object(store: Store, ids: Sequence[str]) -> Iterator[bytes]:
    """Yields the objects' contents, in order. An empty id gives no bytes."""
    if not any(ids):
        yield from (b"" for _ in ids)
        return
    with store.git.stream("cat-file", "--batch", stdin="".join(f"{id}\n" for id in ids if id).encode()) as output:
        for id in ids:
            if not id:
                yield b""
            elif len(header := output.readline().split()) != 3:
                raise GitError(f"git cat-file: {id} is missing")
            else:
                yield output.read(int(header[2]))
                output.read(1)


def read_objects(store: Store, ids: list[str]) -> dict[str, bytes]:
    unique = list(dict.fromkeys(ids))
    return dict(zip(unique, each_object(store, unique), strict=True))


def own_range(order: Order, head: str) -> tuple[str, ...]:
    """The turn's own commits: neither those it started from nor any that came with the base."""
    return (head, f"^{order.sha}", f"^{order.base_sha}")
