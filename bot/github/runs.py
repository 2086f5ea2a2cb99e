"""Runs of our workflow."""

import contextlib
import re
from typing import Literal

from bot.github.client import Rejected, RepoApi, Unavailable, settled
from bot.github.models import Annotation, ListedJob, WorkflowRun
from bot.github.repos import WORKFLOW_FILE, WORKFLOW_PATH
from bot.logs import redacted
from bot.loop.model.facts import RunFacts
from gates.protocol.state_branch import RESULT_ARTIFACT

# The endings of a run that has no jobs. GitHub holds a workflow that looks suspicious until a person approves it.
NEVER_STARTED: dict[str | None, Literal["startup", "held"]] = {"startup_failure": "startup", "action_required": "held"}
_ORDER_IN_TITLE = re.compile(r"\[(\d+-\d+-\d+-\d+)\]$")  # the workflow's `run-name` ends in it


def order_of(run: WorkflowRun) -> str | None:
    match = _ORDER_IN_TITLE.search(run.display_title or "")
    return match[1] if is_ours(run) and match else None


def is_ours(run: WorkflowRun) -> bool:
    return (run.path or "").partition("@")[0] == WORKFLOW_PATH and run.event == "workflow_dispatch"


def dispatch(api: RepoApi, ref: str, inputs: dict[str, str]) -> int | None:
    """The run's id, if this GitHub says it."""
    path = f"/actions/workflows/{WORKFLOW_FILE}/dispatches"
    reply = api.send("POST", path, ref=ref, inputs=inputs, return_run_details=True)
    return int(reply["workflow_run_id"]) if reply else None


def start(api: RepoApi, ref: str, inputs: dict[str, str], tried_before: bool) -> int | None:
    run = find_run(api, inputs["order"]) if tried_before else None
    return run.id if run else dispatch(api, ref, inputs)


def find_run(api: RepoApi, order: str) -> WorkflowRun | None:
    found = api.find(f"/actions/workflows/{WORKFLOW_FILE}/runs", per_page=100) or {"workflow_runs": []}
    return next(
        (run for run in map(WorkflowRun.model_validate, found["workflow_runs"]) if order_of(run) == order), None
    )


def by_id(api: RepoApi, run_id: int) -> WorkflowRun | None:
    found = api.find(f"/actions/runs/{run_id}")
    return WorkflowRun.model_validate(found) if found else None


def cancel(api: RepoApi, run_id: int) -> None:
    with contextlib.suppress(Rejected):  # it has ended already
        api.send("POST", f"/actions/runs/{run_id}/cancel")


def redeliver(api: RepoApi, run_id: int, attempt: int) -> None:
    """Runs `deliver` again. `attempt` is the one that failed. If there is a later one, this was done already."""
    if WorkflowRun.model_validate(api.get(f"/actions/runs/{run_id}")).run_attempt > attempt:
        return
    for job in _jobs(api, run_id):
        if job.name == "deliver":
            start_again(api, f"/actions/jobs/{job.id}/rerun")


def is_the_delivering_job(api: RepoApi, run_id: int, job_id: str) -> bool:
    def is_listed() -> bool:
        return any(str(job.id) == job_id and job.name == "deliver" for job in _jobs(api, run_id))

    return settled(is_listed, lambda found: not found)


def start_again(api: RepoApi, path: str) -> None:
    """Asks for a re-run, with retries.

    For a moment after it has announced a run's end, GitHub may still take it to be running.
    """

    def too_soon() -> Rejected | None:
        try:
            api.send("POST", path)
        except Rejected as error:
            if error.status == 403 and "already running" in str(error):
                return error
            raise
        return None

    if refusal := settled(too_soon, bool):
        raise Unavailable(str(refusal))


def facts(api: RepoApi, order: str, run_id: int | None, lost_work: bool = False) -> RunFacts | None:
    """The order's run, by its title if we have no id. With `lost_work`, a job has failed though the run goes on."""
    run = by_id(api, run_id) if run_id else find_run(api, order)
    if run is None:
        return None
    about = {"id": run.id, "attempt": run.run_attempt, "status": run.status, "url": run.html_url}
    listed = (api.find(f"/actions/runs/{run.id}/artifacts") or {}).get("artifacts", [])
    artifacts = [each for each in listed if each["name"] != RESULT_ARTIFACT]  # that may say only that the work is lost
    cause = _cause(api, run.id) if run.conclusion != "success" and (run.conclusion or lost_work) else ""
    full = not artifacts and "storage quota" in cause.lower()
    is_under_way = run.status != "completed" and run.run_attempt == 1
    work = _work_with_a_runner(api, run.id) if is_under_way else None
    return RunFacts(
        **about,
        queued=is_under_way and work is None,
        began_at=work.started_at.timestamp() if work and work.started_at else None,
        conclusion=run.conclusion or "",
        has_artifact=any(not each["expired"] for each in artifacts),
        cause=cause,
        trouble=NEVER_STARTED.get(run.conclusion, "storage" if full else None),
    )


def _work_with_a_runner(api: RepoApi, run_id: int) -> ListedJob | None:
    begun = (job for job in _jobs(api, run_id) if job.status in ("in_progress", "completed"))
    return next((job for job in begun if job.name == "work"), None)


def _cause(api: RepoApi, run_id: int) -> str:
    """What GitHub shows at the top of a failed run, such as a lost runner, a billing problem or a missing action."""
    failed = [job for job in _jobs(api, run_id) if job.conclusion not in (None, "success", "skipped")]
    lines = [
        f"{job.name}: {each.message}"
        for job in failed
        for each in annotations(api, job.id)
        if each.annotation_level == "failure"
    ]
    return redacted("\n".join(lines))[:1500]


def annotations(api: RepoApi, job: int) -> list[Annotation]:
    return [Annotation.model_validate(each) for each in api.find(f"/check-runs/{job}/annotations") or []]


def _jobs(api: RepoApi, run_id: int) -> list[ListedJob]:
    return [ListedJob.model_validate(each) for each in api.get(f"/actions/runs/{run_id}/jobs")["jobs"]]
