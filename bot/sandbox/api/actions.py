"""Workflow runs."""

from bot.sandbox.errors import ApiError, not_found
from bot.sandbox.routing import REPO, Call, route
from bot.sandbox.runner.workflow import Workflow
from bot.sandbox.state.model import Json

WORKFLOW, RUN = REPO + "/actions/workflows/{workflow_id}", REPO + "/actions/runs/{run_id}"


def _run(call: Call) -> Json:
    return call.repo.runs[call.number(call.repo.runs, "run_id")]


@route("POST", WORKFLOW + "/dispatches", "actions:write", 204)
def dispatch(call: Call) -> None:
    repo, path = call.repo, f".github/workflows/{call.path['workflow_id']}"
    branch, inputs = call.body["ref"].removeprefix("refs/heads/"), call.body.get("inputs", {})
    if repo.git.read(repo.default_branch, path) is None:
        raise not_found()
    text = repo.git.read(repo.branches[branch], path) if branch in repo.branches else None
    if text is None:
        raise ApiError(422, f"No ref found for: {branch}")
    workflow = Workflow(path, text.decode())
    call.runner.dispatch(repo, workflow, branch, workflow.checked(inputs), call.user)


@route("GET", WORKFLOW + "/runs", "actions:read")
def runs(call: Call) -> Json:
    found = [run for run in reversed(call.repo.runs.values()) if run["path"].endswith("/" + call.path["workflow_id"])]
    return {"total_count": len(found), "workflow_runs": call.page(found)}


@route("GET", RUN, "actions:read")
def run(call: Call) -> Json:
    return _run(call)


@route("GET", RUN + "/jobs", "actions:read")
def jobs(call: Call) -> Json:
    found = list(call.runner.runs[_run(call)["id"]].jobs.values())
    return {"total_count": len(found), "jobs": call.page(found)}


@route("GET", RUN + "/artifacts", "actions:read")
def artifacts(call: Call) -> Json:
    id = _run(call)["id"]
    uploaded = id in call.runner.runs and any(call.runner.runs[id].folder.glob("artifact/*"))
    found = [{"id": id, "name": "artifact", "expired": False}] if uploaded else []
    return {"total_count": len(found), "artifacts": found}


@route("POST", RUN + "/cancel", "actions:write", 202)
def cancel(call: Call) -> Json:
    if _run(call)["status"] == "completed":
        raise ApiError(409, "Cannot cancel a workflow run that is completed.")
    call.runner.cancel(_run(call)["id"])
    return {}


@route("POST", REPO + "/actions/jobs/{job_id}/rerun", "actions:write", 201)
def rerun(call: Call) -> Json:
    job = call.one([job for id in call.repo.runs for job in call.runner.runs[id].jobs.values()], "job_id")
    if call.repo.runs[job["run_id"]]["status"] != "completed":
        raise ApiError(403, "The workflow run containing this job is already running")
    call.runner.rerun(job["run_id"], [job["name"]])
    return {}
