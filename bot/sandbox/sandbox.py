"""The sandbox as a whole, on a loopback port."""

import base64
import hashlib
import json
import secrets
import time
from collections.abc import Callable
from contextlib import nullcontext
from email.utils import formatdate
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from bot.sandbox import api, keys  # noqa: F401  (importing `api` registers the routes)
from bot.sandbox.auth import authenticate
from bot.sandbox.errors import ApiError
from bot.sandbox.git_http import serve_git
from bot.sandbox.lag import Lag
from bot.sandbox.people.owner import current_path
from bot.sandbox.routing import Call, find_route
from bot.sandbox.runner.runner import Runner
from bot.sandbox.server import Background
from bot.sandbox.state.hub import Hub
from bot.sandbox.state.model import Json, Registration


class Sandbox:
    def __init__(self, root: Path, manifest: Json, webhook_url: str, clock: Callable[[], float] = time.time) -> None:
        self._server = Background()
        self.url = self._server.url
        self.app = Registration(
            id=1,
            slug="humanize-bot",
            private_key=keys.pem("app"),
            webhook_secret=secrets.token_hex(16),
            webhook_url=webhook_url,
            permissions=dict(manifest["default_permissions"]),
            events=list(manifest["default_events"]),
        )
        self.hub = Hub(root, self.url, self.app, clock)
        self.runner = Runner(self.hub)
        self.lag = Lag(self.hub)
        self.counted = 0  # requests with an installation's token that count against its hourly limit
        self.before: list[Callable[[Call], None]] = []  # each may refuse a call by raising `ApiError`
        self.after: list[Callable[[Call], None]] = []  # the same, once the call has taken effect

    @property
    def oidc_issuer(self) -> str:
        return f"{self.url}/_oidc"

    @property
    def busy(self) -> bool:
        return self.runner.busy or self.hub.hooks.busy

    def start(self) -> None:
        self._server.start(self, dated=False)

    def stop(self) -> None:
        self.hub.hooks.stop()
        self._server.stop()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            request = Request(scope, receive)
            response = await run_in_threadpool(self._answer, request, await request.body())
            response.headers.setdefault("date", formatdate(int(self.hub.clock()), usegmt=True))
            await response(scope, receive, send)

    def _answer(self, request: Request, body: bytes) -> Response:
        try:
            if request.url.path.count("/") > 2 and request.url.path.split("/")[2].endswith(".git"):
                return self._git(request, body)
            with self.hub.lock:
                return self._rest(request, body)
        except ApiError as error:
            return JSONResponse(error.body, error.status, error.headers)

    def _git(self, request: Request, body: bytes) -> Response:
        basic = request.headers.get("authorization", "").partition(" ")[2]
        self.lag.use(base64.b64decode(basic).decode().partition(":")[2])
        with self.lag.pushing() if request.url.path.endswith("/git-receive-pack") else nullcontext():
            return serve_git(self.hub, request, body)

    def _rest(self, request: Request, body: bytes) -> Response:
        path = current_path(self.hub, request.method, request.scope["path"], request.url.query)
        route, parameters = find_route(request.method, path)
        credential = request.headers.get("authorization", "").partition(" ")[2]
        call = Call(
            self.hub, self.runner, route, parameters, dict(request.query_params), _fields(request, body), credential
        )
        self.lag.use(credential)
        authenticate(call)
        counts = call.token is not None and call.user == self.hub.bot and path != "/graphql"  # it has its own
        self.counted += counts
        self.lag.admit(call)
        for watch in self.before:
            watch(call)
        answer = self.lag.seen(call, route.handler(call))
        for watch in self.after:
            watch(call)
        if isinstance(answer, Response):
            return answer
        reply = Response(status_code=204) if route.status == 204 else JSONResponse(answer, route.status, call.headers)
        if route.method == "GET":  # as on GitHub, another token has other tags
            tag = reply.headers["etag"] = f'W/"{hashlib.sha256(credential.encode() + reply.body).hexdigest()}"'
            if request.headers.get("if-none-match") == tag:
                self.counted -= counts
                return Response(status_code=304, headers={"etag": tag})
        return reply


def _fields(request: Request, body: bytes) -> Any:
    """The request's fields: JSON, or a form of the website."""
    if request.headers.get("content-type") == "application/x-www-form-urlencoded":
        return dict(parse_qsl(body.decode(), keep_blank_values=True))
    return json.loads(body or "null")
