"""The pages that make a GitHub App from a manifest, for both `serve` and `setup`."""

import hmac
import json
import secrets
from abc import ABC, abstractmethod
from typing import Any

from fastapi import FastAPI, Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from bot.github import manifest
from bot.github.client import Json, Rejected, Unavailable
from bot.web.common import bounded

HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
    "Referrer-Policy": "strict-origin",  # the link's token must not reach GitHub
}
_PAGES = Environment(loader=PackageLoader("bot", "templates/setup"), undefined=StrictUndefined, autoescape=True)


class AppPages(ABC):
    """Until GitHub hands over the App they keep nothing but a token, so another process with it can take over."""

    command: str  # the one that printed the link

    def __init__(self, api_url: str, token: str | None = None) -> None:
        self.api_url, self.token = api_url, token or secrets.token_urlsafe(24)
        self._traded: dict[str, Json] = {}  # GitHub takes a code once, and `keep` may have to be tried again

    @abstractmethod
    def keep(self, made: Json, note: str) -> Response:
        """Takes the new App with its secrets, and answers the browser. `note` is the one given to `offer`."""

    def app(self, root_path: str = "") -> FastAPI:
        app = FastAPI(openapi_url=None, root_path=root_path)
        app.add_middleware(bounded)
        app.get("/setup/created")(self._created)
        app.get("/")(lambda: self.closed(403))
        for status in (404, 405):
            app.add_exception_handler(status, lambda request, error: self.closed(404))
        app.add_exception_handler(Exception, lambda request, error: page("failed", 500, problem="fault"))
        return app

    def admits(self, token: str) -> bool:
        return bool(self.token) and secrets.compare_digest(token.encode(), self.token.encode())

    def closed(self, status: int) -> HTMLResponse:
        return page("closed", status, command=self.command)

    def offer(self, wanted: Json, organization: str, note: str = "", repo: str = "") -> HTMLResponse:
        """Shows what the App may do, with the button that sends its manifest to GitHub."""
        action = manifest.form_url(self.api_url, organization, self._state(note.encode().hex()))
        return page("confirm", action=action, manifest=wanted, text=json.dumps(wanted), repo=repo)

    def _created(self, code: str = "", state: str = "") -> Response:
        note = state.partition("-")[0]
        if not (self.token and secrets.compare_digest(state.encode(), self._state(note).encode())):
            return self.closed(403)
        try:
            made = self._traded[code] = self._traded.get(code) or manifest.convert(self.api_url, code)
            answer = self.keep(made, bytes.fromhex(note).decode())
        except Unavailable:
            return page("failed", 502, problem="unanswered")
        except Rejected:
            return page("failed", 502, problem="refused")
        except OSError as error:
            return page("failed", 500, problem="unsaved", cause=error.strerror)
        self.token, self._traded = "", {}
        return answer

    def _state(self, note: str) -> str:
        """The note, signed. GitHub hands it back, with proof that the form was ours."""
        return f"{note}-{hmac.new(self.token.encode(), note.encode(), 'sha256').hexdigest()[:32]}"


def page(name: str, status: int = 200, /, **context: Any) -> HTMLResponse:
    return HTMLResponse(_PAGES.get_template(f"{name}.html.j2").render(context), status, HEADERS)
