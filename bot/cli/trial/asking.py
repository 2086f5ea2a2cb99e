"""Asks in the terminal what the app would ask on the issue."""

import contextlib
import os
import re
import select
import sys
import termios

from bot.cli import output
from bot.cli.trial import summary
from bot.loop.model.state import Loop
from bot.loop.planning.protected import needs_protected
from bot.loop.whose_move import whose_move
from bot.templates.terminal import words
from gates.config.read import ConfigError, read_config
from gates.plan.writer import split_draft
from gates.text.hidden import without_invisible

_OFFER = re.compile(r"`/humanize (answer [\w-]+|fix [\w-]+|resume)([^`]*)`")


def someone_is_there() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def ask(loop: Loop, replies: list[str]) -> str | None:
    """The user's comment, or None to stop here."""
    if not someone_is_there():
        return None
    if early := _typed_ahead():
        output.progress.print(words("try.typed_ahead", text=early), style="yellow")
    situation, move = summary.whose_move(loop), whose_move(loop).what
    offer = {"approval": "approve", "no_plan": "plan", "patch": "decline"}.get(move) or first_offer(situation)
    if move == "approval" and loop.proposed and not replies:
        output.show_markdown(split_draft(loop.proposed.text)[0])
        show_contract(loop)
    else:
        for text in replies or [situation]:
            output.show_markdown(text)
    if move == "patch" and not replies:
        output.progress.print(summary.patch_on_offer(loop), "", sep="\n")
    output.progress.print(words("try.prompt", offer=offer.split()), end=" ", style="bold")
    return as_comment(sys.stdin.readline().strip(), offer)


def show_contract(loop: Loop) -> None:
    """What is about to be built, and what it may cost."""
    assert loop.shown_plan
    plan = loop.shown_plan.plan
    text = words("try.contract", plan=plan, config=loop.config, protected=needs_protected(plan, loop.config))
    output.progress.print("", without_invisible(text), "", sep="\n")


def show_limits(loop: Loop, config_text: str) -> None:
    """What a run that goes on has used, and its limits: the config as it is now, under the flags typed earlier."""
    with contextlib.suppress(ConfigError):  # the loop refuses to go on, and says why
        config = read_config(config_text, loop.options.overrides)
        text = words("try.going_on", rounds=loop.round, usd=loop.spent.usd, known=loop.cost_known, config=config)
        output.progress.print("", without_invisible(text), "", sep="\n")


def _typed_ahead() -> str:
    """What was typed before the question was shown cannot be its answer."""
    typed = b""
    while select.select([sys.stdin], [], [], 0)[0] and (line := os.read(sys.stdin.fileno(), 4096)):
        typed += line
    termios.tcflush(sys.stdin, termios.TCIFLUSH)  # a line that was never ended
    return " ".join(typed.decode(errors="replace").split())


def first_offer(situation: str) -> str:
    """The command that the app proposes. Agents' words cannot pose as one, since they are made inert."""
    found = _OFFER.search(situation)
    return "" if not found else found[1] + (found[2] if found[1] == "resume" else "")


def as_comment(typed: str, offer: str) -> str | None:
    verb, _, subject = offer.partition(" ")
    first, _, rest = typed.partition(" ")
    if not typed or (verb != "answer" and typed.lower() in ("n", "no", "q", "quit")):
        return None
    if first.lower() == "/humanize":
        return typed
    if verb == "answer":
        return f"/humanize {offer} {typed}"
    if verb == "fix" and first.lower() in ("fix", "waive") and not re.match(r"(?i)F-?\d", rest):
        return f"/humanize {first} {subject} {rest}"
    if verb in ("resume", "approve", "plan") and typed.lower() in ("y", "yes", "ok", "okay", verb):
        return f"/humanize {offer}"
    if verb in ("approve", "plan"):
        return f"/humanize {'refine' if verb == 'approve' else verb} {typed}"
    if verb == "resume" and subject and re.fullmatch(r"\$?\d[\d.,]*", typed):
        return f"/humanize resume {subject.split()[0]} {typed}"
    return f"/humanize {typed}"
