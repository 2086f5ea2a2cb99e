"""The checks on a commit: the repository's own, and ours."""

import re
from collections.abc import Iterator
from typing import Any

from bot.github.client import Json, Rejected, RepoApi
from bot.github.models import CheckRun, CommitStatus
from bot.github.repos import OUR_WORKFLOWS
from bot.loop.checks import NAMES, Check
from bot.loop.model.facts import Ci, CiRun, CiState
from bot.templates import first_line
from gates.limits import LOG_CHARS
from gates.text.hidden import without_invisible
from gates.text.safe import tail

Source = CheckRun | CommitStatus
LOGS_READ = 5
OUR_JOBS = ("work", "deliver", "humanize conductor", "humanize timer", "humanize relay")  # they show as checks too
_STATES: dict[str | None, CiState] = {
    None: "pending",
    "pending": "pending",
    "failure": "red",
    "error": "red",
    "timed_out": "red",
    "startup_failure": "red",
}
_NOISE = re.compile(r"^\d{4}-\d\d-\d\dT[\d:.]+Z |\x1b\[[\d;]*m", re.MULTILINE)


def read(api: RepoApi, head: str, bases: list[str], first_look: bool) -> Ci:
    found = _found(api, head)
    ci = Ci(head=head, runs=[run for run, _ in found])
    if red := [(run, source) for run, source in found if run.state == "red"]:
        ci.red_on_base = [run.name for sha in set(bases) for run, _ in _found(api, sha) if run.state == "red"]
        for run, source in [each for each in red if each[0].name not in ci.red_on_base][:LOGS_READ]:
            run.log = tail(without_invisible(_NOISE.sub("", _log(api, source))), LOG_CHARS)
    ci.expected = first_look and not found and (_has_other_workflows(api) or bool(_found(api, bases[0])))
    return ci


def our_runs(api: RepoApi, sha: str) -> dict[str, CheckRun]:
    return {run.name: run for run in _check_runs(api, sha, app_id=api.app.settings.app_id)}


def latest_run(api: RepoApi, sha: str, name: str) -> CheckRun | None:
    return next(_check_runs(api, sha, check_name=name, app_id=api.app.settings.app_id), None)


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


def create_run(api: RepoApi, sha: str, fields: Json) -> CheckRun:
    return CheckRun.model_validate(api.send("POST", "/check-runs", head_sha=sha, **fields))


def update_run(api: RepoApi, id: int, fields: Json) -> CheckRun:
    return CheckRun.model_validate(api.send("PATCH", f"/check-runs/{id}", **fields))


def _check_runs(api: RepoApi, sha: str, **filters: Any) -> Iterator[CheckRun]:
    return map(CheckRun.model_validate, api.pages(f"/commits/{sha}/check-runs", "check_runs", **filters))


def _found(api: RepoApi, sha: str) -> list[tuple[CiRun, Source]]:
    runs: list[tuple[str, str | None, Source]] = [(run.name, run.conclusion, run) for run in _check_runs(api, sha)]
    statuses = map(CommitStatus.model_validate, api.pages(f"/commits/{sha}/status", "statuses"))
    runs += [(each.context, each.state, each) for each in statuses]
    theirs = [each for each in runs if each[0] not in NAMES + OUR_JOBS]
    return [(CiRun(name=name, state=_STATES.get(state, "green")), source) for name, state, source in theirs]


def _log(api: RepoApi, source: Source) -> str:
    """An Actions job has a log. Other checks and statuses have only what they chose to say."""
    if isinstance(source, CommitStatus):
        return source.description or ""
    if source.app and source.app.slug == "github-actions":
        try:
            return str(api.get(f"/actions/jobs/{source.id}/logs")).partition("Post job cleanup.")[0]
        except Rejected:  # it has expired
            pass
    return "\n".join(filter(None, (source.output.title, source.output.summary, source.output.text)))


def _has_other_workflows(api: RepoApi) -> bool:
    return any(each["path"] not in OUR_WORKFLOWS for each in api.get("/actions/workflows")["workflows"])
