"""The repository that is being examined or set up, and what the user asked for."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self
from urllib.parse import urlsplit

import typer

from bot.cli.common import CannotStart
from bot.cli.project import Project, repo_name
from bot.github import administration, manifest, pulls, repos, workflow_files
from bot.github.administration import About, AsPerson
from bot.github.client import Json, Rejected, RepoApi
from bot.github.models import Posted
from bot.loop.checks import NAMES
from bot.settings import Settings
from bot.templates.terminal import words
from gates.config.keys import CONFIG_PATH, Config
from gates.config.read import ConfigError, read_config
from gates.protocol.state_branch import CONDUCTOR_FILE
from workflows.no_server import FOLDER, WORK_ENVIRONMENT

CONDUCTOR_PATH = f"{FOLDER}/{CONDUCTOR_FILE}"
SETUP_BRANCH = "humanize-setup"
SCOPES = ("repo", "workflow")
LOOK_SECONDS = 2
_MAY_PUSH = re.compile(r"""^[^#\n]*\b(contents: +["']?write|permissions: +["']?write-all)""", re.MULTILINE)
_STATES_PERMISSIONS = re.compile(r"^ *permissions:", re.MULTILINE)


class TheApp(NamedTuple):
    id: int
    slug: str

    @property
    def login(self) -> str:
        return f"{self.slug}[bot]"


@dataclass(frozen=True)
class Choices:
    """The flags of `setup`."""

    yes: bool = False
    wait_seconds: float = 0
    action: str | None = None
    publish: bool = False
    app_id: int | None = None
    key_file: Path | None = None
    checks: str | None = None
    new_config: Callable[[Path], str] = lambda top: ""  # for a clone that has none

    def confirm(self) -> None:
        if not (self.yes or sys.stdin.isatty()):
            raise CannotStart(words("setup.no_terminal"))
        if not (self.yes or typer.confirm(words("setup.go_ahead"))):
            raise CannotStart(words("setup.declined"))

    def agrees(self, question: str) -> bool:
        """Whether the user says yes in person. `--yes` does not answer this, since each such risk has its own flag."""
        return not self.yes and sys.stdin.isatty() and typer.confirm(question)


class Site:
    """A repository in either mode."""

    has_no_server = False

    def __init__(self, api: RepoApi, branch: str, app: TheApp | None) -> None:
        self.api, self.branch, self.app, self.choices = api, branch, app, Choices()

    @property
    def the_app(self) -> TheApp:
        """The App, for the steps that come after it is made."""
        assert self.app
        return self.app

    @property
    def has_rulesets(self) -> bool:
        return repos.rules(self.api, self.branch) is not None

    def head(self) -> str | None:
        return repos.branch(self.api, self.branch).head

    def file(self, path: str, branch: str | None = None) -> str | None:
        return repos.file_text(self.api, path, branch or self.branch)

    def config_text(self) -> str:
        return self.file(CONFIG_PATH) or ""

    def config(self) -> Config:
        try:
            return read_config(self.config_text())
        except ConfigError as error:
            raise CannotStart(words("setup.bad_config", cause=error)) from error

    def required_checks(self) -> list[Json]:
        """Those of our checks that rulesets require on the default branch, each with its source."""
        rules = repos.rules(self.api, self.branch) or []
        required = (each for rule in rules for each in rule.parameters.get("required_status_checks", []))
        return [each for each in required if each["context"] in NAMES]

    def pushing_workflows(self, unasked: bool = False) -> list[str]:
        """The user's own that ask for the right to push, as a release does. `unasked` adds those that get it anyway."""
        texts = workflow_files.at(self.api, head) if (head := self.head()) else {}
        by_default = unasked and workflow_files.default_token(self.api) == "write"
        paths = (
            f"{FOLDER}/{name}"
            for name, text in texts.items()
            if _MAY_PUSH.search(text or "") or (by_default and not _STATES_PERMISSIONS.search(text or ""))
        )
        return [path for path in paths if path not in repos.OUR_WORKFLOWS]


class Target(Site):
    """A repository with no server, reached with the user's `gh` login."""

    has_no_server = True

    def __init__(self, project: Project, person: AsPerson, api: RepoApi, about: About, choices: Choices) -> None:
        super().__init__(api, about.default_branch, None)
        self.project, self.person, self.about, self.choices = project, person, about, choices
        self.name = about.full_name
        self.organization = about.owner.login if about.owner.type == "Organization" else ""
        conductor = self.file(CONDUCTOR_PATH) or self.file(CONDUCTOR_PATH, SETUP_BRANCH) or ""
        id, slug = re.search(r"app-id: (\d+)", conductor), re.search(r"'([\w-]+)\[bot\]'", conductor)
        self.use(TheApp(int(id[1]), slug[1]) if id and slug else None)
        self.action = pin_in(conductor) or ""

    @classmethod
    def here(cls, given: str | None, choices: Choices) -> Self:
        project = Project.at(Path())
        if (name := repo_name(given or project.ask("config", "remote.origin.url"))) is None:
            raise CannotStart(words("doctor.which_repository"))
        api_url = os.environ.get("HUMANIZE_GITHUB_API_URL") or Settings.model_fields["github_api_url"].default
        api_url = api_url.strip().rstrip("/")
        person = AsPerson(api_url, _gh("auth", "token", "--hostname", _host(api_url)).strip())
        try:
            return cls(project, person, *person.repository(name), choices)
        except Rejected as error:
            raise CannotStart(words("setup.unreachable", name=name, cause=error)) from error

    def use(self, app: TheApp | None) -> None:
        self.app = app
        if app:
            self.person.stand_in_for(app.id, app.login)

    @property
    def api_url(self) -> str:
        return self.person.settings.github_api_url

    @property
    def website(self) -> str:
        return manifest.website(self.api_url)

    @property
    def draft(self) -> str:
        """The branch with the user's latest choices. They may have edited our pull request."""
        return SETUP_BRANCH if self._pull_from(SETUP_BRANCH) else self.branch

    @cached_property
    def is_the_origin(self) -> bool:
        """False if --repo names another than the clone's. The origin may have a former name, so GitHub is asked."""
        name = repo_name(self.project.ask("config", "remote.origin.url"))
        with suppress(Rejected):
            return name is not None and self.person.repository(name)[1].id == self.about.id
        return False

    @property
    def conductor_page(self) -> str:
        return f"{self.website}/{self.name}/actions/workflows/{CONDUCTOR_FILE}"

    @property
    def apps_page(self) -> str:
        return f"{self.website}{self.organization and f'/organizations/{self.organization}'}/settings/apps"

    def check(self, leaving: bool = False) -> None:
        """Refuses at once all that could stop us half way."""
        if not self.about.permissions.get("admin"):
            raise CannotStart(words("setup.not_admin", name=self.name))
        scopes = self.person.scopes()
        if lacking := [scope for scope in SCOPES if scopes is not None and scope not in scopes]:
            raise CannotStart(words("setup.scopes", lacking=lacking))
        if not (leaving or self.has_rulesets):
            raise CannotStart(words("setup.no_rulesets"))
        if self.head() is None:
            raise CannotStart(words("setup.no_commit", branch=self.branch))

    def config_text(self) -> str:
        """The config of our open pull request or the default branch, or else the clone's, or else a new one."""
        for branch in (self.draft, self.branch):
            if (text := self.file(CONFIG_PATH, branch)) is not None:
                return text
        local = self.project.top / CONFIG_PATH
        return local.read_text(encoding="utf-8") if local.is_file() else self.choices.new_config(self.project.top)

    def variables(self) -> dict[str, str]:
        """The variables that a turn's job sees."""
        return administration.variables(self.api, WORK_ENVIRONMENT, in_organization=bool(self.organization))

    def exists(self, app: TheApp) -> bool:
        """Whether GitHub still has an App of that name. It shows anyone a private App's user, though not the App."""
        return self.person.find(f"/users/{app.login}") is not None

    def app_page(self, app: TheApp) -> str:
        return f"{self.apps_page}/{app.slug}"

    def install_link(self, app: TheApp) -> str:
        return f"{self.website}/apps/{app.slug}/installations/new"

    def store_secret(self, environment: str, name: str, value: str) -> None:
        """Stores a secret through a pipe, so that it is in no command line and no file."""
        where = f"{_host(self.api_url)}/{self.name}"
        _gh("secret", "set", name, "--env", environment, "--repo", where, stdin=value)

    def stage(self, branch: str, files: Mapping[str, str | None], title: str) -> bool:
        """Puts on a branch those files that differ from the default branch's. False if none does."""
        if not (changes := {path: text for path, text in files.items() if self.file(path) != text}):
            return False
        head, earlier = repos.branch(self.api, branch).head, pulls.of_branch(self.api, branch)
        is_spent = self._pull_from(branch) is None and any(pull.head.sha == head for pull in earlier)
        if head is None or is_spent:  # any other stays, since it may be the only record of the App
            repos.delete_branch(self.api, branch)
            repos.create_branch(self.api, branch, repos.tip(self.api, self.branch))
        for path, text in changes.items():
            administration.write_file(self.api, branch, path, text, f"{title}: {path}")
        return True

    def propose(self, branch: str, title: str, body: str) -> Posted:
        return self._pull_from(branch) or pulls.create(self.api, head=branch, base=self.branch, title=title, body=body)

    def _pull_from(self, branch: str) -> Posted | None:
        return next((pull for pull in pulls.of_branch(self.api, branch) if pull.state == "open"), None)


def say(macro: str, /, **data: Any) -> None:
    typer.echo(words(f"setup.{macro}", **data))


def wait_for(condition: Callable[[], bool], seconds: float, unless: Callable[[], object] = lambda: False) -> bool:
    """Whether the condition came true. Do not ask again, since GitHub may then answer from a server that is behind."""
    deadline = time.monotonic() + seconds
    while not (met := condition()) and time.monotonic() < deadline and not unless():
        time.sleep(LOOK_SECONDS)
    return met


def pin_in(workflow: str) -> str | None:
    found = re.search(r"uses: (\S+).*\n +with:\n +step: (?:work|conduct)\n", workflow)
    return found[1] if found else None


def _host(api_url: str) -> str:
    return urlsplit(manifest.website(api_url)).netloc


def _gh(*args: str, stdin: str = "") -> str:
    try:
        done = subprocess.run(["gh", *args], input=stdin, capture_output=True, text=True)
    except FileNotFoundError as error:
        raise CannotStart(words("setup.no_gh")) from error
    if done.returncode != 0:
        raise CannotStart(words("setup.gh_failed", command=" ".join(args[:2]), cause=done.stderr.strip()))
    return done.stdout
