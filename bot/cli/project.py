"""The user's own repository."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from action.git import objects
from bot.cli.common import CannotStart
from bot.templates.terminal import words
from gates.git import Git, GitError

_PLAIN = {"safe.directory": "*", "user.name": "you", "user.email": "you@example.invalid", "core.quotePath": "false"}


@dataclass(frozen=True)
class Project:
    top: Path

    @classmethod
    def at(cls, folder: Path) -> Self:
        """The repository that has this folder anywhere in its work tree."""
        try:
            return cls(Path(os.fsdecode(cls(folder.resolve()).git.raw("rev-parse", "--show-toplevel")[:-1])))
        except (GitError, OSError) as error:
            key = "project.not_a_repository" if shutil.which("git") else "project.no_git"
            raise CannotStart(words(key, folder=folder.resolve(), cause=error)) from error

    @property
    def git(self) -> Git:
        """The user's own git, with their settings."""
        return Git(self.top, os.environ | {"GIT_OPTIONAL_LOCKS": "0"})

    @property
    def plain_git(self) -> Git:
        """A git with none of the user's global settings."""
        return Git.quiet(self.top, os.environ).configured(_PLAIN)

    def ask(self, *args: str) -> str:
        """What git prints, or nothing if it fails."""
        try:
            return self.git(*args)
        except (GitError, OSError):
            return ""

    def commit(self, name: str) -> str:
        return self.ask("rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")

    def send(self, commit: str, into: Path) -> None:
        """Copies the commit into a bare repository, with the tags that it can reach.

        History is linked, not copied, where the repository has all of it.
        """
        source = Path(self.ask("rev-parse", "--path-format=absolute", "--git-common-dir"))
        upload = "--upload-pack=git -c safe.directory='*' upload-pack"  # the user's own git has vouched for it
        tags = self.ask("for-each-ref", f"--merged={commit}", "--format=%(objectname) %(refname)", "refs/tags")
        target = Git.quiet(into, os.environ)
        try:
            if objects.is_whole(source):
                objects.share(source, into)
            else:
                wanted = "".join(f"{line[:40]}\n" for line in [commit, *tags.splitlines()]).encode()
                target("fetch", "-q", "--no-tags", "--update-shallow", "--stdin", upload, str(source), stdin=wanted)
            updates = "".join(f"update {line[41:]} {line[:40]}\n" for line in tags.splitlines())
            target("update-ref", "--stdin", stdin=updates.encode())
            target("commit-graph", "write", "--stdin-commits", stdin=commit.encode())
        except (GitError, OSError) as error:
            raise CannotStart(words("project.unreadable", folder=self.top, cause=error)) from error

    def receive(self, source: Path, commit: str, branch: str) -> str | None:
        """Creates or fast-forwards the branch, and changes nothing else. Returns git's words if it refuses."""
        quietly = ("--quiet", "--no-write-fetch-head", "--no-tags", "--no-auto-gc", "--no-recurse-submodules")
        try:
            self.git("fetch", *quietly, str(source), f"{commit}:refs/heads/{branch}")
        except GitError as error:
            return str(error).removeprefix("git fetch:").strip() or "not a fast-forward"
        return None


def repo_name(address: str) -> str | None:
    """OWNER/REPO, from that or from any address of the repository."""
    found = re.search(r"(?:^|[:/])([\w.-]+/[\w.-]+?)(?:\.git)?/?$", address.strip())
    return found[1] if found else None
