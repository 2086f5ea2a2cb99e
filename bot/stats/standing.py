"""Where a loop stands and what it is called, for the list of loops and the trends alike."""

from typing import Literal

from bot import templates
from bot.loop.model.note import note
from bot.loop.model.state import Loop
from bot.loop.whose_move import whose_move

State = Literal["waiting", "halted", "complete", "working", "merged", "released", "cancelled"]


def state_of(loop: Loop) -> State:
    if loop.over:
        return "released" if loop.released else "merged" if loop.merged else "cancelled"
    if loop.halt and loop.outcome != "complete":
        return "halted"
    who, what = whose_move(loop)
    return "complete" if what == "complete" else "waiting" if who in ("maintainer", "author") else "working"


def outcome_of(loop: Loop) -> str:
    """The loop's state in more detail: the kind of its halt, and whether it was cleared before its merge."""
    state = state_of(loop)
    if state == "merged":
        return "complete" if loop.outcome == "complete" else "merged_early"
    if state in ("halted", "cancelled"):
        return loop.outcome or state
    return state if state in ("complete", "released") else "live"


def command_for(loop: Loop) -> str:
    """The first command that the loop's status comment offers, if any."""
    return templates.first_command(note("replies.status"), loop)


def name_of(loop: Loop, repository: str = "") -> str:
    """The loop's name. `repository` is its repository's present name, if that has changed."""
    return f"{repository or loop.repo.name}#{loop.number}" + (f" ({loop.generation})" if loop.generation > 1 else "")
