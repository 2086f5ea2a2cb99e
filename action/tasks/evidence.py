"""Runs proofs and probes again, with no model, so that what the loop shows of them is a fact."""

import time
from collections.abc import Callable, Mapping
from contextlib import closing

from action.git.checkout import Checkout
from action.job import TurnFailed, log
from action.tasks.turn import JOB_MINUTES, TurnContext
from action.tasks.verify import Prepared
from action.tasks.workbench import ToolRun, execute
from gates.git import GitError
from gates.protocol.answers import CodeReviewAnswer
from gates.protocol.evidence import COMMAND_CHARS, NOT_RUN, TIMED_OUT, Replay, time_limit
from gates.protocol.wording import Wording, filled
from gates.text.hidden import without_invisible
from gates.text.safe import tail

LOG_CHARS = 1500


def replay(
    turn: TurnContext, clean: Callable[[], Checkout], replays: Mapping[str, Replay], where: str = ""
) -> dict[str, Replay]:
    """Runs each command once, in the copy that `clean` has just reset, and returns how each fared.

    They share `verify_minutes`. A command that did not get its whole limit, or could not start, has no exit code.
    """
    config = turn.order.config
    jobs_end = turn.started + min(config.job_minutes, JOB_MINUTES) * 60  # after which a paid answer would be lost
    deadline = min(time.monotonic() + config.verify_minutes * 60, jobs_end)
    ran: dict[str, tuple[int | None, str]] = {}
    for name, each in replays.items():
        if each.command not in ran:
            turn.step(f"Running the command of {name} again{where}")
            ran[each.command] = _run(clean, each, deadline)
    return {
        name: each.replace(exit_code=ran[each.command][0], log=ran[each.command][1]) for name, each in replays.items()
    }


def _run(clean: Callable[[], Checkout], each: Replay, deadline: float) -> tuple[int | None, str]:
    if time.monotonic() >= deadline:
        return None, ""
    try:
        checkout = clean()
        seconds = max(min(each.limit, deadline - time.monotonic()), 0.1)
        exit_code, output = execute(checkout, each.command, seconds)
    except (TurnFailed, GitError, OSError, ValueError) as error:
        log(f"The command was not run: {error}")
        return None, ""
    if exit_code == TIMED_OUT and seconds < each.limit:
        return None, ""
    return exit_code, tail(output, LOG_CHARS) if exit_code else ""


def replay_cited(turn: TurnContext, runs: list[ToolRun], building: float) -> dict[int, Replay]:
    """Runs again what the reviewer's answer cites, and returns each by its number.

    That happens in new copies, where nothing is left that the reviewer wrote, in the repository or outside it.
    """
    answer = CodeReviewAnswer.model_validate(turn.report.answer)
    proofs = {each.proved_by for each in answer.criteria if each.status == "MET"}
    probes = {each.reproduced_by for each in answer.findings}
    building = max([building, *(run.seconds for run in runs if run.exit_code != TIMED_OUT)])
    cited = {
        number: Replay(command=run.command, limit=_limit(turn, run, building))
        for number, run in enumerate(runs, 1)
        if (number in proofs or (number in probes and run.exit_code)) and _can_be_kept(turn, run)
    }
    cited = _in_a_new_copy(turn, cited, None)
    passing = {number: each for number, each in cited.items() if number in proofs and each.exit_code == 0}
    return cited | _with_the_base(turn, passing)


def _limit(turn: TurnContext, run: ToolRun, building: float) -> float:
    took = 0 if run.exit_code == TIMED_OUT else run.seconds  # a command that hung needs no long wait to hang again
    return min(time_limit(took, building), turn.order.config.verify_minutes * 30)


def _can_be_kept(turn: TurnContext, run: ToolRun) -> bool:
    """Whether the command can leave the job as it is. One that is cut, masked or cleaned would not do the same."""
    fits = bool(run.command.strip()) and len(run.command) <= COMMAND_CHARS
    return fits and run.exit_code != NOT_RUN and without_invisible(turn.masker.mask(run.command)) == run.command


def _with_the_base(turn: TurnContext, proofs: dict[int, Replay]) -> dict[int, Replay]:
    """The proofs, each with how it fares on the merge base. An earlier review's result on that commit stands."""
    if not proofs:
        return {}
    base = turn.store.merge_base(turn.order.base_sha, turn.order.sha)
    known = {each.command: each.base_exit_code for each in turn.order.replays.values() if each.base == base}
    new = {number: each for number, each in proofs.items() if known.get(each.command) is None}
    known |= {each.command: each.exit_code for each in _in_a_new_copy(turn, new, base).values()}
    return {number: each.replace(base=base, base_exit_code=known[each.command]) for number, each in proofs.items()}


def _in_a_new_copy(turn: TurnContext, cited: dict[int, Replay], base: str | None) -> dict[int, Replay]:
    named = {f"run {number}": each for number, each in cited.items()}
    with closing(Prepared(turn, base)) as copy:
        ran = replay(turn, copy.working, named, " on the base" if base else "")
    return dict(zip(cited, ran.values(), strict=True))


def in_words(words: Wording, name: str, each: Replay) -> str:
    """What an agent is told of a proof or a probe that has just run."""
    if name.startswith("F-"):
        return filled(words.probe_fails if each.fails else words.probe_passes, name=name, **dict(each))
    return filled(words.proof_fails if each.fails else words.proof_passes, name=name, **dict(each))
