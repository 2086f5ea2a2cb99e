"""The checks on a commit: the repository's own, and ours."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

import yaml

from bot.github.client import Json, Rejected, RepoApi
from bot.github.errors import NotYet, RateLimited, Unavailable
from bot.github.models import CheckRun, CommitStatus, WorkflowRun
from bot.github.repos import OUR_WORKFLOWS, file_text
from bot.github.runs import annotations, start_again
from bot.loop.checks import NAMES, Check
from bot.loop.model.facts import RED, Ci, CiRun, CiState
from bot.templates import first_line
from gates.limits import LOG_CHARS
from gates.text.hidden import without_invisible
from gates.text.safe import tail

Source = CheckRun | CommitStatus
LOGS_READ = 5
STEPS_READ = 3
COMMITS_SEARCHED = 40  # of the base, for a check's last verdict
CROWDED = 500  # checks on one commit of the base, past which those that matter are asked for by name
_STATES: dict[str | None, CiState] = {
    None: "pending",
    "pending": "pending",
    "success": "green",
    "failure": "red",
    "error": "red",
    "timed_out": "red",
    "startup_failure": "red",
    "action_required": "asks",
    "cancelled": "cancelled",
}
_UNDER_WAY = ("queued", "pending", "in_progress")
_TIMED_OUT = "exceeded the maximum execution time"
_NOISE = re.compile(r"^\d{4}-\d\d-\d\dT[\d:.]+Z |\x1b\[[\d;]*m", re.MULTILINE)
_STEP = re.compile(r"^(?=##\[group\]Run |Post job cleanup\.)", re.MULTILINE)
_SETTINGS = re.compile(r"\A##\[group\](Run [^\n]*\n).*?^##\[endgroup\]\r?\n", re.MULTILINE | re.DOTALL)
_PLAIN_URL = re.compile(r"https?://[\w./?=&%#:+~-]{1,500}", re.ASCII)


class Found(NamedTuple):
    run: CiRun
    source: Source
    maker: object = None  # a check run's App and workflow
    is_rerun: bool = False


def read(api: RepoApi, head: str, bases: list[str], first_look: bool, known: Sequence[str] = ()) -> Ci:
    """The head's CI. `bases` begin with the base's tip. `known` are the checks that the last head had."""
    found = _found(api, head, rerun_on=[head, bases[0]])
    ci = Ci(head=head, runs=[each.run for each in found])
    if red := [each for each in found if each.run.state in RED]:
        _add_the_base(api, red, bases)
        for each in sorted(red, key=lambda each: bool(each.run.on_base and each.run.on_base.red_twice))[:LOGS_READ]:
            log = "\n".join(filter(None, [_log(api, each.source), each.run.log]))
            each.run.log = tail(without_invisible(log), LOG_CHARS)
    may_lack_some = first_look or not {run.name for run in ci.runs}.issuperset(known)
    if may_lack_some and not any(run.state == "pending" for run in ci.runs):
        ci.runs += _between_jobs(api, head, [each.source for each in found])
    ci.expected = first_look and not found and (_has_other_workflows(api) or bool(_found(api, bases[0])))
    return ci


def _add_the_base(api: RepoApi, red: list[Found], bases: list[str]) -> None:
    """Adds to each red check how the base fares under it. A path filter leaves most commits without a verdict."""
    on = cache(lambda sha: _found(api, sha, rerun_on=[sha], only=[each.source for each in red]))
    commits = _first_parents(api, bases[0])
    for each in red:
        verdicts = (run for sha in commits if (run := _verdict(each, on(sha))))
        last = each.run.on_base = next(verdicts, None)
        if last and last.state in RED and not last.red_twice:
            last.red_twice = any(run.state in RED for run in islice(verdicts, 1))
        if last and last.state == "green":
            each.run.red_before = any(run.state in RED for sha in bases[1:] if (run := _verdict(each, on(sha))))


def _verdict(check: Found, on_base: list[Found]) -> CiRun | None:
    """The same check's verdict among these, or its re-run. Two workflows may share a job's name."""
    for each in reversed(on_base):
        is_verdict = each.run.state in (*RED, "green") or (each.is_rerun and each.run.state == "pending")
        if is_verdict and (each.run.name, each.maker) == (check.run.name, check.maker):
            return each.run.model_copy(update={"red_twice": each.is_rerun and each.run.state in RED})
    return None


def _first_parents(api: RepoApi, tip: str) -> list[str]:
    """The commits that the branch itself has been at, newest first."""
    parents = {each["sha"]: each["parents"] for each in api.find("/commits", sha=tip, per_page=100) or []}
    line = [tip]
    while parents.get(line[-1]) and len(line) < COMMITS_SEARCHED:
        line.append(parents[line[-1]][0]["sha"])
    return line


def _between_jobs(api: RepoApi, sha: str, sources: list[Source]) -> list[CiRun]:
    """Workflows that go on though their listed jobs have ended. GitHub lists a job only once its `needs` are met."""
    checks = (each for each in sources if isinstance(each, CheckRun) and _is_a_job(each))
    jobs = [(each.check_suite.id, each.conclusion) for each in checks if each.check_suite]
    ended = {suite for suite, _ in jobs} - {suite for suite, conclusion in jobs if not conclusion}
    runs = (run for run in _workflow_runs(api, sha) if run.check_suite_id in ended) if ended else ()
    return [CiRun(name=run.path, state="pending") for run in runs if run.path and run.status in _UNDER_WAY]


def rerun(api: RepoApi, run_id: int) -> None:
    """Runs the failed jobs again, unless the run is past its first attempt."""
    if WorkflowRun.model_validate(api.get(f"/actions/runs/{run_id}")).run_attempt == 1:
        start_again(api, f"/actions/runs/{run_id}/rerun-failed-jobs")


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


def _found(api: RepoApi, sha: str, rerun_on: Sequence[str] = (), only: Sequence[Source] = ()) -> list[Found]:
    """The commit's CI, each run with its source.

    `rerun_on` are the commits whose workflow files say whether a red job may run again. `only` spares the calls that
    cannot find a check like one of those.
    """
    names = {each.name for each in only if isinstance(each, CheckRun)}
    found = []
    for check, run in _newest(api, sha, names) if names or not only else []:
        job = _judged(api, check)
        job.url = check.html_url or (run.html_url if run else "")
        job.by_another_app = not _is_a_job(check)
        is_rerun = bool(run and run.run_attempt > 1)
        found.append(Found(job, check, (check.app and check.app.slug, run and run.path), is_rerun))
        if run and job.state == "red":
            job.run_ended = run.status == "completed"
            if is_rerun and not job.run_ended:  # the old attempt's job may still be the one listed
                job.state = "pending"
            elif not is_rerun and rerun_on and _is_safe_to_repeat(api, run, rerun_on):
                job.rerun = run.id
    wants_statuses = not only or any(isinstance(each, CommitStatus) for each in only)
    return found + (list(_statuses(api, sha)) if wants_statuses else [])


def _statuses(api: RepoApi, sha: str) -> Iterator[Found]:
    for each in map(CommitStatus.model_validate, api.pages(f"/commits/{sha}/status", "statuses")):
        if each.context not in NAMES:
            url = each.target_url if each.target_url and _PLAIN_URL.fullmatch(each.target_url) else ""
            yield Found(CiRun(name=each.context, state=_STATES.get(each.state, "void"), url=url), each)


def _judged(api: RepoApi, check: CheckRun) -> CiRun:
    """A job that hangs until its `timeout-minutes` ends as cancelled, and only an annotation says why."""
    if check.conclusion == "cancelled" and _is_a_job(check):
        notes = annotations(api, check.id)
        if why := next((each.message for each in notes if _TIMED_OUT in (each.message or "")), None):
            return CiRun(name=check.name, state="red", log=why)
    state = "gated" if check.status == "waiting" else _STATES.get(check.conclusion, "void")
    return CiRun(name=check.name, state=state)


def _is_a_job(check: CheckRun) -> bool:
    return bool(check.app and check.app.slug == "github-actions")


def _workflow_runs(api: RepoApi, sha: str) -> Iterator[WorkflowRun]:
    return map(WorkflowRun.model_validate, api.pages("/actions/runs", "workflow_runs", head_sha=sha))


def _newest(api: RepoApi, sha: str, names: set[str]) -> list[tuple[CheckRun, WorkflowRun | None]]:
    """The check runs that have not been replaced, without our checks and our workflows' jobs.

    Each workflow run has its own suite, so GitHub lists an old failure beside the run that replaced it.
    """
    listed = list(islice(_check_runs(api, sha), CROWDED if names else None))
    if names and len(listed) == CROWDED:
        checks, listed_runs = _suite_by_suite(api, sha, names)
    else:
        checks = [each for each in listed if each.name not in NAMES and (each.name in names or not names)]
        listed_runs = list(_workflow_runs(api, sha)) if any(map(_is_a_job, checks)) else []
    runs, newest = {run.check_suite_id: run for run in listed_runs}, {}
    for check in sorted(checks, key=lambda each: each.id):
        run = runs.get(check.check_suite.id) if check.check_suite else None
        if not (run and (run.path or "").partition("@")[0] in OUR_WORKFLOWS):
            newest[check.app and check.app.slug, run and (run.path, run.event), check.name] = (check, run)
    return list(newest.values())


def _suite_by_suite(api: RepoApi, sha: str, names: set[str]) -> tuple[list[CheckRun], list[WorkflowRun]]:
    """The commit's checks of those names, with their runs, however many others there are.

    GitHub lists only a commit's newest 1,000 suites, and each event adds one to the default branch's head.
    """
    path = f"/commits/{sha}/check-suites"
    ids = sorted({each["id"] for name in names for each in api.pages(path, "check_suites", check_name=name)})
    checks = (each for id in ids for each in api.pages(f"/check-suites/{id}/check-runs", "check_runs"))
    runs = (each for id in ids for each in api.pages("/actions/runs", "workflow_runs", check_suite_id=id))
    wanted = [CheckRun.model_validate(each) for each in checks if each["name"] in names]
    return wanted, list(map(WorkflowRun.model_validate, runs))


def _is_safe_to_repeat(api: RepoApi, run: WorkflowRun, commits: Sequence[str]) -> bool:
    """Whether the run may be run again.

    A re-run also starts the jobs that need the failed one, so no job of the workflow may deploy.
    """
    if run.event not in ("pull_request", "push") or not run.path:
        return False
    texts = [text for sha in commits if (text := file_text(api, run.path.partition("@")[0], sha)) is not None]
    return bool(texts) and not any(map(may_deploy, texts))


def may_deploy(workflow: str) -> bool:
    """Whether a job has an Environment, or may have one: in a workflow that it calls, or in what we cannot read."""
    try:
        jobs = yaml.safe_load(workflow).get("jobs", {})
        return any({"environment", "uses"} & job.keys() for job in jobs.values())
    except (yaml.YAMLError, AttributeError, ValueError, RecursionError):
        return True


def _log(api: RepoApi, source: Source) -> str:
    """What the check said. An Actions job has a log. Other checks and statuses have only what they chose to say."""
    if isinstance(source, CommitStatus):
        return source.description or ""
    if _is_a_job(source):
        with suppress(Rejected):  # it has expired
            return _job_log(api, source.id)
    return "\n".join(filter(None, (source.output.title, source.output.summary, source.output.text)))


def _job_log(api: RepoApi, job: int, tries: int = 2) -> str:
    """The output of the job's failed steps.

    It comes from another host than the API, and a firewall in the way must not hold up the loop's events.
    """
    try:
        return failed_steps(str(api.get(f"/actions/jobs/{job}/logs")))
    except (RateLimited, NotYet):
        raise
    except Unavailable as error:
        return _job_log(api, job, tries - 1) if tries > 1 else f"The log could not be read. {error}"


def failed_steps(log: str) -> str:
    """The end of each step that the runner marked with an error. A job often goes on after one, to gather reports."""
    log = _NOISE.sub("", log)
    failed = [_SETTINGS.sub(r"\1", step) for step in _STEP.split(log) if "##[error]" in step][:STEPS_READ]
    if not failed:
        return log.partition("Post job cleanup.")[0]
    return "".join(tail(step, LOG_CHARS // len(failed) - 100) for step in failed)


def _has_other_workflows(api: RepoApi) -> bool:
    return any(each["path"] not in OUR_WORKFLOWS for each in api.get("/actions/workflows")["workflows"])
