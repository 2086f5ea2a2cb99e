"""The `work` job: claims the order, runs the turn, and leaves its report in the artifact."""

import time
import traceback
from collections.abc import Callable

from action.git.bare import Store
from action.isolation.scratch import scratch_folder
from action.job import Job, TurnFailed, log, masking_the_log
from action.masking import Masker
from action.no_server.client import connect
from action.tasks.build import build
from action.tasks.idea import explore
from action.tasks.no_agent import merge, replay, revert
from action.tasks.probe import probe
from action.tasks.race import race
from action.tasks.review import review
from action.tasks.turn import TurnContext
from gates.git import GitError
from gates.protocol.order import Order
from gates.protocol.result import Failure, Report, Usage
from gates.protocol.tasks import TASKS
from gates.text.safe import clip

SPECIAL_TURNS: dict[str, Callable[[TurnContext], None]] = {
    "idea": explore,
    "revert": revert,
    "probe": probe,
    "merge": merge,
    "replay": replay,
    "race": race,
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
    """Does the order's task. It never raises, and neither its log nor its report holds a secret."""
    report, masker = Report(usage=Usage()), Masker(job, order)
    with scratch_folder(job) as scratch, masking_the_log(masker.mask):
        try:
            _take(TurnContext(job, order, Store(job, scratch / "store"), scratch, report, masker))
        except TurnFailed as error:
            report.failure = error.failure
        except GitError as error:
            report.failure = Failure(kind="crash", detail=str(error))
        except SystemExit:
            report.failure = Failure(kind="crash", detail="The job was cancelled, or ran out of time.")
        except Exception as error:  # whatever went wrong, the cost is reported and the bundle stays
            log(traceback.format_exc())
            report.failure = Failure(kind="crash", detail=clip(f"The job failed: {error!r}", 1000))
    return masker.mask_report(report)


def _take(turn: TurnContext) -> None:
    order = turn.order
    turn.store.borrow()
    turn.store.fetch(order.sha, order.base_sha, order.trusted_sha, order.target, order.merge, order.rests_on, tags=True)
    turn.masker.spare_what_is_in(turn.store)
    SPECIAL_TURNS.get(order.task, build if TASKS[order.task].writes else review)(turn)
