"""The repository's own CI as evidence: red starts a round, and pending is awaited for a bounded time."""

import re
from fnmatch import fnmatchcase

from bot.loop.clearance import why_not_green
from bot.loop.model import journal
from bot.loop.model.effects import RerunCi, Timer
from bot.loop.model.events import EffectFailed
from bot.loop.model.facts import RED, Ci, CiRun
from bot.loop.model.note import note
from bot.loop.model.records import CiWait, Rejection
from bot.loop.model.state import Loop
from bot.loop.model.step import Step
from bot.loop.model.turn import Finish, PendingTurn
from bot.loop.rounds import build, phases

APPEAR_SECONDS = 120  # CI that skips drafts never appears


def watch(step: Step) -> None:
    """Acts on the CI of the head.

    Only CI's present state counts. Where it skips drafts, red can even come after `complete`.
    """
    loop, ci = step.loop, _on_head(step)
    if loop.ci and isinstance(step.event, EffectFailed) and step.event.effect == "rerun_ci":
        loop.ci.refused, loop.ci.refusal, loop.ci.was_red = True, step.event.error, []
    if ci is None or loop.over or loop.read_only:
        return
    _take_in(step, ci)
    red = _red(loop, ci)
    if loop.outcome == "complete" and red:
        phases.reopen(step)
        step.schedule("finish")
    elif loop.halt and loop.halt.why.key == "ci.for_a_person" and not _for_a_person(loop, red):
        step.lift_halt()
    if loop.rejection and loop.rejection.ci and not loop.turn:
        _judge_again(step, loop.rejection.model_copy(update={"ci": red}))


def _take_in(step: Step, ci: Ci) -> None:
    """Notes which checks have ended, and which are red for the base's reasons.

    CI tests a merge with the base as it was then, so an excuse outlasts the base's next commit. If the base passes
    again, it lasts until that has been merged.
    """
    loop, ended = step.loop, {run.name for run in ci.runs if run.state != "pending"}
    before = _excused(loop)
    excused = {run.name for run in ci.runs if run.state in RED} & {*ci.red_on_base, *ci.red_before, *before}
    if loop.tip.merge_base == loop.base.tip:
        excused -= set(ci.green_on_base)
    if excused or before:
        wait = _wait_on_head(step)
        wait.excused, wait.base_is_mended = sorted(excused), not excused.isdisjoint(ci.green_on_base)
    if loop.ci:
        loop.ci.pending = [name for name in loop.ci.pending if name not in ended]
        loop.ci.endless = [name for name in loop.ci.endless if name not in ended]


def _judge_again(step: Step, rejection: Rejection) -> None:
    """Reconsiders the pending round. No round is spent on a check that has stopped being red since."""
    loop, pending = step.loop, step.loop.pending_turn
    loop.rejection = None if rejection == Rejection() else rejection
    if loop.rejection or not (pending and pending.kind.is_round) or pending.task == "finalize":
        return
    if why_not_green(loop) is None:
        step.schedule("finish")
    elif loop.rounds and loop.rounds[-1].turned_back == ["ci"] and loop.rounds[-1].head == loop.head:
        loop.rounds[-1].turned_back = []
        step.schedule(phases.reviewer_task(loop))
    else:
        phases.reconsider(step)


def holds(step: Step, pending: PendingTurn | Finish) -> bool:
    """True if `pending` must not start now. It may have been replaced by a round."""
    loop, ci = step.loop, _on_head(step)
    task = None if isinstance(pending, Finish) else pending.kind
    judges = task is None or (task.role == "reviewer" and task.verifies)
    if ci is None:  # this event read no facts, so it cannot end a wait early
        return bool(judges and loop.ci and loop.ci.head == loop.head and step.now < loop.ci.until)
    if task and task.role == "none":
        return False
    _take_in(step, ci)  # the head may have moved in this step
    if (red := _red(loop, ci)) and not loop.read_only:
        return _act_on(step, pending, red, judges)
    return judges and _waits(step, ci)


def _on_head(step: Step) -> Ci | None:
    loop, ci = step.loop, step.facts.ci
    if not (ci and loop.pushed and ci.head == loop.head):
        return None
    runs = [_as_named(loop, run) for run in ci.runs if not _is_among(run.name, loop.config.ci_ignore)]
    return ci.model_copy(update={"runs": runs})


def _as_named(loop: Loop, run: CiRun) -> CiRun:
    """Licence bots and approval steps say `pending` while they wait for a person."""
    is_gated = run.state == "pending" and _is_among(run.name, loop.config.ci_for_people)
    return run.model_copy(update={"state": "gated"}) if is_gated else run


