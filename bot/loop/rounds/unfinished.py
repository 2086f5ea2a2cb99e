"""A round that was cut off or interrupted. Unless it counts as progress, its commits are kept for the next try."""

from bot.loop.model import journal
from bot.loop.model.effects import CancelRun, Instruct
from bot.loop.model.note import note
from bot.loop.model.records import Diff, Limit, Rejection
from bot.loop.model.state import Loop
from bot.loop.model.step import Step
from bot.loop.model.turn import Landing, Turn
from bot.loop.turns.turn import instruct, retry, retry_round, settle
from gates.protocol.diff import DiffFacts
from gates.protocol.order import Carry, Instruction
from gates.protocol.result import Failure, Result


def cut_off_with_progress(loop: Loop, turn: Turn, result: Result) -> Limit | None:
    """The limit that ended a builder's turn, if it left code that the loop has not had before.

    Half a simplifying pass is no progress, since it could only be reverted.
    """
    facts, kind = result.facts, result.failure and result.failure.kind
    if facts is None or facts.commits_hold_a_secret or turn.task not in ("build", "fix"):
        return None
    has_new_patch = result.patch not in (None, loop.proposal and loop.proposal.patch)
    is_new = has_new_patch or facts.tree not in (facts.start_tree, *loop.progress.trees)
    return kind if is_new and (kind == "timeout" or kind == "allowance") else None


def save(step: Step, turn: Turn, facts: DiffFacts | None) -> None:
    if facts and turn.kind.is_round and _has_work_to_keep(turn, facts):
        step.do(Instruct(order=turn.id, instruction=Instruction(action="keep", head=facts.head)))
        keep(step.loop, Carry(order=turn.id, start=turn.sha, head=facts.head))


def interrupt(step: Step) -> bool:
    """Stops the builders at work, so that their round starts again with a new prompt. False if none is at work."""
    loop = step.loop
    awaited = loop.racers or filter(None, [loop.turn])
    at_work = [turn for turn in awaited if turn.kind.is_round and not (turn.landing or turn.stranded)]
    if loop.race and at_work:
        loop.race.interrupted = True
    for turn in at_work:
        step.record(journal.Interrupted(order=turn.id))
        if turn.run_id is None:
            step.supersede(turn)
            retry(step, turn, attempt=turn.attempt)
        elif not turn.interrupted:
            turn.interrupted = True
            step.do(CancelRun(run_id=turn.run_id))  # its job still saves and delivers what there is
    return bool(at_work)


def interrupted(step: Step, turn: Turn, facts: DiffFacts | None) -> None:
    """Keeps an interrupted round's commits for its next try. Any answer is dropped: it was given without the note."""
    if facts and _has_work_to_keep(turn, facts):
        turn.landing = Landing(**dict(Diff.of(facts)))
        instruct(step, turn, Instruction(action="keep", head=facts.head), [])
    else:
        start_again(step, turn, None)


def start_again(step: Step, turn: Turn, carry: Carry | None) -> None:
    settle(step, turn)
    if carry:
        keep(step.loop, carry, turn.racer)
    retry(step, turn, attempt=turn.attempt)


def expired(step: Step, turn: Turn, failure: Failure) -> None:
    """Has the round built again, since its kept commits are gone. No model was called, so no retry is spent."""
    loop = step.loop
    assert loop.rejection
    settle(step, turn)
    step.record(journal.Failed(order=turn.id, task=turn.task, kind=failure.kind, detail=failure.detail))
    step.reply(note("recovery.expired", round=turn.round))
    if turn.task == "replay":
        loop.rejection = Rejection(note=note("recovery.never_pushed"))
        loop.rounds[-1].answer = None
        retry_round(loop)
    else:
        loop.rejection.carry = None
        retry(step, turn, attempt=turn.attempt)


def _has_work_to_keep(turn: Turn, facts: DiffFacts) -> bool:
    return facts.head != turn.sha and not facts.commits_hold_a_secret


def keep(loop: Loop, carry: Carry, racer: int | None = None) -> None:
    """Hands the commits to the round's next try, or to that attempt of it."""
    loop.rejection = loop.rejection or Rejection()
    if racer:
        loop.rejection.attempts[racer] = carry
    else:
        loop.rejection.carry = carry
