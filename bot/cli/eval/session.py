"""`eval` from start to end: find the tasks, ask, take each step that is not taken yet, and report."""

import json
import math
import shutil
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from rich import progress as bars

from bot.cli import output
from bot.cli.common import CannotStart
from bot.cli.eval import cost, figures, report
from bot.cli.eval.history import History
from bot.cli.eval.records import ARMS, CANNOT_RUN, CASES, EvalRecord, PastCommit, StepRecord, Unfit
from bot.cli.eval.steps import StepPaused, Steps
from bot.cli.trial import inputs, upgrade, workspace
from bot.cli.trial.machine import LocalMachine
from bot.store.loops import Entry
from bot.templates.terminal import words
from gates.config.keys import CONFIG_PATH
from gates.config.read import read_config
from gates.text.hidden import without_invisible

NOT_MEASURED = {"network", "trusted_workflows"}  # config keys that a user may change, and go on with the same eval


@dataclass(frozen=True)
class EvalOptions:
    last: int
    tasks: int | None
    direct: bool
    reviewer: bool
    max_usd: float | None
    yes: bool
    fresh: bool

    @property
    def steps(self) -> tuple[str, ...]:
        return CASES if self.reviewer else ARMS if self.direct else ("plan", *ARMS)


def run(
    machine: LocalMachine, config_file: Path | None, options: EvalOptions, out: Path | None
) -> tuple[figures.Result, Path]:
    """The result, and where its page is."""
    project = machine.project
    config = inputs.config_text(project, config_file, builds=not options.reviewer)
    history = History(machine, read_config(config))
    _refuse_early(history, options, config_file or project.top / CONFIG_PATH)
    machine.get_ready()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    subject, formerly = (
        f"eval {options.steps}\n{each}" for each in (_measured(history), upgrade.former_config(config))
    )
    with workspace.opened(project, subject, options.fresh, at_any_commit=True, formerly=formerly) as space:
        out = report.folder(out or space.root.parents[1] / "evals" / report.name_for(project))
        session = Evaluation(history, config, options, space.root)
        if session.progress.runs:
            output.progress.print(words("eval.resumed"))
        reason = session.run()
        result = figures.result(
            session.tasks, session.left_out, session.progress, options.reviewer, reason, session.uncounted
        )
        page = report.write(out, history, result, session.tasks, session.progress)
        if not reason:
            space.discard()
    return result, page


def _measured(history: History) -> str:
    """The settings that tell one eval from another. Defaults are left out, so that a later version's new key is too."""
    return json.dumps(
        history.config.model_dump(mode="json", exclude_defaults=True, exclude=NOT_MEASURED), sort_keys=True
    )


def _refuse_early(history: History, options: EvalOptions, file: Path) -> None:
    if not history.config.verify:
        raise CannotStart(words("eval.no_verify", file=file))
    one = cost.most(history.config, options.steps).usd
    if options.max_usd is not None and not options.max_usd >= one:
        raise CannotStart(words("eval.cap_too_low", cap=options.max_usd, one=one, file=file))


