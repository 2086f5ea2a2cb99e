"""The workflows of a repository with no server, and a conductor that has shown that it works."""

from collections.abc import Iterator, Sequence

import workflows
from bot.cli.common import CannotStart
from bot.cli.installation import files
from bot.cli.installation.requirement import Diagnosis, Requirement, either, finding
from bot.cli.installation.target import CONDUCTOR_PATH, SETUP_BRANCH, Target, say, wait_for
from bot.cli.status.clone import fetch_the_state
from bot.conductor import calls
from bot.github import administration, pulls, repos, runs
from bot.github.models import WorkflowRun
from bot.github.repos import OUR_WORKFLOWS, TIMER_FILE
from bot.loop.checks import NAMES
from bot.templates.terminal import words
from gates.protocol.state_branch import BRANCH, CONDUCTOR_FILE
from workflows.no_server import FOLDER

TITLE, REMOVE_BRANCH = "Install humanize-bot", "humanize-remove"
LOCKFILE = f"{FOLDER}/actions.lock"
CHECKS_SECONDS = 600
FAILED = ("failure", *runs.NEVER_STARTED)


class NotMerged(Exception):
    """`setup` can go no further until its pull request is merged."""


def stage(target: Target) -> bool:
    """Puts the files on the branch of our pull request. False if the default branch has them all."""
    return target.stage(SETUP_BRANCH, files.with_no_server(target, target.draft), TITLE)


class Workflows(Requirement[Target]):
    def check(self) -> Iterator[Diagnosis]:
        target = self.site
        wanted = files.with_no_server(target, target.branch)
        differing = [path for path in OUR_WORKFLOWS if target.file(path) != wanted[path]]
        missing = any(target.file(path) is None for path in differing)
        yield finding("FAIL" if missing else "warn" if differing else "ok", "workflows", differing=differing)
        if self._is_locked_out():
            yield finding("FAIL", "locked_out", action=target.action)

    def meet(self) -> None:
        target = self.site
        if not stage(target):
            return
        switch(target, on=True, names=[CONDUCTOR_FILE])  # our pull request needs its checks too
        has_lockfile = target.file(LOCKFILE) is not None
        lock = words("setup.lock_it", branch=SETUP_BRANCH) if has_lockfile else ""
        pull = target.propose(SETUP_BRANCH, TITLE, words("setup.pull", branch=BRANCH, lock=lock))
        say("merge_it", url=pull.html_url, lock=lock)

        def is_dropped() -> bool:
            now = pulls.get(self.api, pull.number)
            return now.state != "open" and not now.merged

        if not wait_for(lambda: pulls.get(self.api, pull.number).merged, target.choices.wait_seconds, is_dropped):
            raise NotMerged

    def remove(self) -> str | None:
        target, title = self.site, "Remove humanize-bot"
        repos.delete_branch(self.api, SETUP_BRANCH)
        gone = dict.fromkeys([*OUR_WORKFLOWS, *(f".github/{name}" for name in workflows.issue_templates())])
        if not target.stage(REMOVE_BRANCH, gone, title):
            return None
        return words(
            "setup.merge_the_removal", url=target.propose(REMOVE_BRANCH, title, words("setup.removal_pull")).html_url
        )

    def _is_locked_out(self) -> bool:
        """Whether the lockfile of actions names one of our workflows, and not the action that they use."""
        lock = (self.site.file(LOCKFILE) or "").lower()
        return any(path in lock for path in OUR_WORKFLOWS) and self.site.action.rpartition("@")[2].lower() not in lock


class RunningConductor(Requirement[Target]):
    def check(self) -> Iterator[Diagnosis]:
        app = self.site.the_app
        if unlisted := self._unlisted():
            yield finding("FAIL", "unlisted", paths=unlisted)
        else:
            last = next((run for run in self._runs() if run.conclusion in ("success", *FAILED)), None)
            is_on = administration.workflow_states(self.api).get(CONDUCTOR_PATH) == "active"
            yield either(is_on and not (last and last.conclusion in FAILED), "conductor", is_on=is_on, run=last)
        saved = next(calls.activity(self.api), None)
        by = saved and saved.actor and saved.actor.login
        yield finding("ok" if by == app.login else "warn", "saved", by=by, slug=app.slug, branch=BRANCH)

    def meet(self) -> None:
        target = self.site
        if unlisted := self._unlisted():
            say("listing", advice=words("doctor.unlisted", paths=unlisted))
            if not wait_for(lambda: not self._unlisted(), target.choices.wait_seconds):
                raise CannotStart(words("setup.still_unlisted"))
        self._prove()
        if target.is_the_origin:  # by this, `doctor` and `status` know the mode before the merge is pulled
            fetch_the_state(target.project)

    def remove(self) -> None:
        switch(self.site, on=False)

    def _prove(self) -> None:
        """Starts a conductor, and refuses unless it saves the state and reports on every open pull request."""
        calls.switch(self.api, CONDUCTOR_FILE, on=True)
        earlier = {run.id for run in self._runs()}
        calls.start(self.api, self.site.branch, CONDUCTOR_FILE)  # after a repair, it also takes up what waited

        def new() -> list[WorkflowRun]:
            return [run for run in self._runs() if run.id not in earlier and run.conclusion != "skipped"]

        def failed() -> WorkflowRun | None:
            return next((run for run in new() if run.conclusion in FAILED), None)

        def has_worked() -> bool:
            endings = {run.conclusion for run in new()}
            return (not endings or "success" in endings) and self._has_reported()

        say("conducting")
        if not wait_for(has_worked, CHECKS_SECONDS, unless=failed):
            run, blocks = failed(), bool(self.site.required_checks())
            why = run and words("doctor.conductor", good=False, is_on=True, run=run)
            raise CannotStart(words("setup.no_checks", why=why, url=self.site.conductor_page, blocks=blocks))

    def _has_reported(self) -> bool:
        heads, app = (each.head.sha for each in pulls.open_pulls(self.api)), self.site.the_app
        checked = (set(NAMES) <= administration.checkers(self.api, sha, app.id) for sha in heads)
        return repos.branch(self.api, BRANCH).head is not None and all(checked)

    def _unlisted(self) -> list[str]:
        """Our workflows that are on the default branch, and that GitHub has yet to notice."""
        listed = administration.workflow_states(self.api)
        return [path for path in OUR_WORKFLOWS if path not in listed and self.site.file(path)]

    def _runs(self) -> Iterator[WorkflowRun]:
        return administration.recent_runs(self.api, CONDUCTOR_FILE)


def switch(target: Target, on: bool, names: Sequence[str] = (CONDUCTOR_FILE, TIMER_FILE)) -> None:
    """Turns those workflows on or off, as far as GitHub knows them."""
    listed = administration.workflow_states(target.api)
    for file in names:
        if f"{FOLDER}/{file}" in listed and target.file(f"{FOLDER}/{file}"):
            calls.switch(target.api, file, on)
