"""Commits as dicts of files, measured as `deliver` measures real ones. For `Table`, which has no git."""

import hashlib
from difflib import SequenceMatcher

from gates.protocol.diff import DiffFacts, FileChange, Guarded, OwnCommit, Spot


def digest(value):
    return hashlib.sha1(repr(value).encode()).hexdigest()


class History:
    def __init__(self):
        self.files, self.ancestors = {}, {None: set()}
        self.bases = [self.commit(None, {"README.md": "# Project\n"})]

    @property
    def base(self):
        return self.bases[-1]

    @base.setter
    def base(self, sha):
        """The base moved, and every commit so far has merged it."""
        self.bases.append(sha)
        for each in self.files.keys() - self.bases:
            self.ancestors[each] |= self.ancestors[sha]

    def commit(self, parent, changes, merged=None):
        files = self.files.get(parent, {}) | changes
        sha = digest(len(self.files))
        self.files[sha] = {path: text for path, text in sorted(files.items()) if text is not None}
        self.ancestors[sha] = {sha} | self.ancestors[parent] | self.ancestors[merged]
        return sha

    def tree(self, sha):
        return digest(self.files[sha])

    def merge_base(self, sha, base=None):
        shared = self.ancestors[sha] & self.ancestors[base or self.base]
        return next(each for each in reversed(self.bases) if each in shared)

    def incoming(self, sha, base):
        """What a merge of `base` brings, a whole file at a time, and the paths that both sides changed."""
        fork, ours, theirs = self.merge_base(sha, base), self.files[sha], self.files[base]
        changes = {path: theirs.get(path) for path in self.changed(fork, base)}
        return changes, [
            path for path in self.changed(fork, sha) if changes.get(path, ours.get(path)) != ours.get(path)
        ]

    def is_clean_merge(self, head, of, base=None):
        changes, conflicts = self.incoming(of, self.merge_base(head, base))
        return not conflicts and self.files[head] == {
            p: t for p, t in (self.files[of] | changes).items() if t is not None
        }

    def changed(self, old, new):
        before, after = self.files[old], self.files[new]
        paths = sorted(path for path in before.keys() | after.keys() if before.get(path) != after.get(path))
        return {path: _hunks(before.get(path, ""), after.get(path, "")) for path in paths}

    def patch(self, head, base=None):
        return [(path, self.files[head].get(path)) for path in self.changed(self.merge_base(head, base), head)]

    def measure(self, start, head, since=None, base=None, cleared=None):
        fork = self.merge_base(head, base)
        files, changed = self.files[head], self.changed(fork, head)
        return DiffFacts(
            head=head,
            tree=self.tree(head),
            start_tree=self.tree(start),
            merge_base=fork,
            patch_id=digest(self.patch(head, base)),
            files=[
                FileChange(path=path, hunks=hunks, lines=files.get(path, "").count("\n"))
                for path, hunks in changed.items()
            ],
            commits=[OwnCommit(sha=head, subject="Work")] if head != start else [],
            touched=list(self.changed(start, head)),
            markers=[Spot(path=path, line=1) for path in changed if files.get(path, "").startswith("<" * 7)],
            guarded=Guarded(),
            named_files=list(files),
            since=self.changed(since, head) if since else None,
            clean_merge_of=cleared if cleared and self.is_clean_merge(head, cleared, base) else None,
        )


def _hunks(old, new):
    blocks = SequenceMatcher(None, old.splitlines(), new.splitlines(), autojunk=False).get_opcodes()
    return [(start + 1, max(end, start + 1)) for tag, _, _, start, end in blocks if tag != "equal"]
