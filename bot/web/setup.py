"""The pages that create the GitHub App, and what the running app says at their addresses afterwards."""

import contextlib
import hmac
import json
import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any
from urllib.parse import urlsplit

import httpx
from fastapi import APIRouter, FastAPI, Form, Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.responses import HTMLResponse, PlainTextResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.exceptions import HTTPException

from bot import credentials
from bot.github import apps, manifest
from bot.github.client import Rejected, Unavailable
from bot.urls import is_out_of_reach, public_url
from bot.web.common import TheEngine, bounded
from gates.config.schema import config_schema

HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
    "Referrer-Policy": "strict-origin",  # the link's token must not reach GitHub
}
CHECK_SECONDS = 10
_PAGES = Environment(loader=PackageLoader("bot", "templates/setup"), undefined=StrictUndefined, autoescape=True)
router = APIRouter()  # the part that the running app serves


@router.get("/installed")
def installed(engine: TheEngine) -> HTMLResponse:
    settings = engine.services.settings
    return _page("installed", url=settings.public_url, app_id=settings.app_id)


@router.get("/setup")
@router.get("/setup/created")
def over(request: Request, engine: TheEngine) -> HTMLResponse:
    """Says that setup is over, to someone who reloads or goes back. Anyone can ask, so GitHub is asked only once."""
    state, settings = request.app.state, engine.services.settings
    if not hasattr(state, "slug"):
        state.slug = None
        with contextlib.suppress(Rejected, Unavailable):
            state.slug = apps.registration(engine.services.github).slug
    install = state.slug and f"{manifest.website(settings.github_api_url)}/apps/{state.slug}/installations/new"
    return _page("over", 404, install=install, url=settings.public_url)


@router.get("/humanize.schema.json")
def schema() -> dict[str, Any]:
    return config_schema()


async def not_found(request: Request, error: Exception) -> Response:
    """Answers 404: a browser gets a page, and a program JSON."""
    assert isinstance(error, HTTPException)
    if "text/html" not in request.headers.get("accept", ""):
        return await http_exception_handler(request, error)
    return _page("lost", error.status_code, url=request.app.state.engine.services.settings.public_url)


@dataclass
class Wizard:
    """The setup pages. They keep nothing but a token, so a wizard with the same token can take over midway."""

    api_url: str
    public_url: str
    on_created: Callable[[str], None]  # given the address at which the App is installed
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    checks_address: bool = False  # that it reaches this very process, and that no variable will override it
    _echo: str = field(default_factory=secrets.token_hex)

    def app(self) -> FastAPI:
        app = FastAPI(openapi_url=None, root_path=urlsplit(self.public_url).path)
        app.add_middleware(bounded)
        app.get("/setup")(self.ask)
        app.post("/setup")(self.confirm)
        app.get("/setup/created")(self.created)
        app.get("/setup/echo")(lambda: PlainTextResponse(self._echo))
        app.get("/healthz")(lambda: {"status": "setup"})  # or a host would never route the link here
        app.get("/")(lambda: _page("closed", 403))
        for status in (404, 405):
            app.add_exception_handler(status, lambda request, error: _page("closed", 404))
        return app

    def ask(
        self, request: Request, token: str = "", url: str | None = None, organization: str = "", sure: str = ""
    ) -> HTMLResponse:
        """Shows the form, or takes its answer.

        The form is sent by GET, since a browser cannot go back to the answer to a POST.
        """
        if url is not None:
            return self.confirm(request, token, url, organization, sure)
        return self._form(200, self.public_url) if self._admits(token) else _page("closed", 403)

    def confirm(
        self,
        request: Request,
        token: str = "",
        url: Annotated[str, Form()] = "",
        organization: Annotated[str, Form()] = "",
        sure: str = "",
    ) -> HTMLResponse:
        if not self._admits(token):
            return _page("closed", 403)
        address, owner = public_url(url), organization.strip().removeprefix("@")
        if problem := self._problem(address, owner):
            return self._form(422, url, organization, problem)
        assert address
        if self.checks_address and not sure and (cause := self._why_not_here(address)):
            return self._form(422, url, organization, "elsewhere", cause)
        wanted = manifest.manifest(address, f"{_as_the_browser_sees_us(request, address)}/setup/created")
        action = manifest.form_url(self.api_url, owner, self._state(address.encode().hex()))
        return _page("confirm", action=action, manifest=wanted, text=json.dumps(wanted))

    def created(self, code: str = "", state: str = "") -> HTMLResponse:
        address = state.partition("-")[0]
        if not (self.token and secrets.compare_digest(state.encode(), self._state(address).encode())):
            return _page("closed", 403)
        try:
            app = manifest.convert(self.api_url, code)
        except (Rejected, Unavailable) as error:
            return _page("failed", 502, cause=error)
        secret = {"app_id": app["id"], "private_key": app["pem"], "webhook_secret": app["webhook_secret"]}
        credentials.store(secret | {"public_url": bytes.fromhex(address).decode(), "github_api_url": self.api_url})
        self.token = ""
        self.on_created(install := f"{app['html_url']}/installations/new")
        return _page("created", name=app["name"], install=install, file=credentials.path())

    def _admits(self, token: str) -> bool:
        return bool(self.token) and secrets.compare_digest(token.encode(), self.token.encode())

    def _state(self, address: str) -> str:
        """The address, signed. GitHub hands it back, with proof that the form was ours."""
        return f"{address}-{hmac.new(self.token.encode(), address.encode(), 'sha256').hexdigest()[:32]}"

    def _form(self, status: int, url: str, organization: str = "", problem: str = "", cause: str = "") -> HTMLResponse:
        typed = {"url": url, "organization": organization, "token": self.token}
        page = _page("ask", status, **typed, problem=problem, cause=cause, variable=self.public_url)
        page.headers["Referrer-Policy"] = "same-origin"  # only this page's own address tells of a proxy's prefix
        return page

    def _problem(self, url: str | None, owner: str) -> str | None:
        if url is None:
            return "url"
        if is_out_of_reach(url, self.api_url):
            return "unreachable"
        if self.checks_address and self.public_url not in ("", url):
            return "overridden"
        return None if re.fullmatch(r"[\w-]*", owner) else "organization"

    def _why_not_here(self, url: str) -> str | None:
        """Why the URL does not reach this server, if it does not.

        It follows no redirect, since GitHub's webhooks follow none.
        """
        try:
            reply = httpx.get(f"{url}/setup/echo", timeout=CHECK_SECONDS)
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            return str(error) or type(error).__name__
        return None if reply.text == self._echo else f"Another page answered, with the status {reply.status_code}"


def _as_the_browser_sees_us(request: Request, address: str) -> str:
    """Our address, as the browser reaches it.

    GitHub sends the browser back there, with the only copy of the credentials.
    """
    if form := re.fullmatch(r"(https?://[^?#]+)/setup\?.*", request.headers.get("referer", "")):
        return form[1]
    here = request.headers.get("origin") or str(request.base_url).rstrip("/")
    return here if urlsplit(here).netloc != urlsplit(address).netloc and request.method == "POST" else address


def _page(page: str, status: int = 200, /, **context: Any) -> HTMLResponse:
    return HTMLResponse(_PAGES.get_template(f"{page}.html.j2").render(context), status, HEADERS)
