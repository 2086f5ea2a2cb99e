"""One loop in numbers. They hold only counts and our own fixed names, so they may leave the repository."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from bot.loop.model.journal import (
    Accepted,
    Approved,
    Charged,
    Failed,
    GateFired,
    Halted,
    PersonPushed,
    ReviewTaken,
    Stalled,
)
from bot.loop.model.state import Loop
from bot.store.loops import Entry
from gates.model import Model
from gates.plan import criterion_id
from gates.protocol.answers import Category, Pressure
from gates.protocol.result import Usage
from gates.protocol.tasks import TASKS

SMOOTH_FIX_ROUNDS = 1


class Tally(Model):
    """The criteria at one review."""

    round: int
    met: int
    of: int


class Figures(Model):
    exit: str | None
    halts: list[str]
    rounds: int
    phases: dict[str, int]
    after_acceptance: int
    criteria: list[Tally]
    claims: int  # those that a reviewer tested
    rejected_claims: int
    findings: dict[str, dict[str, int]]  # by priority, then by fate
    gates: dict[str, int]
    stalls: int
    failures: dict[str, int]
    lessons: int
    spent: Usage
    cost_known: bool  # else its dollars leave out what has no price
    by_task: dict[str, Usage]
    seconds: float  # from approval to its end. While it is live, to now or else to the last entry
    pressure: Pressure | None
    suggestions: list[tuple[str, Category]]  # kind and category
    smooth: bool = False


def figures_of(loop: Loop, journal: Sequence[Entry], now: float | None = None) -> Figures:
    accepted = bool(Accepted.among(journal))
    figures = Figures(
        exit=loop.outcome,
        halts=[halt.kind for halt in Halted.among(journal)],
        rounds=loop.round,
        phases=Counter(each.phase for each in loop.rounds),
        after_acceptance=sum(each.phase != "implementation" for each in loop.rounds) if accepted else 0,
        criteria=[_tally(entry) for entry in journal if entry.what == ReviewTaken.what],
        claims=_tested_claims(loop),
        rejected_claims=sum(len(review.rejected) for review in ReviewTaken.among(journal)),
        findings=_findings(loop),
        gates=dict(Counter(fired.gate for fired in GateFired.among(journal) if not fired.on_a_command).most_common()),
        stalls=len(Stalled.among(journal)),
        failures=Counter(each.kind for each in Failed.among(journal) if not TASKS[each.task].aside),
        lessons=_lessons(loop),
        spent=loop.spent,
        cost_known=loop.cost_known,
        by_task=_by_task(Charged.among(journal)),
        seconds=_seconds(loop, journal, now),
        pressure=loop.postmortem.pressure,
        suggestions=[(each.kind, each.category) for each in loop.postmortem.suggestions],
    )
    troubles = figures.gates or figures.stalls or figures.failures or figures.rejected_claims
    figures.smooth = set(figures.halts) == {"complete"} and not troubles and loop.fix_rounds <= SMOOTH_FIX_ROUNDS
    return figures


def _tally(review: Entry) -> Tally:
    statuses = list(ReviewTaken.model_validate(review.data).criteria.values())
    return Tally(round=review.round, met=statuses.count("MET"), of=len(statuses))


def _tested_claims(loop: Loop) -> int:
    answers = (each.answer for each in loop.rounds if each.answer and each.criteria)
    return sum(len({criterion_id(claim.criterion) for claim in answer.claims}) for answer in answers)


def _lessons(loop: Loop) -> int:
    deltas = (each.answer.lesson_delta for each in loop.rounds if each.answer and not each.turned_back)
    return len({id for delta in deltas if delta.action == "add" for id in delta.ids})


def _findings(loop: Loop) -> dict[str, dict[str, int]]:
    priorities = sorted({each.priority for each in loop.findings})
    return {f"P{n}": Counter(each.status for each in loop.findings if each.priority == n) for n in priorities}


def _by_task(costs: Sequence[Charged]) -> dict[str, Usage]:
    totals: dict[str, Usage] = defaultdict(Usage)
    for cost in costs:
        totals[cost.task] += cost.usage
    return totals


def ended_at(loop: Loop, journal: Sequence[Entry]) -> float | None:
    """When the loop halted. Completing again with no new work, as after a merge of the base, does not move that."""
    if loop.outcome != "complete" or not loop.halt:
        return loop.halt.at if loop.halt else None
    at = loop.halt.at
    for entry in reversed(journal):
        if entry.round < loop.round or entry.what in (PersonPushed.what, Approved.what):
            break
        if entry.what == Halted.what and entry.data["kind"] == "complete":
            at = min(at, entry.at)
    return at


def _seconds(loop: Loop, journal: Sequence[Entry], now: float | None) -> float:
    start = next((entry.at for entry in journal if entry.what == Approved.what), loop.started_at)
    end = ended_at(loop, journal) or now or (journal[-1].at if journal else start)
    return max(end - start, 0)
