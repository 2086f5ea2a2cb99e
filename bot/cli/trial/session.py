"""`try` from start to end: the user's machine, their terminal, and the branch that is left to them."""

import os
import re
import shlex
import signal
import time
from pathlib import Path

from bot.cli import output
from bot.cli.common import CannotStart
from bot.cli.project import Project
from bot.cli.trial import asking, full_disk, inputs, workspace
from bot.cli.trial.driver import Trial
from bot.cli.trial.local import Local
from bot.cli.trial.summary import Summary
from bot.cli.trial.watching import watching
from bot.sandbox import snapshot
from bot.templates.terminal import words
from gates.text.safe import visible

_NOT_INHERITED = re.compile(r"(HUMANIZE|GITHUB|ACTIONS)_.*|GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY)")


def run(
    plan_file: Path, folder: Path, config_file: Path | None, fresh: bool, verbose: bool = False
) -> tuple[Summary, str]:
    """The summary, and what the user can do next."""
    project = Project.at(folder)
    if len(project.commit("HEAD")) != 40:
        raise CannotStart(words("try.no_commit", folder=project.top, sha256=bool(project.commit("HEAD"))))
    plan, config = inputs.plan_text(plan_file), inputs.config_text(project, config_file)
    heading = re.search(r"^# +(\S.*)", plan, re.MULTILINE)
    title = (heading[1].strip() if heading else plan_file.stem)[:200]
    with workspace.opened(project, plan, fresh) as space:
        dirty = bool(project.ask("status", "--porcelain", "--untracked-files=no"))
        output.progress.print(words("try.begin", resumed=space.resumed, start=space.record.start, dirty=dirty))
        with full_disk.watched(space.root) as disk, _on_this_machine(space.root, project) as local:
            local.sandbox.runner.env["HUMANIZE_BASE_NAMES"] = _base_names(project, space.record.base)
            trial = Trial(local, project, title, plan, config, output.show_entry, asking.ask, _announce_wait)
            trial.check_disk = disk.check
            with watching(local.sandbox.runner, output.progress, verbose):
                summary = _run(trial, space)
        if summary["outcome"] in ("complete", "cancel"):
            space.discard()
    return summary, _next_steps(space, summary, title)


def _on_this_machine(root: Path, project: Project) -> Local:
    """Jobs get the user's environment: their keys, their CLIs' logins and their toolchains."""
    local = Local(root, in_process=True)
    runner = local.sandbox.runner
    runner.env = {name: value for name, value in os.environ.items() if not _NOT_INHERITED.fullmatch(name)}
    for context, values in (("secrets", runner.secrets), ("vars", runner.vars)):
        for name in re.findall(rf"{context}\.(\w+)", local.workflow):
            values[name] = os.environ.get(name, "")
            runner.env.pop(name, None)
    runner.env["HUMANIZE_INHERIT_ENV"] = "1"
    runner.env["GITHUB_WORKSPACE"] = str(project.top)  # jobs borrow its submodules and LFS objects
    runner.action_inputs["url"] = local.url  # a run from an earlier start has that start's port
    snapshot.keep(local.sandbox, root / "sandbox.pickle")
    return local


def _base_names(project: Project, branch: str) -> str:
    """What the user's scripts may call the base, as in `git diff origin/main...HEAD`."""
    default = project.ask("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD").removeprefix("refs/remotes/origin/")
    return f"{default} {branch}"


def _run(trial: Trial, space: workspace.Workspace) -> Summary:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    if (loop := trial.loop) and (commit := space.users_own_commit()):
        trial.upload(commit, loop.branch)
    summary = trial.run()
    if trial.interrupted and summary["outcome"] == "waiting":
        summary["reason"] = words("try.interrupted")
    if summary["branch"]:
        summary["branch"] = space.leave_branch(trial.repo.git.path, summary["head"])
    return summary


def _announce_wait(until: float) -> None:
    output.progress.print(words("try.waiting", until=time.strftime("%H:%M:%S", time.localtime(until))))


def _next_steps(space: workspace.Workspace, summary: Summary, title: str) -> str:
    project, base = space.project, space.record.base
    return words(
        "try.next",
        outcome=summary["outcome"],
        branch=summary["branch"],
        base=base and shlex.quote(base),
        folder=None if Path.cwd().is_relative_to(project.top) else shlex.quote(str(project.top)),
        title=shlex.quote(visible(title)),
        kept_in=space.root if space.root.exists() else None,
    )
