"""A race: each attempt's commits are kept, one job measures them, and only the winner's are replayed to the branch."""

from bot.loop.model import journal
from bot.loop.model.note import note
from bot.loop.model.race import Entrant, Race
from bot.loop.model.records import Loser, Rejection
from bot.loop.model.state import Loop
from bot.loop.model.step import Step
from bot.loop.model.turn import PendingTurn, Turn
from bot.loop.rounds import best, build, proposal, unfinished
from bot.loop.rounds.attempt import Attempt
from bot.loop.turns.turn import GRACE_SECONDS, fail, instruct, retry_round, set_deadline, settle
from gates.protocol.order import Carry, Instruction
from gates.protocol.result import CommandRun, Failure, Result
from gates.protocol.samples import leader
from gates.text.safe import clip, tail


def size_for(loop: Loop, task: PendingTurn) -> int:
    """How many builders take the task. Work that goes on from kept commits or a conflict has one."""
    goes_on = (loop.rejection and loop.rejection.carry) or loop.merging.conflict
    return loop.config.attempts if task.task == "build" and loop.config.metric and not goes_on else 1


def enter(step: Step, attempt: Attempt) -> None:
    """Takes in a delivered attempt, and asks for its commits if they can still win."""
    turn, race, is_empty = attempt.turn, step.loop.race, attempt.facts.head == attempt.turn.sha
    assert race and turn.racer
    race.entrants[turn.racer] = Entrant(
        answer=attempt.answer,
        landing=attempt.landing,
        is_empty=is_empty,
        left_out=attempt.left_out[:60],
        patch=attempt.patch,
        cut_off_by=attempt.cut_off_by,
    )
    if is_empty or attempt.landing.failed:
        settle(step, turn)
    else:
        turn.landing = attempt.landing
        instruct(step, turn, Instruction(action="keep", head=attempt.facts.head), [])


def kept(step: Step, turn: Turn, carry: Carry | None) -> None:
    """Makes the attempt a finalist. From now on the race does not wait long for a builder that has not begun."""
    loop = step.loop
    assert loop.race and turn.racer
    if carry is None:
        fail(step, turn, Failure(kind="lost", detail="Its job did not hand in its commits."))
        return
    settle(step, turn)
    loop.race.entrants[turn.racer].carry = carry
    for other in loop.racers:
        if not (other.landing or other.redeliveries):
            set_deadline(step, other, GRACE_SECONDS)


def wind_up(step: Step) -> None:
    """Ends a race that is not to be measured. If every attempt failed, the last has left a retry or a halt."""
    loop, race = step.loop, step.loop.race
    if race is None or (not loop.over and (loop.racers or (race.finalists and not race.interrupted))):
        return
    if race.interrupted and not loop.over:
        for number, carry in race.finalists.items():
            unfinished.keep(loop, carry, number)
        retry_round(loop)
    elif race.has_results and not loop.over:
        _decide(step, race, Result())
    loop.race = None


def measured(step: Step, turn: Turn, answer: None, result: Result) -> None:
    race, step.loop.race = step.loop.race, None
    assert race
    settle(step, turn)
    _decide(step, race, result)


def _decide(step: Step, race: Race, result: Result) -> None:
    loop, number = step.loop, _winner(step.loop, race, result)
    best.follow_the_config(loop)
    losers = [_loser(loop, race, each, result) for each in range(1, race.size + 1) if each != number]
    loop.oracles.losers += losers
    step.record(journal.RaceDecided(winner=number, attempts=race.size))
    if number is None:
        why = note("search.no_winner", faults=[_fault(race, each, result) for each in losers if each.result == "wrong"])
        build.turn_back(
            step, (loop.rejection or Rejection()).model_copy(update={"note": why, "attempts": {}}), ["race"]
        )
    else:
        _adopt(step, number, race.entrants[number])


def _winner(loop: Loop, race: Race, result: Result) -> int | None:
    """The finalist with the best number among those that pass `verify`, or fail only what the base does.

    With none, an attempt that changed nothing stands for the round, since it may have a question or be blocked.
    """
    ran = {number: result.entrants[number] for number in race.finalists if number in result.entrants}
    fit = [number for number, failed in ran.items() if all(run.fails_on_base for run in failed)]
    passed = [str(number) for number in fit if not ran[number]]
    if loop.config.metric and (first := leader(loop.config.metric, result.samples, passed)):
        return int(first)
    empty = [number for number, each in sorted(race.entrants.items()) if each.out_as == "empty"]
    empty.sort(key=lambda number: not _needs_a_person(race.entrants[number]))
    return next(iter(sorted(fit, key=lambda number: len(ran[number])) + empty), None)


def _needs_a_person(entrant: Entrant) -> bool:
    return bool(entrant.patch or (entrant.answer and (entrant.answer.blocked or entrant.answer.questions)))


def _adopt(step: Step, number: int, winner: Entrant) -> None:
    loop, current = step.loop, step.loop.rounds[-1]
    current.winner, current.left_out = number, winner.left_out
    current.answer, current.cut_off_by = winner.answer, winner.cut_off_by
    current.tree_is = "unchanged" if winner.is_empty else "new"
    proposal.take(step, winner.patch, winner.answer)
    if winner.carry:
        loop.rejection = Rejection(carry=winner.carry, ci=loop.rejection.ci if loop.rejection else [])
        loop.retry = PendingTurn(task="replay")
    else:
        loop.tip = loop.tip.measured(winner.landing)
        build.close_round(step, winner.landing)


def _loser(loop: Loop, race: Race, number: int, result: Result) -> Loser:
    entrant = race.entrants.get(number)
    loser = Loser(round=loop.round, attempt=number, result="failed")
    if entrant is None:
        return loser
    loser = loser.replace(idea=clip(entrant.answer.objective, 200) if entrant.answer else "")
    if entrant.out_as:
        return loser.replace(result=entrant.out_as, why=", ".join(each.gate for each in entrant.landing.failed))
    if failed := _failed_runs(number, result):
        return loser.replace(result="wrong", why=clip(failed[0].command, 200))
    return (
        loser.replace(result="lost", samples=result.samples.get(str(number), []))
        if number in result.entrants
        else loser
    )


def _failed_runs(number: int, result: Result) -> list[CommandRun]:
    return sorted(result.entrants.get(number, []), key=lambda run: run.fails_on_base)


def _fault(race: Race, loser: Loser, result: Result) -> dict[str, object]:
    """What the next builders need to know of an attempt that was wrong."""
    said = [each.reason for each in race.entrants[loser.attempt].landing.failed]
    said += [run.log for run in _failed_runs(loser.attempt, result)]
    return {"attempt": loser.attempt, "why": loser.why, "log": tail(said[0], 1000)}
