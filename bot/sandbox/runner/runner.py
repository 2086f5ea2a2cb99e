"""Runs a workflow: its jobs in order, each with the tokens that the file grants it and no more."""

import json
import os
import re
import secrets
import site
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, Thread
from weakref import WeakSet

from bot.sandbox.runner.concurrency import Groups
from bot.sandbox.runner.expressions import Contexts, expand, holds
from bot.sandbox.runner.workflow import Workflow
from bot.sandbox.state.hub import Hub
from bot.sandbox.state.model import Json, Repo, Token
from bot.sandbox.state.settings import ACTIONS, ACTIONS_APP

DEPENDABOT, LOCKFILE = "dependabot[bot]", ".github/workflows/actions.lock"


@dataclass
class Run:
    repo: Repo
    workflow: Workflow
    inputs: dict[str, str]
    json: Json
    folder: Path
    jobs: dict[str, Json] = field(default_factory=dict)
    cancelled: Event = field(default_factory=Event)

    @property
    def ref(self) -> str:
        """Where the workflow's file came from, which is not always the branch that the run is listed under."""
        return str(self.json.get("ref") or f"refs/heads/{self.json['head_branch']}")


@dataclass(frozen=True)
class Launch:
    """One job, ready to start."""

    run: Run
    name: str
    env: dict[str, str]
    cancelled: Event

    @property
    def log(self) -> Path:
        return self.run.folder / f"{self.name}.log"


