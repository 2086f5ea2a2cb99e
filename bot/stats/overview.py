"""A line for each loop, with those that need a person first, and each series followed by its parts."""

from typing import Literal, NamedTuple, get_args

from sqlalchemy import Connection

from bot.loop.model.ids import LoopId
from bot.loop.model.state import Loop
from bot.loop.whose_move import Move, whose_move
from bot.stats.all_loops import name_of
from bot.store import reports

State = Literal["waiting", "halted", "complete", "working", "merged", "released", "cancelled"]
STATES: tuple[State, ...] = get_args(State)
NEED_A_PERSON: tuple[State, ...] = ("waiting", "halted", "complete")
_UNFINISHED = (*NEED_A_PERSON, "working")


class LoopRow(NamedTuple):
    id: str
    name: str
    repository: str
    title: str
    state: State
    move: Move
    rounds: str
    met: str
    blockers: int
    usd: float
    changed: float
    pull: int | None = None
    series: LoopId | None = None  # of a part
    place: int = 0

    @property
    def needs_a_person(self) -> bool:
        return self.state in NEED_A_PERSON

    def is_in(self, state: str) -> bool:
        """Whether the loop is in that state.

        `person` stands for every state that needs one, and the empty text for all.
        """
        return state in ("", self.state) or (state == "person" and self.needs_a_person)


class Overview:
    """The list of loops, with whose move it is in each.

    Only a loop's state says whose move it is, so each is read once, and again when it has changed.
    """

    def __init__(self) -> None:
        self._known: dict[tuple[str, reports.Stamp], LoopRow] = {}

    def lines(self, db: Connection) -> list[LoopRow]:
        stamps, before = reports.stamps(db), self._known
        known = {each: before[each] for each in stamps.items() if each in before}
        for id, loop in reports.states(db, [id for id, stamp in stamps.items() if (id, stamp) not in known]):
            known[id, stamps[id]] = _line(loop, stamps[id].at)
        self._known = known
        urgency = {row.id: _urgency(row) for row in known.values()}
        return sorted(known.values(), key=lambda row: (urgency.get(row.series or "") or urgency[row.id], row.place))


def state_of(loop: Loop) -> State:
    if loop.over:
        return "merged" if loop.merged else "released" if loop.released else "cancelled"
    if loop.halt and loop.outcome != "complete":
        return "halted"
    who, what = whose_move(loop)
    return "complete" if what == "complete" else "waiting" if who in ("maintainer", "author") else "working"


def _line(loop: Loop, changed: float) -> LoopRow:
    met = sum(state.status == "MET" for state in loop.criteria.values())
    return LoopRow(
        id=loop.id,
        name=name_of(loop),
        repository=loop.repo.name,
        title=loop.title,
        state=state_of(loop),
        move=whose_move(loop),
        rounds=str(loop.series.rounds) if loop.series else f"{loop.round}/{loop.config.max_rounds}",
        met=f"{met}/{len(loop.approved.plan.ids)}" if loop.approved else "",
        blockers=len(loop.blockers),
        usd=loop.spent_in_all.usd,
        changed=changed,
        pull=loop.pull,
        series=loop.part.series if loop.part else None,
        place=loop.part.place if loop.part else 0,
    )


def _urgency(line: LoopRow) -> tuple[int, float, str]:
    return STATES.index(line.state) if line.state in _UNFINISHED else len(STATES), -line.changed, line.id
