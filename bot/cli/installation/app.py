"""The App of a repository with no server: made in a browser or by someone else, installed, and its key stored."""

import sys
import time
import webbrowser
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from queue import Empty, Queue
from threading import Event
from urllib.parse import urlencode

from fastapi import Response
from fastapi.responses import RedirectResponse
from pydantic import SecretStr

import workflows
from bot.cli.common import CannotStart
from bot.cli.installation import conductor
from bot.cli.installation.requirement import Diagnosis, Requirement, either, finding, refuse_or_warn
from bot.cli.installation.target import CONDUCTOR_PATH, LOOK_SECONDS, Target, TheApp, say, wait_for
from bot.conductor.branch import retrying
from bot.github import administration, apps
from bot.github.client import App, Json, Rejected, Unavailable
from bot.github.models import Access
from bot.sandbox.server import Background
from bot.templates.terminal import words
from bot.web.new_app import HEADERS, AppPages, page
from workflows.no_server import CONDUCTOR_ENVIRONMENT, KEY_SECRET

BROWSER_SECONDS = 3600  # for each of the user's steps on GitHub's pages
_LEVELS = ("read", "write", "admin")


def access(granted: Access, of: str, has_webhook: bool = True) -> Diagnosis:
    """Whether the App, or its installation, has the permissions and the events of our manifest."""
    wanted, has = workflows.manifest(), granted.permissions
    permissions = [
        f"{name}: {level}"
        for name, level in wanted["default_permissions"].items()
        if has.get(name) not in _LEVELS[_LEVELS.index(level) :]
    ]
    # GitHub subscribes an App that may write checks to their events, and does not always list them.
    events = [name for name in wanted["default_events"] if name not in granted.events and "check" not in name]
    if permissions or (events and has_webhook):
        return finding("FAIL", "lacks", of=of, permissions=permissions, events=events if has_webhook else [])
    if extra := sorted(has.keys() - wanted["default_permissions"].keys()):
        return finding("warn", "too_much", of=of, extra=extra)
    return finding("ok", "access", of=of)


class GitHubApp(Requirement[Target]):
    _given_key = ""

    def check(self) -> Iterator[Diagnosis]:
        yield either(self._has_a_key(), "app_key")

    def prepare(self) -> None:
        target = self.site
        if target.choices.key_file or target.choices.app_id:
            self._take_the_given_app()
        elif target.app and target.exists(target.app):
            if not self._has_a_key():
                raise CannotStart(words("setup.no_key", page=target.app_page(target.app)))
        elif target.app and target.file(CONDUCTOR_PATH):
            raise CannotStart(words("doctor.app_gone", app=target.app))
        else:
            self._require_an_owner()
            if target.app:
                say("app_was_deleted", app=target.app)
            elif self.api.find(f"/environments/{CONDUCTOR_ENVIRONMENT}"):  # so an earlier run got as far as this
                say("maybe_left", page=target.apps_page)
            target.use(None)

    def meet(self) -> None:
        if self._given_key:
            self._keep(self._given_key)
            say("key_stored", file=self.site.choices.key_file)
        elif self.site.app is None:
            self._make()

    def remove(self) -> str | None:
        return words("setup.delete_the_app", page=self.site.app_page(self.site.app)) if self.site.app else None

    def _has_a_key(self) -> bool:
        return KEY_SECRET in administration.secret_names(self.api, CONDUCTOR_ENVIRONMENT)

    def _require_an_owner(self) -> None:
        """Refuses someone who does not own the organization, since GitHub would not let them make its App."""
        target, organization = self.site, self.site.organization
        if organization and target.person.owns(organization) is False:
            wanted = _manifest(target)
            fields = {"name": wanted["name"], "url": wanted["url"], "public": "false", "webhook_active": "false"}
            link = f"{target.apps_page}/new?{urlencode(fields | wanted['default_permissions'])}"
            raise CannotStart(words("setup.not_an_owner", organization=organization, link=link, name=target.name))

    def _take_the_given_app(self) -> None:
        """Takes an App by its key, once GitHub has accepted that. It replaces a key that may be good."""
        target, file, known = self.site, self.site.choices.key_file, self.site.app
        id = target.choices.app_id or (known and known.id)
        if not (id and file):
            raise CannotStart(words("setup.key_of_no_app" if file else "setup.app_with_no_key"))
        if known and known.id != id and target.file(CONDUCTOR_PATH):
            raise CannotStart(words("setup.another_app", app=known))
        key, found = file.read_text(encoding="utf-8-sig", errors="replace"), None
        with suppress(Rejected), _as_the_app(target, id, key) as github:
            found = apps.registration(github) if apps.is_a_private_key(key) else None
        if found is None:
            raise CannotStart(words("setup.wrong_key", file=file, id=id, page=target.apps_page))
        refuse_or_warn([access(found, "App", has_webhook=False)])
        target.use(TheApp(id, found.slug))
        if not _is_installed(target, id, key):
            raise CannotStart(words("setup.not_installed", link=target.install_link(target.the_app), name=target.name))
        self._warn_of_other_repositories(key)
        self._given_key = key

    def _make(self) -> None:
        target, pages = self.site, LocalPages(self.site)
        with pages.serving():
            made = self._await_the_form(pages)
            target.use(app := TheApp(made["id"], made["slug"]))
            self._keep(made["pem"])
            say("install_it", app=app, link=target.install_link(app), name=target.name)
            if not wait_for(pages.is_installed, BROWSER_SECONDS):
                raise CannotStart(words("setup.not_installed", link=target.install_link(app), name=target.name))
            self._warn_of_other_repositories(made["pem"])
            pages.has_ended.wait(LOOK_SECONDS)  # so that the browser finds our last page

    def _await_the_form(self, pages: "LocalPages") -> Json:
        try:
            say("open_the_page", link=pages.link)
            if sys.stdout.isatty():
                webbrowser.open(pages.link)
            return pages.made.get(timeout=BROWSER_SECONDS)
        except (KeyboardInterrupt, Empty) as error:
            raise CannotStart(words("setup.no_app_came", page=self.site.apps_page)) from error

    def _keep(self, key: str) -> None:
        """Stores the key, and names the App on our branch, for the next run. GitHub gives a key only once."""
        target, app = self.site, self.site.the_app
        again = retrying(lambda error: isinstance(error, CannotStart | Unavailable), time.sleep)
        try:
            again(target.store_secret, CONDUCTOR_ENVIRONMENT, KEY_SECRET, key)
            again(conductor.stage, target)
        except (CannotStart, Rejected, Unavailable, KeyboardInterrupt) as error:
            raise CannotStart(words("setup.app_left", app=app, page=target.app_page(app), cause=error)) from error

    def _warn_of_other_repositories(self, key: str) -> None:
        target = self.site
        with _as_the_app(target, target.the_app.id, key) as github:
            installation = apps.installation_on(github, target.name)
            reached = apps.repositories(github, installation.id) if installation else ()
            if others := [each.name for each in reached if each.name != target.name]:
                say("too_many", others=others, link=target.install_link(target.the_app))


