"""Between approval and the first build: the compliance check, and a quiz that advises and never blocks."""

import random
import re

from bot.loop.model import journal
from bot.loop.model.effects import Reply, Timer
from bot.loop.model.events import Commanded
from bot.loop.model.note import note
from bot.loop.model.planning import Choice, Quiz
from bot.loop.model.records import Base, Tip
from bot.loop.model.state import Loop
from bot.loop.model.step import Refusal, Step
from bot.loop.model.turn import QuizData, Turn
from bot.loop.planning import work
from bot.loop.turns import preflight
from bot.loop.turns.turn import settle
from gates.plan.answers import QuizAnswer, QuizQuestion
from gates.plan.spelling import fold
from gates.protocol.result import Result

MINUTES = 30  # for the maintainer to answer; then the build starts anyway
LETTERS = "ABCD"
_PICK = r"(?:Q?([12])\W{0,4})?([A-D])"
_PICKS = re.compile(rf"\W*(?:quiz\W+)?{_PICK}\W*(?:and\W+)?{_PICK}(?!\w)", re.IGNORECASE)


def is_due(loop: Loop) -> bool:
    first_time = loop.approved is not None and loop.planning.checked != loop.approved.digest
    return first_time and not (loop.rounds or loop.adopted or loop.part or loop.options.skip_quiz or loop.config.quick)


def checked(step: Step, turn: Turn, answer: QuizAnswer, result: Result) -> None:
    settle(step, turn)
    loop = step.loop
    if loop.proposed or loop.pushed or not loop.approved or loop.approved.digest != turn.data_as(QuizData).plan:
        return  # about a text that has since been edited, or that a person has begun to build
    if answer.compliance != "PASS":
        _send_back(step, answer)
    elif len(answer.questions) >= 2:
        choices = [shuffled(question, turn.id) for question in answer.questions[:2]]
        loop.planning.quiz = Quiz(choices=choices, summary=answer.summary, until=0)
        _wait(step, loop.planning.quiz)
        asked = [choice.model_dump(exclude={"right"}) for choice in choices]
        step.do(Reply(number=loop.number, note=note("planning.quiz", choices=asked, minutes=MINUTES)))


def shuffled(question: QuizQuestion, seed: str) -> Choice:
    """Shuffles the options. Code places the right option, since models favour some places."""
    options = [question.right, *question.wrong]
    order = random.Random(seed + question.question).sample(range(len(options)), len(options))
    return Choice(question=question.question, options=[options[at] for at in order], right=LETTERS[order.index(0)])


def is_only_picks(text: str) -> bool:
    return bool(_PICKS.match(fold(text))) and not after_picks(text)


def after_picks(text: str) -> str:
    picks = _PICKS.match(fold(text))
    return re.sub(r"^[\s.,;:!)*`-]*(?:\W*$)?", "", text[picks.end() :]) if picks else ""


def answer(step: Step, quiz: Quiz, text: str) -> None:
    picks = _PICKS.match(fold(text))
    if not picks:
        raise Refusal(note("planning.bad_picks"))
    given = [picks[4], picks[2]] if picks[1] == "2" else [picks[2], picks[4]]
    passed = [letter.upper() for letter in given] == [choice.right for choice in quiz.choices]
    step.record(journal.QuizTaken(by=step.sender, passed=passed))
    if passed or quiz.missed:
        step.loop.planning.quiz = None
        step.reply(note("planning.quiz_over", passed=passed))
    else:
        quiz.missed = True
        _wait(step, quiz)
        step.reply(note("planning.quiz_missed", quiz=quiz, minutes=MINUTES))


def skip(step: Step, command: Commanded) -> bool:
    """Calls off the quiz for an `approve` that has no new plan to approve, and says whether there was a quiz."""
    loop, checking = step.loop, work.running(step.loop, ("quiz",))
    if loop.proposed or not (checking or loop.planning.quiz):
        return False
    preflight.load_config(step, command.rest)
    if checking and not (loop.options.skip_quiz or loop.config.quick):
        raise Refusal(note("planning.still_checking"))
    for turn in checking:
        step.supersede(turn)
    loop.planning.quiz = None
    return True


def _wait(step: Step, quiz: Quiz) -> None:
    quiz.until = step.now + MINUTES * 60
    step.do(Timer(at=quiz.until))


def _send_back(step: Step, answer: QuizAnswer) -> None:
    """Returns the plan for approval. Nothing has been built, so the approval can simply be undone."""
    loop = step.loop
    assert loop.approved
    shown_at = (step.facts.issue and step.facts.issue.read_at) or step.now
    loop.proposed = loop.approved.model_copy(update={"approved_by": None, "shown_at": shown_at})
    loop.approved = None
    step.move("send_back")
    loop.base, loop.tip = Base(), Tip()
    loop.planning.objection = note("planning.not_compliant", verdict=answer.compliance, reason=answer.reason)
    step.record(journal.SentBack(verdict=answer.compliance))
    step.do(Reply(number=loop.number, note=loop.planning.objection))
