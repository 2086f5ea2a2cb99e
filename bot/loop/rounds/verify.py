"""Takes in what `verify`, `metric` and `feedback` found in a reviewer's job."""

from bot.loop.model import journal
from bot.loop.model.note import Note, note
from bot.loop.model.records import Oracles, Reading, Round
from bot.loop.model.state import Loop
from bot.loop.model.step import Step
from bot.loop.model.turn import Turn
from bot.loop.rounds import evidence
from gates.config.metric import Metric
from gates.protocol.result import CommandRun, Result
from gates.text.fingerprint import fingerprint, persists


def take(step: Step, turn: Turn, head: str, result: Result) -> None:
    """Records what the oracles, the proofs and the probes said of this head."""
    if not result.verified_before:
        _take_oracles(step, head, result)
    evidence.take_replays(step.loop, turn, head, result)


def reading(loop: Loop, result: Result) -> float | None:
    """The metric of the commit that was reviewed."""
    return loop.oracles.readings[-1].value if result.verified_before and loop.oracles.readings else result.metric


def _take_oracles(step: Step, head: str, result: Result) -> None:
    loop, oracles, metric = step.loop, step.loop.oracles, step.loop.config.metric
    if loop.rounds and not loop.rounds[-1].judged:
        oracles.before |= {run.command: fingerprint(run.log) for run in oracles.failing}
    for run in result.verify or []:
        if oracles.baseline.get(run.command) and not run.exit_code:
            oracles.gained_in = loop.round
        oracles.baseline[run.command] = run.fails_on_base
        if run.base_print:
            oracles.before.setdefault(run.command, run.base_print)
    oracles.head = head
    oracles.feedback = result.feedback
    oracles.failing = [run for run in result.failed_commands if run.fails_on_base]
    if not _same_measure(oracles.metric, metric):
        oracles.readings = []
    oracles.metric = metric
    oracles.short = False
    if metric and not result.failed_commands:
        _take_reading(step, metric, head, result)


def wants_base_reading(loop: Loop) -> bool:
    return not (loop.oracles.readings and _same_measure(loop.oracles.metric, loop.config.metric))


def broken(loop: Loop, failed: list[CommandRun]) -> list[CommandRun]:
    """The failed commands that the base is not known to fail."""
    return [run for run in failed if not loop.oracles.baseline.get(run.command)]


def unaffected_failure(loop: Loop) -> CommandRun | None:
    """A command that fails as it did before the round, though the work is otherwise done. It seems to judge no code."""
    if loop.unmet or loop.blockers or not loop.rounds or loop.phase == "finalize":
        return None
    before, failing = loop.oracles.before, loop.oracles.failing
    return next((run for run in failing if run.command in before and persists(before[run.command], run.log)), None)


def stall(loop: Loop, current: Round) -> Note | None:
    oracles = loop.oracles
    measured = oracles.readings and oracles.readings[-1].round == current.number and not oracles.failing
    if not measured or current.task != "build" or oracles.on_target or oracles.gained_in == current.number:
        return None
    return note("stalls.metric", value=oracles.readings[-1].value, best=oracles.best)


def _take_reading(step: Step, metric: Metric, head: str, result: Result) -> None:
    """Records the metric's value, once for each commit, so that a second review cannot draw again from the noise."""
    loop, oracles = step.loop, step.loop.oracles
    if result.base_metric is not None and not oracles.readings:
        oracles.readings.append(Reading(round=None, head=loop.base.sha, value=result.base_metric, record=True))
    if result.metric is not None and not (oracles.readings and oracles.readings[-1].head == head):
        record = oracles.best is None or metric.betters(result.metric, oracles.best)
        oracles.readings.append(Reading(round=loop.round, head=head, value=result.metric, record=record))
        oracles.gained_in = loop.round if record else oracles.gained_in
        step.record(journal.Measured(value=result.metric, record=record))
    if result.metric is None:
        oracles.short = True  # a job that did not measure has not shown anything
    elif metric.target is not None:
        oracles.short = not oracles.on_target
    else:
        oracles.short = loop.phase == "finalize" and _got_worse(oracles, metric)


def _got_worse(oracles: Oracles, metric: Metric) -> bool:
    values = [reading.value for reading in oracles.readings]
    return len(values) > 1 and metric.falls_behind(values[-1], values[-2])


def _same_measure(one: Metric | None, other: Metric | None) -> bool:
    """Whether both measure the same thing. A new target or margin keeps the history."""
    return bool(one and other and (one.run, one.direction) == (other.run, other.direction))
