"""Takes in what `verify`, `metric` and `feedback` found in a reviewer's job."""

from bot.loop.model.state import Loop
from bot.loop.model.step import Step
from bot.loop.model.turn import Turn
from bot.loop.rounds import best, evidence
from gates.protocol.diff import DiffFacts
from gates.protocol.result import CommandRun, Result
from gates.text.fingerprint import fingerprint, persists


def take(step: Step, turn: Turn, head: str, result: Result) -> None:
    """Records what the oracles, the proofs and the probes said of this head."""
    if not result.verified_before:
        _take_oracles(step, head, result)
    evidence.take_replays(step.loop, turn, head, result)


def reading(loop: Loop, facts: DiffFacts) -> float | None:
    """The metric of the commit that was reviewed."""
    last = loop.oracles.standing
    return last.value if last and last.tree == facts.tree else None


def _take_oracles(step: Step, head: str, result: Result) -> None:
    loop, oracles = step.loop, step.loop.oracles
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
    best.follow_the_config(loop)
    oracles.short = False
    if loop.config.metric and result.facts and not result.failed_commands:
        best.take_reading(step, result.facts, result.samples)


def broken(loop: Loop, failed: list[CommandRun]) -> list[CommandRun]:
    """The failed commands that the base is not known to fail."""
    return [run for run in failed if not loop.oracles.baseline.get(run.command)]


def unaffected_failure(loop: Loop) -> CommandRun | None:
    """A command that fails as it did before the round, though the work is otherwise done. It seems to judge no code."""
    if loop.unmet or loop.blockers or not loop.rounds or loop.phase == "finalize":
        return None
    before, failing = loop.oracles.before, loop.oracles.failing
    return next((run for run in failing if run.command in before and persists(before[run.command], run.log)), None)
