"""Where planning joins the rest of the loop."""

from bot.loop.model.events import Commanded, Labelled
from bot.loop.model.step import Refusal, ResultHandler, Step
from bot.loop.model.turn import PendingTurn, QuizData
from bot.loop.planning import ask, decisions, idea, model_check, plan, quiz, refine, work
from bot.loop.rounds import questions
from bot.loop.turns import turn
from gates.protocol.tasks import TaskName

COMMANDS = {"idea": idea.idea, "plan": plan.plan, "refine": refine.refine, "ask": ask.ask}
READ_ADDITIONS = ("idea", "plan", "refine")
RESULT_HANDLERS: dict[TaskName, ResultHandler] = {
    "idea": idea.explored,
    "critique": plan.critiqued,
    "plan": plan.drafted,
    "challenge": plan.challenged,
    "revise": plan.drafted,
    "refine": refine.refined,
    "quiz": quiz.checked,
    "ask": ask.answered,
    "analyze": ask.analyzed,
    "probe": model_check.answered,
}


def answer(step: Step, command: Commanded) -> None:
    """Routes `answer` to the quiz, the plan's decisions or the agents' questions."""
    text = command.text
    if step.loop.planning.quiz:
        quiz.answer(step, step.loop.planning.quiz, text)
    elif decisions.is_meant(step, text):
        decisions.answer(step, text)
    else:
        questions.take_answers(step, text)


def proceed(step: Step) -> None:
    """Moves planning on after an event, before the next turn starts."""
    loop, planning = step.loop, step.loop.planning
    ask.report_failures(step)
    if loop.over:
        planning.work = planning.unwritten = planning.quiz = None
        return
    model_check.follow(step)
    if planning.quiz and (loop.proposed or step.now >= planning.quiz.until):
        planning.quiz = None
    if isinstance(step.event, Labelled) and not step.event.by_template:
        _plan_if_there_is_none(step)
    idle = not (loop.retry or planning.next_step or planning.unwritten or work.running(loop, work.TASKS))
    if planning.work and planning.work.candidate and idle:
        plan.finish(step)
    if planning.unwritten and step.facts.issue:
        work.write_to_issue(step, planning.unwritten, step.facts.issue.body)


def delays(step: Step, pending: PendingTurn) -> bool:
    return _awaits_advice(step, pending) or model_check.delays(step, pending)


def _awaits_advice(step: Step, pending: PendingTurn) -> bool:
    """Whether the builder must wait for the quiz or an analysis. Starts whichever is due, and tries each once."""
    loop = step.loop
    if not pending.kind.is_round or pending.task == "finalize" or not loop.approved:
        return False
    if work.running(loop, ("quiz", "analyze")):
        return True
    if quiz.is_due(loop):
        loop.planning.checked = loop.approved.digest
        loop.planning.objection = None
        turn.start(step, PendingTurn(task="quiz", data=QuizData(plan=loop.approved.digest)))
    elif due := ask.analyses_due(loop):
        ask.analyze(step, due)
    return bool(work.running(loop, ("quiz", "analyze")))


def _plan_if_there_is_none(step: Step) -> None:
    loop = step.loop
    if loop.approved or loop.obstacle or loop.phase == "planning" or not loop.proposed or loop.proposed.plan.attempted:
        return
    try:
        plan.start(step)
    except Refusal as refusal:
        step.reply(refusal.why)
