"""Workflow runs."""

import io
import zipfile
from pathlib import Path

from starlette.responses import JSONResponse, RedirectResponse, Response

from bot.sandbox.errors import ApiError, not_found
from bot.sandbox.routing import REPO, Call, route
from bot.sandbox.runner.workflow import Workflow
from bot.sandbox.state import ci_runs
from bot.sandbox.state.model import Json

WORKFLOW, RUN = REPO + "/actions/workflows/{workflow_id}", REPO + "/actions/runs/{run_id}"
ARTIFACTS = {"humanize-work": "artifact", "humanize-result": "result"}  # the folder of a run that holds each


def _run(call: Call) -> Json:
    return call.repo.runs[call.number(call.repo.runs, "run_id")]


def _workflow_path(call: Call) -> str:
    repo, path = call.repo, f".github/workflows/{call.path['workflow_id']}"
    if repo.git.read(repo.default_branch, path) is None or path in call.hub.settings[repo.id].unregistered:
        raise not_found()
    return path


@route("POST", WORKFLOW + "/dispatches", "actions:write", 204)
def dispatch(call: Call) -> Response | None:
    repo, path = call.repo, _workflow_path(call)
    branch, inputs = call.body["ref"].removeprefix("refs/heads/"), call.body.get("inputs", {})
    text = repo.git.read(repo.branches[branch], path) if branch in repo.branches else None
    if text is None:
        raise ApiError(422, f"No ref found for: {branch}")
    if path in call.hub.settings[repo.id].disabled:
        raise ApiError(422, "Cannot trigger a 'workflow_dispatch' on a disabled workflow")
    workflow = Workflow(path, text.decode())
    run = call.runner.dispatch(repo, workflow, branch, workflow.checked(inputs), call.user).json
    details = {"workflow_run_id": run["id"], "run_url": run["html_url"], "html_url": run["html_url"]}
    return JSONResponse(details) if call.body.get("return_run_details") else None


@route("PUT", WORKFLOW + "/enable", "actions:write", 204)
@route("PUT", WORKFLOW + "/disable", "actions:write", 204)
def switch(call: Call) -> None:
    path, off = _workflow_path(call), call.hub.settings[call.repo.id].disabled
    if call.route.template.endswith("/enable"):
        off.discard(path)
    elif path in off:
        raise ApiError(403, "Unable to disable a workflow that is not active.")
    else:
        off.add(path)


@route("GET", WORKFLOW + "/runs", "actions:read")
def runs(call: Call) -> Json:
    found = [run for run in reversed(call.repo.runs.values()) if run["path"].endswith("/" + call.path["workflow_id"])]
    return {"total_count": len(found), "workflow_runs": call.page(found)}


@route("GET", RUN, "actions:read")
def run(call: Call) -> Json:
    theirs = ci_runs.of(call.repo).get(int(call.path["run_id"]))
    return ci_runs.shown(theirs) if theirs else _run(call)


@route("GET", RUN + "/jobs", "actions:read")
def jobs(call: Call) -> Json:
    run = call.runner.runs[_run(call)["id"]]
    found = list(run.jobs.values())
    if not found and run.json["status"] == "queued":
        first = {"id": run.json["id"], "run_id": run.json["id"], "name": next(iter(run.workflow.jobs))}
        found = [first | {"status": "queued", "runner_id": None, "started_at": run.json["created_at"]}]
    return {"total_count": len(found), "jobs": call.page(found)}


@route("GET", RUN + "/artifacts", "actions:read")
def artifacts(call: Call) -> Json:
    id = _run(call)["id"]
    found = [
        {"id": 10 * id + place, "name": name, "expired": False}
        for place, name in enumerate(ARTIFACTS)
        if _files(call, 10 * id + place)
    ]
    return {"total_count": len(found), "artifacts": found}


@route("GET", REPO + "/actions/artifacts/{artifact_id}/{archive_format}", "actions:read")
def artifact(call: Call) -> Response:
    id = int(call.path["artifact_id"])
    if id // 10 not in call.repo.runs or not _files(call, id):
        raise not_found()
    return RedirectResponse(f"{call.hub.url}/_artifacts/{id}", 302)


@route("GET", "/_artifacts/{artifact_id}", "nothing")
def download_artifact(call: Call) -> Response:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for file in _files(call, int(call.path["artifact_id"])):
            archive.write(file, file.name)
    return Response(content.getvalue(), media_type="application/zip")


def _files(call: Call, artifact_id: int) -> list[Path]:
    run = call.runner.runs.get(artifact_id // 10)
    return sorted(run.folder.glob(f"{list(ARTIFACTS.values())[artifact_id % 10]}/*")) if run else []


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
