"""An eval in numbers: the object that `--json` prints. Every interval is at 95%."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import comb, sqrt
from typing import Any

from bot.cli.eval.records import ARMS, CASES, EvalRecord, PastCommit, StepRecord

Result = dict[str, Any]
Z = 1.959964
NARROW = 0.2  # an interval of this width that holds zero shows that there is little or no difference
_DETAILS = {"outcome", "rounds", "done", "solved", "blocked"}


def result(
    tasks: list[PastCommit],
    left_out: Mapping[str, str],
    progress: EvalRecord,
    reviewer: bool,
    reason: str,
    uncounted: Sequence[str] = (),
) -> Result:
    """The eval's figures. `uncounted` names the roles whose spending nobody sees.

    Only tasks on which both sides have finished count, so that every figure is of the same tasks.
    """
    sides = CASES if reviewer else ARMS
    runs = {task.commit: progress.runs.get(task.commit, {}) for task in tasks}
    dropped = {commit: why for commit in runs if (why := progress.dropped(commit))}
    whole = [task for task in tasks if runs[task.commit].keys() >= {*sides} and task.commit not in dropped]
    first, second = ([runs[task.commit][side] for task in whole] for side in sides)
    return {
        "tasks": len(whole),
        **(_of_the_reviewer if reviewer else _of_the_arms)(first, second, uncounted),
        "usd": round(progress.spent.usd, 4),
        "cost_known": not (uncounted or progress.spent.unpriced_tokens),
        "planning_usd": round(sum(steps["plan"].spent.usd for steps in runs.values() if "plan" in steps), 4),
        "left_out": dict(Counter([*left_out.values(), *dropped.values()]).most_common()),
        "not_run": len(tasks) - len(whole) - len(dropped),
        "finished": not reason,
        "reason": reason,
        "commits": [
            {"commit": task.commit, "subject": task.subject}
            | {side: _in_brief(runs[task.commit][side], side, uncounted) for side in sides}
            for task in whole
        ],
        "commits_left_out": {**left_out, **dropped},
    }


def is_whole(result: Result) -> bool:
    return bool(result["finished"] and result["tasks"])


def rate(events: Sequence[bool]) -> Result:
    """The share of events that are true, with Wilson's interval."""
    count, n = sum(events), len(events)
    middle, half = count + Z**2 / 2, Z * sqrt(count * (n - count) / max(n, 1) + Z**2 / 4)
    interval = [round(abs(middle + sign * half) / (n + Z**2), 4) for sign in (-1, 1)]
    return {"count": count, "of": n, "rate": round(count / n, 4) if n else None, "interval": interval}


def difference(alone: Sequence[bool], loop: Sequence[bool]) -> Result:
    """The loop's rate less the lone builder's, with Bonett and Price's interval for paired rates.

    It is `clear` only if an exact sign test agrees, which takes at least six tasks on which the arms differ.
    """
    n, pairs = len(alone), Counter(zip(alone, loop, strict=True))
    more, fewer = pairs[False, True], pairs[True, False]
    up, down = (more + 1) / (n + 2), (fewer + 1) / (n + 2)
    half = Z * sqrt((up + down - (up - down) ** 2) / (n + 2))
    low, high = max(up - down - half, -1), min(up - down + half, 1)
    p = min(2 * sum(comb(more + fewer, k) for k in range(min(more, fewer) + 1)) / 2 ** (more + fewer), 1)
    clear = p < 0.05 and not low <= 0 <= high
    return {
        "estimate": round((more - fewer) / n, 4) if n else None,
        "interval": [round(low, 4), round(high, 4)],
        "only_loop": more,
        "only_alone": fewer,
        "clear": clear,
        "reading": ("more" if more > fewer else "fewer") if clear else "same" if high - low <= NARROW else "too_few",
    }


def _of_the_arms(alone: list[StepRecord], loop: list[StepRecord], uncounted: Sequence[str]) -> Result:
    solved = [[run.solved for run in runs] for runs in (alone, loop)]
    wrong = [[run.done and not run.solved for run in runs] for runs in (alone, loop)]
    arms = {
        name: {"solved": sum(right), "wrongly_done": sum(claimed), "rounds": sum(run.rounds for run in runs)}
        | spending(runs, name, uncounted)
        | {"outcomes": dict(Counter(run.outcome for run in runs))}
        for name, runs, right, claimed in zip(ARMS, (alone, loop), solved, wrong, strict=True)
    }
    differences = {"solved": difference(*solved), "wrongly_done": difference(*wrong)}
    return {"arms": arms, "difference": differences, **_price_of_the_review(**arms)}


def _price_of_the_review(alone: Result, loop: Result) -> Result:
    """How many times as much the loop cost, and what each further solved task did. Null where that is not known."""
    known, further = alone["cost_known"] and loop["cost_known"], loop["solved"] - alone["solved"]
    extra = max(loop["usd"] - alone["usd"], 0)
    return {
        "cost_ratio": round(loop["usd"] / alone["usd"], 2) if known and alone["usd"] else None,
        "usd_per_further_task": round(extra / further, 2) if known and further > 0 else None,
    }


def _of_the_reviewer(undone: list[StepRecord], real: list[StepRecord], uncounted: Sequence[str]) -> Result:
    """The reviewer's two rates.

    A change that got no review, because `verify` failed on it or the reviewer did, counts in neither rate.
    """
    figures = {
        "missed": rate([not run.blocked for run in undone if run.blocked is not None]),
        "blocked_real": rate([run.blocked for run in real if run.blocked is not None]),
        "not_reviewed": sum(run.blocked is None for run in undone + real),
    }
    return {"reviewer": figures | spending(undone + real, "real", uncounted)}


def spending(runs: list[StepRecord], side: str, uncounted: Sequence[str]) -> Result:
    usd, tokens = sum(run.spent.usd for run in runs), sum(run.spent.unpriced_tokens for run in runs)
    unseen = "builder" in uncounted if side in ("plan", "alone") else uncounted
    return {"usd": round(usd, 4), "unpriced_tokens": tokens, "cost_known": not (unseen or tokens)}


def _in_brief(run: StepRecord, side: str, uncounted: Sequence[str]) -> Result:
    return run.model_dump(include=_DETAILS, exclude_none=True) | spending([run], side, uncounted)
