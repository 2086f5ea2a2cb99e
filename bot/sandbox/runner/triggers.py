"""Starts workflows from their `on:`, as events happen and as the clock moves."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache

from bot.sandbox.runner.runner import Runner
from bot.sandbox.runner.workflow import Workflow
from bot.sandbox.state import ci_runs
from bot.sandbox.state.hub import NO_COMMIT
from bot.sandbox.state.model import Json, Repo
from bot.sandbox.state.settings import ACTIONS, ACTIONS_APP

CHAIN = 3  # how many runs may follow one another by `workflow_run`
FROM_THE_PULL = ("pull_request", "pull_request_review", "pull_request_review_comment")  # these run the author's file


@dataclass(frozen=True)
class Start:
    """A run that an event has called for."""

    repo: Repo
    workflow: Workflow
    event: str
    payload: Json
    ref: str
    head: tuple[str, str]


class Triggers:
    """Starts the workflows that events call for.

    Only files whose name fits `files` are run. A repository's own CI is played, by `people.ci`.
    """

    def __init__(self, runner: Runner, files: str) -> None:
        self.runner, self.hub, self.files = runner, runner.hub, files
        self.fate: Callable[[Start], None] = self.start  # replace it to drop runs, hold them back or double them
        self.late_seconds = 0.0  # of schedules
        self._depths: dict[int, int] = {}
        self._scheduled_at = self.hub.clock()
        self._workflows = lru_cache(256)(self._read)
        self._repos: dict[int, Repo] = {}
        self.hub.listeners.append(self._hear)

    def start(self, start: Start) -> None:
        with self.hub.lock:
            run = self.runner.start(start.repo, start.workflow, start.event, start.payload, start.ref, start.head)
            if start.event == "workflow_run":
                self._depths[run.json["id"]] = self._depths.get(start.payload["workflow_run"]["id"], 0) + 1

    def tick(self) -> None:
        """Starts each schedule that came due since the last tick, once. Only the minutes of `cron` are read."""
        with self.hub.lock:
            since, now = self._scheduled_at, max(self._scheduled_at, self.hub.clock() - self.late_seconds)
            self._scheduled_at = now
            minutes = {minute % 60 for minute in range(int(since // 60) + 1, int(now // 60) + 1)[:60]}
            for repo in self.hub.repos.values():
                for workflow in self._at(repo, repo.branches.get(repo.default_branch)):
                    crons = [each["cron"].split()[0].split(",") for each in workflow.events.get("schedule") or []]
                    if any(minutes & set(map(int, cron)) for cron in crons):
                        self._call_for(repo, workflow, "schedule", {"sender": self.hub.user("ghost")}, None)

    def _hear(self, repo: Repo, event: str, payload: Json) -> None:
        if event == "check_run" and payload.get("action") == "completed":
            self._check_ended(repo, payload)
        elif event == "workflow_run":
            run = payload["workflow_run"]
            is_played = "name" not in run  # such CI is heard of by its checks
            if not (is_played or _ends_unheard(run)) and self._depths.get(run["id"], 0) < CHAIN:
                self._offer(repo, event, payload)
        elif event == "check_run" and _has_actions_on(repo, payload["check_run"]["head_sha"]):
            return
        elif payload["sender"]["login"] != ACTIONS:  # what a job's own token does starts nothing
            for name in (event, "pull_request_target") if event == "pull_request" else (event,):
                self._offer(repo, name, payload | _branches(repo, payload["sha"]) if event == "status" else payload)

    def _check_ended(self, repo: Repo, payload: Json) -> None:
        """Starts the workflows that wait for a check's end.

        Each check stands for a suite of its own. For Actions, that is a run of the repository's CI.
        """
        check = payload["check_run"]
        sha, maker = check["head_sha"], check["app"]
        push = next((each for each in reversed(self.hub.settings[repo.id].activity) if each["after"] == sha), None)
        about = {"head_sha": sha, "head_branch": push and push["ref"].removeprefix("refs/heads/")}
        about |= {"id": check["id"], "status": "completed", "conclusion": check["conclusion"]}
        if maker == ACTIONS_APP:
            job = next(each for each in repo.check_runs if each["id"] == check["id"])
            path = job["run"]["path"] if "run" in job else ".github/workflows/ci.yml"
            about |= {"name": "CI", "path": path, "event": "push", "html_url": self.hub.url}
            self._offer(repo, "workflow_run", payload | {"workflow_run": about | {"actor": push and push["actor"]}})
        elif not _has_actions_on(repo, sha):
            self._offer(repo, "check_suite", payload | {"check_suite": about | {"app": maker}})

    def _offer(self, repo: Repo, event: str, payload: Json) -> None:
        own = _own_commit(event, payload)
        for workflow in self._at(repo, own[1] if own else repo.branches.get(repo.default_branch)):
            if workflow.hears(event, payload):
                self._call_for(repo, workflow, event, payload, own)

    def _call_for(self, repo: Repo, workflow: Workflow, event: str, payload: Json, own: tuple[str, str] | None) -> None:
        if not self.hub.settings[repo.id].lets_run(workflow.path, event):
            return
        ref, sha = own or (f"refs/heads/{repo.default_branch}", repo.branches[repo.default_branch])
        side = payload.get("pull_request", {}).get("head")
        head = (side["ref"], side["sha"]) if side else (ref.removeprefix("refs/heads/"), sha)
        self.fate(Start(repo, workflow, event, json.loads(json.dumps(payload)), ref, head))

    def _at(self, repo: Repo, sha: str | None) -> list[Workflow]:
        self._repos[repo.id] = repo
        return self._workflows(repo.id, sha) if sha and sha != NO_COMMIT else []

    def _read(self, repo_id: int, sha: str) -> list[Workflow]:
        git = self._repos[repo_id].git
        paths = git.run("ls-tree", "--name-only", sha, ".github/workflows/").splitlines()
        wanted = [path for path in paths if fnmatchcase(path.rpartition("/")[2], self.files)]
        return [Workflow(path, (git.read(sha, path) or b"").decode()) for path in wanted]


def _ends_unheard(run: Json) -> bool:
    """Whether the run's end starts no workflow: it never began, or a job's own token dispatched it."""
    is_a_jobs = run["event"] == "workflow_dispatch" and run["actor"]["login"] == ACTIONS
    return is_a_jobs or run["conclusion"] in ("startup_failure", "action_required")


def _has_actions_on(repo: Repo, sha: str) -> bool:
    """Whether Actions has a run on the commit. The checks on such a commit start no workflow."""
    return any(run["head_sha"] == sha for run in (repo.runs | ci_runs.of(repo)).values())


def _own_commit(event: str, payload: Json) -> tuple[str, str] | None:
    """The ref and the commit whose files run, if those are not the default branch's."""
    if event in FROM_THE_PULL:
        return f"refs/pull/{payload['pull_request']['number']}/merge", payload["pull_request"]["head"]["sha"]
    if event == "merge_group":
        return payload["merge_group"]["head_ref"], payload["merge_group"]["head_sha"]
    return (payload["ref"], payload["after"]) if event == "push" else None


def _branches(repo: Repo, sha: str) -> Json:
    return {"branches": [{"name": name} for name, tip in repo.branches.items() if tip == sha]}
