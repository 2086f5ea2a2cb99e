"""Turns that only read: `verify` first where the task has it, then the agent on a copy of its own."""

from contextlib import closing

from action.agents.ask import ask
from action.git.checkout import Checkout
from action.measure.diff_facts import measure
from action.tasks import briefing
from action.tasks.turn import TurnContext
from action.tasks.verify import Prepared, consult, failed_setup
from gates.protocol.result import CommandRun, Report
from gates.protocol.tasks import TASKS
from gates.protocol.wording import Wording, filled
from gates.rules import unmended


def review(turn: TurnContext) -> None:
    if TASKS[turn.order.task].verifies:
        if _is_unmended(turn):
            return
        with closing(Prepared(turn)) as copy:
            consult(turn, copy)
    if turn.report.unfit_for_review or turn.order.agent is None or _is_cleared(turn):
        return
    with turn.checkout("reviewer", [turn.order.trusted_sha]) as checkout:
        prompt = briefing.for_reviewer(turn, checkout)
        turn.report.answer = ask(turn.session(checkout), prompt + _measured(turn.order.wording, turn.report))


def verify(checkout: Checkout) -> list[CommandRun]:
    return failed_setup(checkout) or checkout.shell(checkout.order.config.verify)


def _measured(words: Wording, report: Report) -> str:
    """What the app could not know when it wrote the prompt."""
    facts = [filled(words.fails_on_base, **dict(run)) for run in report.failed_commands]
    readings = [(words.metric, report.metric), (words.base_metric, report.base_metric)]
    facts += [filled(text, value=f"{value:.10g}") for text, value in readings if value is not None]
    return "\n\n".join(["", words.measured, *facts]) if facts else ""


def _is_unmended(turn: TurnContext) -> bool:
    order = turn.order
    return bool(order.flagged and unmended(measure(turn.store, order, order.sha), order.config, order.flagged))


def _is_cleared(turn: TurnContext) -> bool:
    """A clean merge of the base that leaves the diff the same is not worth a model call."""
    cleared = turn.order.cleared
    if cleared is None or turn.report.failed_commands:
        return False
    facts = measure(turn.store, turn.order, turn.order.sha)
    return (facts.clean_merge_of, facts.patch_id) == (cleared.head, cleared.patch_id)
