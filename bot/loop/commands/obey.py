"""The comment commands, who handles each, and what every one of them must pass first."""

from collections.abc import Callable

from bot.loop import postmortem
from bot.loop.commands import approve, control, decline, defer, fix_waive, notes, review
from bot.loop.model import journal
from bot.loop.model.events import Commanded
from bot.loop.model.note import Note, note
from bot.loop.model.step import Refusal, Step
from bot.loop.parse import flags
from bot.loop.parse.comments import Command, cut_at_second
from bot.loop.planning import flow as planning
from bot.loop.planning import quiz
from bot.loop.series import lead
from bot.loop.turns import preflight
from gates.config.read import nearest


def _status(step: Step, command: Commanded) -> None:
    step.reply(note("replies.status"))


def _answer(step: Step, command: Commanded) -> None:
    if step.loop.planning.quiz and (words := quiz.after_picks(command.text)):
        notes.keep(step, step.sender, words)
    planning.answer(step, command)


def _help(step: Step, command: Commanded) -> None:
    step.reply(help_note())


COMMANDS: dict[str, Callable[[Step, Commanded], None]] = {
    **planning.COMMANDS,
    "approve": approve.approve,
    "answer": _answer,
    "note": notes.give,
    "review": review.review,
    "fix": fix_waive.fix,
    "waive": fix_waive.waive,
    "defer": defer.defer,
    "decline": decline.decline,
    "status": _status,
    "pause": control.pause,
    "resume": control.resume,
    "cancel": control.cancel,
    "release": control.release,
    "adopt": postmortem.adopt,
    "help": _help,
}
TAKE_FLAGS = flags.TAKE_FLAGS
READ_CONFIG = (*planning.COMMANDS, *TAKE_FLAGS)
WORK_WHEN_OVER = ("release", "adopt", "status", "help")


def help_note() -> Note:
    return note("commands.help", names=list(COMMANDS))


def unknown(name: str) -> Note:
    return note("replies.unknown_command", name=name, nearest=nearest(name, COMMANDS))


def carry_out(step: Step, command: Commanded) -> None:
    """Carries out a comment's first command. A second one is named in a reply, and is not taken as the first's text."""
    more, second = cut_at_second(Command(command.name, command.rest, command.more))
    _attempt(step, command.model_copy(update={"more": more}), below=command.more)
    if second:
        step.reply(note("replies.second_command", command=second))


def _predates_the_restore_notice(step: Step, command: Commanded) -> bool:
    """Whether the command would spend after a restore. Only a `resume` written after the app's notice may do that."""
    if (since := step.loop.restored_at) is None:
        return False
    return command.written_at <= since if command.name == "resume" else command.name in (*planning.COMMANDS, "review")


def _attempt(step: Step, command: Commanded, below: str) -> None:
    """Runs the command on a copy, so that a refusal half way leaves nothing behind."""
    trial = Step(step.loop.model_copy(deep=True), step.event, step.facts)
    try:
        if command.name not in COMMANDS:
            raise Refusal(unknown(command.name))
        if step.loop.over and command.name not in WORK_WHEN_OVER:
            raise Refusal(note("replies.over", merged=step.loop.merged))
        if _predates_the_restore_notice(step, command):
            raise Refusal(note("restore.not_obeyed", name=command.name))
        if step.loop.adopted and command.name in review.NEED_A_PLAN:
            raise Refusal(note("pulls.needs_a_plan", name=command.name))
        lead.refuse_misplaced(step.loop, command.name)
        if command.name not in (*preflight.FREE_COMMANDS, *READ_CONFIG):  # the latter ask the config that they read
            preflight.require_approver(step.loop.config, command.sender)
        if command.name in TAKE_FLAGS:
            flags.refuse_misplaced(command.rest, below)
        COMMANDS[command.name](trial, command)
        notes.beside(trial, command, was_approved=step.loop.approved is not None)
        notes.name_what_was_left(trial, command)
    except Refusal as refusal:
        notes.refuse(step, command, refusal)
        if refusal.gate:
            step.record(journal.GateFired(gate=refusal.gate, reason=f"/humanize {command.name}"))
        return
    step.loop = trial.loop
    step.effects += trial.effects
