"""The two ways out of the mode with no server: removing it, and moving its loops to `serve`."""

import os
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import workflows
from bot.cli.common import CannotStart
from bot.cli.setup import examine
from bot.cli.setup.target import SETUP_BRANCH, Target, TheApp, confirm, say
from bot.cli.status.clone import forget_the_state
from bot.conductor import calls, snapshot
from bot.conductor.branch import MustStop, StateBranch
from bot.github import administration, repos
from bot.github.administration import POLICIES, RULESETS
from bot.github.client import Rejected
from bot.loop.checks import NAMES
from bot.store import orders
from bot.store.database import Database
from bot.templates.terminal import words
from bot.urls import public_url
from gates.protocol.state_branch import BRANCH, BUNDLE_FILE, CONDUCTOR_FILE, unzipped
from workflows import no_server

REMOVE_BRANCH, SERVE_BRANCH = "humanize-remove", "humanize-serve"


def remove(target: Target, yes: bool) -> None:
    """Takes the bot out of the repository.

    The required checks go first, since nothing will report them from here on.
    """
    api, title = target.api, "Remove humanize-bot"
    target.check(leaving=True)
    if no_server.names_a_server(target.file(repos.WORKFLOW_PATH) or ""):
        raise CannotStart(words("setup.served"))
    app = target.app() or target.app(SETUP_BRANCH)
    if target.has_rulesets and (names := examine.rulesets_that_need_us(target)):
        raise CannotStart(words("setup.still_required", rulesets=names, names=NAMES))
    say("removal", name=target.about.full_name, branch=BRANCH)
    confirm(yes)
    _delete_if_the_plan_has(target, RULESETS, workflows.ruleset(0)["name"])
    _switch(target, on=False)
    for environment in (no_server.CONDUCTOR_ENVIRONMENT, no_server.WORK_ENVIRONMENT):
        administration.delete_environment(api, environment)
    _delete_if_the_plan_has(target, POLICIES, no_server.POLICY)
    _delete_if_the_plan_has(target, RULESETS, no_server.STATE_RULESET)
    for branch in (BRANCH, SETUP_BRANCH):
        repos.delete_branch(api, branch)
    if target.is_the_origin:
        forget_the_state(target.project)
    gone = dict.fromkeys([*repos.OUR_WORKFLOWS, *(f".github/{name}" for name in workflows.issue_templates())])
    pull = target.stage(REMOVE_BRANCH, gone, title) and target.propose(
        REMOVE_BRANCH, title, words("setup.removal_pull")
    )
    say("removed", url=pull and pull.html_url, page=app and target.app_page(app))


def move_to_serve(target: Target, given_url: str, file: Path, yes: bool) -> None:
    """Hands the repository's loops to a server.

    The branch stays as it is, so turning the conductor on again undoes this.
    """
    title = "Move humanize-bot to a server"
    target.check(leaving=True)
    if (url := public_url(given_url)) is None:
        raise CannotStart(words("init.invalid", flag="--url", value=given_url))
    if (app := target.app()) is None:
        raise CannotStart(words("setup.not_set_up"))
    if file.exists() or not file.parent.is_dir():
        raise CannotStart(words("setup.file_in_the_way", file=file))
    say("move", name=target.about.full_name, file=file, url=url)
    confirm(yes)
    changes: dict[str, str | None] = dict.fromkeys(repos.OUR_WORKFLOWS)
    changes[repos.WORKFLOW_PATH] = no_server.with_a_server(target.file(repos.WORKFLOW_PATH) or "", url)
    try:
        _switch(target, on=False)
        _copy_the_state(target, app, file)
        target.stage(SERVE_BRANCH, changes, title)
        pull = target.propose(SERVE_BRANCH, title, words("setup.move_pull", url=url))
    except BaseException:
        file.unlink(missing_ok=True)
        _switch(target, on=True)
        calls.start(target.api, target.branch, CONDUCTOR_FILE)  # for what happened meanwhile
        raise
    events = workflows.manifest()["default_events"]
    about = {"page": target.app_page(app), "app": app, "events": events, "has_environments": target.has_rulesets}
    say("moved", file=file.resolve(), url=url, pull=pull.html_url, **about)


def _delete_if_the_plan_has(target: Target, kind: str, name: str) -> None:
    """Deletes a setting, unless GitHub's plan lacks its feature.

    A repository that went private may have lost that feature, and then nothing of it is in force.
    """
    try:
        administration.delete(target.api, kind, name)
    except Rejected as error:
        if not (target.about.private and error.status in (403, 404) and (kind == POLICIES or not target.has_rulesets)):
            raise


def _switch(target: Target, on: bool) -> None:
    for file in (CONDUCTOR_FILE, repos.TIMER_FILE):
        if target.file(f"{no_server.FOLDER}/{file}"):
            calls.switch(target.api, file, on)


def _copy_the_state(target: Target, app: TheApp, file: Path) -> None:
    """Copies the state branch into a database.

    It does so only between turns, since a job that is under way knows no server to deliver to.
    """
    api = target.api
    if any(run.status != "completed" for run in administration.recent_runs(api, CONDUCTOR_FILE)):
        raise CannotStart(words("setup.busy"))
    head, saved = repos.branch(api, BRANCH).head, next(calls.activity(api), None)
    if not (saved and saved.after == head and saved.actor and saved.actor.login == f"{app.slug}[bot]"):
        raise CannotStart(words("setup.not_the_apps", branch=BRANCH))
    with TemporaryDirectory(prefix="humanize-") as folder:
        url = f"{target.website}/{target.about.full_name}.git"
        try:
            branch = StateBranch(Path(folder) / "state.git", url, target.person.token, os.environ, time.sleep)
            snapshot.restore_whole(branch.load(saved.after), file)
        except MustStop as error:
            raise CannotStart(words("setup.cannot_fetch", branch=BRANCH, cause=error)) from error
    with closing(Database(f"sqlite:///{file}")) as database, database.begin() as db:
        if snapshot.taken_orders(db):
            raise CannotStart(words("setup.busy"))
        for order, run_id in snapshot.carried_orders(db).items():  # `serve` keeps their commits in its database
            if bundle := unzipped(calls.delivered(api, run_id) or b"", BUNDLE_FILE):
                orders.keep(db, order, bundle)
        snapshot.hand_over(db)
