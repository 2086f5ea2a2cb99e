"""A local copy of the store of a repository that has no server, from the state branch of the clone's origin."""

import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import Self

from sqlalchemy.exc import SQLAlchemyError

from bot.cli.common import CannotStart
from bot.cli.project import Project
from bot.conductor import snapshot
from bot.conductor.branch import SavedFiles
from bot.store.versions import TooNew
from bot.templates.terminal import words
from gates.git import GitError
from gates.protocol.state_branch import BRANCH, CONDUCTOR_FILE, REF
from workflows.no_server import FOLDER

FETCH_SECONDS = 10
TRACKING = f"refs/remotes/origin/{BRANCH}"


class Copy:
    def __init__(self, project: Project) -> None:
        self.project, self._folder = project, tempfile.TemporaryDirectory(prefix="humanize-")
        self.file = Path(self._folder.name) / "store.sqlite"
        self._sha, self._fetched_at = "", 0.0

    @classmethod
    def at_hand(cls, may_fetch: bool = True) -> Self | None:
        """The state of the clone that we are in. None outside a clone of such a repository.

        Only its origin can tell a clone that has not pulled since `setup` ran.
        """
        try:
            project = Project.at(Path())
        except CannotStart:
            return None
        return cls(project) if has_no_server(project) or (may_fetch and not fetch_the_state(project)) else None

    def refresh(self, after: float = FETCH_SECONDS) -> None:
        """Fetches the state. It is replaced in place, so that whoever has the file open sees the new one."""
        if self._sha and time.monotonic() < self._fetched_at + after:
            return
        self._fetched_at = time.monotonic()
        if cause := fetch_the_state(self.project):
            raise CannotStart(words("setup.cannot_fetch", branch=BRANCH, cause=cause))
        if (sha := self.project.commit(TRACKING)) != self._sha:
            self._load(sha)
            self._sha = sha

    def _load(self, sha: str) -> None:
        draft = self.file.with_name(f"{sha}.sqlite")
        try:
            snapshot.restore_whole(SavedFiles(self.project.git, sha), draft)
        except (GitError, sqlite3.Error, SQLAlchemyError, ValueError, LookupError, TooNew) as error:
            raise CannotStart(words("setup.cannot_fetch", branch=BRANCH, cause=error)) from error
        with closing(sqlite3.connect(draft)) as new, closing(sqlite3.connect(self.file)) as kept:
            new.backup(kept)
        draft.unlink()


def fetch_the_state(project: Project) -> GitError | None:
    """Fetches the state branch from the clone's origin, and returns the failure, if any."""
    try:
        project.git("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "origin", f"+{REF}:{TRACKING}")
    except GitError as error:
        return error
    return None


def forget_the_state(project: Project) -> None:
    project.ask("update-ref", "-d", TRACKING)


def has_no_server(project: Project) -> bool:
    """Whether the repository runs with no server.

    The clone may not have pulled `setup`'s pull request yet, and then knows only the branch.
    """
    return (project.top / FOLDER / CONDUCTOR_FILE).exists() or bool(project.commit(TRACKING))
