"""Makes a commit of the user's uncommitted work, and leaves their files, index and branches as they are."""

import os
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from bot.cli.project import Project
from gates.git import joined
from gates.text import credentials

UNTRACKED_BYTES = 2**20
MESSAGE = "Uncommitted work"


class WorkInHand(NamedTuple):
    commit: str  # `HEAD` if nothing is uncommitted
    untracked: list[str]  # that it holds
    left_out: list[str]


def commit(project: Project) -> WorkInHand:
    """The work tree as a commit on top of `HEAD`. The same files always give the same commit."""
    head, others = project.commit("HEAD"), project.git.paths("ls-files", "--others", "--exclude-standard", "-z")
    taken = [path for path in others if _is_plainly_work(project.top, path)]
    stamp = project.git("log", "-1", "--no-show-signature", "--format=%ct +0000", head)
    identity = {"NAME": "you", "EMAIL": "you@example.invalid", "DATE": stamp}
    env = {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in identity.items()}
    with tempfile.TemporaryDirectory(prefix="humanize-") as folder:
        index = project.git.found("rev-parse", "--path-format=absolute", "--git-path", "index")
        git = replace(project.git, env={**project.git.env, **env, "GIT_INDEX_FILE": shutil.copy2(index, folder)})
        git("add", "--update")
        git("update-index", "--add", "-z", "--stdin", stdin=joined(taken))
        tree = git("write-tree")
    if tree != git("rev-parse", f"{head}^{{tree}}"):
        head = git("commit-tree", "--no-gpg-sign", tree, "-p", head, "-m", MESSAGE)
    return WorkInHand(head, taken, sorted(set(others) - set(taken)))


def _is_plainly_work(top: Path, path: str) -> bool:
    """Whether an untracked file may go to the reviewer unasked. `.env` and its like are often left unignored."""
    file = top / path
    if any(part.startswith(".") for part in Path(path).parts) or file.is_symlink() or not file.is_file():
        return False
    fits = file.stat().st_size <= UNTRACKED_BYTES and os.access(file, os.R_OK)
    return fits and not credentials.find(file.read_text(errors="replace"))
