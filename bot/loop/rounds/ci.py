"""The repository's own CI as evidence: red starts a round, and pending is awaited for a bounded time."""

import re

from bot.loop.model import journal
from bot.loop.model.effects import Timer
from bot.loop.model.facts import Ci, CiRun
from bot.loop.model.note import note
from bot.loop.model.records import CiWait, Rejection
from bot.loop.model.state import Loop
from bot.loop.model.step import Step
from bot.loop.model.turn import Finish, PendingTurn
from bot.loop.rounds import build, phases

APPEAR_SECONDS = 120  # CI that skips drafts never appears


def watch(step: Step) -> None:
    """CI that skips drafts first runs once the pull request is ready, so red can come after `complete`."""
    if step.loop.outcome == "complete" and not (step.loop.over or step.loop.read_only) and _red(_on_head(step)):
        phases.reopen(step)
        step.schedule("finish")


def holds(step: Step, pending: PendingTurn | Finish) -> bool:
    """True if `pending` must not start now. It may have been replaced by a round."""
    loop, ci = step.loop, _on_head(step)
    task = None if isinstance(pending, Finish) else pending.kind
    judges = task is None or (task.role == "reviewer" and task.verifies)
    red = _red(ci)
    if ci is None:  # this event read no facts, so it cannot end a wait early
        return bool(judges and loop.ci and loop.ci.head == loop.head and step.now < loop.ci.until)
    if task and task.role == "none":
        return False
    if red and not loop.read_only:
        return _act_on(step, pending, red, judges)
    return judges and _waits(step, ci)


def _on_head(step: Step) -> Ci | None:
    ci = step.facts.ci
    return ci if ci and step.loop.pushed and ci.head == step.loop.head else None


def _red(ci: Ci | None) -> list[CiRun]:
    return [run for run in ci.runs if run.state == "red" and run.name not in ci.red_on_base] if ci else []


def _act_on(step: Step, pending: PendingTurn | Finish, red: list[CiRun], judges: bool) -> bool:
    loop, pattern = step.loop, step.loop.config.commits.history_checks
    if hopeless := [run for run in red if pattern and re.search(pattern, run.name, re.IGNORECASE)]:
        step.halt("blocked", note("ci.history_check", run=hopeless[0]))
        return True
    if not judges and pending.task != "finalize":  # a round is coming anyway
        loop.rejection = (loop.rejection or Rejection()).model_copy(update={"ci": red})
        return False
    if pending.task in ("finish", "finalize"):  # the cleared tree itself is red, so there is nothing to revert to
        phases.reopen(step)
        loop.simplification = loop.simplification.replace(begun=loop.simplification.begun and pending.task == "finish")
    step.record(journal.GateFired(gate="ci", reason=", ".join(run.name for run in red)))
    build.turn_back(step, Rejection(ci=red), ["ci"])
    return True


def _waits(step: Step, ci: Ci) -> bool:
    loop = step.loop
    if loop.ci is None or loop.ci.head != ci.head:
        loop.ci = CiWait(head=ci.head, since=step.now)
    wait, limit = loop.ci, loop.config.ci_wait_minutes * 60
    wait.pending = [run.name for run in ci.runs if run.state == "pending"]
    wait.passed = [run.name for run in ci.runs if run.state == "green"]
    until = wait.since + (limit if wait.pending else min(limit, APPEAR_SECONDS) if _more_to_come(loop, ci) else 0)
    if step.now >= until:
        loop.ci_names, wait.until = [run.name for run in ci.runs], 0
        return False
    if wait.until != until:
        wait.until = until
        step.do(Timer(at=until))
    return True


def _more_to_come(loop: Loop, ci: Ci) -> bool:
    """Checks take a moment to appear after a push. We expect those that the last head had."""
    if loop.ci_names is None:
        return ci.expected and not ci.runs
    return not {run.name for run in ci.runs}.issuperset(loop.ci_names)
