"""A real bare repository."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

ENV = {"PATH": os.environ.get("PATH", ""), "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "LC_ALL": "C"}
PIECE_BYTES = 2**20
_HASH = re.compile("[0-9a-f]{40}")

# Like GitHub, it refuses a whole push with a workflow that no branch has, unless the token may. That includes a new
# branch that is merely behind, and excludes a merge that carries a branch's workflows unchanged.
# Push protection reads what each new commit adds, on any branch, even if a later commit takes it out.
PRE_RECEIVE = """#!/bin/sh
set -f
while read old new ref; do
  [ -n "$REFUSE_PUSH" ] && [ "$ref" != refs/heads/humanize-state ] && { echo "$REFUSE_PUSH" >&2; exit 1; }
  case "$new" in 0000000000*) continue;; esac
  if [ -n "$SECRET_PATTERNS" ]; then
    for sha in $(git rev-list "$new" --not --branches); do
      git show --format= --text "$sha" | grep -a '^+' | grep -aqE -e "$SECRET_PATTERNS" || continue
      echo "error: GH013: Repository rule violations found for $ref." >&2
      echo "GITHUB PUSH PROTECTION: Push cannot contain secrets (commit: $sha)" >&2
      exit 1
    done
  fi
  for pattern in $SIGNED_BRANCHES; do
    case "$ref" in refs/heads/$pattern) for sha in $(git rev-list "$new" --not --branches); do
      git cat-file commit "$sha" | sed '/^$/q' | grep -q '^gpgsig ' && continue
      echo 'GH013: Commits must have verified signatures.' >&2
      exit 1
    done;; esac
  done
  [ -n "$MAY_CHANGE_WORKFLOWS" ] && continue
  changed=$(git log --format= --name-only --no-merges --full-history "$new" --not --branches -- .github/workflows)
  has=$(git ls-tree -r "$new" -- .github/workflows)
  if [ -n "$has" ]; then
    known=$(for tip in $(git rev-parse --branches); do git ls-tree -r "$tip" -- .github/workflows; done)
    changed=$changed$(printf '%s\\n' "$has" | grep -vxF "$known")
  fi
  if [ -n "$changed" ]; then
    echo 'refusing to allow a GitHub App to create or update a workflow without `workflows` permission' >&2
    exit 1
  fi
done
"""


class Git:
    def __init__(self, path: Path, default_branch: str) -> None:
        self.path = path
        self.stored = lru_cache(512)(self.raw)  # for questions about objects that are named by their hashes
        (path / "hooks").mkdir(parents=True, exist_ok=True)
        self.run("init", "--quiet", "--bare", "--template=", f"--initial-branch={default_branch}")
        with (path / "config").open("a") as config:
            config.write("[uploadpack]\nallowAnySHA1InWant = true\n[receive]\nautogc = false\nhideRefs = refs/pull\n")
        (path / "hooks/pre-receive").write_text(PRE_RECEIVE)
        (path / "hooks/pre-receive").chmod(0o755)

    def raw(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        environment = {**ENV, **(env or {})}
        return subprocess.run(
            ["git", *args], cwd=self.path, env=environment, input=stdin, capture_output=True, check=True
        ).stdout

    def pieces(self, *args: str, stdin: bytes, env: Mapping[str, str]) -> Iterator[bytes]:
        """The output as it comes. Only the last piece is shorter than `PIECE_BYTES`."""
        with tempfile.TemporaryFile() as source:
            source.write(stdin)
            source.seek(0)
            pipes = {"stdin": source, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            with subprocess.Popen(["git", *args], cwd=self.path, env={**ENV, **env}, **pipes) as git:  # type: ignore[call-overload]
                while piece := git.stdout.read(PIECE_BYTES):
                    yield piece
        if git.returncode != 0:
            raise subprocess.CalledProcessError(git.returncode, git.args)

    def run(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return self.raw(*args, stdin=stdin, env=env).decode(errors="replace").strip()

    def read(self, ref: str, path: str) -> bytes | None:
        try:
            return (self.stored if _HASH.fullmatch(ref) else self.raw)("cat-file", "blob", f"{ref}:{path}")
        except subprocess.CalledProcessError:
            return None

    def branches(self) -> dict[str, str]:
        lines = self.run("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads").splitlines()
        return dict(line.split(" ") for line in lines)

    def has_commit(self, sha: str) -> bool:
        try:
            return (self.stored if _HASH.fullmatch(sha) else self.raw)("cat-file", "-t", "--", sha) == b"commit\n"
        except subprocess.CalledProcessError:
            return False

    def commit(self, parents: Sequence[str], files: Mapping[str, str | None], message: str, author: str) -> str:
        """A commit on the first parent's tree. None deletes a file."""
        with tempfile.TemporaryDirectory() as folder:
            index = {"GIT_INDEX_FILE": f"{folder}/index"}
            self.run("read-tree", parents[0] if parents else "--empty", env=index)
            entries = "".join(f"{self._entry(text)}\t{path}\0" for path, text in files.items())
            self.run("update-index", "-z", "--index-info", stdin=entries.encode(), env=index)
            return self.commit_tree(self.run("write-tree", env=index), parents, message, author)

    def commit_tree(self, tree: str, parents: Sequence[str], message: str, author: str) -> str:
        identity = ("-c", f"user.name={author}", "-c", f"user.email={author}@example.invalid")
        return self.run(*identity, "commit-tree", tree, *(f"-p{parent}" for parent in parents), "-m", message)

    def merge_tree(self, ours: str, theirs: str) -> str | None:
        """The merged tree. None if they conflict."""
        try:
            return self.run("merge-tree", "--write-tree", ours, theirs)
        except subprocess.CalledProcessError:
            return None

    def commentable_lines(self, base: str, head: str, path: str) -> set[int]:
        """The new side's lines that a pull request's diff shows."""
        diff = self.run("diff", "--unified=3", f"{base}...{head}", "--", f":(literal){path}")
        hunks = re.findall(r"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", diff, re.MULTILINE)
        return {line for start, count in hunks for line in range(int(start), int(start) + int(count or 1))}

    def _entry(self, text: str | None) -> str:
        return (
            f"0 {'0' * 40}"
            if text is None
            else "100644 " + self.run("hash-object", "-w", "--stdin", stdin=text.encode())
        )
