"""The pages that create the GitHub App. They are served only while there are no credentials."""

import json
import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any

from fastapi import APIRouter, FastAPI, Form, Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from bot import credentials
from bot.github import manifest
from bot.github.client import Rejected, Unavailable
from bot.urls import PUBLIC_URL, is_local
from bot.web.common import TheEngine, bounded
from gates.config.schema import config_schema

HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
    "Referrer-Policy": "strict-origin",  # the link's token must not reach GitHub
}
_PAGES = Environment(loader=PackageLoader("bot", "templates/setup"), undefined=StrictUndefined, autoescape=True)
router = APIRouter()  # the part that the running app serves


@router.get("/installed")
def installed(engine: TheEngine) -> HTMLResponse:
    settings = engine.services.settings
    return _page("installed", url=settings.public_url, app_id=settings.app_id)


@router.get("/humanize.schema.json")
def schema() -> dict[str, Any]:
    return config_schema()


@dataclass
class Wizard:
    api_url: str
    public_url: str
    on_created: Callable[[str], None]  # given the address at which the App is installed
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    _states: dict[str, str] = field(default_factory=dict)  # each form sent to GitHub, and the URL that it named

    def app(self) -> FastAPI:
        app = FastAPI(openapi_url=None)
        app.add_middleware(bounded)
        app.get("/setup")(self.ask)
        app.post("/setup")(self.confirm)
        app.get("/setup/created")(self.created)
        app.get("/healthz")(lambda: {"status": "setup"})  # or a host would never route the link here
        app.get("/")(lambda: _page("closed", 403))
        return app

    def ask(self, token: str = "") -> HTMLResponse:
        if not self._admits(token):
            return _page("closed", 403)
        return _page("ask", url=self.public_url, organization="", problem=None)

    def confirm(
        self,
        request: Request,
        token: str = "",
        url: Annotated[str, Form()] = "",
        organization: Annotated[str, Form()] = "",
    ) -> HTMLResponse:
        if not self._admits(token):
            return _page("closed", 403)
        typed, owner = re.fullmatch(PUBLIC_URL, url.strip()), organization.strip().removeprefix("@")
        if problem := self._problem(typed and typed[1], owner):
            return _page("ask", 422, url=url, organization=organization, problem=problem)
        assert typed
        state = secrets.token_urlsafe(24)
        self._states[state] = typed[1]
        here = request.headers.get("origin") or str(request.base_url).rstrip("/")  # where the browser reaches us
        wanted = manifest.manifest(typed[1], f"{here}/setup/created")
        action = manifest.form_url(self.api_url, owner, state)
        return _page("confirm", action=action, manifest=wanted, text=json.dumps(wanted))

    def created(self, code: str = "", state: str = "") -> HTMLResponse:
        if state not in self._states:
            return _page("closed", 403)
        try:
            app = manifest.convert(self.api_url, code)
        except (Rejected, Unavailable) as error:
            return _page("failed", 502, cause=error)
        secret = {"app_id": app["id"], "private_key": app["pem"], "webhook_secret": app["webhook_secret"]}
        credentials.store(secret | {"public_url": self._states[state], "github_api_url": self.api_url})
        self.token, self._states = "", {}
        self.on_created(install := f"{app['html_url']}/installations/new")
        return _page("created", name=app["name"], install=install, file=credentials.path())

    def _admits(self, token: str) -> bool:
        return bool(self.token) and secrets.compare_digest(token.encode(), self.token.encode())

    def _problem(self, url: str | None, owner: str) -> str | None:
        if url is None:
            return "url"
        if not is_local(self.api_url) and (is_local(url) or not url.lower().startswith("https:")):
            return "unreachable"
        return None if re.fullmatch(r"[\w-]*", owner) else "organization"


def _page(page: str, status: int = 200, /, **context: Any) -> HTMLResponse:
    return HTMLResponse(_PAGES.get_template(f"{page}.html.j2").render(context), status, HEADERS)