def as_subprocess(launch: Launch) -> int:
    apart = "-P" if site.ENABLE_USER_SITE else "-I"  # `-I` would hide a `pip install --user`
    argv = [sys.executable, apart, "-m", "action", launch.env["HUMANIZE_STEP"]]
    with launch.log.open("ab") as log:
        job = subprocess.Popen(
            argv,
            cwd=launch.run.folder,
            env=launch.env,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    while job.poll() is None:
        if launch.cancelled.wait(0.02):
            job.terminate()
            break
    return job.wait()


class Runner:
    def __init__(self, hub: Hub) -> None:
        self.hub = hub
        self.launcher: Callable[[Launch], int] = as_subprocess
        self.env = {"PATH": os.environ.get("PATH", "")}  # what the machine gives every job
        self.secrets: dict[str, str] = {}
        self.vars: dict[str, str] = {}
        self.action_inputs: dict[str, str] = {}  # these override the workflow's
        self.forbidden: list[str] = []  # actions that a policy forbids: a run that names one never starts
        self.suspicious: list[str] = []  # text for which GitHub holds a run until a person approves it
        self.offline = False  # runs then stay queued
        self.always_online: Callable[[Run], bool] = lambda run: False  # but not these, which have other runners
        self.runs: dict[int, Run] = {}
        self.identities: dict[str, Json] = {}  # OIDC claims, by the request token of a live job
        self.launchers: dict[str, Callable[[Launch], int]] = {}  # for those steps of the action that have their own
        self.groups, self.attempts = Groups(), 0
        self.asleep: Callable[[], int] = lambda: 0  # how many jobs wait only for the clock
        self._always: WeakSet[Event] = WeakSet()  # each ends a job that goes on when its run is cancelled
        self._stopped = False
        self._threads: list[Thread] = []
        self._queued: list[tuple[Run, list[str]]] = []

    @property
    def busy(self) -> bool:
        return sum(thread.is_alive() for thread in self._threads) > self.asleep()

    def dispatch(self, repo: Repo, workflow: Workflow, branch: str, inputs: dict[str, str], actor: Json) -> Run:
        ref = f"refs/heads/{branch}"
        payload = {"inputs": inputs, "ref": ref, "repository": repo.json, "sender": actor}
        return self.start(repo, workflow, "workflow_dispatch", payload, ref, (branch, repo.branches[branch]))

    def start(self, repo: Repo, workflow: Workflow, event: str, payload: Json, ref: str, head: tuple[str, str]) -> Run:
        """Starts a run.

        `ref` is where the file came from. `head` is the branch and the commit that the run is about.
        """
        id, inputs = self.hub.new_id(), payload.get("inputs", {})
        contexts = {"inputs": inputs, "github": {"event_name": event, "event": payload}}
        repo.runs[id] = {
            "id": id,
            "name": workflow.name,
            "path": workflow.path,
            "event": event,
            "display_title": expand(workflow.data.get("run-name", ""), contexts),
            "ref": ref,
            "head_branch": head[0],
            "head_sha": head[1],
            "check_suite_id": id,
            "run_attempt": 0,
            "actor": payload["sender"],
            "created_at": self.hub.timestamp(),
            "html_url": f"{self.hub.url}/{repo.name}/actions/runs/{id}",
        }
        run = self.runs[id] = Run(repo, workflow, inputs, repo.runs[id], self.hub.root / "runs" / str(id))
        run.folder.mkdir(parents=True)
        (run.folder / "event.json").write_text(json.dumps(payload))
        if any(action in workflow.text for action in self.forbidden) or _breaks_the_lockfile(run):
            run.json.update(display_title=workflow.path, run_attempt=1)
            self._set_status(run, "completed", "completed", "startup_failure")
        elif any(text in workflow.text for text in self.suspicious):
            run.json.update(run_attempt=1)
            self._set_status(run, "completed", "completed", "action_required")
        else:
            self.rerun(id, list(workflow.jobs))
        return run

    def rerun(self, id: int, jobs: list[str]) -> None:
        run = self.runs[id]
        run.json["run_attempt"] += 1
        self.attempts += 1
        run.cancelled = Event()
        self._set_status(run, "queued", "requested")
        self._queued.append((run, jobs))
        if not self.offline:
            self.start_queued()
        elif self.always_online(run):
            self.start_queued(lambda each: each is run)

    def start_queued(self, which: Callable[[Run], bool] = lambda run: True) -> None:
        with self.hub.lock:
            started = [Thread(target=self._execute, args=each, daemon=True) for each in self._queued if which(each[0])]
            for thread in started:
                thread.start()
            self._threads = [each for each in self._threads if each.is_alive()] + started
            self._queued = [each for each in self._queued if not which(each[0])]

    def cancel(self, id: int) -> None:
        run = self.runs[id]
        run.cancelled.set()
        if any(queued is run for queued, _ in self._queued):
            self._queued = [each for each in self._queued if each[0] is not run]
            self._set_status(run, "completed", "completed", "cancelled")

    def cancel_all(self) -> None:
        for run in list(self.runs.values()):
            run.cancelled.set()

    def abandon(self, which: Callable[[Run], bool]) -> None:
        """Ends runs whose machine is gone. Their artifacts stay, and any of their jobs can be run again."""
        for run in filter(which, list(self.runs.values())):
            for name in run.workflow.jobs:
                job = run.jobs.setdefault(name, {"id": self.hub.new_id(), "run_id": run.json["id"], "name": name})
                job.update(status="completed", conclusion=job.get("conclusion", "cancelled"))
            self._set_status(run, "completed", "completed", "cancelled")

    def stop(self) -> None:
        self.offline = True
        self._stopped = True
        for each in list(self._always):
            each.set()
        self.cancel_all()
        for thread in self._threads:
            thread.join(30)

    def _until_stopped(self) -> Event:
        self._always.add(ends := Event())
        if self._stopped:
            ends.set()
        return ends

    def _execute(self, run: Run, jobs: list[str]) -> None:
        self._set_status(run, "in_progress", "in_progress")
        failed, ran = False, False
        for name in jobs:
            condition = run.workflow.jobs[name].get("if", "true")
            always = "always()" in condition
            if (always or not (failed or run.cancelled.is_set())) and holds(condition, self._contexts(run, name)):
                ran = True
                failed |= not self._in_its_group(run, name, self._until_stopped() if always else run.cancelled)
        conclusion = "cancelled" if run.cancelled.is_set() else "failure" if failed else "success" if ran else "skipped"
        self._set_status(run, "completed", "completed", conclusion)

    def _in_its_group(self, run: Run, name: str, cancelled: Event) -> bool:
        with self.groups.turn(run.repo.id, run.workflow.jobs[name].get("concurrency"), run.cancelled) as admitted:
            if not (admitted and self.hub.settings[run.repo.id].admits(run.workflow.environment(name), run.ref)):
                return False
            with self._as_a_check(run, name):
                return self._job(run, name, cancelled)

    @contextmanager
    def _as_a_check(self, run: Run, name: str) -> Iterator[None]:
        """Shows a job that a pull request started among that pull request's checks."""
        check = {
            "name": run.workflow.jobs[name].get("name", name),
            "head_sha": run.json["head_sha"],
            "check_suite": {"id": run.json["id"]},
            "app": ACTIONS_APP,
        }
        if run.json["event"].startswith("pull_request"):
            check |= {"id": self.hub.new_id(), "status": "in_progress", "conclusion": None}
            run.repo.check_runs.append(check)
        try:
            yield
        finally:
            check.update(status="completed", conclusion=run.jobs[name].get("conclusion"))

    def _contexts(self, run: Run, job: str) -> Contexts:
        event = json.loads((run.folder / "event.json").read_bytes())
        github = {"event_name": run.json["event"], "event": event, "actor": run.json["actor"]["login"], "ref": run.ref}
        own = self.hub.settings[run.repo.id].environment(run.workflow.environment(job))
        is_denied = github["actor"] == DEPENDABOT and run.json["event"].startswith(("push", "pull_request"))
        secrets = {} if is_denied else self.secrets | own.secrets
        return {"github": github, "inputs": run.inputs, "secrets": secrets, "vars": self.vars | own.variables}

    def _job(self, run: Run, name: str, cancelled: Event) -> bool:
        job = run.jobs[name] = {
            "id": self.hub.new_id(),
            "run_id": run.json["id"],
            "name": name,
            "status": "in_progress",
            "runner_id": 1,
            "started_at": self.hub.timestamp(),
        }
        env = self._environment(run, name)
        succeeded = False
        try:
            step = env.get("HUMANIZE_STEP")
            succeeded = not step or self.launchers.get(step, self.launcher)(Launch(run, name, env, cancelled)) == 0
        finally:
            self.hub.tokens.pop(env["HUMANIZE_GITHUB_TOKEN"], None)
            self.identities.pop(env.get("ACTIONS_ID_TOKEN_REQUEST_TOKEN", ""), None)
            job.update(status="completed", conclusion="success" if succeeded else "failure")
        return succeeded

    def _environment(self, run: Run, job: str) -> dict[str, str]:
        hub, repo, permissions = self.hub, run.repo, run.workflow.permissions(job)
        permissions["metadata"] = "read"  # every job has it
        token = Token(hub.user(ACTIONS), permissions, {repo.id}, repo.installation, hub.clock() + 86400)
        inputs = run.workflow.action_inputs(job, self._contexts(run, job)) | self.action_inputs
        env = self.env | {f"HUMANIZE_{name.upper().replace('-', '_')}": value for name, value in inputs.items()}
        env |= {
            "GITHUB_API_URL": hub.url,
            "GITHUB_SERVER_URL": hub.url,
            "GITHUB_REPOSITORY": repo.name,
            "GITHUB_ACTOR": run.json["actor"]["login"],
            "GITHUB_EVENT_NAME": run.json["event"],
            "GITHUB_REF": run.ref,
            "GITHUB_RUN_ID": str(run.json["id"]),
            "GITHUB_RUN_ATTEMPT": str(run.json["run_attempt"]),
            "GITHUB_EVENT_PATH": str(run.folder / "event.json"),
            "HUMANIZE_GITHUB_TOKEN": hub.mint(token),
            "HUMANIZE_ARTIFACT": str(run.folder / "artifact"),
        }
        if permissions.get("id-token") == "write":
            request_token = secrets.token_hex(16)
            self.identities[request_token] = identity(run, job)
            env["ACTIONS_ID_TOKEN_REQUEST_URL"] = f"{hub.url}/_oidc/token?api-version=2.0"
            env["ACTIONS_ID_TOKEN_REQUEST_TOKEN"] = request_token
        return env

    def _set_status(self, run: Run, status: str, action: str, conclusion: str | None = None) -> None:
        with self.hub.lock:
            run.json.update(status=status, conclusion=conclusion)
            self.hub.emit(run.repo, "workflow_run", action, run.json["actor"], workflow_run=run.json)


def _breaks_the_lockfile(run: Run) -> bool:
    """Whether the lockfile names the workflow, and lacks one of its actions."""
    lock = (run.repo.git.read(run.repo.branches[run.repo.default_branch], LOCKFILE) or b"").decode()
    return run.workflow.path in lock and any(each not in lock for each in re.findall(r"uses: (\S+)", run.workflow.text))


def identity(run: Run, job: str) -> Json:
    """The claims of a job's OIDC token. Ids are strings here, though integers in REST."""
    ref = run.ref
    workflow_ref = f"{run.repo.name}/{run.workflow.path}@{ref}"
    return {
        "sub": f"repo:{run.repo.name}:ref:{ref}",
        "repository": run.repo.name,
        "repository_id": str(run.repo.id),
        "run_id": str(run.json["id"]),
        "run_attempt": str(run.json["run_attempt"]),
        "check_run_id": str(run.jobs[job]["id"]),
        "ref": ref,
        "sha": run.json["head_sha"],
        "event_name": run.json["event"],
        "workflow_ref": workflow_ref,
        "job_workflow_ref": workflow_ref,
    }
