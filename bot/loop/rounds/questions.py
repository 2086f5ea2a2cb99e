"""Questions that an agent cannot settle, and the answers that people give."""

from bot.loop.model import journal
from bot.loop.model.note import note
from bot.loop.model.records import Question
from bot.loop.model.state import Loop
from bot.loop.model.step import Refusal, Step
from bot.loop.parse.comments import AGAIN, QUESTION
from gates.text.markdown import fenced_lines


def take(step: Step, texts: list[str], asked_by: str) -> None:
    """Records an agent's questions. A question that was asked before does not stop the loop again."""
    questions = step.loop.questions
    for text in (text.strip() for text in texts):
        if text and all(text.casefold() != old.text.casefold() for old in questions):
            questions.append(Question(id=f"Q-{len(questions) + 1}", text=text, asked_by=asked_by, asked_at=step.now))
            step.record(journal.Asked(id=questions[-1].id, asked_by=asked_by))


def take_answers(step: Step, said: str) -> None:
    """Records a maintainer's answers. With no id, the text answers every open question."""
    loop, waiting = step.loop, [each.id for each in step.loop.open_questions]
    for id, text in _answers(loop, said).items():
        targets = [each for each in loop.questions if each.id == id] if id else loop.open_questions
        if not targets:
            raise Refusal(note("replies.no_such_question", open=waiting))
        if not text:
            raise Refusal(note("replies.empty_answer", id=targets[0].id))
        for question in targets:
            question.answer, question.answered_by = text, step.sender
            step.record(journal.Answered(id=question.id, by=step.sender))


def _answers(loop: Loop, text: str) -> dict[str, str]:
    """The text's answers, by question. One comment may answer several, each on a line that starts with its id."""
    id, given, fenced = "", dict[str, list[str]](), fenced_lines(text, unclosed=False)
    for number, line in enumerate(text.split("\n"), 1):
        named = None if number in fenced else QUESTION.match(line.removeprefix(AGAIN))
        if named and (number == 1 or line.startswith(AGAIN) or not _is_a_mention(loop, named[0], f"Q-{named[1]}")):
            id, line = f"Q-{named[1]}", named.string[named.end() :]
        given.setdefault(id, []).append(line)
    return {id: "\n".join(lines).strip() for id, lines in given.items()}


def _is_a_mention(loop: Loop, written: str, id: str) -> bool:
    """Whether the id begins a sentence and no answer, as a settled question or a quarter such as `Q4` may."""
    if any(each.id == id for each in loop.questions):
        return ":" not in written and all(each.id != id for each in loop.open_questions)
    return "-" not in written
