"""The user's own repository."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from action.git import objects
from bot.cli.common import CannotStart
from bot.sandbox.state.git import Git
from bot.templates.terminal import words


@dataclass(frozen=True)
class Project:
    top: Path

    @classmethod
    def at(cls, folder: Path) -> Self:
        """The repository that has this folder anywhere in its work tree."""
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
        """Copies the commit there, with the tags that it can reach.

        History is linked, not copied, where the repository has all of it.
        """
        source = Path(self.ask("rev-parse", "--path-format=absolute", "--git-common-dir"))
        upload = "--upload-pack=git -c safe.directory='*' upload-pack"  # the user's own git has vouched for it
        tags = self.ask("for-each-ref", f"--merged={commit}", "--format=%(objectname) %(refname)", "refs/tags")
        try:
            if objects.is_whole(source):
                objects.share(source, into.path)
            else:
                wanted = "".join(f"{line[:40]}\n" for line in [commit, *tags.splitlines()]).encode()
                into.run("fetch", "-q", "--no-tags", "--update-shallow", "--stdin", upload, str(source), stdin=wanted)
            updates = "".join(f"update {line[41:]} {line[:40]}\n" for line in tags.splitlines())
            into.run("update-ref", "--stdin", stdin=updates.encode())
        except (subprocess.CalledProcessError, OSError) as error:
            cause = str(error) if isinstance(error, OSError) else error.stderr.decode(errors="replace").strip()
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
