"""A run that ends, or overstays, without settling its order. While its artifact exists, the turn is not paid again."""

from bot.loop.model import journal
from bot.loop.model.effects import CancelRun, Redeliver
from bot.loop.model.events import EffectFailed, RunEnded
from bot.loop.model.facts import OrderFacts, RunFacts
from bot.loop.model.note import note
from bot.loop.model.step import Step
from bot.loop.model.turn import Turn
from bot.loop.turns.turn import (
    GRACE_SECONDS,
    SLACK_SECONDS,
    START_SECONDS,
    begin,
    is_a_straggler,
    lose,
    retry,
    set_deadline,
    settle,
    time_limit,
)
from gates.protocol.result import Failure

REDELIVERIES = 2


def run_ended(step: Step, turn: Turn, event: RunEnded) -> None:
    if _order(step).run_id in (None, event.run_id):  # any other is a duplicate, which exited unpaid
        about = {"id": event.run_id, "url": event.run_url, "attempt": event.attempt, "conclusion": event.conclusion}
        _ended(step, turn, RunFacts(status="completed", **about))


def woke(step: Step, turn: Turn) -> None:
    run = _order(step).run
    if _is_being_signed(turn):
        set_deadline(step, turn, SLACK_SECONDS)
    elif run and run.status == "completed" and run.attempt > turn.ended_attempts:
        _ended(step, turn, run)
    elif step.now >= turn.deadline and not turn.stranded:
        _overdue(step, turn, run)


def effect_failed(step: Step, turn: Turn, event: EffectFailed) -> None:
    if event.effect == "decide":
        _give_up(step, turn, event.error, paid_work=_order(step).result is not None)
    elif event.effect == "redeliver":
        _give_up(step, turn, event.error)
    elif turn.stage == "dispatched":
        lose(step, turn, Failure(kind="environment", detail=event.error))


def revive(step: Step) -> None:
    """Tries again, once the halt is lifted, the work that could not be delivered."""
    for turn in step.loop.turns.values():
        if turn.stranded and (turn.superseded or not step.loop.halt):
            turn.stranded = turn.cancelled = False
            turn.redeliveries = turn.ended_attempts = 0
            set_deadline(step, turn, 0)


def _order(step: Step) -> OrderFacts:
    return step.facts.order or OrderFacts()


def _is_being_signed(turn: Turn) -> bool:
    """Whether the turn's commits await signing. Then its job is done, and the outbox reports the push."""
    return bool(turn.landing and turn.landing.unsigned)


def _result_is_waiting(step: Step, turn: Turn) -> bool:
    """Whether the turn's result came in just now, and is next in the queue."""
    return _order(step).result is not None and turn.stage in ("dispatched", "running")


def _ended(step: Step, turn: Turn, run: RunFacts) -> None:
    if _is_being_signed(turn) or turn.stranded or run.attempt <= turn.ended_attempts or _result_is_waiting(step, turn):
        return
    order = _order(step)
    turn.run_url = run.url
    turn.ended_attempts = run.attempt
    if order.run_id and turn.redeliveries < REDELIVERIES and not turn.superseded:
        turn.redeliveries += 1
        turn.cancelled = False
        step.record(journal.Redelivered(order=turn.id, conclusion=run.conclusion))
        step.do(Redeliver(order=turn.id, run_id=run.id, attempt=run.attempt))
        set_deadline(step, turn, SLACK_SECONDS)
        return
    how = "and delivered nothing" if order.run_id else "before it took the order"
    _give_up(step, turn, f"Its run ended as `{run.conclusion}` {how}. {order.run.cause if order.run else ''}".strip())


