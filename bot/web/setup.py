"""How `serve` gets its GitHub App, and what the running app says at their addresses afterwards."""

import contextlib
import re
import secrets
from collections.abc import Callable
from typing import Annotated, Any
from urllib.parse import urlsplit

import httpx
from fastapi import APIRouter, FastAPI, Form, Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.responses import HTMLResponse, PlainTextResponse
from starlette.exceptions import HTTPException

from bot import credentials
from bot.github import apps, manifest
from bot.github.client import Json, Rejected, Unavailable
from bot.urls import is_out_of_reach, public_url
from bot.web.common import TheEngine
from bot.web.new_app import AppPages, page
from gates.config.schema import config_schema

CHECK_SECONDS = 10
router = APIRouter()  # the part that the running app serves


@router.get("/installed")
def installed(engine: TheEngine) -> HTMLResponse:
    settings = engine.services.settings
    return page("installed", url=settings.public_url, app_id=settings.app_id)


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
    return page("over", 404, install=install, url=settings.public_url)


@router.get("/humanize.schema.json")
def schema() -> dict[str, Any]:
    return config_schema()


async def not_found(request: Request, error: Exception) -> Response:
    """Answers 404: a browser gets a page, and a program JSON."""
    assert isinstance(error, HTTPException)
    if "text/html" not in request.headers.get("accept", ""):
        return await http_exception_handler(request, error)
    return page("lost", error.status_code, url=request.app.state.engine.services.settings.public_url)


class Wizard(AppPages):
    """The setup pages of `serve`, which first ask for its address."""

    command = "serve"

    def __init__(
        self,
        api_url: str,
        public_url: str,
        on_created: Callable[[str], None],
        token: str | None = None,
        checks_address: bool = False,
    ) -> None:
        """`on_created` is given the address at which the App is installed.

        With `checks_address`, the address must reach this very process, and no variable may override it.
        """
        super().__init__(api_url, token)
        self.public_url, self.on_created, self.checks_address = public_url, on_created, checks_address
        self._echo = secrets.token_hex()

    def app(self, root_path: str = "") -> FastAPI:
        app = super().app(root_path or urlsplit(self.public_url).path)
        app.get("/setup")(self.ask)
        app.post("/setup")(self.confirm)
        app.get("/setup/echo")(lambda: PlainTextResponse(self._echo))
        app.get("/healthz")(lambda: {"status": "setup"})  # or a host would never route the link here
        return app

    def ask(
        self, request: Request, token: str = "", url: str | None = None, organization: str = "", sure: str = ""
    ) -> HTMLResponse:
        """Shows the form, or takes its answer.

        The form is sent by GET, since a browser cannot go back to the answer to a POST.
        """
        if url is not None:
            return self.confirm(request, token, url, organization, sure)
        return self._form(200, self.public_url) if self.admits(token) else self.closed(403)

    def confirm(
        self,
        request: Request,
        token: str = "",
        url: Annotated[str, Form()] = "",
        organization: Annotated[str, Form()] = "",
        sure: str = "",
    ) -> HTMLResponse:
        if not self.admits(token):
            return self.closed(403)
        address, owner = public_url(url), organization.strip().removeprefix("@")
        if problem := self._problem(address, owner):
            return self._form(422, url, organization, problem)
        assert address
        if self.checks_address and not sure and (cause := self.why_not_here(address)):
            return self._form(422, url, organization, "elsewhere", cause)
        wanted = manifest.manifest(address, f"{_as_the_browser_sees_us(request, address)}/setup/created")
        return self.offer(wanted, owner, note=address)

    def keep(self, made: Json, note: str) -> Response:
        secret = {"app_id": made["id"], "private_key": made["pem"], "webhook_secret": made["webhook_secret"]}
        credentials.store(secret | {"public_url": note, "github_api_url": self.api_url})
        self.on_created(install := f"{made['html_url']}/installations/new")
        return page("created", name=made["name"], install=install, file=credentials.path())

    def _form(self, status: int, url: str, organization: str = "", problem: str = "", cause: str = "") -> HTMLResponse:
        typed = {"url": url, "organization": organization, "token": self.token}
        form = page("ask", status, **typed, problem=problem, cause=cause, variable=self.public_url)
        form.headers["Referrer-Policy"] = "same-origin"  # only this page's own address tells of a proxy's prefix
        return form

    def _problem(self, url: str | None, owner: str) -> str | None:
        if url is None:
            return "url"
        if is_out_of_reach(url, self.api_url):
            return "unreachable"
        if self.checks_address and self.public_url not in ("", url):
            return "overridden"
        return None if re.fullmatch(r"[\w-]*", owner) else "organization"

    def why_not_here(self, url: str) -> str | None:
        """Why the URL does not reach this server, if it does not.

        It follows no redirect, since GitHub's webhooks follow none.
        """
        try:
            reply = httpx.get(f"{url}/setup/echo", timeout=CHECK_SECONDS)
        except httpx.TimeoutException:
            return "Nothing answered there in time"
        except httpx.ConnectError as error:
            return f"No connection could be made: {str(error).rpartition('] ')[2]}"  # without the error's number
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError):
            return "No web page could be read there"
        return None if reply.text == self._echo else f"Another page answered, with the status {reply.status_code}"


def _as_the_browser_sees_us(request: Request, address: str) -> str:
    """Our address, as the browser reaches it.

    GitHub sends the browser back there, with the only copy of the credentials.
    """
    if form := re.fullmatch(r"(https?://[^?#]+)/setup\?.*", request.headers.get("referer", "")):
        return form[1]
    here = request.headers.get("origin") or str(request.base_url).rstrip("/")
    return here if urlsplit(here).netloc != urlsplit(address).netloc and request.method == "POST" else address
