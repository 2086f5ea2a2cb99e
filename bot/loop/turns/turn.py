"""An order's life: started, claimed, paid for, and tried again if it fails."""

import math

from bot.loop.model import journal
from bot.loop.model.effects import CancelRun, CloseOrder, Dispatch, Instruct, Timer
from bot.loop.model.events import Claimed
from bot.loop.model.note import note
from bot.loop.model.race import Race
from bot.loop.model.records import Round
from bot.loop.model.state import Loop
from bot.loop.model.step import Step
from bot.loop.model.transitions import HaltKind
from bot.loop.model.turn import PendingTurn, Turn, TurnRun
from bot.loop.turns import budget
from gates.config.agents import KINDS
from gates.protocol.order import Instruction
from gates.protocol.result import Failure, Usage

RETRIES = 2
START_SECONDS = 30 * 60
SLACK_SECONDS = 30 * 60  # for installing, checking out and delivering
GRACE_SECONDS = 10 * 60  # for a race's other attempts to get a runner, from when one is in
BACKOFF_SECONDS = 120
LONGEST_WAIT_SECONDS = 6 * 3600
NEEDS_A_PERSON = ("auth", "setup", "isolation", "environment", "too_large")


def start(step: Step, pending: PendingTurn) -> Turn:
    _open_round(step.loop, pending)
    return _dispatch(step, pending, budget.allowance(step.loop, pending.task, pending.data.agent))


def start_race(step: Step, pending: PendingTurn, size: int) -> None:
    """Starts that many builders side by side. They share the allowance that one would have had."""
    _open_round(step.loop, pending)
    step.loop.race, whole = Race(size=size), budget.allowance(step.loop, pending.task)
    share = Usage(usd=whole.usd / size, unpriced_tokens=math.ceil(whole.unpriced_tokens / size))
    for number in range(1, size + 1):
        _dispatch(step, pending, share, racer=number)


def _open_round(loop: Loop, pending: PendingTurn) -> None:
    if pending.kind.is_round and not pending.is_retry:
        recovery = loop.progress.stalls >= 2
        loop.rounds.append(Round(number=loop.round + 1, task=pending.task, phase=loop.phase, recovery=recovery))


def _dispatch(step: Step, pending: PendingTurn, allowance: Usage, racer: int | None = None) -> Turn:
    loop = step.loop
    loop.orders += 1
    turn = Turn(
        id=loop.id.order(loop.orders),
        task=pending.task,
        round=loop.round,
        sha=loop.trusted.sha if loop.head_is_unvetted else loop.head or loop.trusted.sha,
        basis=loop.basis,
        attempt=pending.attempt,
        data=pending.data,
        allowance=allowance,
        racer=racer,
        deadline=0,
        ref=loop.default_branch,
    )
    loop.turns[turn.id] = turn
    step.record(journal.Dispatched(order=turn.id, task=turn.task, attempt=turn.attempt, racer=racer))
    step.do(Dispatch(order=turn.id))
    set_deadline(step, turn, START_SECONDS)
    return turn


def set_deadline(step: Step, turn: Turn, seconds: float) -> None:
    turn.deadline = step.now + seconds
    step.do(Timer(at=turn.deadline, order=turn.id))


def claimed(step: Step, turn: Turn, event: Claimed) -> None:
    if turn.stage != "dispatched":
        return
    turn.stage = "running"
    turn.run_id = event.run_id
    turn.run_url = event.run_url
    _keep_link(step, turn)
    begin(step, turn, step.now)
    if turn.superseded:
        step.do(CancelRun(run_id=event.run_id))


def begin(step: Step, turn: Turn, at: float) -> None:
    """Counts the turn's time limit from the moment `at`."""
    turn.began_at = at
    set_deadline(step, turn, at - step.now + time_limit(step, turn))


def is_a_straggler(loop: Loop, turn: Turn) -> bool:
    """Whether the turn is an attempt that has not delivered, while another waits to be measured."""
    return bool(turn.racer and not (turn.superseded or turn.landing) and loop.race and loop.race.finalists)


def time_limit(step: Step, turn: Turn) -> float:
    config = step.loop.config
    return (config.turn_minutes if is_a_straggler(step.loop, turn) else config.job_minutes) * 60 + SLACK_SECONDS


def _keep_link(step: Step, turn: Turn) -> None:
    if turn.run_url:
        step.loop.runs[turn.id] = TurnRun(task=turn.task, round=turn.round, url=turn.run_url)


