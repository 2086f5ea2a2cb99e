"""What a repository's own CI leaves behind: statuses, job logs, and the list of its workflows."""

from starlette.responses import RedirectResponse, Response

from bot.sandbox.errors import ApiError, not_found
from bot.sandbox.routing import REPO, Call, route
from bot.sandbox.state import ci_runs
from bot.sandbox.state.model import SEARCHED, Json


@route("GET", REPO + "/commits", "contents:read")
def commits(call: Call) -> list[Json]:
    name = call.query.get("sha", call.repo.default_branch)
    if not call.repo.git.has_commit(tip := call.repo.branches.get(name, name)):
        raise not_found()
    lines = map(str.split, call.repo.git.run("rev-list", "--parents", tip).splitlines())
    return call.page([{"sha": sha, "parents": [{"sha": each} for each in parents]} for sha, *parents in lines])


@route("GET", REPO + "/commits/{ref}/status", "statuses:read")
def combined_status(call: Call) -> Json:
    latest = list({each["context"]: each for each in call.repo.statuses if each["sha"] == call.path["ref"]}.values())
    return {"sha": call.path["ref"], "total_count": len(latest), "statuses": call.page(latest)}


@route("GET", REPO + "/actions/jobs/{job_id}/logs", "actions:read")
def job_log(call: Call) -> Response:
    if int(call.path["job_id"]) not in call.repo.job_logs:
        raise not_found()
    return RedirectResponse(f"{call.hub.url}/_logs/{call.repo.name}/{call.path['job_id']}", 302)


@route("GET", "/_logs/{owner}/{repo}/{job_id}", "nothing")
def download_log(call: Call) -> Response:
    repo = call.hub.repos[f"{call.path['owner']}/{call.path['repo']}"]
    return Response(repo.job_logs[int(call.path["job_id"])], media_type="text/plain")


@route("GET", REPO + "/actions/workflows", "actions:read")
def workflows(call: Call) -> Json:
    paths = call.repo.git.run("ls-tree", "--name-only", call.repo.default_branch, ".github/workflows/").splitlines()
    settings = call.hub.settings[call.repo.id]
    paths, off = [path for path in paths if path not in settings.unregistered], settings.disabled
    found = [{"path": path, "state": "disabled_manually" if path in off else "active"} for path in paths]
    return {"total_count": len(paths), "workflows": call.page(found)}


@route("GET", REPO + "/actions/runs", "actions:read")
def all_runs(call: Call) -> Json:
    runs = sorted((call.repo.runs | ci_runs.of(call.repo)).items(), reverse=True)
    filters = {name: call.query[name] for name in ("head_sha", "check_suite_id") if name in call.query}
    found = [ci_runs.shown(run) for _, run in runs if all(str(run[name]) == filters[name] for name in filters)]
    return {"total_count": len(found), "workflow_runs": call.page(found[:SEARCHED] if filters else found)}


@route("POST", REPO + "/actions/runs/{run_id}/rerun-failed-jobs", "actions:write", 201)
def rerun_failed(call: Call) -> Json:
    run = call.one(list(ci_runs.of(call.repo).values()), "run_id")
    if run["status"] != "completed":
        raise ApiError(403, "This workflow is already running")
    ci_runs.rerun(call.hub, call.repo, run)
    return {}
