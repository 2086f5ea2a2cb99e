"""Runs of a repository's own CI, which the sandbox does not execute. Each has one job, and a check suite of its own."""

from bot.sandbox.state.hub import Hub
from bot.sandbox.state.model import Json, Repo
from bot.sandbox.state.settings import ACTIONS_APP


def start(hub: Hub, repo: Repo, sha: str, job: str, workflow: str) -> Json:
    id = hub.new_id()
    run = {"id": id, "path": f".github/workflows/{workflow}", "event": "pull_request", "head_sha": sha, "job": job}
    run |= {"run_attempt": 1, "check_suite_id": hub.new_id(), "html_url": f"{hub.url}/{repo.name}/actions/runs/{id}"}
    _add_job(hub, repo, run)
    return run


def of(repo: Repo) -> dict[int, Json]:
    """The repository's CI runs by id, which are kept with their jobs."""
    return {job["run"]["id"]: job["run"] for job in repo.check_runs if "run" in job}


def under_way(repo: Repo, sha: str, job: str) -> Json | None:
    runs = (run for run in of(repo).values() if (run["head_sha"], run["job"]) == (sha, job))
    return next((run for run in runs if run["status"] != "completed"), None)


def rerun(hub: Hub, repo: Repo, run: Json) -> None:
    run["run_attempt"] += 1
    _add_job(hub, repo, run)
    report(hub, repo, run, run["script"]["rerun"])


def report(hub: Hub, repo: Repo, run: Json, conclusion: str | None) -> None:
    job, user = next(job for job in reversed(repo.check_runs) if job.get("run") is run), hub.user("github-actions[bot]")
    if conclusion == "timed_out":  # which GitHub says only in an annotation
        why = "The job has exceeded the maximum execution time of 15m0s"
        conclusion, job["annotations"] = "cancelled", [{"annotation_level": "failure", "message": why}]
    for each in (job, run):
        each.update(status="completed" if conclusion else "in_progress", conclusion=conclusion)
    repo.job_logs[job["id"]] = "".join(f"{hub.timestamp()} {line}\n" for line in run["script"]["log"].splitlines())
    hub.emit(repo, "check_run", "completed" if conclusion else "created", user, check_run=shown(job))
    if conclusion:
        hub.emit(repo, "workflow_run", "completed", user, workflow_run=shown(run))


def shown(kept: Json) -> Json:
    """The record without what only the sandbox knows."""
    return {name: value for name, value in kept.items() if name not in ("run", "job", "script")}


def _add_job(hub: Hub, repo: Repo, run: Json) -> None:
    about = {"name": run["job"], "head_sha": run["head_sha"], "check_suite": {"id": run["check_suite_id"]}}
    repo.check_runs.append(about | {"id": hub.new_id(), "app": ACTIONS_APP, "run": run})