def charge(step: Step, turn: Turn, usage: Usage | None) -> None:
    """Adds the turn's cost to the loop. A job that never counted its tokens is charged its whole allowance."""
    cost = turn.allowance if usage is None else usage
    step.loop.costs[turn.round] = step.loop.costs.get(turn.round, Usage()) + cost
    step.record(journal.Charged(order=turn.id, task=turn.task, of_round=turn.round, usage=cost, assumed=usage is None))


def instruct(step: Step, turn: Turn, instruction: Instruction, commits: list[str]) -> None:
    """Tells the turn's job to push or keep its commits, and waits for its report."""
    turn.stage = "pushing" if instruction.action == "push" else "keeping"
    step.do(Instruct(order=turn.id, instruction=instruction, commits=commits))
    set_deadline(step, turn, SLACK_SECONDS)


def settle(step: Step, turn: Turn) -> None:
    _keep_link(step, turn)  # also of a run that never took the order
    step.loop.turns.pop(turn.id, None)
    step.do(CloseOrder(order=turn.id))


def lose(step: Step, turn: Turn, failure: Failure) -> None:
    was_claimed = turn.run_id or (step.facts.order and step.facts.order.run_id)
    if was_claimed and turn.stage in ("dispatched", "running"):
        charge(step, turn, None)
    fail(step, turn, failure)


def fail(step: Step, turn: Turn, failure: Failure) -> None:
    """Records a failed turn, and retries or halts. Only this turn is tried again. A failure is never a verdict."""
    loop = step.loop
    settle(step, turn)
    step.record(journal.Failed(order=turn.id, task=turn.task, kind=failure.kind, detail=failure.detail[:500]))
    if turn.superseded or turn.kind.aside or loop.races_on_without(turn):
        return
    turn.data = turn.data.replace(cut_off_by=failure.kind if failure.kind in ("allowance", "timeout") else None)
    retry(step, turn, attempt=turn.attempt + 1, wait=_backoff(turn, failure))
    agent = loop.config.agent_for(turn.kind.role, turn.data.agent)
    about = {"task": turn.task, "failure": failure, "url": turn.run_url}
    run = step.facts.order.run if step.facts.order else None
    if run and run.trouble == "storage":
        step.halt("blocked", note("refusals.storage", task=turn.task, cause=run.cause, url=run.url))
    elif run and run.trouble == "startup":
        step.halt("blocked", note("refusals.startup", task=turn.task, url=run.url))
    elif run and run.trouble == "held":
        step.halt("blocked", note("refusals.held", task=turn.task, url=run.url))
    elif failure.kind == "network":
        why = note("network.setup_refused", hosts=loop.refused_hosts, named=loop.config.network, **about)
        step.halt("blocked", why)
    elif failure.kind in NEEDS_A_PERSON or failure.lasting:
        vendor = KINDS[agent.agent].maker if agent and not agent.takes_role_key else ""
        step.halt("blocked", note("halts.environment", vendor=vendor, **about), cause="failed_turn")
    elif turn.attempt < RETRIES:
        return
    elif turn.task == "finalize":
        loop.rejection = None
        loop.simplification = loop.simplification.replace(outcome="ended")  # the cleared tree is still the head
    elif turn.task == "patch_review" and loop.proposal:  # a program of the user's need not know this task
        loop.proposal, loop.retry = loop.proposal.replace(status="offered"), None
    elif failure.kind == "allowance":
        step.halt("budget", note("halts.allowance", **about))
    else:
        kind: HaltKind = "blocked" if failure.kind == "quota" else "unexpected"
        step.halt(kind, note("halts.retries", **about), cause="failed_turn")


def retry(step: Step, turn: Turn, attempt: int, wait: float = 0) -> None:
    """Records how the turn is to be tried again, for as long as its task is the next."""
    at = step.now + wait
    step.loop.retry = PendingTurn(task=turn.task, data=turn.data, attempt=attempt, is_retry=True, not_before=at)
    if wait:
        step.do(Timer(at=at))


def retry_round(loop: Loop) -> None:
    """Gives the present round back to the builder, whose commits could not be replayed."""
    loop.retry = PendingTurn(task=loop.rounds[-1].task, is_retry=True)


def _backoff(turn: Turn, failure: Failure) -> float:
    if failure.kind not in ("rate_limit", "quota") or failure.lasting:
        return 0
    return float(min(failure.retry_after or BACKOFF_SECONDS * 4**turn.attempt, LONGEST_WAIT_SECONDS))
