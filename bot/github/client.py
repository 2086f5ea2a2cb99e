"""githubkit with its own retries off: it would repeat a POST blindly. The engine decides what to repeat."""

import json
import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import cache, cached_property, partial
from threading import Lock, local
from typing import Any, TypeVar
from urllib.request import getproxies, proxy_bypass

import httpx
from githubkit import GitHub, TokenAuthStrategy
from githubkit.cache import MemCacheStrategy
from githubkit.exception import RequestError, RequestFailed

from bot import metrics
from bot.github import tokens
from bot.github.errors import RateLimited, of_graphql, of_reply
from bot.github.errors import Rejected as Rejected
from bot.github.errors import Unavailable as Unavailable
from bot.github.rate_limits import CachedReply, RateLimits, Replies, Throttle, weigh
from bot.loop.model.records import Repo
from bot.settings import Settings
from gates.protocol.order import Author

API_VERSION = "2022-11-28"
SECOND_LOOKS = (0, 0.25, 0.75)  # seconds before each
Json = dict[str, Any]
T = TypeVar("T")


class App:
    """GitHub, as the App."""

    def __init__(
        self, settings: Settings, clock: Callable[[], float] = time.time, pace: Throttle | None = None
    ) -> None:
        self.settings = settings
        self._manners = RateLimits(clock, pace)
        self._signer = tokens.Signer(settings.app_id, settings.private_key.get_secret_value())
        self._pool = Pool(settings.github_api_url)
        self._app = self._client(None)
        self._tokens: dict[int, tokens.InstallationToken] = {}
        self._minting: dict[int, Lock] = {}
        self._replies = Replies()
        self._heard = local()
        self._author: Author | None = None

    def repo(self, repo: Repo) -> "RepoApi":
        return RepoApi(self, repo)

    def answered_at(self) -> float | None:
        """When this thread's last reply was made, in whole seconds of GitHub's clock."""
        date = getattr(self._heard, "date", None)
        return parsedate_to_datetime(date).timestamp() if date else None

    def close(self) -> None:
        self._pool.shut()

    def call(self, method: str, path: str, installation: int | None = None, **options: Any) -> Any:
        return _json(self.request(method, path, installation, **options))

    def read(self, path: str, installation: int, params: Json) -> Any:
        """A conditional GET. GitHub is always asked, but does not count the request if the answer is as it was."""
        key = f"{installation} {path} {params}"
        last = self._replies.get(key)
        headers = {"If-None-Match": last.etag} if last else {}
        reply = self.request("GET", path, installation, params=params, headers=headers)
        if last and reply.status_code == 304:
            return json.loads(last.body)
        found = _json(reply)
        if "etag" in reply.headers and isinstance(found, dict | list):
            self._replies.put(key, CachedReply(reply.headers["etag"], reply.content))
        return found

    def listed(self, path: str, installation: int | None = None, key: str = "", **params: Any) -> Iterator[Json]:
        """A list that belongs to no repository, page by page."""
        url: str | None = str(httpx.URL(path, params={"per_page": 100, **params}))
        while url:
            reply = self.request("GET", url, installation)
            yield from _json(reply)[key] if key else _json(reply)
            url = reply.links.get("next", {}).get("url")

    def request(self, method: str, path: str, installation: int | None = None, **options: Any) -> httpx.Response:
        weight = weigh(method, path, options.get("json"))
        self._manners.before(installation or 0, weight)
        try:
            return self._with_a_live_token(method, path, installation, options)
        except RateLimited as limit:
            self._manners.limited(installation or 0, weight, limit)
            raise

    @cached_property
    def login(self) -> str:
        return f"{self.call('GET', '/app')['slug']}[bot]"

    def author(self, repo: Repo) -> Author:
        """The address that GitHub attributes to the App's user."""
        if self._author is None:
            user = self.call("GET", f"/users/{self.login}", repo.installation)
            self._author = Author(name=self.login, email=f"{user['id']}+{self.login}@users.noreply.github.com")
        return self._author

    def push_token(self, repo: Repo) -> str:
        """A token for one repository's contents. It is never cached or stored, since the job revokes it."""
        scope = {"repository_ids": [repo.id], "permissions": {"contents": "write"}}
        return str(self.call("POST", f"/app/installations/{repo.installation}/access_tokens", json=scope)["token"])

    def _with_a_live_token(self, method: str, path: str, installation: int | None, options: Json) -> httpx.Response:
        try:
            return self._as(installation, method, path, options)
        except Rejected as error:
            if error.status != 401:  # a 401 did nothing, so even a POST may be repeated
                raise
            self._tokens.pop(installation or 0, None)
            self._signer.refused(error, self.answered_at())
            return self._as(installation, method, path, options)

    def _as(self, installation: int | None, method: str, path: str, options: Json) -> httpx.Response:
        if not installation:
            return self._as_the_app(method, path, options)
        token, call = self._token(installation), f"{method} {path} {options.get('params')}"
        send = partial(self._send, token.client, method, path, options)
        if call in token.refused or not token.is_younger_than(tokens.LAG_SECONDS, self._manners.clock()):
            return send()
        try:
            return tokens.despite_lag(
                send, lambda: self._is_known(token.client), lambda: self._is_installed(installation)
            )
        except Rejected:
            token.refused.add(call)
            raise

    def _as_the_app(self, method: str, path: str, options: Json) -> httpx.Response:
        headers = {"Authorization": f"Bearer {self._signer.token()}", **options.get("headers", {})}
        return self._send(self._app, method, path, options | {"headers": headers})

    def _token(self, installation: int) -> tokens.InstallationToken:
        clock = self._manners.clock
        with self._minting.setdefault(installation, Lock()):
            token = self._tokens.get(installation)
            if token is None or not token.is_younger_than(tokens.LIFE_SECONDS, clock()):
                reply = self._as_the_app("POST", f"/app/installations/{installation}/access_tokens", {})
                token = self._tokens[installation] = tokens.InstallationToken(
                    self._client(_json(reply)["token"]), clock()
                )
        return token

    def _is_known(self, client: GitHub[Any]) -> bool:
        """Asks for something that no working token is refused. An outage is no sign of lag."""
        try:
            with suppress(Unavailable):
                self._send(client, "GET", "/installation/repositories", {"params": {"per_page": 1}})
        except Rejected:
            return False
        return True

    def _is_installed(self, installation: int) -> bool:
        try:
            return not self.call("GET", f"/app/installations/{installation}").get("suspended_at")
        except Rejected:
            return False

    def _send(self, client: GitHub[Any], method: str, path: str, options: Json) -> httpx.Response:
        options = options | {"headers": {"X-GitHub-Api-Version": API_VERSION, **options.get("headers", {})}}
        try:
            reply = client.request(method, path, **options).raw_response
        except RequestFailed as error:
            reply = error.response.raw_response
        except RequestError as error:
            metrics.GITHUB.labels(method, "none").inc()
            raise Unavailable(f"GitHub did not answer: {error.exc!r}") from error
        metrics.GITHUB.labels(method, reply.status_code).inc()
        self._heard.date = reply.headers.get("date")
        if reply.is_error:
            raise of_reply(reply, self._manners.clock())
        if path.endswith("/graphql") and (errors := _json(reply).get("errors")):
            raise of_graphql(errors)
        return reply

    def _client(self, token: str | None) -> GitHub[Any]:
        return GitHub(
            TokenAuthStrategy(token) if token else None,
            base_url=self.settings.github_api_url,
            auto_retry=False,
            http_cache=False,  # it keeps every reply for ever
            timeout=30,
            transport=self._pool,
            cache_strategy=MemCacheStrategy(),
        )


