"""The record of a search, as agents and people are shown it: every idea that was tried, and what came of it."""

from collections import Counter
from statistics import median
from typing import NamedTuple

from bot.loop.model.records import Reading, Round
from bot.loop.model.state import Loop
from bot.loop.rounds.best import history
from gates.protocol.samples import Comparison, Samples, compare


class Tried(NamedTuple):
    round: int | None  # None for the base
    attempt: int | None  # in a race
    idea: str
    samples: Samples  # empty if it was not measured
    result: str
    why: str = ""  # the command or the gate that put it out
    best: float | None = None  # so far
    repeats: int = 0  # earlier rows of the same attempt, as after a push or a merge

    @property
    def value(self) -> float | None:
        return median(self.samples) if self.samples else None

    @property
    def label(self) -> str:
        """A name for a chart's axis. Mermaid would draw two rows of one name in one place."""
        name = "base" if self.round is None else f"{self.round}.{self.attempt}" if self.attempt else str(self.round)
        return name + "+" * self.repeats


class MetricFigures(NamedTuple):
    base: float | None
    best: float | None
    head: float | None


def tried(loop: Loop) -> list[Tried]:
    """The base, and then each attempt and each round, in order."""
    if not (loop.config.metric and loop.oracles.metric):
        return []
    rounds, readings = {each.number: each for each in loop.rounds}, history(loop)
    rows = [_of_reading(each, rounds.get(each.round or 0)) for each in readings]
    rows += [
        Tried(each.round, each.attempt, each.idea, each.samples, each.result, each.why) for each in loop.oracles.losers
    ]
    decided = {each.round for each in readings} | {each.number for each in loop.rounds if each.turned_back == ["race"]}
    rows += [_of_round(each) for each in loop.rounds if each.turned_back and each.number not in decided]
    rows.sort(key=lambda each: (-1 if each.round is None else each.round, each.attempt or 0))
    best, shown, seen = None, [], Counter[str]()
    for row in rows:
        best = row.value if row.result in ("base", "best") else best
        shown.append(row._replace(best=best, repeats=seen[row.label]))
        seen[row.label] += 1
    return shown


def _of_reading(reading: Reading, made_in: Round | None) -> Tried:
    is_the_rounds = made_in is not None and made_in.tree == (reading.tree or made_in.tree)
    attempt, idea = (made_in.winner, _idea(made_in)) if made_in and is_the_rounds else (None, "")
    return Tried(reading.round, attempt, idea, reading.samples or [reading.value], _result(reading))


def _result(reading: Reading) -> str:
    if reading.round is None:
        return "base"
    if reading.undone:
        return "undone"
    if reading.doubted:
        return "faulted"
    return "best" if reading.record else reading.change or "same"


def _of_round(each: Round) -> Tried:
    return Tried(each.number, each.winner, _idea(each), [], "wrong", ", ".join(each.turned_back))


def _idea(each: Round) -> str:
    return each.answer.objective if each.answer else ""


def reading_of_head(loop: Loop) -> Reading | None:
    """The reading of the tree that is on the branch, if that has been measured."""
    reading = loop.oracles.standing if history(loop) else None
    is_the_heads = reading and (reading.head == loop.head or (reading.tree and reading.tree == loop.tip.tree))
    return reading if is_the_heads and loop.pushed else None


def against_the_base(loop: Loop, reading: Reading) -> tuple[Comparison, float | None]:
    """What the readings show, and by what share of the base's median the two differ. Only sizes have a share."""
    assert loop.config.metric
    base = median(reading.base)
    share = abs(reading.value - base) / base if base > 0 and reading.value >= 0 else None
    return compare(loop.config.metric, reading.samples, reading.base), share


def figures(loop: Loop) -> MetricFigures:
    """The medians of the base, the best and the head, from the job that measured them side by side if one did."""
    head, readings = reading_of_head(loop), history(loop)
    base = next((each.value for each in readings[:1] if each.round is None), None)
    best = loop.oracles.best.value if readings and loop.oracles.best else None
    if head is None:
        return MetricFigures(base, best, None)
    beside = median(head.best) if head.best and (head.doubted or not head.is_ahead) else best
    return MetricFigures(median(head.base) if head.base else base, beside, head.value)
