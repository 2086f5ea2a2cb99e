"""The `work` job: claims the order, runs the turn, and leaves its report in the artifact."""

import re
import time
import traceback
from collections.abc import Callable
from typing import Any

from action.git.bare import GitError, Store
from action.isolation.scratch import scratch_folder
from action.job import Job, TurnFailed, log
from action.masking import DISTINCT_CHARS, hidden_values, pattern_of
from action.measure import secrets
from action.state_branch import connect
from action.tasks.build import build
from action.tasks.idea import explore
from action.tasks.no_agent import merge, replay, revert
from action.tasks.probe import probe
from action.tasks.review import review
from action.tasks.turn import TurnContext
from action.transcript import Transcript
from gates.protocol.order import Order
from gates.protocol.result import Failure, Report, Usage
from gates.protocol.tasks import TASKS

SPECIAL_TURNS: dict[str, Callable[[TurnContext], None]] = {
    "idea": explore,
    "revert": revert,
    "probe": probe,
    "merge": merge,
    "replay": replay,
}


def work(job: Job) -> None:
    started = time.monotonic()
    order = connect(job).claim()
    log(f"Claimed order {order.id}: {order.task}, round {order.round}.")
    job.artifact.mkdir(parents=True, exist_ok=True)
    report = take_turn(job, order)
    report.usage = (report.usage or Usage()) + Usage(seconds=time.monotonic() - started)
    job.report_file.write_text(report.model_dump_json(), encoding="utf-8")
    log(f"The turn failed: {report.failure.detail}" if report.failure else "The turn is done.")


def take_turn(job: Job, order: Order) -> Report:
    """Does the order's task. It never raises, and its report holds no secret."""
    report = Report(usage=Usage())
    with scratch_folder(job) as scratch:
        try:
            _take(TurnContext(job, order, Store(job, scratch / "store"), scratch, report))
        except TurnFailed as error:
            report.failure = error.failure
        except GitError as error:
            report.failure = Failure(kind="crash", detail=str(error))
        except SystemExit:
            report.failure = Failure(kind="crash", detail="The job was cancelled, or ran out of time.")
        except Exception as error:  # whatever went wrong, the cost is reported and the bundle stays
            log(Transcript(job, order.config).masked(traceback.format_exc()))
            report.failure = Failure(kind="crash", detail=_plain(f"The job failed: {error!r:.1000}"))
    if report.failure:  # its detail quotes the agent's output
        report.failure.detail = Transcript(job, order.config).masked(report.failure.detail)
    _mask_runs(report, pattern_of(hidden_values(job, order.config), DISTINCT_CHARS))
    return Report.model_validate(_masked(report.model_dump()))


def _take(turn: TurnContext) -> None:
    order = turn.order
    turn.store.borrow()
    turn.store.fetch(order.sha, order.base_sha, order.trusted_sha, order.target, order.merge, tags=True)
    SPECIAL_TURNS.get(order.task, build if TASKS[order.task].writes else review)(turn)


def _mask_runs(report: Report, values: re.Pattern[str]) -> None:
    """Masks these values in the commands' logs.

    Their output goes to the artifact and the pull request, where GitHub masks nothing.
    """
    old = report.old_code.runs if report.old_code else []
    for run in (*(report.verify or []), *report.feedback, *report.ran, *old):
        run.log = values.sub("***", run.log)
    for run in report.ran:  # the others are the config's own commands, by which the app knows them
        run.command = values.sub("***", run.command)


def _masked(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _masked(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_masked(each) for each in value]
    return secrets.mask(_plain(value)) if isinstance(value, str) else value


def _plain(text: str) -> str:
    """Replaces what is not Unicode. Half a surrogate pair, as from a file's name, cannot be written as JSON."""
    return text.encode(errors="replace").decode()
