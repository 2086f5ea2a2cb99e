"""Finds the commits that make tasks, and judges code by a commit's own tests."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from action.isolation.accounts import Account, Grant
from bot.cli.eval import copies
from bot.cli.eval.records import PastCommit, Unfit
from bot.cli.project import Project
from bot.cli.trial.machine import LocalMachine, as_a_job_runs
from bot.templates.terminal import words
from gates.config.keys import Config
from gates.config.network import OPEN
from gates.rules.weakened_tests import is_test
from gates.text import credentials
from gates.text.safe import clip, tail

MESSAGE_CHARS = 8000
OUTPUT_CHARS = 4000
_TRAILER = re.compile(r"^([\w-]+-by|Change-Id):.*", re.IGNORECASE | re.MULTILINE)
Verdict = Literal["passes", "fails", "setup"]
Screening = tuple[Unfit | None, str]


@dataclass(frozen=True)
class History:
    machine: LocalMachine
    config: Config
    _hosts: dict[str, set[str]] = field(default_factory=dict)  # that each task's own commit reached

    @property
    def project(self) -> Project:
        return self.machine.project

    def newest(self, count: int) -> list[PastCommit]:
        """The last commits, newest first. `parent` holds every parent, until `screen` has passed the commit."""
        form = ("-z", "--format=%H%n%P%n%B", "--encoding=UTF-8", "--no-show-signature")
        log = self.project.plain_git("log", *form, "--topo-order", f"-{count}", "HEAD", "--")
        entries = [entry.split("\n", 2) for entry in log.split("\0")[:-1]]
        return [
            PastCommit(commit=commit, parent=parent, message=clip(_TRAILER.sub("", message).strip(), MESSAGE_CHARS))
            for commit, parent, message in entries
        ]

    def screen(self, task: PastCommit) -> Screening:
        """Why the commit makes no task, or None if it makes one; and the output, if the commit itself fails."""
        if not task.parent:
            header = self.project.plain_git("cat-file", "commit", task.commit).partition("\n\n")[0]
            return "shallow" if "\nparent " in header else "root", ""
        if " " in task.parent:
            return "merge", ""
        kinds = {is_test(path) for path in copies.changed(self.project, task.parent, task.commit)}
        if len(kinds) < 2:
            return "no_code" if True in kinds else "no_tests", ""
        unfit, output = self._twice(task, task.commit, "passes", "fails")
        return (unfit, output) if unfit else (self._twice(task, task.parent, "fails", "passes_before")[0], "")

    def judge(self, task: PastCommit, code: str, *others: Path) -> tuple[Verdict, str]:
        """Runs `verify` in a fresh copy of `code`, with the task's tests in place of its own. Says how it failed.

        An agent's code, which comes from the `others`, reaches only the hosts that the real commit does.
        """
        if others and self.machine.isolates and task.commit not in self._hosts:
            self.judge(task, task.commit)
        network = [*self.config.network, *(self._hosts.get(task.commit, ()) if others else [OPEN])]
        with copies.borrowed(self.project, *others) as copy:
            objects = copies.check_out(self.project, copy, copies.with_tests_of(copy, code, task.commit))
            with self.machine.account(Grant(self.config.env, network, folders=objects)) as user:
                folder = copy.top.rename(user.folder / "repo")
                unready = self._failure(self.config.setup, user, folder)
                failure = unready or self._failure(self.config.verify, user, folder)
        if code == task.commit and not others:
            self._hosts[task.commit] = user.gate.reached
        return "setup" if unready else "fails" if failure else "passes", failure

    def _twice(self, task: PastCommit, code: str, wanted: Verdict, otherwise: Unfit) -> Screening:
        (first, output), (second, _) = self.judge(task, code), self.judge(task, code)
        if first != second:
            return "flaky", ""
        return None if first == wanted else "setup" if first == "setup" else otherwise, output

    def _failure(self, commands: Sequence[str], user: Account, folder: Path) -> str:
        """Runs commands as a job does, and returns the first that fails, with its last output."""
        for command, done in as_a_job_runs(user, folder, self.config.verify_minutes, commands):
            if done.exit_code:
                output = credentials.mask(tail(done.output, OUTPUT_CHARS)).strip()
                return words("eval.failure", command=command, done=done, output=output)
        return ""
