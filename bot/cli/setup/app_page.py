"""The page on localhost that makes the App, with no webhook, and leads on to installing it."""

import hmac
import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from queue import Queue
from threading import Event
from typing import Any

from fastapi import FastAPI, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

import workflows
from bot.cli.setup.target import Target
from bot.github import manifest
from bot.github.client import Rejected, Unavailable
from bot.sandbox.server import Background
from bot.web.setup import HEADERS

_PAGES = Environment(loader=PackageLoader("bot", "templates/setup"), undefined=StrictUndefined, autoescape=True)


class AppPage:
    """The App's key comes back to this process alone, and stays in its memory."""

    def __init__(self, target: Target) -> None:
        self.target, self.token, self._server = target, secrets.token_urlsafe(24), Background()
        self.link = f"{self._server.url}/?state={self.token}"
        self.made: Queue[dict[str, Any]] = Queue()
        self.installed = Event()

    @contextmanager
    def serving(self) -> Iterator[None]:
        app = FastAPI(openapi_url=None)
        app.get("/")(self._start)
        app.get("/created")(self._created)
        app.get("/installed")(self._installed)
        self._server.start(app)
        try:
            yield
        finally:
            self._server.stop()

    def _start(self, state: str = "") -> Response:
        if not self._is_ours(state):
            return _page("wrong_link", 403)
        target, url, owner = self.target, self._server.url, self.target.about.owner
        wanted = {
            "name": f"humanize-{target.about.full_name.replace('/', '-')}"[:34],
            "url": f"{target.website}/{target.about.full_name}",
            "public": False,
            "default_permissions": workflows.manifest()["default_permissions"],
            "redirect_url": f"{url}/created",
            "setup_url": f"{url}/installed",
        }
        action = manifest.form_url(target.api_url, owner.login if owner.type == "Organization" else "", self.token)
        return _page("start", repo=target.about.full_name, manifest=wanted, text=json.dumps(wanted), action=action)

    def _created(self, code: str = "", state: str = "") -> Response:
        if not self._is_ours(state):
            return _page("wrong_link", 403)
        try:
            app = manifest.convert(self.target.api_url, code)
        except (Rejected, Unavailable) as error:
            return _page("failed", 502, cause=error)
        self.made.put(app)
        return RedirectResponse(f"{self.target.website}/apps/{app['slug']}/installations/new", 302, HEADERS)

    def _installed(self) -> Response:
        """Notes that the App is installed. That is only a hint, since anyone on this machine can ask for it."""
        self.installed.set()
        return _page("installed")

    def _is_ours(self, state: str) -> bool:
        return hmac.compare_digest(state.encode(), self.token.encode())


def _page(step: str, status: int = 200, **data: Any) -> HTMLResponse:
    return HTMLResponse(_PAGES.get_template("no_server.html.j2").render(step=step, **data), status, HEADERS)