class LocalPages(AppPages):
    """The pages on localhost. The App's key comes back to this process alone, and stays in its memory."""

    command = "setup"

    def __init__(self, target: Target) -> None:
        super().__init__(target.api_url)
        self.target, self._server = target, Background()
        self.link = f"{self._server.url}/setup?token={self.token}"
        self.made: Queue[Json] = Queue()
        self.has_ended = Event()
        self._app: Json | None = None

    @contextmanager
    def serving(self) -> Iterator[None]:
        app = self.app()
        app.get("/setup")(self._start)
        app.get("/installed")(self._installed)
        self._server.start(app)
        try:
            yield
        finally:
            self._server.stop()

    def keep(self, made: Json, note: str) -> Response:
        self._app = made
        self.made.put(made)
        return RedirectResponse(self.target.install_link(TheApp(made["id"], made["slug"])), 302, HEADERS)

    def is_installed(self) -> bool:
        with suppress(Unavailable):
            return self._app is not None and _is_installed(self.target, self._app["id"], self._app["pem"])
        return False

    def _start(self, token: str = "") -> Response:
        if not self.admits(token):
            return self.closed(403)
        back = {"redirect_url": f"{self._server.url}/setup/created", "setup_url": f"{self._server.url}/installed"}
        return self.offer(_manifest(self.target) | back, self.target.organization, repo=self.target.name)

    def _installed(self) -> Response:
        """Says where the App is installed. GitHub sends the browser here whichever repository was chosen."""
        if self._app is None:
            return self.closed(404)
        link = self.target.install_link(TheApp(self._app["id"], self._app["slug"]))
        if is_here := self.is_installed():
            self.has_ended.set()
        return page("installed_here", is_here=is_here, repo=self.target.name, install=link)


def _manifest(target: Target) -> Json:
    return {
        "name": f"humanize-{target.name.replace('/', '-')}"[:34],
        "url": f"{target.website}/{target.name}",
        "public": False,
        "default_permissions": workflows.manifest()["default_permissions"],
    }


def _is_installed(target: Target, id: int, key: str) -> bool:
    with _as_the_app(target, id, key) as github:
        return apps.installation_on(github, target.name) is not None


def _as_the_app(target: Target, id: int, key: str) -> "closing[App]":
    return closing(App(target.person.settings.model_copy(update={"app_id": id, "private_key": SecretStr(key)})))
