"""The judgement of the repository's own CI. `observed` brings the records up to date, and `judge` reads them.

Neither changes its arguments. `ci.py` acts on the verdict.
"""

import re
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from bot.loop.checks import NAMES
from bot.loop.model.ci_watch import CiWatch, Mending, Standing, Watched
from bot.loop.model.facts import RED, Ci, CiRun
from gates.config.keys import Config
from gates.text.fingerprint import persists

APPEAR_SECONDS = 120  # CI that skips drafts never appears
POLL_SECONDS = 120  # the end of a run on the base is no event of the loop's
WORST_FIRST: list[Standing] = ["red", "asks", "pending", "outdated", "excused", "gated", "cancelled", "green", "void"]
UNSEEN = Watched(state="absent")
UNSETTLED = (*RED, "pending", "endless")


class Green(NamedTuple):
    """Nothing is in the way."""


class Wait(NamedTuple):
    until: float


class Rerun(NamedTuple):
    """Each red check may yet prove a flake, or the base's fault."""

    start: dict[str, list[int]]  # by check, the workflow runs to run again now
    until: float


class Red(NamedTuple):
    runs: list[CiRun]


class ForAPerson(NamedTuple):
    run: CiRun
    why: Literal["history", "asks", "waits_for_us", "unmended"]


CiJudgement = Green | Wait | Rerun | Red | ForAPerson


def evidence(ci: Ci, config: Config) -> Ci:
    """The checks that count. Licence bots and approval steps say `pending` while they wait for a person."""
    runs = [run.model_copy() for run in ci.runs if not _is_among(run.name, config.ci_ignore)]
    for run in runs:
        if run.state == "pending" and _is_among(run.name, config.ci_for_people):
            run.state = "gated"
    return ci.model_copy(update={"runs": runs})


def _is_among(name: str, patterns: list[str]) -> bool:
    """Whether the name matches a pattern. Brackets are common in checks' names, so they stand for themselves."""
    return any(fnmatchcase(name.casefold(), each.strip().casefold().replace("[", "[[]")) for each in patterns)


def for_a_new_head(checks: dict[str, Watched]) -> dict[str, Watched]:
    """The records that a new head starts with. It is expected to get the checks that the last one had."""
    return {
        name: Watched(state="endless" if each.state == "endless" else "absent", mending=each.mending)
        for name, each in checks.items()
        if each.state != "gated"
    }


def observed(ci: Ci, watch: CiWatch, config: Config, now: float, may_merge: bool) -> dict[str, Watched]:
    """The record of each check. `may_merge` says that the base has commits which can be merged into the head."""
    checks = {name: watch.checks[name] for name in watch.named("absent", "endless")}
    is_first_look = 0 < watch.until <= watch.since + APPEAR_SECONDS  # a check's start is no event
    for name in dict.fromkeys(run.name for run in ci.runs):
        old = watch.checks.get(name, UNSEEN)
        states = [_standing(run, old, config, now, may_merge) for run in ci.runs if run.name == name]
        state = min(states, key=WORST_FIRST.index)
        if state == old.state or (old.state, state) == ("endless", "pending"):
            checks[name] = old
        else:
            since = watch.since if is_first_look else now
            checks[name] = old.replace(state=state, since=since, mending=_mending(old, state))
    return checks


def _mending(old: Watched, state: Standing) -> Mending:
    return old.mending if state in UNSETTLED else Mending()


def _standing(run: CiRun, old: Watched, config: Config, now: float, may_merge: bool) -> Standing:
    """The run's state, unless it is red for the base's reasons. One failure of the base may be a flake."""
    base, was_the_bases = run.on_base, old.state in ("excused", "outdated")
    if run.state not in RED:
        return run.state
    if base and base.state == "green":
        return "outdated" if may_merge and (was_the_bases or run.red_before) else run.state
    is_confirmed = base and base.red_twice and not _doubted_until(base, old, config, now)
    return "excused" if is_confirmed or old.state == "excused" else run.state


def red_runs(ci: Ci, watch: CiWatch) -> list[CiRun]:
    return [run for run in ci.runs if run.state in RED and run.name in watch.named(*RED)]


def judge(ci: Ci, watch: CiWatch, config: Config, now: float) -> CiJudgement:
    """What the head's CI calls for. A job costs less than a round, which saves nothing if another check needs one."""
    red = red_runs(ci, watch)
    for run in red:
        if theirs := _for_a_person(run, watch.checks[run.name].mending, config):
            return theirs
    certain = [run for run in red if not _doubts(run, watch.checks[run.name], config, now)]
    for run in certain:
        if _is_unmended(run, watch.checks[run.name].mending):
            return ForAPerson(run, "unmended")
    if certain:
        return Red(red)
    return _rerun(red, watch, config, now) if red else judge_pending(ci, watch, config, now)


def judge_pending(ci: Ci, watch: CiWatch, config: Config, now: float) -> Wait | Green:
    """Whether a check is still awaited. Checks take a moment to appear after a push."""
    limit = config.ci_wait_minutes * 60
    ends = [watch.checks[name].since + limit for name in watch.named("pending")]
    if watch.named("absent") or (ci.expected and not ci.runs):
        ends.append(watch.since + min(limit, APPEAR_SECONDS))
    return Wait(max(ends)) if any(now < end for end in ends) else Green()


def _for_a_person(run: CiRun, mending: Mending, config: Config) -> ForAPerson | None:
    """The reason, if one is known before any round is spent, why no builder can mend the check."""
    pattern = config.commits.history_checks
    if pattern and re.search(pattern, run.name, re.IGNORECASE):
        return ForAPerson(run, "history")
    if run.state == "asks" or _is_among(run.name, config.ci_for_people):
        return ForAPerson(run, "asks")
    if not mending.insisted and any(name in run.log for name in NAMES):
        return ForAPerson(run, "waits_for_us")
    return None


def _is_unmended(run: CiRun, mending: Mending) -> bool:
    """Whether a round was given this failure, and either gave up or changed the code to no effect."""
    return mending.given_up or (mending.tried is not None and persists(mending.tried, run.log))


def _with_base(run: CiRun) -> list[CiRun]:
    return [run.on_base, run] if run.on_base else [run]


def _doubts(run: CiRun, record: Watched, config: Config, now: float) -> list[float]:
    return [until for each in _with_base(run) if (until := _doubted_until(each, record, config, now))]


def _doubted_until(run: CiRun, record: Watched, config: Config, now: float) -> float | None:
    """Until when a re-run of this job is awaited, if one is to come or under way."""
    limit = config.ci_wait_minutes * 60
    if run.state == "pending":
        until = record.since + limit
    elif run.rerun and config.ci_rerun:
        until = record.reruns.get(run.rerun, (now if run.run_ended else record.since) + limit)
    else:
        return None
    return until if now < until else None


def _rerun(red: list[CiRun], watch: CiWatch, config: Config, now: float) -> Rerun:
    start: dict[str, list[int]] = {}
    ends = []
    for run in red:
        record = watch.checks[run.name]
        ends.append(max(_doubts(run, record, config, now)))
        if run.on_base and _doubted_until(run.on_base, record, config, now):
            ends += [now + POLL_SECONDS, *([watch.until] if now < watch.until else [])]
        for each in _with_base(run):
            if config.ci_rerun and each.rerun and each.run_ended and each.rerun not in record.reruns:
                start.setdefault(run.name, []).append(each.rerun)
    return Rerun(start, min(ends))
