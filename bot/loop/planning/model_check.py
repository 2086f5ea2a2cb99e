"""Checks that the models answer. No builder is paid until the reviewer's model has answered once."""

from bot.loop.model import journal
from bot.loop.model.note import note
from bot.loop.model.state import Loop
from bot.loop.model.step import Step
from bot.loop.model.turn import PendingTurn, Turn
from bot.loop.planning import work
from bot.loop.turns.turn import settle, start
from gates.protocol.result import Result
from gates.protocol.tasks import TASKS

TRANSIENT = ("rate_limit", "quota", "allowance", "lost")  # they say nothing against the model or the key


def delays(step: Step, pending: PendingTurn) -> bool:
    """Whether a builder must wait for the reviewer's model to answer. Starts a `probe` turn if none is under way."""
    loop = step.loop
    if pending.kind.role != "builder" or not _is_unproven(loop):
        return False
    if not work.running(loop, ("probe",)):
        start(step, PendingTurn(task="probe"))
    return True


def answered(step: Step, turn: Turn, answer: None, result: Result) -> None:
    settle(step, turn)
    step.loop.planning.proven = step.loop.config.reviewer.label


def note_small_model(step: Step, turn: Turn, result: Result) -> None:
    """Notes whether the builder's small model was refused. No turn fails of that, so nothing else would show it."""
    if result.failure or not turn.kind.is_round:  # the failure may have the same cause, such as the key
        return
    planning = step.loop.planning
    model = step.loop.config.builder.cheaper.model if result.small_model_refused else ""
    if model and model != planning.refused_small_model:
        step.record(journal.SmallModelRefused(model=model))
    planning.refused_small_model = model


def follow(step: Step) -> None:
    """Records whether the reviewer's model answered in this event, and halts if a `probe` turn failed for good."""
    loop, planning = step.loop, step.loop.planning
    if planning.proven is None and step.facts.setup and step.facts.setup.can_probe:
        planning.proven = ""
    if not _is_unproven(loop):
        return
    failures = {each.order: each for each in journal.Failed.among(step.effects)}
    for charged in journal.Charged.among(step.effects):
        its_own = TASKS[charged.task].role == "reviewer" and charged.task != "ask"  # which may name another agent
        if its_own and charged.usage.tokens and charged.order not in failures:
            planning.proven = loop.config.reviewer.label
    for failed in failures.values():
        if failed.task == "probe" and not loop.halt:
            _failed(step, failed)


def _failed(step: Step, failed: journal.Failed) -> None:
    loop, result = step.loop, step.facts.order.result if step.facts.order else None
    if failed.kind in TRANSIENT and not (result and result.failure and result.failure.lasting):
        loop.planning.proven = loop.config.reviewer.label  # the review will wait that out, as any turn does
    else:
        run = loop.runs.get(failed.order)
        failure = {"kind": failed.kind, "detail": failed.detail}
        why = note("halts.unproven", agent=loop.config.reviewer.label, failure=failure, url=run and run.url)
        step.halt("blocked", why, cause="silent_reviewer")


def _is_unproven(loop: Loop) -> bool:
    reviewer = loop.config.reviewer
    return reviewer.agent != "command" and loop.planning.proven not in (None, reviewer.label)
