"""When the maintainer is called. GitHub tells nobody of an edit, so the status comment cannot do that."""

from typing import NamedTuple

from bot.loop.model.state import Loop, whose_move


class Call(NamedTuple):
    about: str
    occasion: str  # each has one call, however long it lasts and however often it comes back


def call_for(loop: Loop) -> Call | None:
    what = whose_move(loop).what
    if loop.over or "issue" in loop.gone:
        return None
    if loop.halt and loop.outcome != "complete":
        return Call("halt", str(loop.halts))
    occasions = {
        "answer": len(loop.questions),
        "ruling": f"{loop.round}.{len(loop.findings)}",
        "amendment": loop.round,  # anyone who can edit the issue could repeat this one
        "complete": loop.review.clearance and loop.review.clearance.head,  # a merge of the base is no news
    }
    return Call(what, str(occasions[what])) if what in occasions else None
