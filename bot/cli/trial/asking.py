"""Asks in the terminal what the app would ask on the issue."""

import re
import sys

from bot.cli import output
from bot.cli.trial.summary import whose_move
from bot.loop.model.state import Loop
from bot.templates.terminal import words

_OFFER = re.compile(r"`/humanize (answer [\w-]+|fix [\w-]+|resume)([^`]*)`")


def ask(loop: Loop, replies: list[str]) -> str | None:
    """The user's comment, or None to stop here."""
    if not (sys.stdin and sys.stdin.isatty()):
        return None
    situation = whose_move(loop)
    for text in replies or [situation]:
        output.show_markdown(text)
    offer = first_offer(situation)
    output.progress.print(words("try.prompt", offer=offer.split()), end=" ", style="bold")
    return as_comment(sys.stdin.readline().strip(), offer)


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
    if verb == "resume" and typed.lower() in ("y", "yes"):
        return f"/humanize {offer}"
    if verb == "resume" and subject and re.fullmatch(r"\$?\d[\d.,]*", typed):
        return f"/humanize resume {subject.split()[0]} {typed}"
    return f"/humanize {typed}"
