"""The steps of `setup`. Each looks at what GitHub has and adds what is missing, so that a second run goes on."""

import sys
import time
import webbrowser
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from getpass import getpass
from pathlib import Path

from pydantic import SecretStr

import workflows
from bot.cli import own_ci
from bot.cli.common import CannotStart
from bot.cli.setup import examine, files
from bot.cli.setup.app_page import AppPage
from bot.cli.setup.target import CONDUCTOR_PATH, SETUP_BRANCH, Target, TheApp, confirm, say
from bot.cli.status.clone import fetch_the_state
from bot.conductor import calls
from bot.github import administration, apps, pulls, repos
from bot.github.administration import POLICIES, RULESETS
from bot.github.client import App, Rejected
from bot.github.webhooks import LABEL
from bot.loop.checks import NAMES
from bot.templates.terminal import words
from gates.config.keys import CONFIG_PATH
from gates.config.read import ConfigError, read_config
from gates.protocol.state_branch import BRANCH, CONDUCTOR_FILE
from workflows import no_server
from workflows.no_server import CONDUCTOR_ENVIRONMENT, KEY_SECRET, WORK_ENVIRONMENT

TITLE = "Install humanize-bot"
LOOK_SECONDS = 2
CHECKS_SECONDS = 600


@dataclass
class Installer:
    target: Target
    yes: bool
    merge_seconds: float

    def run(self, given_action: str | None, key_file: Path | None) -> None:
        target, api = self.target, self.target.api
        target.check()
        if no_server.names_a_server(target.file(repos.WORKFLOW_PATH) or ""):
            raise CannotStart(words("setup.served"))
        text = files.config(target)
        try:
            config = read_config(text)
        except ConfigError as error:
            raise CannotStart(words("setup.bad_config", cause=error)) from error
        has_key = KEY_SECRET in administration.secret_names(api, CONDUCTOR_ENVIRONMENT)
        app = target.app() or (target.app(SETUP_BRANCH) if has_key else None)
        if app and not (has_key or key_file):
            raise CannotStart(words("setup.no_key", page=target.app_page(app)))
        if names := examine.rulesets_in_the_way(target, app):
            raise CannotStart(words("setup.in_the_way", names=names, branch=BRANCH))
        key = self._read_the_key(app, key_file) if key_file else None
        conductor = target.file(CONDUCTOR_PATH, target.draft) or target.file(CONDUCTOR_PATH, SETUP_BRANCH)
        action = files.action(given_action, files.pin_in(conductor or ""))
        say("plan", about=target.about, app=app, action=action, branch=BRANCH)
        if warning := own_ci.warning(api, target.branch, text):
            say("own_ci", warning=warning)
        confirm(self.yes)

        for environment in (CONDUCTOR_ENVIRONMENT, WORK_ENVIRONMENT):
            administration.limit_environment(api, environment, target.branch)
        if key:
            target.store_secret(CONDUCTOR_ENVIRONMENT, KEY_SECRET, key)
            say("key_stored", file=key_file)
        app = app or self._make_the_app(lambda new: self._stage(new, action, text))
        changed = self._stage(app, action, text)
        self._guard_the_state(app)
        self._store_model_keys(examine.lacking_keys(target, config))
        administration.add_label(api, LABEL, words("setup.label"))
        if not target.about.private:  # only there does GitHub block an event, and the plan Pro has no policies
            administration.put(api, POLICIES, no_server.policy())
        if changed and target.file(CONDUCTOR_PATH):  # our pull request needs its checks too
            calls.switch(api, CONDUCTOR_FILE, on=True)
        if changed and not self._is_merged():
            return
        self._require_the_checks(app)

    def _read_the_key(self, app: TheApp | None, file: Path) -> str:
        """Reads a key that GitHub takes for the App's, since it replaces a key that may be good."""
        if app is None:
            raise CannotStart(words("setup.key_of_no_app"))
        key = file.read_text(encoding="utf-8-sig", errors="replace")
        if apps.is_a_private_key(key):
            with suppress(Rejected), closing(self._as_the_app(app, key)) as github:
                apps.registration(github)
                return key
        raise CannotStart(words("setup.wrong_key", file=file, page=self.target.app_page(app)))

    def _as_the_app(self, app: TheApp, key: str) -> App:
        return App(self.target.person.settings.model_copy(update={"app_id": app.id, "private_key": SecretStr(key)}))

    def _stage(self, app: TheApp, action: str, config: str) -> bool:
        target = self.target
        return target.stage(SETUP_BRANCH, files.wanted(target, app, action, config, target.draft), TITLE)

    def _make_the_app(self, record: Callable[[TheApp], object]) -> TheApp:
        """Has the user make the App in a browser.

        The key is stored and the App recorded at once, so that an interruption loses neither.
        """
        page = AppPage(self.target)
        with page.serving():
            say("open_the_page", link=page.link)
            if sys.stdout.isatty():
                webbrowser.open(page.link)
            made = page.made.get()
            app = TheApp(made["id"], made["slug"])
            self.target.store_secret(CONDUCTOR_ENVIRONMENT, KEY_SECRET, made["pem"])
            record(app)
            say("install_it", app=app, link=self._install_link(app), name=self.target.about.full_name)
            self._await_the_installation(app, made["pem"])
            page.installed.wait(LOOK_SECONDS)  # so that the browser finds our last page
        return app

    def _await_the_installation(self, app: TheApp, key: str) -> None:
        name = self.target.about.full_name
        with closing(self._as_the_app(app, key)) as github:
            while (installation := apps.installation_on(github, name)) is None:
                time.sleep(LOOK_SECONDS)
            if others := [each.name for each in apps.repositories(github, installation.id) if each.name != name]:
                say("too_many", others=others, link=self._install_link(app))

    def _install_link(self, app: TheApp) -> str:
        return f"{self.target.website}/apps/{app.slug}/installations/new"

    def _guard_the_state(self, app: TheApp) -> None:
        try:
            administration.put(self.target.api, RULESETS, no_server.state_ruleset(app.id))
        except Rejected as error:
            if error.status != 422:
                raise
            raise CannotStart(words("setup.not_installed", link=self._install_link(app), cause=error)) from error

    def _store_model_keys(self, names: list[str]) -> None:
        for name in names:
            key = getpass(f"{words('setup.which_key', name=name)}: ").strip() if sys.stdin.isatty() else ""
            if key:
                self.target.store_secret(WORK_ENVIRONMENT, name, key)
            else:
                say("key_skipped", name=name, environment=WORK_ENVIRONMENT)

    def _is_merged(self) -> bool:
        api = self.target.api
        pull = self.target.propose(SETUP_BRANCH, TITLE, words("setup.pull", branch=BRANCH))
        say("merge_it", url=pull.html_url)
        _wait(lambda: pulls.get(api, pull.number).state != "open", self.merge_seconds)
        if not (merged := pulls.get(api, pull.number).merged):
            say("not_merged")
        return merged

    def _require_the_checks(self, app: TheApp) -> None:
        """Requires our checks.

        That comes last, and only once the conductor has shown that it works, so that nobody is ever blocked.
        """
        api = self.target.api

        def is_ready() -> bool:
            checked = (
                set(NAMES) <= administration.checkers(api, each.head.sha, app.id) for each in pulls.open_pulls(api)
            )
            return repos.branch(api, BRANCH).head is not None and all(checked)

        def has_failed() -> bool:
            since = (run for run in administration.recent_runs(api, CONDUCTOR_FILE) if run.id not in earlier)
            return any(run.conclusion in ("failure", "startup_failure") for run in since)

        calls.switch(api, CONDUCTOR_FILE, on=True)
        earlier = {run.id for run in administration.recent_runs(api, CONDUCTOR_FILE)}
        calls.start(api, self.target.branch, CONDUCTOR_FILE)  # after a repair, it also takes up what waited
        if not is_ready():
            say("conducting")
            if not _wait(is_ready, CHECKS_SECONDS, unless=has_failed):
                raise CannotStart(words("setup.no_checks", url=self.target.conductor_page))
        rules = repos.rules(api, self.target.branch) or []
        required = [each for rule in rules for each in rule.parameters.get("required_status_checks", [])]
        if not all({"context": name, "integration_id": app.id} in required for name in NAMES):  # or it stays as tuned
            administration.put(api, RULESETS, workflows.ruleset(app.id))
        if self.target.is_the_origin:  # by this, `doctor` and `status` know the mode before the merge is pulled
            fetch_the_state(self.target.project)
        config = self.target.file(CONFIG_PATH)
        say("done", warning=own_ci.warning(api, self.target.branch, config, f"{app.slug}[bot]"))


def _wait(condition: Callable[[], bool], seconds: float, unless: Callable[[], bool] = lambda: False) -> bool:
    deadline = time.monotonic() + seconds
    while not (met := condition()) and time.monotonic() < deadline and not unless():
        time.sleep(LOOK_SECONDS)
    return met
