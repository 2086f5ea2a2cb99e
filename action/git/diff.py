"""Reads git's diff output."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from action.git.bare import Store
from gates.protocol.diff import FileChange, Hunks
from gates.protocol.order import Order

PATCH = ("--patch", "--unified=0", "--no-color", "--no-ext-diff", "--no-textconv")
_HUNK = re.compile(r"@@+ .*?\+(\d+)(?:,(\d+))? @@")
_NO_BLOB = ("000000", "160000")  # absent, or a submodule


@dataclass
class Patch:
    path: str
    hunks: Hunks = field(default_factory=list)
    added: list[tuple[int, str]] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)


class Changed(NamedTuple):
    file: FileChange
    blob: str  # the id of `new`
    old: bytes
    new: bytes

    @property
    def old_path(self) -> str:
        return self.file.old_path or self.file.path


def parse(diff: bytes) -> Iterator[Patch]:
    """One patch for each file whose lines changed."""
    for section in re.split(r"^diff --git .*\n", diff.decode(errors="replace"), flags=re.MULTILINE)[1:]:
        header, found, body = section.partition("\n@@ ")
        if found:
            old, new = (_path(line) for line in header.split("\n")[-2:])
            yield _read_hunks(Patch(new or old), "@@ " + body)


def _read_hunks(patch: Patch, body: str) -> Patch:
    number = 0
    for line in body.split("\n"):
        if line.startswith("+"):
            patch.added.append((number, line[1:]))
            number += 1
        elif line.startswith("-"):
            patch.removed.append(line[1:])
        elif hunk := _HUNK.match(line):
            number = int(hunk[1])
            patch.hunks.append((number, number + max(int(hunk[2] or 1) - 1, 0)))
    return patch


def _path(header: str) -> str:
    name = header[4:].removesuffix("\t")
    if name.startswith('"'):
        name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1").decode(errors="replace")
    return "" if name == "/dev/null" else name[2:]


def changed_files(store: Store, old: str, new: str) -> list[Changed]:
    fields = iter(store.raw("diff-tree", "-r", "-z", "--raw", "-M", old, new).decode(errors="replace").split("\0")[:-1])
    changes, blobs = [], []
    for entry in fields:
        old_mode, mode, old_blob, blob, status = entry[1:].split()
        old_path = next(fields) if status.startswith("R") else None
        changes.append(FileChange(path=next(fields), old_path=old_path, mode=mode, old_mode=old_mode))
        blobs.append(("" if old_mode in _NO_BLOB else old_blob, "" if mode in _NO_BLOB else blob))
    contents = read_objects(store, [blob for pair in blobs for blob in pair if blob])
    found = [
        Changed(change, blob, contents.get(old_blob, b""), contents.get(blob, b""))
        for change, (old_blob, blob) in zip(changes, blobs, strict=True)
    ]
    for file, _, before, after in found:
        file.binary = b"\0" in after[:8000]
        if not file.binary:
            file.old_lines, file.lines = len(before.splitlines()), len(after.splitlines())
    return found


def read_objects(store: Store, ids: list[str]) -> dict[str, bytes]:
    unique = list(dict.fromkeys(ids))
    data = store.raw("cat-file", "--batch", stdin="".join(f"{id}\n" for id in unique).encode()) if unique else b""
    objects, offset = {}, 0
    for id in unique:
        start = data.index(b"\n", offset) + 1
        size = int(data[offset:start].split()[2])
        objects[id], offset = data[start : start + size], start + size + 1
    return objects


def own_range(order: Order, head: str) -> tuple[str, ...]:
    """The turn's own commits: neither those it started from nor any that came with the base."""
    return (head, f"^{order.sha}", f"^{order.base_sha}")
