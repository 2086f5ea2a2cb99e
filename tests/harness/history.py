"""Commits as dicts of files, measured as `deliver` measures real ones. For `Table`, which has no git."""

import hashlib
from difflib import SequenceMatcher

from gates.protocol.diff import Commit, DiffFacts, FileChange, Spot


def digest(value):
    return hashlib.sha1(repr(value).encode()).hexdigest()


class History:
    def __init__(self):
        self.files = {}
        self.base = self.commit(None, {"README.md": "# Project\n"})

    def commit(self, parent, changes):
        files = self.files.get(parent, {}) | changes
        sha = digest(len(self.files))
        self.files[sha] = {path: text for path, text in sorted(files.items()) if text is not None}
        return sha

    def tree(self, sha):
        return digest(self.files[sha])

    def changed(self, old, new):
        before, after = self.files[old], self.files[new]
        paths = sorted(path for path in before.keys() | after.keys() if before.get(path) != after.get(path))
        return {path: _hunks(before.get(path, ""), after.get(path, "")) for path in paths}

    def measure(self, start, head, since=None):
        files, changed = self.files[head], self.changed(self.base, head)
        return DiffFacts(
            head=head,
            tree=self.tree(head),
            start_tree=self.tree(start),
            merge_base=self.base,
            patch_id=digest([(path, files.get(path)) for path in changed]),
            files=[
                FileChange(path=path, hunks=hunks, lines=files.get(path, "").count("\n"))
                for path, hunks in changed.items()
            ],
            commits=[Commit(sha=head, subject="Work")] if head != start else [],
            touched=list(self.changed(start, head)),
            markers=[Spot(path=path, line=1) for path in changed if files.get(path, "").startswith("<" * 7)],
            since=self.changed(since, head) if since else None,
        )


def _hunks(old, new):
    blocks = SequenceMatcher(None, old.splitlines(), new.splitlines(), autojunk=False).get_opcodes()
    return [(start + 1, max(end, start + 1)) for tag, _, _, start, end in blocks if tag != "equal"]