def _overdue(step: Step, turn: Turn, run: RunFacts | None) -> None:
    unclaimed = not (turn.run_id or _order(step).run_id)
    if _result_is_waiting(step, turn):
        set_deadline(step, turn, 60)
    elif is_a_straggler(step.loop, turn) and not turn.redeliveries:
        _leave_behind(step, turn, run, unclaimed)
    elif run and (unclaimed or run.queued) and is_worth_waiting_for(turn, run):
        wait_on(step, turn, run)
    elif not unclaimed and run and run.began_at and _has_time_left(step, turn, run.began_at):
        begin(step, turn, run.began_at)
    elif unclaimed:
        if run:
            turn.run_url = run.url
            step.do(CancelRun(run_id=run.id))
        lose(step, turn, Failure(kind="lost", detail="No run took the order in time."))
    elif turn.run_id and not turn.cancelled and not (run and run.status == "completed"):
        turn.cancelled = True  # `deliver` still runs after that, with whatever `work` saved
        step.do(CancelRun(run_id=turn.run_id))
        set_deadline(step, turn, SLACK_SECONDS)
    else:
        _give_up(step, turn, "Its run did not finish in time.")


def _leave_behind(step: Step, turn: Turn, run: RunFacts | None, unclaimed: bool) -> None:
    """Calls off an attempt that is past a builder's time, or has no runner while no other attempt has one to free."""
    began_at = (run and run.began_at) or (None if unclaimed or (run and run.queued) else turn.began_at)
    if began_at and step.now < began_at + time_limit(step, turn):
        begin(step, turn, began_at)
    elif not began_at and any(each is not turn and not each.awaits_a_runner for each in step.loop.racers):
        turn.began_at, turn.queued_run = None, run.id if run else None
        set_deadline(step, turn, GRACE_SECONDS)
    elif unclaimed:
        if run:
            step.do(CancelRun(run_id=run.id))
        lose(step, turn, Failure(kind="lost", detail="No run took the order before the race went on."))
    else:
        step.record(
            journal.Failed(order=turn.id, task=turn.task, kind="timeout", detail="The race went on without it.")
        )
        step.supersede(turn)  # its job still reports what it has spent
        turn.cancelled = True
        set_deadline(step, turn, SLACK_SECONDS)


def _has_time_left(step: Step, turn: Turn, began_at: float) -> bool:
    """Whether the turn is within its limit, counted from when it got a runner. With no server the claim is earlier."""
    return turn.stage == "running" and not turn.cancelled and step.now < began_at + time_limit(step, turn)


def _give_up(step: Step, turn: Turn, cause: str, paid_work: bool = False) -> None:
    run = _order(step).run
    is_spare = turn.superseded or turn.kind.aside or step.loop.races_on_without(turn)
    if is_spare or not (paid_work or (run and run.has_artifact)):
        lose(step, turn, Failure(kind="lost", detail=cause))
    elif not turn.stranded:
        turn.stranded = True
        if not step.loop.halt:
            step.halt("unexpected", note("recovery.stranded", task=turn.task, cause=cause, url=turn.run_url))


QUEUE_HOURS = 23  # GitHub fails a job that has queued for 24, and gives no useful reason


def is_worth_waiting_for(turn: Turn, run: RunFacts) -> bool:
    return run.status != "completed" and not (turn.superseded or turn.kind.aside)


def wait_on(step: Step, turn: Turn, run: RunFacts) -> None:
    """Waits for a queued run, up to a limit. It spends no retry, since a second run would only join the same queue."""
    turn.queued_since = turn.queued_since or turn.began_at or turn.deadline - START_SECONDS
    turn.queued_run = run.id
    turn.began_at = None
    if step.now < turn.queued_since + QUEUE_HOURS * 3600:
        set_deadline(step, turn, START_SECONDS)
        return
    step.do(CancelRun(run_id=run.id))
    settle(step, turn)
    retry(step, turn, attempt=turn.attempt)
    label = step.loop.config.runner.label(turn.kind.role)
    if not (step.loop.halt or step.loop.races_on_without(turn)):
        step.halt("blocked", note("runners.none_free", task=turn.task, hours=QUEUE_HOURS, label=label, url=run.url))
