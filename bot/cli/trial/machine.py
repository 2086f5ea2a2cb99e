"""The user's own machine as a runner: the project that is on it, and how agents are isolated there."""

import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from action.git.checkout import SHELL
from action.isolation.accounts import Account, Grant, account
from action.isolation.process import Finished
from action.isolation.scratch import scratch_folder
from action.job import Job, NotIsolated
from bot.cli import output
from bot.cli.common import CannotStart
from bot.cli.project import Project
from bot.templates.terminal import words

_NOT_INHERITED = re.compile(r"(HUMANIZE|GITHUB|ACTIONS)_.*|GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY)")


@dataclass(frozen=True)
class LocalMachine:
    project: Project
    isolates: bool
    read_only: Sequence[Path] = ()

    @classmethod
    def at(cls, folder: Path, no_isolation: bool, read_only: Sequence[Path] | None) -> "LocalMachine":
        """The machine that the flags describe. A folder that holds no commit is refused."""
        project = Project.at(folder)
        if len(head := project.commit("HEAD")) != 40:
            raise CannotStart(words("try.no_commit", folder=project.top, sha256=bool(head)))
        return cls(project, not no_isolation, read_only or ())

    @property
    def environ(self) -> dict[str, str]:
        """The environment of a job's supervisor. An isolated account gets only the usual few of its variables."""
        inherited = {name: value for name, value in os.environ.items() if not _NOT_INHERITED.fullmatch(name)}
        return inherited | {
            "HUMANIZE_LOCAL": str(self.project.top),
            "HUMANIZE_PROJECT_FOLDERS": "\n".join(self._project_folders()),
            "HUMANIZE_ISOLATION": "user" if self.isolates else "none",
            "HUMANIZE_READ_ONLY": "\n".join(str(path.absolute()) for path in self.read_only),
        }

    def _project_folders(self) -> list[str]:
        """The project's history and all its work trees, to be hidden even inside a folder that is shown."""
        history = self.project.ask("rev-parse", "--path-format=absolute", "--git-common-dir")
        trees = re.findall(r"(?m)^worktree (.+)", self.project.ask("worktree", "list", "--porcelain"))
        return [*history.splitlines(), *trees]

    @contextmanager
    def account(self, grant: Grant) -> Iterator[Account]:
        """An account like the one in which a job runs `verify`."""
        job = Job("", "", "", "", self.project.top, self.environ)
        with scratch_folder(job) as scratch, account(job, scratch, "verify", grant) as user:
            yield user

    def obstacle(self) -> str | None:
        """Why no account can be opened, with the mend."""
        try:
            with self.account(Grant()):
                return None
        except NotIsolated as error:
            return error.cause

    def get_ready(self) -> None:
        """Refuses if agents cannot be isolated as asked, and else says how they will run."""
        if obstacle := self.obstacle():
            raise CannotStart(words("try.not_isolated", cause=obstacle))
        output.progress.print(words("try.simulated", isolated=self.isolates))


def as_a_job_runs(
    user: Account, folder: Path, minutes: float, commands: Sequence[str]
) -> Iterator[tuple[str, Finished]]:
    """Runs commands of the config one by one, under one time limit, and yields each with how it ended."""
    deadline = time.monotonic() + minutes * 60
    for command in commands:
        yield command, user.run([*SHELL, command], folder, max(deadline - time.monotonic(), 0.1))
