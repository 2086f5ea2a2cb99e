"""githubkit with its own retries off: it would repeat a POST blindly. The engine decides what to repeat."""

import ssl
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any
from urllib.request import getproxies, proxy_bypass

import httpx
from githubkit import AppAuthStrategy, GitHub
from githubkit.cache import MemCacheStrategy
from githubkit.exception import RequestError, RequestFailed

from bot import metrics
from bot.github.errors import RateLimited, of_graphql, of_reply
from bot.github.errors import Rejected as Rejected
from bot.github.errors import Unavailable as Unavailable
from bot.github.rate_limits import RateLimits, Throttle, weigh
from bot.loop.model.records import Repo
from bot.settings import Settings
from gates.protocol.order import Author

API_VERSION = "2022-11-28"
Json = dict[str, Any]


class App:
    """GitHub, as the App."""

    def __init__(
        self, settings: Settings, clock: Callable[[], float] = time.time, pace: Throttle | None = None
    ) -> None:
        self.settings = settings
        self._rate_limits = RateLimits(clock, pace)
        self._auth = AppAuthStrategy(settings.app_id, settings.private_key.get_secret_value())
        self._pool = Pool(settings.github_api_url)
        self._clients: dict[int | None, GitHub[Any]] = {}
        self._cache = MemCacheStrategy()  # shared, since signing the App's JWT is slow
        self._author: Author | None = None

    def repo(self, repo: Repo) -> "RepoApi":
        return RepoApi(self, repo)

    def close(self) -> None:
        self._pool.shut()

    def call(self, method: str, path: str, installation: int | None = None, **options: Any) -> Any:
        return _json(self.request(method, path, installation, **options))

    def listed(self, path: str, installation: int | None = None, key: str = "", **params: Any) -> Iterator[Json]:
        """A list that belongs to no repository, page by page."""
        url: str | None = str(httpx.URL(path, params={"per_page": 100, **params}))
        while url:
            reply = self.request("GET", url, installation)
            yield from _json(reply)[key] if key else _json(reply)
            url = reply.links.get("next", {}).get("url")

    def request(self, method: str, path: str, installation: int | None = None, **options: Any) -> httpx.Response:
        weight = weigh(method, path, options.get("json"))
        self._rate_limits.before(installation or 0, weight)
        try:
            return self._with_a_live_token(method, path, installation, options)
        except RateLimited as limit:
            self._rate_limits.limited(installation or 0, weight, limit)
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
        """For one repository's contents. It is never cached or stored, since the job revokes it."""
        scope = {"repository_ids": [repo.id], "permissions": {"contents": "write"}}
        return str(self.call("POST", f"/app/installations/{repo.installation}/access_tokens", json=scope)["token"])

    def _with_a_live_token(self, method: str, path: str, installation: int | None, options: Json) -> httpx.Response:
        try:
            return self._send(method, path, installation, options)
        except Rejected as error:
            if error.status != 401:  # a 401 did nothing, so even a POST may be repeated
                raise
            self._clients, self._cache = {}, MemCacheStrategy()  # githubkit never drops a refused token
            return self._send(method, path, installation, options)

    def _send(self, method: str, path: str, installation: int | None, options: Json) -> httpx.Response:
        client = self._client(installation)
        try:
            reply = client.request(method, path, headers={"X-GitHub-Api-Version": API_VERSION}, **options).raw_response
        except RequestError as error:
            cause = error if isinstance(error, RequestFailed) else error.exc  # the latter if minting a token failed
            if not isinstance(cause, RequestFailed):
                metrics.GITHUB.labels(method, "none").inc()
                raise Unavailable(f"GitHub did not answer: {cause!r}") from error
            reply = cause.response.raw_response
        metrics.GITHUB.labels(method, reply.status_code).inc()
        if reply.is_error:
            raise of_reply(reply, self._rate_limits.clock())
        if path.endswith("/graphql") and (errors := _json(reply).get("errors")):
            raise of_graphql(errors)
        return reply

    def _client(self, installation: int | None) -> GitHub[Any]:
        if (client := self._clients.get(installation)) is None:
            client = self._clients[installation] = GitHub(
                self._auth.as_installation(installation) if installation else self._auth,
                base_url=self.settings.github_api_url,
                auto_retry=False,
                http_cache=False,
                timeout=30,
                transport=self._pool,
                cache_strategy=self._cache,
            )
        return client


@dataclass(frozen=True)
class RepoApi:
    """GitHub, as the App's installation on one repository. Paths are relative to the repository."""

    app: App
    repo: Repo

    def get(self, path: str, **params: Any) -> Any:
        return self.app.call("GET", f"/repos/{self.repo.name}{path}", self.repo.installation, params=params)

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
    redirected = any(each.is_redirect for each in reply.history)  # minting a token is history too
    if redirected and reply.headers.get("content-type", "").startswith("text/plain"):
        return reply.text  # a job's log, behind a redirect
    try:
        return reply.json() if reply.content else None
    except ValueError as error:  # a proxy's page, or a reply that was cut short
        raise Unavailable("GitHub's reply is not JSON") from error


_tls = cache(ssl.create_default_context)


class Pool(httpx.HTTPTransport):
    def __init__(self, base_url: str) -> None:
        url = httpx.URL(base_url)
        proxy = None if proxy_bypass(url.host) else getproxies().get(url.scheme)
        # Briefly, since a write on a connection that the server is closing leaves us unsure whether it happened.
        super().__init__(verify=_tls(), proxy=proxy, limits=httpx.Limits(max_connections=100, keepalive_expiry=2))

    def close(self) -> None:
        """githubkit closes its client after every call."""

    def shut(self) -> None:
        super().close()
