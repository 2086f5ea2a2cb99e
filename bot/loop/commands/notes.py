"""What writers say that is no finding: `/humanize note`, words beside a command, and plain comments."""

from bot.loop.model import journal
from bot.loop.model.events import Commanded, Commented
from bot.loop.model.note import note
from bot.loop.model.planning import Addition
from bot.loop.model.records import Guidance
from bot.loop.model.step import Refusal, Step
from bot.loop.parse.comments import QUESTION
from bot.loop.parse.flags import leading_flags, without_flags
from bot.loop.rounds import build, questions
from bot.loop.turns import preflight
from gates.text.safe import clip

KEPT, CHARS = 40, 8000  # what a prompt holds
TAKE_FLAGS = ("approve", "review", "resume")
READ_ABOVE = ("fix", "waive", "ask", "note")  # these take the words above them as their own


def give(step: Step, command: Commanded) -> None:
    flags, text = leading_flags(command.text, ["now"])
    if not (text := command.with_above(text)):
        raise Refusal(note("guidance.empty"))
    keep(step, step.sender, text)
    restarts = "now" in flags and build.interrupt(step)
    step.reply(note("guidance.taken", restarts=restarts, now="now" in flags))


def beside(step: Step, command: Commanded, was_approved: bool) -> None:
    """The words that a command had no use for. Before approval, those above it are among the issue's comments."""
    loop = step.loop
    above = command.above if was_approved and command.name not in READ_ABOVE else ""
    after = f"{without_flags(command.rest)}\n{command.more}".strip() if command.name in TAKE_FLAGS else ""
    after = command.text if command.name == "pause" else after
    if (text := f"{above}\n\n{after}".strip()) and preflight.is_approver(loop.config, step.sender):
        keep(step, step.sender, text)


def take_unheard(step: Step, plan: str) -> None:
    """At approval, the comments that the plan does not hold become notes, as the request for approval said."""
    step.loop.said = step.facts.additions  # as they are now, since one may have been edited or deleted
    for each in step.loop.unheard(plan):
        if preflight.is_approver(step.loop.config, each.by):
            keep(step, each.by, each.text, each.id)
    step.loop.said = []


def commented(step: Step, comment: Commented) -> None:
    loop = step.loop
    if loop.over:
        return
    if not loop.approved:
        others = [each for each in loop.said if each.id != comment.comment]
        loop.said = [*others, Addition(id=comment.comment, by=step.sender, text=comment.text)]
    elif not preflight.is_approver(loop.config, step.sender):
        _turn_down(step)
    elif not _answers(step, comment):
        moment = (step.sender, loop.round, loop.halts)
        told = any(each.comment and (each.by, each.round, each.halts) == moment for each in loop.guidance)
        if keep(step, step.sender, comment.text, comment.comment) and (loop.open_questions or not told):
            step.reply(note("guidance.taken", restarts=False, now=False))


def keep(step: Step, by: str, text: str, comment: int | None = None) -> bool:
    """False if that comment is a note already."""
    loop = step.loop
    if comment and any(each.comment == comment for each in loop.guidance):
        return False
    new = Guidance(by=by, text=clip(text, CHARS), comment=comment, round=loop.round, halts=loop.halts)
    loop.guidance = [*loop.guidance, new][-KEPT:]
    step.record(journal.Noted(by=by, text=clip(text, 500)))
    return True


def _answers(step: Step, comment: Commented) -> bool:
    """A reply to the only open question, or one that names its question. One that calls on a colleague is neither."""
    waiting = step.loop.open_questions if not step.loop.options.builder_answers else []
    seen = all(each.asked_at and int(each.asked_at) <= comment.written_at for each in waiting)
    named = QUESTION.match(comment.text)
    meant = f"Q-{named[1]}" in [each.id for each in waiting] if named else len(waiting) == 1
    if not (seen and meant) or comment.text.startswith("@"):
        return False
    try:
        questions.take_answers(step, comment.text)
    except Refusal as refusal:
        step.reply(refusal.why)
    else:
        step.reply(note("guidance.answered", ids=[each.id for each in waiting if each.answer]))
    return True


def _turn_down(step: Step) -> None:
    """Once for each person, since they may only be talking to their colleagues."""
    if step.sender not in step.loop.turned_down:
        step.loop.turned_down.append(step.sender)
        step.reply(note("guidance.not_an_approver", login=step.sender, approvers=step.loop.config.approvers))
