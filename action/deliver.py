"""The `deliver` job: measures what `work` left, submits it, and pushes if told to. It runs no repository code."""

import contextlib
import tempfile
import time
from pathlib import Path

import httpx
from pydantic import ValidationError

from action.api import AppClient, Refused, tls
from action.git.bare import Store
from action.git.restamp import restamp
from action.job import Job, log
from action.measure.diff_facts import measure, named_files
from action.no_server.client import Client, connect
from gates.git import GitError
from gates.limits import BUNDLE_BYTES, RESULT_BYTES
from gates.protocol.diff import IN_THE_ANSWER, DiffFacts
from gates.protocol.order import Instruction, Order
from gates.protocol.result import Failure, PushReport, Report, Result
from gates.protocol.tasks import TASKS

DECISION_SECONDS = 600
TOO_LARGE = Failure(
    kind="too_large",
    detail=f"The result is over the limit of {RESULT_BYTES >> 20} MB. Should `.gitignore` cover some of its files?",
)


def deliver(job: Job) -> None:
    app = connect(job)
    order = app.order()
    with tempfile.TemporaryDirectory(prefix="humanize-") as folder:
        store = Store(job, Path(folder) / "store", recent=True)
        result = Result(**dict(_read_report(job)))
        if TASKS[order.task].measures:
            _add_facts(job, store, order, result)
        result = _within_limit(result)
        app.submit(result)
        if result.facts and result.facts.head != order.sha:
            _hand_in_commits(app, store, order, result.facts.head)
    log(f"Delivered order {order.id}.")


def _read_report(job: Job) -> Report:
    file = job.report_file
    if file.is_file() and file.stat().st_size > RESULT_BYTES:
        return Report(failure=TOO_LARGE)
    if not file.is_file():
        return Report(failure=Failure(kind="lost", detail="The `work` job left no report."))
    try:
        return Report.model_validate_json(file.read_bytes())
    except ValidationError:
        return Report(failure=Failure(kind="lost", detail="The `work` job's report cannot be read."))


def _within_limit(result: Result) -> Result:
    """Replaces a result that is too large with a failure.

    The app would refuse it, and then never learn why the job failed or what it cost.
    """
    if len(result.model_dump_json().encode()) <= RESULT_BYTES:
        return result
    facts = (
        result.facts
        and DiffFacts(  # enough for the app to keep the commits
            **result.facts.model_dump(include={"head", "tree", "start_tree", "merge_base", "patch_id"}),
            secrets=sorted(result.facts.secrets, key=lambda spot: spot.path == IN_THE_ANSWER and not spot.line)[:100],
        )
    )
    return Result(failure=TOO_LARGE, usage=result.usage, facts=facts)


def _add_facts(job: Job, store: Store, order: Order, result: Result) -> None:
    head, bundle = order.sha, job.bundle_file
    has_commits = TASKS[order.task].writes and bundle.is_file()
    store.borrow()
    # If GitHub is down this job fails, and is run again unpaid.
    store.fetch(order.sha, order.base_sha, order.merge, order.rests_on)
    if has_commits:
        store.fetch_below(bundle)
    try:
        if has_commits:
            if bundle.stat().st_size > BUNDLE_BYTES:
                raise GitError(f"The bundle is over the limit of {BUNDLE_BYTES >> 20} MB.")
            head = restamp(store, order, store.unbundle(bundle.read_bytes()))
        result.facts = measure(store, order, head)
        result.facts.named_files = named_files(store, order, result.facts, result.answer)
        result.facts.secrets += result.secrets
        result.facts.unresolved = result.conflicts
    except GitError as error:
        result.failure = result.failure or Failure(kind="malformed", detail=f"The commits cannot be read. {error}")


def _hand_in_commits(app: Client, store: Store, order: Order, head: str) -> None:
    """Pushes or keeps the commits. A conductor decides only once this run has ended, so they go with the result."""
    if isinstance(app, AppClient):
        _obey(app, store, order, head)
    else:
        app.keep(store.bundle(head, order.sha, order.base_sha))


def _obey(app: AppClient, store: Store, order: Order, head: str) -> None:
    instruction = _await_decision(app)
    if instruction.action == "done":
        return
    report = PushReport(error=instruction.refusal)
    if instruction.action == "push":
        report.error = _push(app.job, store, order, instruction)
    if instruction.action == "keep" or instruction.ref or report.error:
        app.keep(store.bundle(head, order.sha, order.base_sha))
        report.kept = True
    app.report_push(report)


def _await_decision(app: AppClient) -> Instruction:
    deadline = time.monotonic() + DECISION_SECONDS
    while time.monotonic() < deadline:
        instruction = app.instruction()  # the app holds the request for a while
        if instruction.action != "wait":
            return instruction
    raise Refused("The app has not decided yet. The work is in the artifact: re-run only this job to deliver it.")


def _push(job: Job, store: Store, order: Order, instruction: Instruction) -> str | None:
    assert instruction.head and instruction.token
    try:
        store.push(instruction.head, instruction.ref or order.branch, instruction.token)
    except GitError as error:
        if error.is_outage:  # no refusal, so the app runs this job again
            raise
        log(str(error))
        return str(error)
    finally:
        with contextlib.suppress(httpx.HTTPError):  # it expires within the hour anyway
            headers = {"Authorization": f"Bearer {instruction.token}"}
            httpx.delete(f"{job.environ['GITHUB_API_URL']}/installation/token", headers=headers, verify=tls())
    return None
