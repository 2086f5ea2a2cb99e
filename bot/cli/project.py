"""The user's own repository."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from bot.cli.common import CannotStart
from bot.sandbox.state.git import Git
from bot.templates.terminal import words


@dataclass(frozen=True)
class Project:
    top: Path

    @classmethod
    def at(cls, folder: Path) -> Self:
        """From any folder of a work tree."""
        done = cls(folder).run("rev-parse", "--show-toplevel")
        if done.returncode != 0:
            raise CannotStart(words("project.not_a_repository", folder=folder.resolve(), cause=done.stderr.strip()))
        return cls(Path(done.stdout.removesuffix("\n")))

    def run(self, *args: str) -> "subprocess.CompletedProcess[str]":
        argv = ["git", "--no-optional-locks", "-C", str(self.top), *args]
        try:
            return subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
        except FileNotFoundError as error:
            raise CannotStart(words("project.no_git")) from error

    def ask(self, *args: str) -> str:
        """What git prints, or nothing if it fails."""
        done = self.run(*args)
        return done.stdout.strip() if done.returncode == 0 else ""

    def commit(self, name: str) -> str:
        return self.ask("rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")

    def send(self, commit: str, into: Git) -> None:
        source = self.ask("rev-parse", "--absolute-git-dir")
        upload = "--upload-pack=git -c safe.directory='*' upload-pack"  # the user's own git has vouched for it
        try:
            into.run("fetch", "--quiet", "--no-tags", "--update-shallow", upload, source, commit)
        except subprocess.CalledProcessError as error:
            cause = error.stderr.decode(errors="replace").strip()
            raise CannotStart(words("project.unreadable", folder=self.top, cause=cause)) from error

    def receive(self, source: Path, commit: str, branch: str) -> str | None:
        """Creates or fast-forwards the branch, and changes nothing else. Returns git's words if it refuses."""
        quietly = ("--quiet", "--no-write-fetch-head", "--no-tags", "--no-auto-gc", "--no-recurse-submodules")
        done = self.run("fetch", *quietly, str(source), f"{commit}:refs/heads/{branch}")
        return (done.stderr.strip() or "not a fast-forward") if done.returncode else None


def repo_name(address: str) -> str | None:
    """OWNER/REPO, from that or from any address of the repository."""
    found = re.search(r"(?:^|[:/])([\w.-]+/[\w.-]+?)(?:\.git)?/?$", address.strip())
    return found[1] if found else None
