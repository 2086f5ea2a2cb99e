"""A line for each loop, with those that need a person first, and each series followed by its parts."""

from typing import NamedTuple, get_args

from sqlalchemy import Connection

from bot.loop.model.ids import LoopId
from bot.loop.model.state import Loop
from bot.loop.whose_move import Move, whose_move
from bot.stats.standing import State, command_for, name_of, outcome_of, state_of
from bot.store import reports

STATES: tuple[State, ...] = get_args(State)
NEED_A_PERSON: tuple[State, ...] = ("waiting", "halted", "complete")
_UNFINISHED = (*NEED_A_PERSON, "working")


class LoopRow(NamedTuple):
    id: str
    name: str
    repo_id: int
    repository: str
    title: str
    state: State
    move: Move
    command: str
    rounds: str
    met: str
    blockers: int
    usd: float
    cost_known: bool
    changed: float
    pull: int | None = None
    series: LoopId | None = None  # of a part
    place: int = 0

    @property
    def needs_a_person(self) -> bool:
        return self.state in NEED_A_PERSON

    def in_repository(self, name: str) -> "LoopRow":
        """The row under its repository's present name."""
        if name == self.repository:
            return self
        return self._replace(repository=name, name=name + self.name.removeprefix(self.repository))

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
        names = {row.repo_id: row.repository for row in sorted(known.values(), key=lambda row: row.changed)}
        rows = [row.in_repository(names[row.repo_id]) for row in known.values()]
        urgency = {row.id: _urgency(row) for row in rows}
        return sorted(rows, key=lambda row: (urgency.get(row.series or "") or urgency[row.id], row.place))


def _line(loop: Loop, changed: float) -> LoopRow:
    met = sum(state.status == "MET" for state in loop.criteria.values())
    state, move = state_of(loop), whose_move(loop)
    return LoopRow(
        id=loop.id,
        name=name_of(loop),
        repo_id=loop.repo.id,
        repository=loop.repo.name,
        title=loop.renamed or loop.title,
        state=state,
        move=move._replace(what=outcome) if (outcome := outcome_of(loop)) in ("merged_early", "released") else move,
        command=command_for(loop) if state in ("waiting", "halted") else "",
        rounds=str(loop.series.rounds) if loop.series else f"{loop.round}/{loop.config.max_rounds}",
        met=f"{met}/{len(loop.approved.plan.ids)}" if loop.approved else "",
        blockers=len(loop.blockers),
        usd=loop.spent_in_all.usd,
        cost_known=loop.cost_known,
        changed=changed,
        pull=loop.pull,
        series=loop.part.series if loop.part else None,
        place=loop.part.place if loop.part else 0,
    )


def _urgency(line: LoopRow) -> tuple[int, float, str]:
    return STATES.index(line.state) if line.state in _UNFINISHED else len(STATES), -line.changed, line.id
