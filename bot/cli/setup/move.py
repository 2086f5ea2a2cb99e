"""Moves the loops of a repository with no server to `serve`."""

import os
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import workflows
from bot.cli.common import CannotStart
from bot.cli.installation.conductor import switch
from bot.cli.installation.target import CONDUCTOR_PATH, Target, TheApp, say
from bot.conductor import calls, snapshot
from bot.conductor.branch import MustStop, StateBranch
from bot.github import administration, repos
from bot.store import orders
from bot.store.database import Database
from bot.templates.terminal import words
from bot.urls import public_url
from gates.protocol.state_branch import BRANCH, BUNDLE_FILE, CONDUCTOR_FILE, unzipped
from workflows import no_server

SERVE_BRANCH = "humanize-serve"


def move_to_serve(target: Target, given_url: str, file: Path) -> None:
    """Hands the repository's loops to a server.

    The branch stays as it is, so turning the conductor on again undoes this.
    """
    title = "Move humanize-bot to a server"
    target.check(leaving=True)
    if (url := public_url(given_url)) is None:
        raise CannotStart(words("init.invalid", flag="--url", value=given_url))
    if not ((app := target.app) and target.file(CONDUCTOR_PATH)):
        raise CannotStart(words("doctor.not_set_up"))
    if file.exists() or not file.parent.is_dir():
        raise CannotStart(words("setup.file_in_the_way", file=file))
    say("move", name=target.about.full_name, file=file, url=url)
    target.choices.confirm()
    changes: dict[str, str | None] = dict.fromkeys(repos.OUR_WORKFLOWS)
    changes[repos.WORKFLOW_PATH] = no_server.with_a_server(target.file(repos.WORKFLOW_PATH) or "", url)
    try:
        switch(target, on=False)
        _copy_the_state(target, app, file)
        target.stage(SERVE_BRANCH, changes, title)
        pull = target.propose(SERVE_BRANCH, title, words("setup.move_pull", url=url))
    except BaseException:
        file.unlink(missing_ok=True)
        switch(target, on=True)
        calls.start(target.api, target.branch, CONDUCTOR_FILE)  # for what happened meanwhile
        raise
    events = workflows.manifest()["default_events"]
    about = {"page": target.app_page(app), "app": app, "events": events, "has_environments": target.has_rulesets}
    say("moved", file=file.resolve(), url=url, pull=pull.html_url, **about)


def _copy_the_state(target: Target, app: TheApp, file: Path) -> None:
    """Copies the state branch into a database.

    It does so only between turns, since a job that is under way knows no server to deliver to.
    """
    api = target.api
    if any(run.status != "completed" for run in administration.recent_runs(api, CONDUCTOR_FILE)):
        raise CannotStart(words("setup.busy"))
    head, saved = repos.branch(api, BRANCH).head, next(calls.activity(api), None)
    if not (saved and saved.after == head and saved.actor and saved.actor.login == app.login):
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
