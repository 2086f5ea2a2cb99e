"""A series and its parts as one loop, for its one postmortem and its summary."""

from sqlalchemy import Connection

from bot import templates
from bot.loop.model.journal import Halted, Merged
from bot.loop.model.note import note
from bot.loop.model.state import Loop
from bot.store import loops
from bot.store.database import transactional
from bot.store.loops import Entry
from gates.protocol.result import Usage


@transactional
def parts_of(db: Connection, loop: Loop) -> list[Loop]:
    """The loops of the series' parts that have started, the lowest first."""
    found = (loops.load(db, loop.id_of(each)) for each in (loop.series.parts if loop.series else []) if each.number)
    return [saved.loop for saved in found if saved]


@transactional
def as_one(db: Connection, loop: Loop) -> tuple[Loop, list[Entry]]:
    """The loop with its journal. A series has its parts' rounds one after another, with their findings and costs."""
    journal = loops.entries(db, loop.id)
    if loop.series is None:
        return loop, journal
    whole = loop.model_copy(deep=True)
    for member in (each for each in [*loop.series.dropped, *loop.series.parts] if each.number):
        if saved := loops.load(db, loop.id_of(member)):
            entries = (each for each in loops.entries(db, saved.loop.id) if each.what not in (Halted.what, Merged.what))
            journal += [each._replace(round=each.round and each.round + whole.round) for each in entries]
            _add(whole, saved.loop)
            if member is loop.series.at_hand:
                _add_its_reason(whole, saved.loop)
    return whole, sorted(journal, key=lambda each: each.at)


def _add(whole: Loop, part: Loop) -> None:
    before = whole.round
    whole.rounds += [each.model_copy(update={"number": each.number + before}) for each in part.rounds]
    for number, cost in part.costs.items():
        whole.costs[number and number + before] = whole.costs.get(number and number + before, Usage()) + cost
    whole.runs |= {id: run.replace(round=run.round and run.round + before) for id, run in part.runs.items()}
    whole.findings += [
        each.model_copy(update={"id": f"{each.id} of #{part.number}", "round": each.round + before})
        for each in part.findings
    ]
    whole.criteria |= {id: state for id, state in part.criteria.items() if id in whole.criteria}


def _add_its_reason(whole: Loop, part: Loop) -> None:
    if whole.halt and part.halt and part.outcome != "complete" and not whole.has_its_own_halt:
        why = note("series.because", why=whole.halt.why, words=templates.say(part.halt.why, part))
        whole.status = whole.status.replace(halt=whole.halt.replace(why=why))
