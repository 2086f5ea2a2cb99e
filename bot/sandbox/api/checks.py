"""Check runs."""

from bot.sandbox.errors import ApiError, invalid
from bot.sandbox.routing import REPO, Call, route
from bot.sandbox.state import ci_runs
from bot.sandbox.state.model import SEARCHED, Json
from bot.sandbox.state.settings import ACTIONS, ACTIONS_APP


@route("POST", REPO + "/check-runs", "checks:write", 201)
def create(call: Call) -> Json:
    if not call.repo.git.has_commit(call.body["head_sha"]):
        raise ApiError(422, f"No commit found for SHA: {call.body['head_sha']}")
    run = {"id": call.hub.new_id(), "status": "queued", "conclusion": None, "app": _maker(call), "annotations": []}
    _apply(run, {"started_at": call.hub.timestamp()} | call.body)
    call.repo.check_runs.append(run)
    _announce(call, run, "created")
    return run


@route("PATCH", REPO + "/check-runs/{check_run_id}", "checks:write")
def update(call: Call) -> Json:
    run = call.one(call.repo.check_runs, "check_run_id")
    if run["app"]["id"] != _maker(call)["id"]:
        raise ApiError(403, "Invalid app_id: the check run belongs to another app")
    stays_completed = {"status": "completed"} if run["status"] == "completed" else {}
    _apply(run, call.body | stays_completed)
    _announce(call, run, None)
    return run


@route("GET", REPO + "/commits/{ref}/check-runs", "checks:read")
def listed(call: Call) -> Json:
    on_it = [run for run in call.repo.check_runs if run["head_sha"] == call.path["ref"]]
    newest = set(list(dict.fromkeys(map(_suite_id, on_it)))[-SEARCHED:])
    return _latest(call, [run for run in on_it if _suite_id(run) in newest])


@route("GET", REPO + "/commits/{ref}/check-suites", "checks:read")
def suites(call: Call) -> Json:
    on_it = (run for run in call.repo.check_runs if run["head_sha"] == call.path["ref"])
    ids = dict.fromkeys(_suite_id(run) for run in on_it if call.query.get("check_name") in (None, run["name"]))
    return {"total_count": len(ids), "check_suites": call.page([{"id": id} for id in ids])}


@route("GET", REPO + "/check-suites/{check_suite_id}/check-runs", "checks:read")
def of_a_suite(call: Call) -> Json:
    return _latest(call, [run for run in call.repo.check_runs if str(_suite_id(run)) == call.path["check_suite_id"]])


def _suite_id(run: Json) -> int:
    return int((run.get("check_suite") or run["app"])["id"])


def _latest(call: Call, runs: list[Json]) -> Json:
    """A page of each suite's latest run of each name."""
    name, app = call.query.get("check_name"), call.query.get("app_id")
    latest = {(_suite_id(run), run["name"]): ci_runs.shown(run) for run in runs}
    found = [run for run in latest.values() if name in (None, run["name"]) and app in (None, str(run["app"]["id"]))]
    return {"total_count": len(found), "check_runs": call.page(found)}


@route("GET", REPO + "/check-runs/{check_run_id}/annotations", "checks:read")
def annotations(call: Call) -> list[Json]:
    """Lists a check run's annotations. A job of Actions is a check run too."""
    jobs = [job for run in call.runner.runs.values() if run.repo is call.repo for job in run.jobs.values()]
    return call.page(call.one([*call.repo.check_runs, *jobs], "check_run_id").get("annotations", []))


def _maker(call: Call) -> Json:
    return ACTIONS_APP if call.user["login"] == ACTIONS else {"id": call.hub.app.id, "slug": call.hub.app.slug}


def _apply(run: Json, fields: Json) -> None:
    output = fields.get("output", {})
    if any(len(output.get(part, "").encode()) > 65535 for part in ("summary", "text")):
        raise invalid("Only 65535 bytes are allowed in the output's summary and text")
    if len(output.get("annotations", [])) > 50:
        raise invalid("No more than 50 annotations are allowed in one request")
    if fields.get("status") == "completed" and not (fields.get("conclusion") or run["conclusion"]):
        raise invalid("A completed check run needs a conclusion")
    run.update(fields, annotations=run["annotations"] + output.get("annotations", []))
    if run["conclusion"]:
        run["status"] = "completed"


def _announce(call: Call, run: Json, action: str | None) -> None:
    for each in (action, "completed" if run["status"] == "completed" else None):
        if each:
            call.hub.emit(call.repo, "check_run", each, call.user, check_run=run)
