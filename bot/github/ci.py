"""The repository's own checks and statuses on a commit."""

import re

from bot.github.client import Json, Rejected, RepoApi
from bot.github.repos import WORKFLOW_PATH
from bot.loop.checks import NAMES
from bot.loop.model.facts import Ci, CiRun, CiState
from gates.limits import LOG_CHARS
from gates.text.hidden import without_invisible
from gates.text.safe import tail

LOGS_READ = 5
OUR_JOBS = ("work", "deliver")  # they show as checks on the default branch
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


def _found(api: RepoApi, sha: str) -> list[tuple[CiRun, Json]]:
    runs = [(run["name"], run["conclusion"], run) for run in api.pages(f"/commits/{sha}/check-runs", "check_runs")]
    runs += [(each["context"], each["state"], each) for each in api.pages(f"/commits/{sha}/status", "statuses")]
    theirs = [each for each in runs if each[0] not in NAMES + OUR_JOBS]
    return [(CiRun(name=name, state=_STATES.get(state, "green")), source) for name, state, source in theirs]


def _log(api: RepoApi, source: Json) -> str:
    """An Actions job has a log. Other checks and statuses have only what they chose to say."""
    if (source.get("app") or {}).get("slug") == "github-actions":
        try:
            return str(api.get(f"/actions/jobs/{source['id']}/logs")).partition("Post job cleanup.")[0]
        except Rejected:  # it has expired
            pass
    output = source.get("output") or {}
    parts = [output.get(key) for key in ("title", "summary", "text")] + [source.get("description")]
    return "\n".join(filter(None, parts))


def _has_other_workflows(api: RepoApi) -> bool:
    return any(each["path"] != WORKFLOW_PATH for each in api.get("/actions/workflows")["workflows"])