@dataclass
class Evaluation:
    history: History
    config: str
    options: EvalOptions
    root: Path
    tasks: list[PastCommit] = field(default_factory=list)  # oldest first, so that no step has seen a later answer
    left_out: dict[str, Unfit] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.file = self.root / "progress.json"
        self.progress = EvalRecord.load(self.file)
        self.uncounted = cost.uncounted(self.history.config, self.options.reviewer)

    def run(self) -> str:
        """Why it stopped early, or nothing."""
        try:
            self._find_tasks()
            self._ask()
            with _bar(len(self.tasks)) as bar:
                for task in self.tasks:
                    if (cap := self.options.max_usd) is not None and (needed := self._cap_needed(task)) > cap:
                        needed = math.ceil(needed * 100) / 100
                        return words("eval.capped", cap=cap, spent=self.progress.spent.usd, needed=needed)
                    self._do(task, bar)
                    bar.advance(bar.task_ids[0])
        except KeyboardInterrupt:
            return words("eval.interrupted")
        except StepPaused as pause:
            return str(pause)
        return ""

    def _find_tasks(self) -> None:
        """Shows the first failure of a commit's own tests, since its cause is often that of the rest."""
        commits, screened, shown = self.history.newest(self.options.last), self.progress.screened, False
        output.progress.print(words("eval.looking", commits=len(commits)))
        with _bar(len(commits)) as bar:
            for task in commits:
                if len(self.tasks) == self.options.tasks:
                    break
                bar.update(bar.task_ids[0], description=task.commit[:10])
                if task.commit not in screened:
                    screened[task.commit], failure = self.history.screen(task)
                    self.progress.save(self.file)
                    if failure and not shown:
                        shown = True
                        output.progress.print(without_invisible(words("eval.unfit", task=task, failure=failure)))
                if unfit := screened[task.commit]:
                    self.left_out[task.commit] = unfit
                else:
                    self.tasks.insert(0, task)
                bar.advance(bar.task_ids[0])

    def _to_do(self, task: PastCommit) -> list[str]:
        runs = self.progress.runs.get(task.commit, {})
        return [] if self.progress.dropped(task.commit) else [step for step in self.options.steps if step not in runs]

    def _ask(self) -> None:
        if to_do := [steps for task in self.tasks if (steps := self._to_do(task))]:
            cap = self.options.max_usd
            bound = cost.most(self.history.config, (step for steps in to_do for step in steps))
            left = None if cap is None else cap - self.progress.spent.usd
            cost.get_consent(len(to_do), bound, left, self.uncounted, self.options.yes)

    def _cap_needed(self, task: PastCommit) -> float:
        """The lowest cap that leaves each step of the task its whole budget."""
        needed = cost.most(self.history.config, self._to_do(task)).usd
        begun = sum(spent.usd for name, spent in self.progress.unfinished.items() if name.startswith(task.commit[:12]))
        return self.progress.spent.usd - begun + needed if needed else 0

    def _do(self, task: PastCommit, bar: bars.Progress) -> None:
        while to_do := self._to_do(task):
            self._take(task, to_do[0], bar)

    def _take(self, task: PastCommit, step: str, bar: bars.Progress) -> None:
        def show(entry: Entry) -> None:
            doing = words("eval.doing", commit=task.commit, step=step, round=entry.round, usd=self.progress.spent.usd)
            bar.update(bar.task_ids[0], description=doing)

        runs, root = self.progress.runs.setdefault(task.commit, {}), self.root / f"{task.commit[:12]}-{step}"
        try:
            plan = runs["plan"].plan if "plan" in runs else None
            runs[step] = Steps(self.history, self.config, show).take(task, step, root, plan)
        except StepPaused as pause:
            runs[step] = self._give_up_or_raise(pause, root.name)
        self.progress.unfinished.pop(root.name, None)
        self.progress.save(self.file)
        shutil.rmtree(root, ignore_errors=True)
        place = f"{self.tasks.index(task) + 1}/{len(self.tasks)}"
        known = figures.spending([runs[step]], step, self.uncounted)["cost_known"]
        line = words("eval.step", place=place, task=task, step=step, run=runs[step], known=known)
        output.progress.print(without_invisible(line))

    def _give_up_or_raise(self, pause: StepPaused, folder: str) -> StepRecord:
        """Pauses the eval, or drops a task that has failed so before.

        The user gets one chance to mend the machine, since a fault of the task itself would stop every eval.
        """
        if pause.why.may_be_the_tasks and folder in self.progress.retried:
            return StepRecord(outcome=CANNOT_RUN, spent=pause.run.spent)
        self.progress.retried += [folder] * pause.why.may_be_the_tasks
        self.progress.unfinished[folder] = pause.run.spent
        self.progress.save(self.file)
        raise pause


@contextmanager
def _bar(total: int) -> Iterator[bars.Progress]:
    columns = bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeElapsedColumn(), "{task.description}"
    screen = output.progress
    with bars.Progress(*columns, console=screen, transient=True, disable=not screen.is_interactive) as bar:
        bar.add_task("", total=total)
        yield bar
