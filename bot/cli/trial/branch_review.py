"""`humanize-bot review`: the branch at hand as a pull request in the sandbox, with a loop that has no plan."""

import json
import os
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import ValidationError

from bot.cli import output
from bot.cli.common import CannotStart
from bot.cli.project import Project
from bot.cli.trial import asking, full_disk, inputs, sarif, session, uncommitted, workspace
from bot.cli.trial.driver import BASE, Trial
from bot.cli.trial.machine import LocalMachine
from bot.cli.trial.summary import Summary
from bot.loop.model.records import EarlierReview
from bot.loop.model.state import Loop
from bot.store.loops import Entry
from bot.templates.terminal import words
from gates.config.keys import CONFIG_PATH
from gates.config.read import read_config
from gates.git import SUBMODULE, GitError
from gates.model import readable
from gates.text.hidden import without_invisible
from gates.text.markdown import one_line

BRANCH = "under-review"
USUAL_BASES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")


@dataclass(frozen=True)
class ReviewOptions:
    base: str | None = None
    config: Path | None = None
    paths: Sequence[Path] = ()
    focus: str = ""
    committed: bool = False
    fresh: bool = False
    fixes: bool = False  # else the loop halts before its first fix round, and no builder runs
    sarif: Path | None = None
    verbose: bool = False


@dataclass
class BranchReview(Trial):
    fork_point: str = ""
    head: str = ""
    fixes: bool = False
    note: str = ""

    @property
    def flags(self) -> str:
        return "--quick --ci-wait 0" + ("" if self.fixes else " --max-review-rounds 0")

    def _start(self) -> Loop:
        self.upload(self.fork_point, BASE)
        self._install()
        self.upload(self.head, BRANCH)
        self.number = self.you.open_pull(BRANCH, self.title, self.plan, base=BASE)
        return self._say(f"{self.note}\n\n/humanize review {self.flags}".strip())


def review(machine: LocalMachine, options: ReviewOptions) -> tuple[Summary, str]:
    """Reviews the work at hand, and returns the summary and the report. Only a run that fixes can be gone on with."""
    project, work = machine.project, _work(machine.project, options)
    base, point = fork_point(project, options.base, work.commit)
    paths = _changed_among(project, options.paths, point, work.commit)
    trusted = None if options.config else config_of_the_base(project, base, point)
    config = inputs.config_text(project, options.config, builds=options.fixes, text=trusted)
    _write_sarif(options.sarif, None, project)  # a path that cannot be written is refused unpaid
    machine.get_ready()
    empty, dirty = _empty_submodules(project, work.commit), work.commit != project.commit("HEAD")
    with workspace.opened(project, f"\0review {point} {work.commit} {options.fixes}", fresh=not options.fixes) as space:
        memory = space.review_file(project.ask("branch", "--show-current"))
        earlier = None if options.fresh else _remembered(memory, point)
        about = {"config": read_config(config), "fixes": options.fixes, "dirty": dirty, "earlier": earlier}
        output.progress.print(readable(words("review.begin", base=base, point=point, work=work, empty=empty, **about)))
        with full_disk.watched(space.root) as disk, session.on_this_machine(space.root, machine, project) as local:
            local.engine.services = replace(local.engine.services, earlier_review=earlier)
            local.sandbox.runner.env |= {
                "HUMANIZE_BASE_NAMES": session.base_names(project, re.sub("^origin/(HEAD)?", "", base)),
                "HUMANIZE_EMPTY_SUBMODULES": "\n".join(empty),
            }
            show = output.show_entry if options.fixes else _show_failures
            trial = BranchReview(
                local, project, *described(project, point), config, show, on_wait=session.announce_wait
            )
            trial.fork_point, trial.head, trial.fixes = point, work.commit, options.fixes
            trial.note = words("review.note", focus=one_line(options.focus), paths=[json.dumps(each) for each in paths])
            trial.ask, trial.check_disk = asking.ask if options.fixes else trial.ask, disk.check
            summary, loop = session.follow(trial, space, options.verbose, unless_at=work.commit), trial.loop
        if not options.fixes or summary["outcome"] in ("complete", "cancel"):
            space.discard()
    if loop and not options.fixes:
        _remember(memory, loop, point)
    _write_sarif(options.sarif, loop, project)
    return _reported(summary, loop, options, earlier, _stash_command(work) if dirty else "")


def _work(project: Project, options: ReviewOptions) -> uncommitted.WorkInHand:
    if options.committed:
        return uncommitted.WorkInHand(project.commit("HEAD"), [], [])
    try:
        return uncommitted.commit(project)
    except (GitError, OSError) as error:
        raise CannotStart(words("review.cannot_take", cause=error)) from error


