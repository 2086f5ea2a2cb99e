"""One step of a task, from the copy that its agents get to the verdict of the hidden tests."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import yaml

from bot.cli.eval import copies, plans
from bot.cli.eval.history import History
from bot.cli.eval.records import CASES, PastCommit, StepRecord
from bot.cli.eval.trials import NotTheAgentsFault, OneReview, PlanningTrial, Unattended, UnreviewedTrial
from bot.cli.project import Project
from bot.cli.trial import full_disk
from bot.cli.trial.session import on_this_machine
from bot.cli.trial.summary import last_built
from bot.store.loops import Entry
from bot.templates.terminal import words
from gates.text.safe import clip

DIFF_CHARS = 100_000
TRIALS = {"plan": PlanningTrial, "alone": UnreviewedTrial, "loop": Unattended, "undone": OneReview, "real": OneReview}
_NAME_THE_PROJECT = ("PWD", "OLDPWD")


class StepPaused(Exception):
    """A step has stopped and can go on later, for the reason in this text."""

    def __init__(self, why: NotTheAgentsFault, run: StepRecord) -> None:
        super().__init__(why.reason)
        self.why, self.run = why, run


@dataclass
class Steps:
    history: History
    config: str
    on_entry: Callable[[Entry], None]

    def take(self, task: PastCommit, step: str, root: Path, plan: str | None) -> StepRecord:
        """Runs one step.

        `root` is the step's own folder, from which it can go on. With no `plan`, the message serves.
        """
        kind, (title, text) = TRIALS[step], self._told(task, step, plan)
        given = self._copy(task, step, root / "given")
        config = self._config(given, kind.settings(root))
        with full_disk.watched(root) as disk, on_this_machine(root, self.history.machine, given) as local:
            for name in _NAME_THE_PROJECT:
                local.sandbox.runner.env.pop(name, None)
            trial = kind(local, given, title, text, config, self.on_entry)
            trial.check_disk = disk.check
            run = trial.play()
            if why := NotTheAgentsFault(words("eval.interrupted")) if trial.interrupted else trial.cut_short:
                raise StepPaused(why, run)
            head = trial.loop and last_built(trial.loop, trial.parts).head or task.parent
            built = trial.repo.git.path
        if step in CASES:
            run.diff = clip(copies.diff(given, "HEAD^", "HEAD"), DIFF_CHARS)
        elif step != "plan":
            run.plan, run.diff = text, clip(copies.diff(Project(built), task.parent, head), DIFF_CHARS)
            verdict, run.test_output = self.history.judge(task, head, built)
            run.solved = verdict == "passes"
        return run

    def _told(self, task: PastCommit, step: str, plan: str | None) -> tuple[str, str]:
        """The title and the text of the issue or pull request."""
        if step == "undone":
            return words("eval.undone_title"), words("eval.undone_body")
        if step == "real":
            return task.subject, task.message
        names = plans.needed_names(self.history.project, task)
        if step == "plan":
            return task.subject, plans.draft(task, names)
        return task.subject, plans.with_names(plan, names) if plan else plans.direct(task, names)

    def _copy(self, task: PastCommit, step: str, folder: Path) -> Project:
        if not folder.exists():
            project, draft = self.history.project, folder.with_suffix(".new")
            shutil.rmtree(draft, ignore_errors=True)
            if step == "undone":
                with copies.borrowed(project) as scratch:
                    copies.up_to(project, _undoing(scratch, task), draft, source=scratch)
            else:
                copies.up_to(project, task.commit if step == "real" else task.parent, draft)
            draft.rename(folder)
        return Project(folder)

    def _config(self, given: Project, settings: dict[str, object]) -> str:
        """The config for this step.

        An agent's program that was committed after the task's commit comes from the work tree.
        """
        keys, top = yaml.safe_load(self.config), self.history.project.top

        def located(word: str) -> str:
            is_later = self.history.project.ask("cat-file", "-t", f"HEAD:{word}") == "blob"
            return str(top / word) if is_later and not given.ask("cat-file", "-t", f"HEAD:{word}") else word

        for role in ("builder", "reviewer"):
            keys[role]["run"] = [located(word) for word in keys[role]["run"]]
        return yaml.safe_dump(keys | {"postmortem_analysis": False} | settings)


def _undoing(scratch: Project, task: PastCommit) -> str:
    """A commit that takes the fix back out. The one before it has the fix, without its message or its tests."""
    fixed = copies.with_tests_of(scratch, task.commit, task.parent)
    base = copies.commit_of(scratch, fixed, task.parent, words("eval.undone_base"))
    return copies.commit_of(scratch, task.parent, base, words("eval.undone_title"))
