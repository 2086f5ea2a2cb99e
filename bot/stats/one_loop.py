"""One loop in numbers. They hold only counts and our own fixed names, so they may leave the repository."""

from collections import Counter, defaultdict
from collections.abc import Sequence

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
    by_task: dict[str, Usage]
    seconds: float  # from approval to the last halt, or to the last entry while it is live
    pressure: Pressure | None
    suggestions: list[tuple[str, Category]]  # kind and category
    smooth: bool = False


def figures_of(loop: Loop, journal: Sequence[Entry]) -> Figures:
    entries: dict[str, list[Entry]] = defaultdict(list)
    for entry in journal:
        entries[entry.what].append(entry)
    tasks = {name for name, task in TASKS.items() if not task.aside}
    figures = Figures(
        exit=loop.outcome,
        halts=[entry.data["kind"] for entry in entries["halt"]],
        rounds=loop.round,
        phases=Counter(each.phase for each in loop.rounds),
        after_acceptance=sum(each.phase != "implementation" for each in loop.rounds) if entries["accepted"] else 0,
        criteria=[_tally(entry) for entry in entries["review"]],
        claims=_tested_claims(loop),
        rejected_claims=sum(len(entry.data["rejected"]) for entry in entries["review"]),
        findings=_findings(loop),
        gates=dict(Counter(entry.data["gate"] for entry in entries["gate"]).most_common()),
        stalls=len(entries["stall"]),
        failures=Counter(entry.data["kind"] for entry in entries["failure"] if entry.data["task"] in tasks),
        lessons=_lessons(loop),
        spent=loop.spent,
        by_task=_by_task(entries["cost"]),
        seconds=_seconds(loop, entries["approved"], journal),
        pressure=loop.postmortem.pressure,
        suggestions=[(each.kind, each.category) for each in loop.postmortem.suggestions],
    )
    troubles = figures.gates or figures.stalls or figures.failures or figures.rejected_claims
    figures.smooth = set(figures.halts) == {"complete"} and not troubles and loop.fix_rounds <= SMOOTH_FIX_ROUNDS
    return figures


def _tally(review: Entry) -> Tally:
    statuses = list(review.data["criteria"].values())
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


def _by_task(costs: Sequence[Entry]) -> dict[str, Usage]:
    totals: dict[str, Usage] = defaultdict(Usage)
    for entry in costs:
        totals[entry.data["task"]] += Usage.model_validate(entry.data["usage"])
    return totals


def _seconds(loop: Loop, approvals: Sequence[Entry], journal: Sequence[Entry]) -> float:
    start = approvals[0].at if approvals else loop.started_at
    end = loop.halt.at if loop.halt else journal[-1].at if journal else start
    return max(end - start, 0)
