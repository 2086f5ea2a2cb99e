"""What lets a trial go on later. It is kept outside the user's repository, by repository and plan."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from pydantic import ValidationError

from bot.cli.common import CannotStart
from bot.cli.project import Project
from bot.cli.trial import upgrade
from bot.sandbox import snapshot
from bot.sandbox.sandbox import Sandbox
from bot.templates.terminal import words
from gates.model import Model

FINISHED_KEPT = 10


class LeftBranch(Model):
    branch: str | None = None  # in the user's repository
    left_at: str | None = None  # where we last put that branch


class SavedTrial(LeftBranch):
    start: str
    base: str = ""  # the branch that was checked out then, if one was
    parts: dict[int, LeftBranch] = {}  # by their places. Then the trial has no branch of its own

    def left_for(self, place: int | None) -> LeftBranch:
        return self.parts.setdefault(place, LeftBranch()) if place else self

    @property
    def branches(self) -> list[str]:
        return [each.branch for each in (self, *self.parts.values()) if each.branch]


@dataclass
class Workspace:
    root: Path
    project: Project
    record: SavedTrial
    resumed: bool

    def users_own_commit(self, place: int | None = None) -> str | None:
        """The head of the branch, or of that part's, if the user has committed to it since."""
        left = self.record.left_for(place)
        head = self.project.commit(f"refs/heads/{left.branch}") if left.branch else None
        return head if head != left.left_at else None

    def leave_branch(self, source: Path, head: str, place: int | None = None) -> str:
        """Moves our branch, or that part's, forward. If it is checked out or has gone another way, makes a new one."""
        left = self.record.left_for(place)
        branch = left.branch
        if not branch or self.project.receive(source, head, branch):
            branch = self._free_branch(f"-part-{place}" if place else "")
            if error := self.project.receive(source, head, branch):
                raise CannotStart(words("try.cannot_leave", branch=branch, cause=error))
        left.branch, left.left_at = branch, head
        self.save()
        return branch

    def save(self) -> None:
        draft = self.root / "record.new"
        draft.write_text(self.record.model_dump_json())
        draft.replace(self.root / "record.json")

    def discard(self) -> None:
        shutil.rmtree(self.root, ignore_errors=True)

    @property
    def hosts_file(self) -> Path:
        """Where the hosts that the project's commands need are kept between runs."""
        name = hashlib.sha256(os.fsencode(self.project.top)).hexdigest()[:16]
        return self.root.parent.with_name("hosts") / f"{name}.json"

    def review_file(self, branch: str) -> Path:
        """Where the findings of the branch's last `review` are kept."""
        name = hashlib.sha256(os.fsencode(f"{self.project.top}\0{branch}")).hexdigest()[:16]
        return self.root.parent.with_name("reviews") / f"{name}.json"

    def finish(self) -> Path:
        """Sets a complete run aside, so that the same command starts over and only a further request finds it."""
        kept = _finished(self.root)
        shutil.rmtree(kept, ignore_errors=True)
        kept.parent.mkdir(mode=0o700, exist_ok=True)
        self.root.rename(kept).touch()
        for old in sorted(kept.parent.iterdir(), key=lambda each: each.stat().st_mtime)[:-FINISHED_KEPT]:
            shutil.rmtree(old, ignore_errors=True)
        return kept

    def _free_branch(self, suffix: str) -> str:
        prefix = "humanize-" if self.project.commit("refs/heads/humanize") else "humanize/"
        names = (f"{prefix}issue-{number}{suffix}" for number in count(1))
        taken = ("for-each-ref", "--count=1")
        return next(
            name for name in names if not self.project.ask(*taken, f"refs/heads/{name}", f"refs/remotes/*/{name}")
        )


@contextmanager
def opened(
    project: Project,
    plan: str,
    fresh: bool,
    finished_too: bool = False,
    at_any_commit: bool = False,
    formerly: str = "",
) -> Iterator[Workspace]:
    """Locks the folder for this plan.

    With `at_any_commit`, it is kept whatever the user has checked out since. `formerly` is what 0.1.0 had in the
    plan's place, if that differs.
    """
    former = _folder(upgrade.FOLDER_SALT, str(project.top), formerly or plan)
    root = former if former.is_dir() or _finished(former).is_dir() else _folder(str(project.top), plan)
    try:
        if finished_too and _finished(root).is_dir() and not root.exists():
            _finished(root).rename(root)
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = os.open(root, os.O_RDONLY)
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError as error:
        raise CannotStart(words("try.already_running")) from error
    except OSError as error:
        raise CannotStart(words("try.no_room", folder=root, cause=error.strerror)) from error
    try:
        yield _workspace(root, project, fresh, at_any_commit)
    finally:
        os.close(lock)


def keep_sandbox(sandbox: Sandbox, root: Path) -> None:
    """Loads the sandbox that an earlier start left in the folder, and saves it there from now on."""
    file = root / "sandbox.json"
    try:
        upgrade.from_pickle(root, file)
        snapshot.keep(sandbox, file)
    except snapshot.Unreadable as error:
        raise CannotStart(words("try.damaged", file=file)) from error


def _folder(*key: str) -> Path:
    home = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "humanize-bot/trials"
    return home / hashlib.sha256("\0".join(key).encode(errors="replace")).hexdigest()[:16]


def _finished(root: Path) -> Path:
    return root.parent.with_name("finished") / root.name


def _workspace(root: Path, project: Project, fresh: bool, at_any_commit: bool = False) -> Workspace:
    file = root / "record.json"
    try:
        record = SavedTrial.model_validate_json(file.read_bytes()) if file.is_file() and not fresh else None
    except ValidationError as error:
        raise CannotStart(words("try.damaged", file=file)) from error
    if record and (at_any_commit or _still_wanted(project, record)):
        return Workspace(root, project, record, resumed=True)
    for old in root.iterdir():
        shutil.rmtree(old) if old.is_dir() else old.unlink()
    record = SavedTrial(start=project.commit("HEAD"), base=project.ask("branch", "--show-current"))
    workspace = Workspace(root, project, record, resumed=False)
    workspace.save()
    return workspace


def _still_wanted(project: Project, record: SavedTrial) -> bool:
    """Whether to go on with the saved trial.

    Not if the user has deleted its branch, or gone to a commit that does not follow from its start.
    """
    follows = project.ask("merge-base", record.start, "HEAD") == record.start
    return follows and all(project.commit(f"refs/heads/{branch}") for branch in record.branches)
