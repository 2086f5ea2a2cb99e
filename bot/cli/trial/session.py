"""`try` from start to end: the user's machine, their terminal, and the branch that is left to them."""

import os
import re
import shlex
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from bot import templates
from bot.cli import output
from bot.cli.common import CannotStart
from bot.cli.project import Project
from bot.cli.trial import asking, full_disk, inputs, workspace
from bot.cli.trial.driver import Trial
from bot.cli.trial.local import Local
from bot.cli.trial.machine import LocalMachine
from bot.cli.trial.summary import Summary, patch_on_offer
from bot.cli.trial.watching import watching
from bot.loop.model.note import note
from bot.loop.model.state import Loop
from bot.store import repositories
from bot.templates.push_patch import push_command
from bot.templates.terminal import words
from gates.config.read import read_config
from gates.protocol.order import Learned
from gates.text import pasteable
from gates.text.hidden import without_invisible
from gates.text.markdown import with_plain_code

_LISTS = TypeAdapter(list[Learned])


def run(
    plan_file: Path,
    machine: LocalMachine,
    config_file: Path | None,
    fresh: bool,
    verbose: bool = False,
    *,
    quick: bool = False,
    attempts: int | None = None,
    request: str = "",
) -> tuple[Summary, str]:
    """The summary, and what the user can do next."""
    project = machine.project
    config = inputs.config_text(project, config_file, quick, attempts=attempts)
    plan = inputs.plan_text(plan_file, loose_will_do=read_config(config).quick or asking.someone_is_there())
    title = inputs.title_of(plan, plan_file)
    machine.get_ready()
    with workspace.opened(project, plan, fresh, finished_too=bool(request)) as space:
        if request and not space.record.branches:
            if not space.resumed:
                space.discard()
            raise CannotStart(words("try.nothing_to_fix"))
        dirty = bool(project.ask("status", "--porcelain", "--untracked-files=no"))
        output.progress.print(words("try.begin", resumed=space.resumed, start=space.record.start, dirty=dirty))
        with full_disk.watched(space.root) as disk, on_this_machine(space.root, machine, project) as local:
            local.sandbox.runner.env["HUMANIZE_BASE_NAMES"] = base_names(project, space.record.base)
            trial = Trial(local, project, title, plan, config, output.show_entry, asking.ask, announce_wait)
            trial.on_plan, trial.request, trial.check_disk = asking.show_contract, request, disk.check
            trial.quick, trial.on_resume = quick, asking.show_limits
            summary = follow(trial, space, verbose)
            loop, parts = trial.loop, trial.parts
        kept = _keep_texts(space, summary, loop, parts)
    left_over = [say(each) for each in (loop, *parts) for say in (metric, _findings, _notes, refusals)]
    return summary, _afterword(*left_over, _next_steps(space, summary, loop, parts, kept))


def on_this_machine(root: Path, machine: LocalMachine, project: Project) -> Local:
    """Sets up the app and the sandbox, for `project`: the machine's own, or a copy of a part of it."""
    local = Local(root, in_process=True)
    local.engine.services = replace(local.engine.services, has_ci=False)
    runner = local.sandbox.runner
    runner.env = machine.environ | {"GITHUB_WORKSPACE": str(project.top)}  # jobs borrow its submodules and LFS objects
    for context, values in (("secrets", runner.secrets), ("vars", runner.vars)):
        for name in re.findall(rf"{context}\.(\w+)", local.workflow):
            values[name] = os.environ.get(name, "")
            runner.env.pop(name, None)
    runner.action_inputs = {"url": local.url}  # a run from an earlier start has that start's port
    workspace.keep_sandbox(local.sandbox, root)
    return local


def base_names(project: Project, branch: str) -> str:
    """What the user's scripts may call the base, as in `git diff origin/main...HEAD`."""
    default = project.ask("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD").removeprefix("refs/remotes/origin/")
    return f"{default} {branch}"