def _is_among(name: str, patterns: list[str]) -> bool:
    """Whether the name matches a pattern. Brackets are common in checks' names, so they stand for themselves."""
    return any(fnmatchcase(name.lower(), each.strip().lower().replace("[", "[[]")) for each in patterns)


def _red(loop: Loop, ci: Ci) -> list[CiRun]:
    return [run for run in ci.runs if run.state in RED and run.name not in _excused(loop)]


def _excused(loop: Loop) -> list[str]:
    return loop.ci.excused if loop.ci and loop.ci.head == loop.head else []


def _for_a_person(loop: Loop, red: list[CiRun]) -> list[CiRun]:
    return [run for run in red if run.state == "held" or _is_among(run.name, loop.config.ci_for_people)]


def _act_on(step: Step, pending: PendingTurn | Finish, red: list[CiRun], judges: bool) -> bool:
    loop, pattern = step.loop, step.loop.config.commits.history_checks
    if hopeless := [run for run in red if pattern and re.search(pattern, run.name, re.IGNORECASE)]:
        step.halt("blocked", note("ci.history_check", run=hopeless[0]))
        return True
    if theirs := _for_a_person(loop, red):
        step.halt("blocked", note("ci.for_a_person", run=theirs[0]))
        return True
    if not judges and pending.task != "finalize":  # a round is coming anyway
        loop.rejection = (loop.rejection or Rejection()).model_copy(update={"ci": red})
        return False
    if _runs_again(step, red):
        return True
    if pending.task in ("finish", "finalize"):  # the cleared tree itself is red, so there is nothing to revert to
        phases.reopen(step)
        loop.simplification = loop.simplification.replace(begun=loop.simplification.begun and pending.task == "finish")
    step.record(journal.GateFired(gate="ci", reason=", ".join(run.name for run in red)))
    build.turn_back(step, Rejection(ci=red), ["ci"])
    return True


def _runs_again(step: Step, red: list[CiRun]) -> bool:
    """Runs red jobs again, and says whether to wait.

    Flakes are common, and a job costs less than a round. That saves nothing if some other check needs one.
    """
    config, wait = step.loop.config, _wait_on_head(step)
    if wait.refused or not (config.ci_rerun and config.ci_wait_minutes and all(run.rerun for run in red)):
        return _until(step, wait, 0)
    if not (wait.until or all(run.run_ended for run in red)):  # a new wait, for the rest of its run
        wait.since = step.now
    new = [run for run in red if run.run_ended and run.rerun not in wait.reruns]
    for id in sorted({run.rerun for run in new if run.rerun}):
        step.do(RerunCi(run_id=id))
        wait.since, wait.reruns, wait.refusal = step.now, [*wait.reruns, id], ""
    wait.was_red, wait.pending = [*wait.was_red, *new], [run.name for run in red]
    return _until(step, wait, wait.since + config.ci_wait_minutes * 60)


def _waits(step: Step, ci: Ci) -> bool:
    loop, wait = step.loop, _wait_on_head(step)
    limit = loop.config.ci_wait_minutes * 60
    wait.passed = [run.name for run in ci.runs if run.state == "green"]
    wait.gated = [run.name for run in ci.runs if run.state == "gated"]
    wait.cancelled = [run.name for run in ci.runs if run.state == "cancelled"]
    pending = [run.name for run in ci.runs if run.state == "pending" and run.name not in wait.endless]
    is_waiting = step.now < wait.until or wait.until == wait.since + APPEAR_SECONDS
    if not is_waiting and set(pending) - set(wait.pending):  # it began late, or was started again
        wait.since = step.now
    wait.pending = pending
    seconds = limit if wait.pending else min(limit, APPEAR_SECONDS) if _more_to_come(loop, ci) else 0
    if _until(step, wait, wait.since + seconds):
        return True
    wait.endless += wait.pending if limit else []
    loop.ci_names = [run.name for run in ci.runs if run.name not in wait.endless + wait.gated]
    return False


def _wait_on_head(step: Step) -> CiWait:
    loop = step.loop
    if loop.ci is None or loop.ci.head != loop.head:
        earlier = loop.ci.model_dump(include={"endless", "refusal"}) if loop.ci else {}
        loop.ci = CiWait(head=loop.head, since=step.now, base=loop.base.tip, **earlier)
    return loop.ci


def _until(step: Step, wait: CiWait, until: float) -> bool:
    """Whether there is still time."""
    if step.now < until != wait.until:
        step.do(Timer(at=until))
    wait.until = until if step.now < until else 0
    return bool(wait.until)


def _more_to_come(loop: Loop, ci: Ci) -> bool:
    """Whether more checks are expected.

    Checks take a moment to appear after a push. We expect those that the last head had.
    """
    if loop.ci_names is None:
        return ci.expected and not ci.runs
    return not {run.name for run in ci.runs}.issuperset(loop.ci_names)
