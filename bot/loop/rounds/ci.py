"""Acts on the judgement of the repository's own CI: it waits, runs a job again, starts a round or halts."""

from bot.loop.model import journal
from bot.loop.model.ci_watch import CiWatch
from bot.loop.model.effects import RerunCi, Timer
from bot.loop.model.events import EffectFailed
from bot.loop.model.facts import Ci, CiRun
from bot.loop.model.note import Note, note
from bot.loop.model.records import Rejection
from bot.loop.model.state import Loop
from bot.loop.model.step import Step
from bot.loop.model.turn import Finish, PendingTurn
from bot.loop.rounds import build, ci_judge, merge_base, phases
from bot.loop.rounds.ci_judge import ForAPerson, Red, Rerun, Wait

TIMERS_KEPT = 10


def watch(step: Step) -> None:
    """Follows the CI of the head between turns. Where CI skips drafts, red can even come after `complete`."""
    loop = step.loop
    if loop.ci and isinstance(step.event, EffectFailed) and step.event.effect == "rerun_ci":
        _take_refusal(loop.ci, step.event.error)
    if loop.over or loop.read_only or not (seen := _take_in(step)):
        return
    red = ci_judge.red_runs(*seen)
    if loop.outcome == "complete" and red:
        phases.reopen(step)
    elif loop.halt and loop.halt.lifts_when == "ci_mended" and not _needs_a_person(step, *seen):
        step.lift_halt()
    if loop.rejection and loop.rejection.ci and not loop.turn:
        _update_rejection(loop, loop.rejection.model_copy(update={"ci": red}))


def _take_refusal(records: CiWatch, words: str) -> None:
    records.refusal = words
    for name, each in records.checks.items():
        records.checks[name] = each.replace(reruns=dict.fromkeys(each.reruns, 0), was_red=None)


def _take_in(step: Step) -> tuple[Ci, CiWatch] | None:
    """The head's CI and the loop's records, brought up to date. None if this event read no CI of the head."""
    loop, ci = step.loop, step.facts.ci
    if not (ci and loop.pushed and ci.head == loop.head):
        return None
    ci, records = ci_judge.evidence(ci, loop.config), loop.ci or CiWatch(head="", since=0)
    if records.head != loop.head:
        records.head = loop.head
        records.base = loop.base.tip
        records.since = step.now
        records.until = 0
        records.checks = ci_judge.for_a_new_head(records.checks)
    may_merge = merge_base.may_be_tried(step) and loop.tip.merge_base != loop.base.tip
    records.checks = ci_judge.observed(ci, records, loop.config, step.now, may_merge)
    records.of_other_apps = [run.name for run in ci.runs if run.by_another_app]
    loop.ci = records
    return ci, records


def _needs_a_person(step: Step, ci: Ci, records: CiWatch) -> bool:
    verdict = ci_judge.judge(ci, records, step.loop.config, step.now)
    return isinstance(verdict, ForAPerson) or any(each.mending.given_up for each in records.checks.values())


def _update_rejection(loop: Loop, rejection: Rejection) -> None:
    """Stores the rejection unless it is empty. No round is spent on a check that has stopped being red."""
    if rejection != Rejection():
        loop.rejection = rejection
        return
    loop.rejection = None
    if loop.rounds and loop.rounds[-1].turned_back == ["ci"] and loop.rounds[-1].head == loop.head:
        loop.rounds[-1].turned_back = []


def delays(step: Step, pending: PendingTurn | Finish) -> bool:
    """Whether CI keeps `pending` from starting now. Red CI may put a round in its place."""
    loop, task = step.loop, None if isinstance(pending, Finish) else pending.kind
    judges = task is None or (task.role == "reviewer" and task.verifies)
    if (task and task.role == "none") or pending.task == "patch_review":  # CI may be red for want of that patch
        return False
    if not (seen := _take_in(step)):  # this event read no facts, so it cannot end a wait early
        return bool(judges and loop.ci and loop.ci.head == loop.head and step.now < loop.ci.until)
    ci, records = seen
    if records.named("outdated") and merge_base.comes_first(step, pending):  # it became possible within this step
        return True
    verdict = (ci_judge.judge_pending if loop.read_only else ci_judge.judge)(ci, records, loop.config, step.now)
    red = ci_judge.red_runs(ci, records)
    if isinstance(verdict, Rerun | Red) and not judges and pending.task != "finalize":  # a round is coming anyway
        loop.rejection = (loop.rejection or Rejection()).model_copy(update={"ci": red})
        return False
    match verdict:
        case ForAPerson():
            _halt(step, records, verdict)
        case Rerun():
            _run_again(step, records, verdict, red)
        case Red():
            _turn_back(step, records, pending, red)
        case _ if not judges:
            return False
        case Wait():
            _wait(step, records, verdict.until)
        case _:
            _go_on(records, was_awaited=loop.config.ci_wait_minutes > 0)
            return False
    return True


def _halt(step: Step, records: CiWatch, verdict: ForAPerson) -> None:
    run = verdict.run
    records.until = 0
    notes: dict[str, Note] = {
        "history": note("ci.history_check", run=run),
        "asks": note("ci.for_a_person", run=run),
        "waits_for_us": note("ci.waits_for_us", run=run),
        "unmended": note("ci.unmended", run=run),
    }
    if verdict.why in ("waits_for_us", "unmended"):
        records.set_mending(run.name, records.checks[run.name].mending.replace(given_up=True))
    needs_a_new_config = verdict.why == "history"
    step.halt("blocked", notes[verdict.why], lifts_when=None if needs_a_new_config else "ci_mended")


def _run_again(step: Step, records: CiWatch, verdict: Rerun, red: list[CiRun]) -> None:
    asked = {id for each in records.checks.values() for id in each.reruns}
    for id in dict.fromkeys(id for ids in verdict.start.values() for id in ids if id not in asked):
        step.do(RerunCi(run_id=id))
        records.refusal = ""
    for run in red:
        record, ids = records.checks[run.name], verdict.start.get(run.name, [])
        reruns = record.reruns | dict.fromkeys(ids, step.now + step.loop.config.ci_wait_minutes * 60)
        records.checks[run.name] = record.replace(reruns=reruns, was_red=run if run.rerun in ids else record.was_red)
    _wait(step, records, verdict.until)


def _turn_back(step: Step, records: CiWatch, pending: PendingTurn | Finish, red: list[CiRun]) -> None:
    loop = step.loop
    records.until = 0
    if pending.task in ("finish", "finalize"):  # the cleared tree itself is red, so there is nothing to revert to
        phases.reopen(step)
        loop.simplification = loop.simplification.replace(begun=loop.simplification.begun and pending.task == "finish")
    step.record(journal.GateFired(gate="ci", reason=", ".join(run.name for run in red)))
    build.turn_back(step, Rejection(ci=red), ["ci"])


def _wait(step: Step, records: CiWatch, until: float) -> None:
    if until != records.until:
        step.do(Timer(at=until))
        records.until = until
        records.timers = [*records.timers, until][-TIMERS_KEPT:]


def _go_on(records: CiWatch, was_awaited: bool) -> None:
    """Ends the wait for CI. A check that did not appear is no longer expected, and an endless one is not awaited."""
    records.until = 0
    records.known = True
    for name in records.named("absent"):
        del records.checks[name]
    for name in records.named("pending") if was_awaited else []:
        records.checks[name] = records.checks[name].replace(state="endless")