def follow(trial: Trial, space: workspace.Workspace, verbose: bool, unless_at: str = "") -> Summary:
    """Runs the trial in view of the user, and leaves a branch unless the work is still at `unless_at`."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    for loop in trial.loops:
        if commit := space.users_own_commit(loop.part.place if loop.part else None):
            trial.upload(commit, loop.branch)
    with watching(trial.local.sandbox.runner, output.progress, verbose), _hosts_kept(trial, space.hosts_file):
        summary = trial.run()
    if trial.interrupted and summary["outcome"] == "waiting":
        summary["reason"] = words("try.interrupted")
    if summary["head"] == unless_at:
        summary["branch"] = None
    waiting = at_hand if (at_hand := trial.at_hand) and at_hand.waiting_for == "patch" else None
    branches = {}
    if parts := trial.parts:
        branches = _leave_parts(trial, space, summary, [each for each in parts if each.pushed or each == waiting])
    elif summary["branch"] or waiting:  # a review has left none so far
        summary["branch"] = space.leave_branch(trial.repo.git.path, summary["head"])
    if waiting:
        branch = branches.get(waiting.id, summary["branch"])
        about = {"offer": patch_on_offer(waiting), "command": push_command(waiting, branch)}
        summary["reason"] = words("try.patch", waiting=summary["reason"], folder=space.project.top, **about)
    return summary


def _leave_parts(trial: Trial, space: workspace.Workspace, summary: Summary, parts: list[Loop]) -> dict[str, str]:
    """Leaves a branch for each of these parts, names them in the summary, and returns them by their loops."""
    branches: dict[str, str] = {}
    for loop in parts:
        assert loop.part
        summary["branch"] = branches[loop.id] = space.leave_branch(trial.repo.git.path, loop.head, loop.part.place)
        summary["parts"][loop.part.place - 1] |= {"branch": summary["branch"], "head": loop.head}
    return branches


@contextmanager
def _hosts_kept(trial: Trial, file: Path) -> Iterator[None]:
    """Shares what jobs have learned among the project's runs, each of which has a store of its own."""
    database, repo = trial.local.engine.services.database, trial.repo.id
    with suppress(OSError, ValidationError):  # they are then learned again
        for learned in reversed(_LISTS.validate_json(file.read_bytes())):
            repositories.keep_hosts(database, repo, learned)
    yield
    if lists := repositories.hosts(database, repo):
        with suppress(OSError):
            file.parent.mkdir(mode=0o700, exist_ok=True)
            file.write_bytes(_LISTS.dump_json(lists))


def announce_wait(until: float) -> None:
    output.progress.print(words("try.waiting", until=time.strftime("%H:%M:%S", time.localtime(until))))


def _keep_texts(space: workspace.Workspace, summary: Summary, loop: Loop | None, parts: list[Loop]) -> dict[str, Path]:
    """Writes what a loop on GitHub would leave there, and returns where each text is."""
    planned = loop.shown_plan.text if loop and loop.shown_plan and loop.planning.written else ""
    texts = {
        "postmortem": summary["postmortem"],
        "pull-request": _description(loop),
        **{f"pull-request-{place}": _description(each) for place, each in enumerate(parts, 1)},
        "plan": planned,
    }
    folder = space.finish() if summary["outcome"] in ("complete", "cancel") else space.root
    files = {name: folder / f"{name}.md" for name, text in texts.items() if text}
    for name, file in files.items():
        file.write_text(f"{texts[name]}\n", encoding="utf-8", errors="replace")
    return files


def _description(loop: Loop | None) -> str:
    return pasteable.document(loop.pull_text.description).strip() if loop and loop.pull_text else ""


def _title(loop: Loop) -> str:
    text = (loop.pull_text and loop.pull_text.title.strip()) or loop.title
    return shlex.quote(loop.config.commits.title(templates.title(text), loop.number))


def _findings(loop: Loop | None) -> str:
    queued = [each for each in loop.findings if each.status == "queued"] if loop else []
    listed = words("try.findings", blocking=loop.blockers if loop else [], queued=queued)
    return words("try.of_part", place=loop.part.place, text=listed) if listed and loop and loop.part else listed


def _notes(loop: Loop | None) -> str:
    """The notes that a complete loop is not known to have followed."""
    is_complete = loop and loop.outcome == "complete" and not loop.series
    return with_plain_code(templates.say(note("guidance.unheeded"), loop)) if is_complete else ""


def metric(loop: Loop | None) -> str:
    """The number before and after, and any loss, as the pull request would give them."""
    return with_plain_code(templates.say(note("search.summary"), loop)) if loop else ""


def refusals(loop: Loop | None) -> str:
    return (
        words("try.refused", hosts=loop.refused_hosts, named=loop.config.network) if loop and loop.refused_hosts else ""
    )


def _afterword(*parts: str) -> str:
    return without_invisible("\n\n".join(filter(None, parts)))


def _next_steps(
    space: workspace.Workspace, summary: Summary, loop: Loop | None, parts: list[Loop], kept: dict[str, Path]
) -> str:
    project, base = space.project, space.record.base
    return words(
        "try.next",
        outcome=summary["outcome"],
        branch=summary["branch"],
        base=base and shlex.quote(base),
        folder=None if Path.cwd().is_relative_to(project.top) else shlex.quote(str(project.top)),
        title=loop and _title(loop),
        parts=[each | {"pull_title": _title(part)} for each, part in zip(summary["parts"], parts, strict=True)],
        kept={name: shlex.quote(str(file)) for name, file in kept.items()},
        kept_in=space.root if space.root.exists() else None,
    )
