"""Turns that only read: `verify` first where the task has it, then the agent on a copy of its own."""

from contextlib import closing

from action.agents.ask import ask
from action.agents.trusted_program import with_trusted_program
from action.git.checkout import Checkout
from action.measure.diff_facts import measure
from action.tasks import briefing
from action.tasks.suspects import noticed, show_every_diff
from action.tasks.turn import TurnContext
from action.tasks.verify import Prepared, consult, failed_setup
from gates.protocol.diff import DiffFacts
from gates.protocol.result import CommandRun, Report
from gates.protocol.tasks import TASKS
from gates.protocol.wording import Wording, filled
from gates.rules import unmended


def review(turn: TurnContext) -> None:
    order = turn.order
    facts = measure(turn.store, order, order.sha) if TASKS[order.task].verifies else None
    if facts:
        if unmended(facts, order.config, order.flagged):
            return
        with closing(Prepared(turn)) as copy:
            consult(turn, copy)
    if turn.report.unfit_for_review or turn.order.agent is None or (facts and _is_cleared(turn, facts)):
        return
    with turn.checkout("reviewer", [turn.order.trusted_sha]) as checkout:
        show_every_diff(checkout)
        prompt = briefing.for_reviewer(turn, checkout) + (noticed(order, facts) if facts else "")
        session = with_trusted_program(turn.session(checkout))
        turn.report.answer = ask(session, prompt + _measured(order.wording, turn.report))


def verify(checkout: Checkout) -> list[CommandRun]:
    return failed_setup(checkout) or checkout.shell(checkout.order.config.verify)


def _measured(words: Wording, report: Report) -> str:
    """What the app could not know when it wrote the prompt."""
    facts = [filled(words.fails_on_base, **dict(run)) for run in report.failed_commands]
    readings = [(words.metric, report.metric), (words.base_metric, report.base_metric)]
    facts += [filled(text, value=f"{value:.10g}") for text, value in readings if value is not None]
    return "\n\n".join(["", words.measured, *facts]) if facts else ""


def _is_cleared(turn: TurnContext, facts: DiffFacts) -> bool:
    """A clean merge of the base that leaves the diff the same is not worth a model call."""
    cleared = turn.order.cleared
    if cleared is None or turn.report.failed_commands:
        return False
    return (facts.clean_merge_of, facts.patch_id) == (cleared.head, cleared.patch_id)
