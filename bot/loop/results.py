"""A job's result: paid for, checked against its order, and passed to the task that it belongs to."""

from pydantic import ValidationError

from bot.loop import postmortem
from bot.loop.model.step import ResultHandler, Step
from bot.loop.model.turn import Turn
from bot.loop.planning import flow as planning
from bot.loop.planning import model_check
from bot.loop.rounds import build, merge_base, proposal, race, review, unfinished
from bot.loop.rounds.attempt import judge_attempt
from bot.loop.turns.turn import charge, fail, settle
from gates.model import Model
from gates.protocol.answers import BuildAnswer
from gates.protocol.result import REFUSALS_KEPT, Failure, Result
from gates.protocol.tasks import TaskName

RESULT_HANDLERS: dict[TaskName, ResultHandler] = {
    **planning.RESULT_HANDLERS,
    "build": build.delivered,
    "fix": build.delivered,
    "finalize": build.delivered,
    "postmortem": postmortem.delivered,
    "revert": build.delivered,
    "merge": build.delivered,
    "replay": build.delivered,
    "race": race.measured,
    "review": review.delivered,
    "alignment": review.delivered,
    "code_review": review.delivered,
    "patch_review": proposal.read,
}


def delivered(step: Step, turn: Turn) -> None:
    result = step.facts.order.result if step.facts.order else None
    if result is None or turn.landing:
        return
    charge(step, turn, result.usage)
    _note_refusals(step, result)
    if turn.superseded:
        settle(step, turn)
        return
    if turn.interrupted:
        unfinished.interrupted(step, turn, result.facts)
        return
    model_check.note_small_model(step, turn, result)
    failure = result.failure or _incomplete(turn, result)
    if not result.failure and review.turned_back(step, turn, result):
        return
    if not failure and merge_base.spared_review(step, turn, result):
        return
    answer = failure or _answer(turn, result)
    if failure and failure.kind == "expired" and turn.racer and step.loop.rejection:
        step.loop.rejection.attempts.pop(turn.racer, None)
    adopt = race.enter if turn.racer else build.adopt
    if limit := unfinished.cut_off_with_progress(step.loop, turn, result):
        adopt(step, build.cut_off(step, turn, limit, result))
    elif isinstance(answer, Failure) and step.loop.races_on_without(turn):
        fail(step, turn, answer)
    elif isinstance(answer, Failure):
        unfinished.save(step, turn, result.facts)
        _failed(step, turn, answer, result)
    elif turn.racer and isinstance(answer, BuildAnswer):
        adopt(step, judge_attempt(step.loop, turn, answer, result))
    else:
        RESULT_HANDLERS[turn.task](step, turn, answer, result)


def _note_refusals(step: Step, result: Result) -> None:
    network, learned = step.loop.network, result.learned.hosts if result.learned else []
    entries = dict.fromkeys([*result.refused, *network.entries])
    network.entries = [each for each in entries if each not in learned][:REFUSALS_KEPT]
    if result.failure and result.failure.kind == "network":
        network.halted_for = list(dict.fromkeys([*result.refused, *network.halted_for]))[: 5 * REFUSALS_KEPT]


def _failed(step: Step, turn: Turn, failure: Failure, result: Result) -> None:
    if failure.kind == "too_large" and turn.kind.is_round:
        settle(step, turn)
        if isinstance(answer := _answer(turn, result), BuildAnswer):  # for its memo
            step.loop.rounds[-1].answer = answer
        build.too_large(step, failure.detail, step.loop.rejection.carry if step.loop.rejection else None)
    elif failure.kind == "expired" and step.loop.rejection and step.loop.rejection.carry:
        unfinished.expired(step, turn, failure)
    else:
        fail(step, turn, failure)


def _incomplete(turn: Turn, result: Result) -> Failure | None:
    task = turn.kind
    if task.measures and result.facts is None:
        return Failure(kind="malformed", detail="The job measured no diff.")
    if task.verifies and result.verify is None:
        return Failure(kind="malformed", detail="The job did not run `verify`.")
    if not task.writes and result.facts and result.facts.head != turn.sha:
        return Failure(kind="malformed", detail="The job looked at another commit than the order named.")
    return None


def _answer(turn: Turn, result: Result) -> Model | Failure | None:
    task = turn.kind
    if task.answer is None or (task.verifies and result.unfit_for_review):
        return None
    try:
        return task.answer.model_validate(result.answer)
    except ValidationError:
        return Failure(kind="malformed", detail="The answer does not fit the schema.")
