"""Reports the three checks on the loop's head."""

from bot.engine.mirror.publisher import Publisher
from bot.github.client import Json, RepoApi
from bot.loop.checks import Check, checks
from bot.store import loops
from bot.templates import first_line


def publish_checks(out: Publisher) -> None:
    loop = out.loop
    with out.services.database.begin() as db:
        if loops.owner(db, loop.repo.id, "commit", loop.head) != loop.id:
            return  # checks belong to commits, and this is another loop's
    for check in checks(loop):
        _publish(out, check)


def recheck(out: Publisher, anew: bool) -> None:
    """Only the newest run of a name counts. Forgetting ours has the next mirror create one."""
    for name, run in our_runs(out.api, out.loop.head).items():
        link = f"check:{out.loop.head}:{name}"
        if anew or (out.links.value(link) or {}).get("id") != run["id"]:
            out.links.forget(link)


def our_runs(api: RepoApi, sha: str) -> dict[str, Json]:
    return {
        run["name"]: run
        for run in api.pages(f"/commits/{sha}/check-runs", "check_runs", app_id=api.app.settings.app_id)
    }


def check_fields(check: Check, text: str) -> Json:
    output: Json = {"title": first_line(text), "summary": text}
    if check.conclusion is None:
        return {"name": check.name, "status": "in_progress", "output": output}
    output["annotations"] = [
        {
            "path": spot.path,
            "start_line": spot.line,
            "end_line": spot.line,
            "annotation_level": "failure",
            "message": spot.what[:1000],
        }
        for spot in check.annotations
        if spot.line
    ]
    return {"name": check.name, "status": "completed", "conclusion": check.conclusion, "output": output}


def latest_run(api: RepoApi, sha: str, name: str) -> Json | None:
    found = api.get(f"/commits/{sha}/check-runs", check_name=name, app_id=api.app.settings.app_id)["check_runs"]
    return next(iter(found), None)


def _publish(out: Publisher, check: Check) -> None:
    api, sha = out.api, out.loop.head
    fields = check_fields(check, out.say(check.note))

    def create() -> Json:
        return dict(api.send("POST", "/check-runs", head_sha=sha, **fields))

    def update(old: Json) -> Json | None:
        if old["status"] == "completed" and check.conclusion is None:
            return None  # a completed run cannot go back to pending
        return dict(api.send("PATCH", f"/check-runs/{old['id']}", **fields))

    out.ensure(f"check:{sha}:{check.name}", fields, create, update, find=lambda: latest_run(api, sha, check.name))
