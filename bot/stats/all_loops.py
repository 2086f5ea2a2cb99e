"""Figures across loops, the suggestions that recur in them, and the charts that are drawn from both."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from bot.loop.model.ids import LoopId
from bot.loop.model.state import Loop
from bot.loop.model.suggestions import Suggested
from bot.loop.model.turn import Turn
from bot.loop.postmortem import TASK
from bot.stats.one_loop import Figures, ended_at, figures_of
from bot.stats.standing import name_of, outcome_of
from bot.stats.waste import Cause, Loss, losses
from bot.store import reports
from bot.store.database import Database
from bot.store.loops import Entry
from gates.model import Model


@dataclass
class Recurring:
    first: Suggested
    sources: list[tuple[str, str]]  # each loop that made it, and its id there


def grouped(made: Iterable[tuple[str, Suggested]]) -> list[Recurring]:
    """Groups the suggestions that repeat each other, the commonest first."""
    groups: list[Recurring] = []
    for loop_id, suggestion in made:
        group = next((each for each in groups if suggestion.repeats(each.first)), None)
        if group is None:
            groups.append(Recurring(suggestion, [(loop_id, suggestion.id)]))
        elif loop_id not in dict(group.sources):
            group.sources.append((loop_id, suggestion.id))
    return sorted(groups, key=lambda each: -len(each.sources))


def in_repository(database: Database, loop: Loop) -> list[Recurring]:
    with database.begin() as db:
        return grouped(reports.suggestions(db, loop.repo.id))


def for_prompt(database: Database, loop: Loop, turn: Turn) -> dict[str, list[Recurring]]:
    """Earlier suggestions, for a postmortem's prompt.

    The analyst is shown earlier suggestions, so that it words a repeat in a way that can be counted.
    """
    return {"recurring": in_repository(database, loop)} if turn.task == TASK else {}


def made_before(database: Database, loop: Loop) -> dict[str, list[str]]:
    """For each of the loop's suggestions, the issue numbers of the earlier loops that made it."""
    groups = in_repository(database, loop) if loop.postmortem.suggestions else []
    return {
        id: [str(LoopId(earlier).number) for earlier, _ in group.sources[:place]]
        for group in groups
        for place, (loop_id, id) in enumerate(group.sources)
        if loop_id == loop.id
    }


MOST_BARS = 10


class Repeated(Model):
    repository: str
    kind: str
    title: str
    loops: int


class Wasted(Model):
    id: str
    name: str
    times: int
    usd: float
    cost_known: bool


class Waste(Model):
    cause: Cause
    times: int  # turns that failed; otherwise rounds
    usd: float
    cost_known: bool
    loops: list[Wasted]  # the dearest first


class Stats(Model):
    """All loops in numbers. A share or a mean is null where there is nothing to divide by."""

    loops: int
    since: float | None  # when the first began
    until: float | None  # the last entry in any journal
    outcomes: dict[str, int]
    rounds: int
    rounds_after_acceptance: int
    share_after_acceptance: float | None
    claims: int
    rejected_claims: int
    share_rejected: float | None
    stalls: int
    failed_turns: int
    waste: list[Waste]  # the dearest first
    wasted_usd: float
    gate_firings: dict[str, int]
    findings: dict[str, int]
    pressures: dict[str, int]
    lessons: int
    tokens: int
    usd: float
    cost_known: bool  # else sums of dollars leave out what has no price
    usd_per_completed_loop: float | None
    usd_of_completed_loops: dict[str, float]  # those whose cost is known, the newest first
    completed_at: dict[str, float]  # of the same loops
    completed_at_unknown_cost: int
    recurring_suggestions: list[Repeated]
    ids: dict[str, str] = {}  # of the completed loops, by name


class Bar(NamedTuple):
    label: str
    value: float
    fraction: float  # of the whole, or for costs of the dearest


class _Counted(NamedTuple):
    id: str
    outcome: str
    span: tuple[float, float]
    ended_at: float
    is_a_series: bool  # its parts are counted, each as a loop
    figures: Figures
    losses: dict[Cause, Loss]


