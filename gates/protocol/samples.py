"""Readings of a metric: how many to take, and what they show. Jobs sample by the comparison that the app judges by."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from statistics import median
from typing import Literal

from gates.config.metric import Metric

Samples = list[float]
Comparison = Literal["better", "worse", "same", "unclear"]  # "unclear" wants more readings
# The names under which a report has its samples. An attempt's name is its number.
HEAD, BEST, LAST, BASE = "head", "best", "last", "base"
MOST_READINGS = 20  # of one commit in one job
PLAIN = 2.6  # standard deviations of the rank sum. Five readings each, with no overlap, are just enough


def compare(metric: Metric, ours: Samples, theirs: Samples) -> Comparison:
    """How our commit compares with theirs. It goes by ranks and medians, so one wild reading decides nothing."""
    if not (ours and theirs):
        return "unclear"
    fewest, both = min(len(ours), len(theirs)), ours + theirs
    if (is_exact(ours) and is_exact(theirs)) or abs(_rank_score(ours, theirs)) >= PLAIN:
        return leaning(metric, ours, theirs)
    within_the_margin = not (metric.betters(min(both), max(both)) or metric.betters(max(both), min(both)))
    return "same" if fewest >= MOST_READINGS or (fewest >= 3 and within_the_margin) else "unclear"


def leaning(metric: Metric, ours: Samples, theirs: Samples) -> Comparison:
    """What the medians alone suggest."""
    value, other = median(ours), median(theirs)
    return "better" if metric.betters(value, other) else "worse" if metric.falls_behind(value, other) else "same"


def may_be_worse(metric: Metric, ours: Samples, theirs: Samples) -> bool:
    """Whether ours is worse, or looks so on readings that were too few to tell."""
    found = compare(metric, ours, theirs)
    return found == "worse" or (
        found == "unclear" and bool(ours and theirs) and leaning(metric, ours, theirs) == "worse"
    )


def is_exact(samples: Samples) -> bool:
    """Whether the readings agree. A number of one or two digits may do so by chance, and takes a third reading."""
    return len(set(samples)) == 1 and len(samples) >= (2 if len(f"{abs(samples[0]):.10g}".lstrip("0.")) > 2 else 3)


def _rank_score(ours: Samples, theirs: Samples) -> float:
    """The Mann-Whitney statistic, in standard deviations from what equal commits would give."""
    pairs, total = len(ours) * len(theirs), len(ours) + len(theirs)
    lead = sum((one > other) - (one < other) for one in ours for other in theirs) / 2
    ties = sum(count**3 - count for count in Counter(ours + theirs).values())
    variance = pairs / 12 * (total + 1 - ties / (total * (total - 1)))
    return lead / math.sqrt(variance) if variance > 0 else 0


def leader(metric: Metric, samples: Mapping[str, Samples], names: Sequence[str]) -> str | None:
    """The one of these with the best median. Of equals, the first."""
    measured = [name for name in names if samples.get(name)]
    return max(measured, key=lambda name: metric.gain(median(samples[name]), 0), default=None)


def sample(
    metric: Metric,
    read: Callable[[str, int], float | None],
    entrants: Sequence[str],
    rivals: Mapping[str, Samples],
    has_time: Callable[[list[str]], bool] = lambda names: True,
) -> dict[str, Samples]:
    """Reads the commits in turn, until it is plain how the leading entrant compares with each other one.

    `read` gets a commit's name and the number of the lap. It returns None if the commit fails, which puts it out.
    Each rival comes with the samples that an earlier job took of it.
    """
    samples = {name: [value] for name in entrants if (value := read(name, 0)) is not None}
    if samples:
        samples |= _first_readings(read, rivals)
    lap = 0
    while (names := _in_doubt(metric, samples, entrants)) and has_time(names):
        lap += 1
        for name in reversed(names) if lap % 2 else names:  # so that a drifting machine favours none
            if (value := read(name, lap)) is None:
                del samples[name]
            else:
                samples[name].append(value)
    return samples


def _first_readings(read: Callable[[str, int], float | None], rivals: Mapping[str, Samples]) -> dict[str, Samples]:
    """Reads each rival once. Once one repeats its exact value from an earlier job, the others' stand unread."""
    samples, is_repeatable = {}, False
    for name, earlier in rivals.items():
        if is_exact(earlier) and is_repeatable:
            samples[name] = list(earlier)
        elif (value := read(name, 0)) is not None:
            repeats = is_exact(earlier) and value == earlier[0]
            samples[name], is_repeatable = list(earlier) if repeats else [value], is_repeatable or repeats
    return samples


def _in_doubt(metric: Metric, samples: Mapping[str, Samples], entrants: Sequence[str]) -> list[str]:
    """The commits of which another reading could settle a comparison."""
    if (first := leader(metric, samples, entrants)) is None:
        return []
    others = [name for name in samples if name != first and compare(metric, samples[first], samples[name]) == "unclear"]
    names = [name for name in (first, *others) if others and len(samples[name]) < MOST_READINGS]
    unsure = [name for name in names if not is_exact(samples[name])]
    is_noisy = any(len(set(samples[name])) > 1 for name in (first, *others))
    return names if is_noisy else unsure


def with_spread(samples: Samples) -> str:
    """The median, and the range if there is one, as in `633 (610 to 655)`, without decimals that are only noise."""
    values = [median(samples), min(samples), max(samples)]
    if spread := min(max(samples) - min(samples), abs(median(samples))):
        values = [round(value, max(0, 2 - math.floor(math.log10(spread)))) for value in values]
    middle, low, high = (f"{value:.10g}" for value in values)
    return middle if low == high else f"{middle} ({low} to {high})"
