"""The repository that is being set up, reached with the user's `gh` login."""

import os
import re
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self
from urllib.parse import urlsplit

import typer

from bot.cli.common import CannotStart
from bot.cli.project import Project, repo_name
from bot.github import administration, manifest, pulls, repos
from bot.github.administration import About, AsPerson
from bot.github.client import Rejected, RepoApi
from bot.github.models import Posted
from bot.settings import Settings
from bot.templates.terminal import words
from gates.protocol.state_branch import BRANCH, CONDUCTOR_FILE
from workflows.no_server import FOLDER

CONDUCTOR_PATH = f"{FOLDER}/{CONDUCTOR_FILE}"
SETUP_BRANCH = "humanize-setup"
SCOPES = ("repo", "workflow")


class TheApp(NamedTuple):
    id: int
    slug: str


@dataclass(frozen=True)
class Target:
    project: Project
    person: AsPerson
    api: RepoApi
    about: About

    @classmethod
    def here(cls, given: str | None) -> Self:
        project = Project.at(Path())
        if (name := repo_name(given or project.ask("config", "remote.origin.url"))) is None:
            raise CannotStart(words("doctor.which_repository"))
        api_url = os.environ.get("HUMANIZE_GITHUB_API_URL") or Settings.model_fields["github_api_url"].default
        api_url = api_url.strip().rstrip("/")
        person = AsPerson(api_url, _gh("auth", "token", "--hostname", _host(api_url)).strip())
        try:
            return cls(project, person, *person.repository(name))
        except Rejected as error:
            raise CannotStart(words("setup.unreachable", name=name, cause=error)) from error

    @property
    def api_url(self) -> str:
        return self.person.settings.github_api_url

    @property
    def website(self) -> str:
        return manifest.website(self.api_url)

    @property
    def branch(self) -> str:
        return self.about.default_branch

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
        return f"{self.website}/{self.about.full_name}/actions/workflows/{CONDUCTOR_FILE}"

    @property
    def has_rulesets(self) -> bool:
        return repos.rules(self.api, BRANCH) is not None

    def check(self, leaving: bool = False) -> None:
        """Refuses at once all that could stop us half way."""
        if not self.about.permissions.get("admin"):
            raise CannotStart(words("setup.not_admin", name=self.about.full_name))
        scopes = self.person.scopes()
        if lacking := [scope for scope in SCOPES if scopes is not None and scope not in scopes]:
            raise CannotStart(words("setup.scopes", lacking=lacking))
        if not (leaving or self.has_rulesets):
            raise CannotStart(words("setup.no_rulesets"))
        if repos.branch(self.api, self.branch).head is None:
            raise CannotStart(words("setup.no_commit", branch=self.branch))

    def file(self, path: str, branch: str | None = None) -> str | None:
        return repos.file_text(self.api, path, branch or self.branch)

    def app(self, branch: str | None = None) -> TheApp | None:
        """The one that the conductor's workflow names."""
        text = self.file(CONDUCTOR_PATH, branch) or ""
        id, slug = re.search(r"app-id: (\d+)", text), re.search(r"'([\w-]+)\[bot\]'", text)
        return TheApp(int(id[1]), slug[1]) if id and slug else None

    def app_page(self, app: TheApp) -> str:
        owner = self.about.owner
        home = f"/organizations/{owner.login}" if owner.type == "Organization" else ""
        return f"{self.website}{home}/settings/apps/{app.slug}"

    def store_secret(self, environment: str, name: str, value: str) -> None:
        """Stores a secret through a pipe, so that it is in no command line and no file."""
        where = f"{_host(self.api_url)}/{self.about.full_name}"
        _gh("secret", "set", name, "--env", environment, "--repo", where, stdin=value)

    def stage(self, branch: str, files: Mapping[str, str | None], title: str) -> bool:
        """Puts on a branch those files that differ from the default branch's. False if none does."""
        if not (changes := {path: text for path, text in files.items() if self.file(path) != text}):
            return False
        if self._pull_from(branch) is None:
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


def confirm(yes: bool) -> None:
    if not (yes or sys.stdin.isatty()):
        raise CannotStart(words("setup.no_terminal"))
    if not (yes or typer.confirm(words("setup.go_ahead"))):
        raise CannotStart(words("setup.declined"))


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
