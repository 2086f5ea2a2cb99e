"""Questions for a model: a maintainer's `/humanize ask`, and the plan's `analyze` tasks."""

import re

from bot.loop.model import journal
from bot.loop.model.effects import Reply
from bot.loop.model.events import Commanded
from bot.loop.model.note import note
from bot.loop.model.planning import Place
from bot.loop.model.state import Loop
from bot.loop.model.step import Refusal, Step
from bot.loop.model.turn import AnalyzeData, AskData, PendingTurn, Turn
from bot.loop.turns import budget, preflight
from bot.loop.turns.turn import settle, start
from gates.config.keys import VENDORS
from gates.plan import PlanTask
from gates.plan.answers import AnalyzeAnswer, AskAnswer
from gates.protocol.result import Result
from gates.text.safe import clip

ASKS_AT_ONCE = 3
ANALYSES, ANALYSIS_CHARS = 20, 8000
_NAMED = re.compile(rf"[\[`@]?({'|'.join(VENDORS)})[\]`]?(?:[\s:：,，]+|$)", re.IGNORECASE)


def ask(step: Step, command: Commanded) -> None:
    loop, text = step.loop, command.text
    named = _NAMED.match(text)
    question = command.with_above(text[named.end() :] if named else text)
    if not question:
        raise Refusal(note("planning.empty_question"))
    if len(loop.planning.asking) >= ASKS_AT_ONCE:
        raise Refusal(note("planning.too_many_questions", limit=ASKS_AT_ONCE))
    if loop.obstacle or not loop.approved:  # an approved loop's config is frozen
        preflight.load_config(step)
    preflight.require_approver(loop.config, step.sender)
    agent = named[1].lower() if named else None
    data = AskData(question=question, agent=agent, finding=step.thread_finding, path=command.path, line=command.line)
    pending = PendingTurn(task="ask", data=data)
    preflight.require_no_exposure(step, pending.kind)
    if limit := budget.limit_reached(loop, pending):
        raise Refusal(limit[1])
    loop.planning.asking[start(step, pending).id] = Place(number=command.number or loop.number, thread=command.thread)


def answered(step: Step, turn: Turn, answer: AskAnswer, result: Result) -> None:
    settle(step, turn)
    agent = step.loop.config.agent_for("reviewer", turn.data.agent)
    assert agent
    said = note("planning.answer", question=turn.data_as(AskData).question, by=agent.label, answer=answer.answer)
    place = step.loop.planning.asking.pop(turn.id)
    step.do(Reply(number=place.number, thread=place.thread, note=said))


def report_failures(step: Step) -> None:
    """Tells whoever asked that their question's turn has failed. Such a turn is not tried again."""
    asking = step.loop.planning.asking
    failures = {each.order: each for each in journal.Failed.among(step.effects)}
    for order in [order for order in asking if order not in step.loop.turns]:
        place = asking.pop(order)
        if failure := failures.get(order):
            said = note("planning.no_answer", kind=failure.kind, detail=failure.detail)
            step.do(Reply(number=place.number, thread=place.thread, note=said))


def analyses_due(loop: Loop) -> list[PlanTask]:
    """The plan's `analyze` tasks that can run now. A task that depends on code waits until some has been pushed."""
    tasks = loop.approved.plan.tasks if loop.approved and not loop.config.quick else []
    waits = set() if loop.pushed else {task.id for task in tasks if task.tag != "analyze"}
    for task in tasks:
        if waits.intersection(task.depends_on):
            waits.add(task.id)
    tagged = [task for task in tasks if task.tag == "analyze"][:ANALYSES]
    return [task for task in tagged if task.id not in waits and task.text not in loop.planning.analyses]


def analyze(step: Step, tasks: list[PlanTask]) -> None:
    step.loop.planning.analyses |= {task.text: None for task in tasks}
    start(step, PendingTurn(task="analyze", data=AnalyzeData(tasks={task.id: task.text for task in tasks})))


def analyzed(step: Step, turn: Turn, answer: AnalyzeAnswer, result: Result) -> None:
    settle(step, turn)
    asked = {id.casefold(): text for id, text in turn.data_as(AnalyzeData).tasks.items()}
    for analysis in answer.analyses:
        if text := asked.get(analysis.task.strip().casefold()):
            step.loop.planning.analyses[text] = clip(analysis.answer, ANALYSIS_CHARS)
