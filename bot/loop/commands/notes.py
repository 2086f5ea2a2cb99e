"""What writers say that is no finding: `/humanize note`, and words beside a command."""

import re

from bot.loop.model import journal
from bot.loop.model.effects import Reply
from bot.loop.model.events import Commanded
from bot.loop.model.note import Note, note
from bot.loop.model.records import Guidance
from bot.loop.model.step import FlagRefusal, Refusal, Step
from bot.loop.parse.flags import TAKE_FLAGS, leading_flags, read_as_text, without_flags
from bot.loop.parse.ids import ids_to_adopt, mentioned_ids
from bot.loop.rounds import unfinished
from bot.loop.series import lead
from bot.loop.turns import preflight
from gates.text.safe import clip

KEPT, CHARS = 40, 8000  # what a prompt holds, of notes and of plain comments each
READ_ABOVE = ("fix", "waive", "defer", "decline", "ask", "note")  # these take the words above them as their own
TAKE_NO_WORDS = ("status", "help", "adopt")


def give(step: Step, command: Commanded) -> None:
    flags, text = leading_flags(command.text, "note")
    if not (text := command.with_above(text)):
        raise Refusal(note("guidance.empty"))
    keep(step, step.sender, text)
    restarts = "now" in flags and (lead.interrupt(step.loop) or unfinished.interrupt(step))
    step.reply(note("guidance.taken", restarts=restarts, now="now" in flags))


def beside(step: Step, command: Commanded, was_approved: bool) -> None:
    """Keeps as a note the words that a command had no use for, or has the reply say that they were not used."""
    loop, text = step.loop, _spare_words(command, was_approved)
    if text and not preflight.is_approver(loop.config, step.sender):
        turn_down(step)
    elif text:
        keep(step, step.sender, text)
        if command.name == "resume" and loop.waiting_for in ("answer", "ruling", "patch"):  # they may be meant as that
            step.reply(note("guidance.taken", restarts=False, now=False))
    if command.name in TAKE_NO_WORDS and re.search(r"\w", ids_to_adopt(command.text)[1]):
        _add_to_reply(step, note("guidance.unused", over=loop.over))


def name_what_was_left(step: Step, command: Commanded) -> None:
    """Names in the reply each id and flag of an obeyed command that it did not act on."""
    loop, kinds = step.loop, (journal.Ruled, journal.Answered, journal.Adopted)
    done = [entry.id for kind in kinds for entry in kind.among(step.effects)]
    decisions = loop.proposed.plan.decisions if loop.proposed else []
    known = {
        each.id for group in (loop.findings, loop.questions, decisions, loop.postmortem.suggestions) for each in group
    }
    left = [id for id in mentioned_ids(command.text) if done and id in known and id not in done]
    left += [f"--{name}" for name in read_as_text(command.name, command.rest, command.more)]
    if left:
        _add_to_reply(step, note("replies.read_as_text", done=done, left=list(dict.fromkeys(left))))


def refuse(step: Step, command: Commanded, refusal: Refusal) -> None:
    """Replies with the refusal. A refusal drops the whole comment, and says so if there was more to it."""
    step.reply(refusal.why)
    if isinstance(refusal, FlagRefusal) or step.loop.over:
        return
    if _spare_words(command, step.loop.approved is not None):
        _add_to_reply(step, note("guidance.unused", over=False))


def _spare_words(command: Commanded, was_approved: bool) -> str:
    """The words that the command has no use for. Before approval, those above it are among the issue's comments."""
    above = command.above if was_approved and command.name not in READ_ABOVE else ""
    after = f"{without_flags(command.rest)}\n{command.more}".strip() if command.name in TAKE_FLAGS else ""
    return f"{above}\n\n{command.text if command.name == 'pause' else after}".strip()


def _add_to_reply(step: Step, more: Note) -> None:
    if step.effects and isinstance(last := step.effects[-1], Reply):
        step.effects[-1] = last.model_copy(update={"note": note("replies.both", first=last.note, second=more)})
    else:
        step.reply(more)


def take_unheard(step: Step, plan: str) -> None:
    """Makes notes of the comments that the approved plan lacks, as the request for approval said."""
    step.loop.said = step.facts.additions  # as they are now, since one may have been edited or deleted
    for each in step.loop.unheard(plan):
        if preflight.is_approver(step.loop.config, each.by):
            keep(step, each.by, each.text, each.id)
    step.loop.said = []


def keep(step: Step, by: str, text: str, comment: int | None = None) -> bool:
    """Adds a note. False if that comment is a note already."""
    loop = step.loop
    if comment and any(each.comment == comment for each in loop.guidance):
        return False
    number = loop.guidance[-1].number + 1 if loop.guidance else 1
    new = Guidance(number=number, by=by, text=clip(text, CHARS), comment=comment, round=loop.round, halts=loop.halts)
    loop.guidance = before = [*loop.guidance, new]
    loop.guidance = loop.latest_notes(KEPT)
    for dropped in (each for each in before if not each.comment and each not in loop.guidance):
        step.reply(note("guidance.dropped", dropped=dropped, kept=KEPT))
    step.record(journal.Noted(by=by, text=clip(text, 500)))
    return True


def turn_down(step: Step) -> None:
    """Tells the sender, once, that they are no approver. They may only be talking to their colleagues."""
    if step.sender not in step.loop.turned_down:
        step.loop.turned_down.append(step.sender)
        step.reply(note("guidance.not_an_approver", login=step.sender, approvers=step.loop.config.approvers))
