"""Finds the commits that make tasks, and judges code by a commit's own tests."""

import os
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from action.isolation import process
from bot.cli.eval import copies
from bot.cli.eval.records import Task, Unfit
from bot.cli.project import Project
from gates.config.keys import Config
from gates.rules.weakened_tests import is_test
from gates.text.safe import clip

MESSAGE_CHARS = 8000
_TRAILER = re.compile(r"^([\w-]+-by|Change-Id):.*", re.IGNORECASE | re.MULTILINE)
_OF_A_REPOSITORY = re.compile(r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY)")
Verdict = Literal["passes", "fails", "setup"]


@dataclass(frozen=True)
class History:
    project: Project
    config: Config

    def newest(self, count: int) -> list[Task]:
        """Newest first. `parent` holds every parent, until `screen` has passed the commit."""
        log = copies.git(self.project, "log", "-z", "--topo-order", f"-{count}", "--format=%H%n%P%n%B", "HEAD", "--")
        entries = [entry.split("\n", 2) for entry in os.fsencode(log).decode(errors="replace").split("\0")[:-1]]
        return [
            Task(commit=commit, parent=parent, message=clip(_TRAILER.sub("", message).strip(), MESSAGE_CHARS))
            for commit, parent, message in entries
        ]

    def screen(self, task: Task) -> Unfit | None:
        """Why the commit makes no task, or None if it makes one."""
        if len(task.parent.split()) != 1:
            return "merge" if task.parent else "root"
        kinds = {is_test(path) for path in copies.changed(self.project, task.parent, task.commit)}
        if len(kinds) < 2:
            return "no_code" if True in kinds else "no_tests"
        return self._twice(task, task.commit, "passes", "fails") or self._twice(
            task, task.parent, "fails", "passes_before"
        )

    def judge(self, task: Task, code: str, *others: Path) -> Verdict:
        """Runs `verify` in a fresh copy of `code`, with the task's tests in place of its own."""
        with copies.borrowed(self.project, *others) as copy:
            copies.check_out(self.project, copy, copies.with_tests_of(copy, code, task.commit))
            if not self._succeed(self.config.setup, copy.top):
                return "setup"
            return "passes" if self._succeed(self.config.verify, copy.top) else "fails"

    def _twice(self, task: Task, code: str, wanted: Verdict, otherwise: Unfit) -> Unfit | None:
        first, second = self.judge(task, code), self.judge(task, code)
        if first != second:
            return "flaky"
        return None if first == wanted else "setup" if first == "setup" else otherwise

    def _succeed(self, commands: Sequence[str], folder: Path) -> bool:
        """As a job runs them: in bash, and under one time limit."""
        env = {name: value for name, value in os.environ.items() if not _OF_A_REPOSITORY.fullmatch(name)}
        deadline = time.monotonic() + self.config.verify_minutes * 60
        shell = ["bash", "-e", "-o", "pipefail", "-c"]
        return all(
            process.run([*shell, command], folder, env, max(deadline - time.monotonic(), 0.1)).exit_code == 0
            for command in commands
        )
