"""What the conductor asks of GitHub, beyond what the engine does."""

import contextlib
import re
from collections.abc import Iterator

import httpx

from bot.github import runs
from bot.github.client import Rejected, RepoApi, Unavailable
from bot.github.models import ListedJob, WorkflowRun
from bot.github.repos import TIMER_FILE, Activity
from gates.model import Model
from gates.protocol import state_branch

_GITHUBS_STEPS = ("Set up job", "Post ", "Stop containers", "Complete job", "Complete runner")


class StepOfRun(Model):
    name: str
    conclusion: str | None = None


class RunJob(ListedJob):
    runner_id: int | None = None
    steps: list[StepOfRun] = []


# The state branch, and tokens


def activity(api: RepoApi) -> Iterator[Activity]:
    """Who moved the state branch, newest first."""
    path = f"/repos/{api.repo.name}/activity"
    return map(Activity.model_validate, api.app.listed(path, api.repo.installation, ref=state_branch.REF))


def revoke(api: RepoApi, token: str) -> None:
    with contextlib.suppress(httpx.HTTPError):  # it expires within the hour anyway
        url = f"{api.app.settings.github_api_url}/installation/token"
        httpx.delete(url, headers={"Authorization": f"Bearer {token}"}, verify=url.startswith("https"))


# Runs


def start_turn(api: RepoApi, ref: str, inputs: dict[str, str], tried_before: bool) -> int:
    """Starts the turn's run, and returns its id. A run with the same title counts only if the App started it."""
    found = runs.find_run(api, inputs["order"]) if tried_before else None
    by_us = found and found.actor and found.actor.login == api.app.login
    if found and by_us and found.status != "completed" and found.run_attempt == 1:
        return found.id
    # That token can also give a tag the branch's name, and we would believe the result of the tag's workflow.
    if (run_id := runs.dispatch(api, f"refs/heads/{ref}", inputs)) is None:
        raise Unavailable("GitHub did not say which run it started")
    return run_id


def jobs_of(api: RepoApi, run_id: int) -> list[RunJob]:
    return [RunJob.model_validate(each) for each in api.get(f"/actions/runs/{run_id}/jobs")["jobs"]]


def never_began(run: WorkflowRun, jobs: list[RunJob]) -> bool:
    """Whether GitHub shows that an ended run never reached the action, which is the last step of `work`."""
    work = next((job for job in jobs if job.name == "work"), None)
    if run.run_attempt != 1 or run.conclusion == "success":
        return False
    if work is None:
        return run.conclusion in (*runs.NEVER_STARTED, "cancelled") and not jobs
    if not work.steps:
        return not work.runner_id
    own = [step for step in work.steps if not step.name.startswith(_GITHUBS_STEPS)]
    return own[-1].conclusion == "skipped" if own else work.steps[0].conclusion == "failure"


def delivered(api: RepoApi, run_id: int) -> bytes | None:
    """The result's artifact. It counts only if `deliver` succeeded, and so replaced any other of that name."""
    if not any((job.name, job.conclusion) == ("deliver", "success") for job in jobs_of(api, run_id)):
        return None
    id = state_branch.newest_result(api.get(f"/actions/runs/{run_id}/artifacts")["artifacts"])
    try:
        path = f"/repos/{api.repo.name}/actions/artifacts/{id}/zip"
        return api.app.request("GET", path, api.repo.installation).content if id else None
    except Rejected as error:
        if error.status not in (404, 410):
            raise
        return None


def switch(api: RepoApi, file: str, on: bool) -> None:
    try:
        api.send("PUT", f"/actions/workflows/{file}/{'enable' if on else 'disable'}")
    except Rejected as error:
        if on or not (error.status == 404 or "not active" in str(error)):
            raise


def start(api: RepoApi, ref: str, file: str = TIMER_FILE, **inputs: str) -> None:
    api.send("POST", f"/actions/workflows/{file}/dispatches", ref=ref, inputs=inputs)


def relayed_pull(run: WorkflowRun) -> int | None:
    """The pull request that a relay's title points at. Its author may have chosen it."""
    match = re.search(r"#(\d{1,9})$", run.display_title or "")
    return int(match[1]) if match else None