def _stash_command(work: uncommitted.WorkInHand) -> str:
    """A command that puts aside the reviewed work, and leaves the files that were no part of it, such as `.env`."""
    add = shlex.join(["git", "add", "--", *(f":/{path}" for path in work.untracked)])
    return f"{add} && git stash" if work.untracked else "git stash"


def _reported(
    summary: Summary, loop: Loop | None, options: ReviewOptions, earlier: EarlierReview | None, stash: str
) -> tuple[Summary, str]:
    """The summary and the report, in a review's words and not a loop's."""
    if loop is None:
        return summary | {"summary": ""}, summary["reason"]
    summary = summary | {"summary": (loop.rounds and loop.rounds[-1].review) or loop.opening_review}
    if summary["outcome"] == "complete":
        summary["reason"] = words("review.cleared", partly=bool(options.paths))
    elif not options.fixes and (loop.outcome == "maxiter" or (loop.waiting_for and loop.opening_review)):
        summary |= {"outcome": "waiting", "reason": words("review.not_cleared", loop_=loop), "postmortem": None}
    was_open = [each.id for each in earlier.findings if each.blocks] if earlier else []
    report = words("review.report", loop_=loop, summary=summary, was_open=was_open, stash=stash)
    return summary, without_invisible("\n\n".join(filter(None, [report, session.metric(loop), session.refusals(loop)])))


def _show_failures(entry: Entry) -> None:
    if entry.what == "failure":
        output.show_entry(entry)


def _remembered(file: Path, point: str) -> EarlierReview | None:
    """The last review of this branch. Once the branch has another base, only one with an open finding counts."""
    with suppress(OSError, ValidationError):
        earlier = EarlierReview.model_validate_json(file.read_bytes())
        if earlier.findings and (earlier.base == point or any(each.blocks for each in earlier.findings)):
            return earlier
    return None


def _remember(file: Path, loop: Loop, point: str) -> None:
    findings = [each.model_copy(update={"status": "open"}) if each.blocks else each for each in loop.findings]
    file.parent.mkdir(mode=0o700, exist_ok=True)
    file.write_text(EarlierReview(base=point, findings=findings, probes=loop.evidence.replays).model_dump_json())


def _write_sarif(file: Path | None, loop: Loop | None, project: Project) -> None:
    try:
        if file and loop:
            file.write_text(json.dumps(sarif.log_of(loop, project.top.as_uri()), indent=2))
        elif file:
            file.touch()
    except OSError as error:
        raise CannotStart(words("review.bad_sarif", file=file, cause=error.strerror)) from error


def _changed_among(project: Project, given: Sequence[Path], point: str, head: str) -> list[str]:
    """The paths from the repository's root. One under which nothing has changed is refused, as a likely slip."""
    here = Path.cwd() if Path.cwd().is_relative_to(project.top) else project.top
    paths = [os.path.relpath(here / path, project.top) for path in given]
    for path in paths:
        if not project.ask("diff", "--name-only", point, head, "--", path):
            raise CannotStart(words("review.nothing_there", path=path))
    return paths


def _empty_submodules(project: Project, head: str) -> list[str]:
    entries = project.git.tree(head, "-d").items()
    return [path for path, entry in entries if entry.mode == SUBMODULE and not (project.top / path / ".git").exists()]


def fork_point(project: Project, base: str | None, head: str) -> tuple[str, str]:
    """The base's name, and the commit at which the branch left it."""
    name = base or next((each for each in USUAL_BASES if project.commit(each)), "main")
    tip = project.commit(name)
    point = tip and project.ask("merge-base", tip, head)
    if not point:
        raise CannotStart(words("review.no_base", base=name, exists=bool(tip)))
    if not project.ask("diff", "--name-only", point, head):
        raise CannotStart(words("review.nothing", base=name))
    return name, point


def config_of_the_base(project: Project, base: str, point: str) -> str | None:
    """The base's config, if the branch has changed its own. The code under review may not say what it can reach."""
    if not project.ask("diff", "--name-only", point, "HEAD", "--", CONFIG_PATH):
        return None
    output.progress.print(words("review.config_of_the_base", base=base))
    return project.ask("show", f"{point}:{CONFIG_PATH}")


def described(project: Project, point: str) -> tuple[str, str]:
    """A title and a description, from the commits' own messages."""
    log = ("log", "--reverse", "--no-merges", f"{point}..HEAD")
    title = project.ask(*log, "--format=%s").partition("\n")[0] or "Review"
    return title[:200], project.ask(*log, "--format=%B")[:20_000]
