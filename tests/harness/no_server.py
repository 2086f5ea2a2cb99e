"""A world with no server. Its stories use the same verbs, and the sandbox starts the shipped workflows for them."""

import re
from dataclasses import replace
from functools import wraps
from threading import local

from action.job import Job
from action.no_server.client import BranchClient
from action.no_server.push import outcome
from bot.cli.trial.no_server import NoServer
from bot.conductor.branch import StateBranch
from bot.conductor.results import push_apart
from bot.github.client import App
from bot.github.repos import WORKFLOW_PATH
from bot.sandbox.runner.workflow import Workflow
from bot.sandbox.state.hooks import Delivery
from gates.protocol.state_branch import BRANCH, CONDUCTOR_FILE, posting_file


class Killed(BaseException):
    """The runner is gone, and nothing more of its job runs."""


class Turns(dict):
    """To a story, a run is a turn's. The others can be looked up by id, and are not listed."""

    def __init__(self):
        super().__init__()
        self.others = {}

    def __setitem__(self, id, run):
        if getattr(run, "json", run)["path"] == WORKFLOW_PATH:
            super().__setitem__(id, run)
        else:
            self.others[id] = run

    def __missing__(self, id):
        return self.others[id]

    def __or__(self, ci_runs):
        """Every run, as GitHub lists a commit's. That is how the app tells its own jobs from CI."""
        return {**self, **self.others, **ci_runs}


class Conducted(NoServer):
    """The jobs' own code, in this process, and with no real wait."""

    def __init__(self, root, clock):
        super().__init__(root, clock)
        self.machine = replace(self.machine, sleep=lambda seconds: None, pusher=_push)
        self.runs = self.sandbox.runner.runs = Turns()
        self.sandbox.runner.always_online = lambda run: run.workflow.path != WORKFLOW_PATH
        self.dies, self.kills = lambda moment: False, 0
        self.triggers.fate = self._unless_lost

    def _unless_lost(self, start):
        """Where a story loses a webhook, the run that the event would start is dropped."""
        if not self.hub.hooks.lose(Delivery("", start.event.removesuffix("_target"), start.payload)):
            self.triggers.start(start)

    def __exit__(self, *exception):
        self.sandbox.runner.offline, self.sandbox.runner.always_online = True, lambda run: False
        for run in list(self.runs.others.values()):
            run.cancelled.set()
        super().__exit__(*exception)

    def prepare(self, repo):
        repo.runs = repo.runs or Turns()
        return super().prepare(repo)

    def conduct(self, launch):
        """`dies` is asked before and after each thing that the world could see: a call, a save or a push."""
        _job.world = self
        try:
            return super().conduct(launch)
        except Killed:
            self.kills += 1
            return 137

    def _asleep(self):
        """A `work` job whose dispatch lost its reply waits for the conductor's retry, and so for the story's clock."""
        mine = (job for job in list(_claiming.values()) if job.environ["GITHUB_API_URL"] == self.hub.url)
        return super()._asleep() + sum(not self._is_named(job) for job in mine)

    def _is_named(self, job):
        run = self.runs[int(job.environ["GITHUB_RUN_ID"])]
        is_the_apps = run.json["actor"]["login"] == f"{self.sandbox.app.slug}[bot]"
        return not is_the_apps or run.repo.git.read(f"refs/heads/{BRANCH}", posting_file(job.order_id)) is not None

    @property
    def jobs(self):
        """Of each job so far besides `work` and `deliver`, its name and the event that started it."""
        return [(name, run.json["event"]) for run in list(self.runs.others.values()) for name in run.jobs]


def _mortal(function, name):
    @wraps(function)
    def mortal(*args, **options):
        world = getattr(_job, "world", None)
        if world and world.dies(f"before {name(*args)}"):
            raise Killed
        result = function(*args, **options)
        if world and world.dies(f"after {name(*args)}"):
            raise Killed
        return result

    return mortal


def _push_here(environ):
    """A push that changes user would take the tests' whole process with it."""
    return outcome(Job.from_environ(environ)) if environ.get("HUMANIZE_ISOLATION") == "none" else push_apart(environ)


def _claim(client, claim=BranchClient.claim):
    _claiming[id(client)] = client.job
    try:
        return claim(client)
    finally:
        del _claiming[id(client)]


_claiming, BranchClient.claim = {}, _claim
_job = local()  # each run has a thread of its own
_push = _mortal(_push_here, lambda environ: "push")
App.request = _mortal(
    App.request, lambda app, method, path, *rest: f"{method} {re.sub('^/repos/[^/]+/[^/]+', '', path)}"
)
StateBranch.save = _mortal(StateBranch.save, lambda branch, files: "save")


def drop(world, which=lambda start: True):
    """These runs never start. Returns the function that ends it."""
    triggers = world.local.triggers
    triggers.fate = lambda start: None if which(start) else triggers.start(start)
    return lambda: setattr(triggers, "fate", triggers.start)


def nudge(story):
    """Any later event."""
    start_the_conductor(story)
    story.wait(seconds=1)


def start_the_conductor(story):
    """A maintainer's "Run workflow"."""
    path, repo = f".github/workflows/{CONDUCTOR_FILE}", story.repo
    with story.world.hub.lock:
        workflow = Workflow(path, story.file(path, repo.default_branch))
        story.world.runner.dispatch(repo, workflow, repo.default_branch, {}, story.maintainer.user)


def timer_is_on(story):
    return ".github/workflows/humanize-timer.yml" not in story.world.hub.settings[story.repo.id].disabled


def state_file(story, name):
    return story.file(name, f"refs/heads/{BRANCH}")