@dataclass(frozen=True)
class RepoApi:
    """GitHub, as the App's installation on one repository. Paths are relative to the repository."""

    app: App
    repo: Repo

    def get(self, path: str, **params: Any) -> Any:
        return self.app.read(f"/repos/{self.repo.name}{path}", self.repo.installation, params)

    def find(self, path: str, **params: Any) -> Any:
        """Like `get`, but None for something that is not there."""
        try:
            return self.get(path, **params)
        except Rejected as error:
            if error.status in (404, 409, 410):  # 409 is an empty repository, 410 a deleted issue
                return None
            raise

    def pages(self, path: str, key: str | None = None, **params: Any) -> Iterator[Json]:
        for page in range(1, 101):
            reply = self.get(path, per_page=100, page=page, **params)
            items = reply[key] if key else reply
            yield from items
            if len(items) < 100:
                return

    def send(self, method: str, path: str, /, **body: Any) -> Any:
        return self.app.call(method, f"/repos/{self.repo.name}{path}", self.repo.installation, json=body or None)

    def graphql(self, query: str, **variables: Any) -> Any:
        url = self.app.settings.github_api_url.removesuffix("/v3") + "/graphql"
        reply = self.app.call("POST", url, self.repo.installation, json={"query": query, "variables": variables})
        return reply["data"]


def _json(reply: httpx.Response) -> Any:
    if reply.history and reply.headers.get("content-type", "").startswith("text/plain"):
        return reply.text  # a job's log, behind a redirect
    try:
        return reply.json() if reply.content else None
    except ValueError as error:  # a proxy's page, or a reply that was cut short
        raise Unavailable("GitHub's reply is not JSON") from error


def settled(read: Callable[[], T], is_doubtful: Callable[[T], object]) -> T:
    """Reads again while the answer is doubtful.

    GitHub may answer from a server that is behind, even with something older than it has shown before.
    """
    found = read()
    for pause in SECOND_LOOKS:
        if not is_doubtful(found):
            break
        time.sleep(pause)
        found = read()
    return found


_tls = cache(ssl.create_default_context)


class Pool(httpx.HTTPTransport):
    def __init__(self, base_url: str) -> None:
        url = httpx.URL(base_url)
        proxy = None if proxy_bypass(url.host) else getproxies().get(url.scheme)
        # Briefly, since a write on a connection that the server is closing leaves us unsure whether it happened.
        super().__init__(verify=_tls(), proxy=proxy, limits=httpx.Limits(max_connections=100, keepalive_expiry=2))

    def close(self) -> None:
        """Does nothing, since githubkit closes its client after every call."""

    def shut(self) -> None:
        super().close()