def stats_of(histories: Iterable[tuple[Loop, list[Entry]]]) -> Stats:
    """Counts the loops. The last to change must come first, since it knows its repository's present name."""
    named: dict[str, _Counted] = {}
    repositories: dict[int, str] = {}
    suggested: dict[str, list[tuple[str, Suggested]]] = defaultdict(list)
    for loop, journal in histories:
        repository = repositories.setdefault(loop.repo.id, loop.repo.name)
        name = name_of(loop, repository)
        if name in named:  # a deleted repository's name was used again
            name += f" (repository {loop.repo.id})"
        named[name] = _count(loop, journal)
        suggested[repository] += [(loop.id, each) for each in loop.postmortem.suggestions]
    loops = [each.figures for each in named.values()]
    rounds, late = sum(each.rounds for each in loops), sum(each.after_acceptance for each in loops)
    claims, rejected = sum(each.claims for each in loops), sum(each.rejected_claims for each in loops)
    newest = sorted(named.items(), key=lambda each: -each[1].ended_at)
    complete = {name: each.figures for name, each in newest if each.outcome == "complete" and not each.is_a_series}
    completed = {name: round(each.spent.usd, 4) for name, each in complete.items() if each.cost_known}
    waste = _waste(named)
    findings = _added({name: sum(fates.values()) for name, fates in each.findings.items()} for each in loops)
    return Stats(
        loops=len(loops),
        since=min((each.span[0] for each in named.values()), default=None),
        until=max((each.span[1] for each in named.values()), default=None),
        outcomes=_added({each.outcome: 1} for each in named.values()),
        rounds=rounds,
        rounds_after_acceptance=late,
        share_after_acceptance=_ratio(late, rounds),
        claims=claims,
        rejected_claims=rejected,
        share_rejected=_ratio(rejected, claims),
        stalls=sum(each.stalls for each in loops),
        failed_turns=sum(each.losses["failed_turns"].times for each in named.values() if "failed_turns" in each.losses),
        waste=waste,
        wasted_usd=round(sum(each.usd for each in waste), 4),
        gate_firings=_added(each.gates for each in loops),
        findings=dict(sorted(findings.items())),
        pressures=_added({each.pressure: 1} for each in loops if each.pressure),
        lessons=sum(each.lessons for each in loops),
        tokens=sum(each.spent.tokens for each in loops),
        usd=round(sum(each.spent.usd for each in loops), 4),
        cost_known=all(each.cost_known for each in loops),
        usd_per_completed_loop=_ratio(sum(completed.values()), len(completed)),
        usd_of_completed_loops=completed,
        completed_at={name: named[name].ended_at for name in completed},
        completed_at_unknown_cost=len(complete) - len(completed),
        recurring_suggestions=_repeated(suggested),
        ids={name: named[name].id for name in completed},
    )


def _count(loop: Loop, journal: list[Entry]) -> _Counted:
    return _Counted(
        id=loop.id,
        outcome=outcome_of(loop),
        span=(loop.started_at, journal[-1].at if journal else loop.started_at),
        ended_at=ended_at(loop, journal) or 0,
        is_a_series=loop.series is not None,
        figures=figures_of(loop, journal),
        losses=losses(loop, journal),
    )


def charts(stats: Stats) -> dict[str, list[Bar]]:
    """The bars of each chart. Their titles are in `templates/cli/watch.j2`."""
    late, rejected = stats.rounds_after_acceptance, stats.rejected_claims
    series: dict[str, Mapping[str, float]] = {
        "acceptance": {"before": stats.rounds - late, "after": late},
        "claims": {"upheld": stats.claims - rejected, "rejected": rejected},
        "gates": stats.gate_firings,
        "cost": stats.usd_of_completed_loops,
        "outcomes": stats.outcomes,
        "findings": stats.findings,
        "pressures": stats.pressures,
    }
    return {name: _bars(values, max if name == "cost" else sum) for name, values in series.items()}


def _bars(values: Mapping[str, float], full: Callable[[list[float]], float]) -> list[Bar]:
    scale = full([0, *values.values()]) or 1
    return [Bar(label, value, value / scale) for label, value in list(values.items())[:MOST_BARS]]


def _waste(named: Mapping[str, _Counted]) -> list[Waste]:
    lost: dict[Cause, list[Wasted]] = defaultdict(list)
    for name, each in named.items():
        for cause, loss in each.losses.items():
            usd, known = round(loss.usd, 4), each.figures.cost_known
            lost[cause].append(Wasted(id=each.id, name=name, times=loss.times, usd=usd, cost_known=known))
    waste = [
        Waste(
            cause=cause,
            times=sum(each.times for each in loops),
            usd=round(sum(each.usd for each in loops), 4),
            cost_known=all(each.cost_known for each in loops),
            loops=sorted(loops, key=_dearest),
        )
        for cause, loops in lost.items()
    ]
    return sorted(waste, key=_dearest)


def _dearest(lost: Waste | Wasted) -> tuple[float, int]:
    return -lost.usd, -lost.times


def _repeated(suggested: Mapping[str, list[tuple[str, Suggested]]]) -> list[Repeated]:
    repeated = [
        Repeated(repository=repository, kind=group.first.kind, title=group.first.title, loops=len(group.sources))
        for repository, made in suggested.items()
        for group in grouped(made)
        if len(group.sources) > 1
    ]
    return sorted(repeated, key=lambda each: -each.loops)


def _added(counts: Iterable[Mapping[str, int]]) -> dict[str, int]:
    return dict(sum(map(Counter, counts), Counter[str]()).most_common())


def _ratio(part: float, whole: float) -> float | None:
    return round(part / whole, 4) if whole else None
