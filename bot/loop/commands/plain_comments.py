"""A writer's comment with no command in it: an answer, a command out of place, or a note."""

from collections.abc import Callable

from bot.loop.commands import notes, obey
from bot.loop.model.events import Commented
from bot.loop.model.facts import Addition
from bot.loop.model.note import Note, note
from bot.loop.model.step import Refusal, Step
from bot.loop.parse.comments import QUESTION, misplaced_command
from bot.loop.planning import decisions, quiz
from bot.loop.rounds import questions
from bot.loop.turns import preflight
from gates.plan.spelling import answered_decision


def commented(step: Step, comment: Commented) -> None:
    loop = step.loop
    if loop.over:
        return
    is_approver = preflight.is_approver(loop.config, step.sender)
    meant = misplaced_command(comment.text)
    misplaced = meant in obey.COMMANDS
    if misplaced:
        step.reply(note("replies.misplaced_command", name=meant))
    elif is_approver and (_answers(step, comment) or _decides(step, comment) or _takes_the_quiz(step, comment)):
        return
    if not loop.approved:
        others = [each for each in loop.said if each.id != comment.comment]
        loop.said = [*others, Addition(id=comment.comment, by=step.sender, text=comment.text)]
    elif not is_approver:
        notes.turn_down(step)
    else:
        moment = (step.sender, loop.round, loop.halts)
        told = any(each.comment and (each.by, each.round, each.halts) == moment for each in loop.guidance)
        is_new = notes.keep(step, step.sender, comment.text, comment.comment)
        if is_new and not misplaced and (loop.open_questions or not told):
            step.reply(note("guidance.taken", restarts=False, now=False))


def _answers(step: Step, comment: Commented) -> bool:
    """Takes the comment as an answer if it names its question, or only one is open. False if it is to a colleague."""
    waiting = step.loop.open_questions if not step.loop.options.builder_answers else []
    seen = all(each.asked_at and int(each.asked_at) <= comment.written_at for each in waiting)
    named = QUESTION.match(comment.text)
    meant = f"Q-{named[1]}" in [each.id for each in waiting] if named else len(waiting) == 1
    if not (seen and meant) or comment.text.startswith("@"):
        return False

    def take() -> Note:
        questions.take_answers(step, comment.text)
        return note("guidance.answered", ids=[each.id for each in waiting if each.answer])

    _reply_to(step, take)
    return True


def _decides(step: Step, comment: Commented) -> bool:
    """Takes the comment as a decision if it starts as `DEC-1: ...`, and says whether it did."""
    loop, named = step.loop, answered_decision(comment.text)
    pending = [each.id for each in loop.planning.undecided(loop.proposed.plan)] if loop.proposed else []
    if not (named and named.defines and named.id in pending) or comment.text.endswith(("?", "？")):
        return False

    def take() -> Note:
        decisions.answer(step, comment.text)
        loop.planning.heard.append(comment.comment)
        return note("guidance.answered", ids=[id for id in pending if id in loop.planning.outcomes])

    _reply_to(step, take)
    return True


def _takes_the_quiz(step: Step, comment: Commented) -> bool:
    if not ((asked := step.loop.planning.quiz) and quiz.is_only_picks(comment.text)):
        return False
    quiz.answer(step, asked, comment.text)
    return True


def _reply_to(step: Step, take: Callable[[], Note]) -> None:
    try:
        step.reply(take())
    except Refusal as refusal:
        step.reply(refusal.why)
