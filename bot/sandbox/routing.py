"""REST routes, named by the paths of GitHub's OpenAPI description, each with the permission that it needs."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode

from bot.sandbox.errors import ApiError, not_found
from bot.sandbox.state.hub import Hub
from bot.sandbox.state.model import Json, Repo, Token

if TYPE_CHECKING:
    from bot.sandbox.runner.runner import Runner

REPO = "/repos/{owner}/{repo}"
_LEVELS = {"read": 1, "write": 2}


@dataclass
class Call:
    hub: Hub
    runner: "Runner"
    route: "Route"
    path: dict[str, str]
    query: dict[str, str]
    body: Any
    credential: str
    token: Token | None = None
    headers: dict[str, str] = field(default_factory=dict)  # of the reply

    @property
    def repo(self) -> Repo:
        return self.reach(self.hub.repos.get(f"{self.path['owner']}/{self.path['repo']}"))

    @property
    def user(self) -> Json:
        assert self.token
        return self.token.user

    def reach(self, repo: Repo | None) -> Repo:
        if repo is None or self.token is None or not covers(self.token, repo):
            raise not_found()
        return repo

    def require(self, need: str) -> None:
        if self.token is None or not allows(self.token.permissions, need):
            raise ApiError(403, "Resource not accessible by integration")

    def one(self, items: Sequence[Json], parameter: str) -> Json:
        found = next((item for item in items if str(item["id"]) == self.path[parameter]), None)
        if found is None:
            raise not_found()
        return found

    def number(self, among: dict[int, Json], parameter: str) -> int:
        if int(self.path[parameter]) not in among:
            raise not_found()
        return int(self.path[parameter])

    def page(self, items: Sequence[Json]) -> list[Json]:
        size, page = min(int(self.query.get("per_page", 30)), 100), int(self.query.get("page", 1))
        if len(items) > page * size:
            path, query = self.route.template.format(**self.path), urlencode(self.query | {"page": str(page + 1)})
            self.headers["link"] = f'<{self.hub.url}{quote(path)}?{query}>; rel="next"'
        return list(items[(page - 1) * size : page * size])


Handler = Callable[[Call], Any]


@dataclass(frozen=True)
class Route:
    method: str
    template: str
    needs: str  # "app", "token", "nothing", or a permission such as "issues:write"
    status: int
    handler: Handler
    pattern: re.Pattern[str]


ROUTES: list[Route] = []


def route(method: str, template: str, needs: str, status: int = 200) -> Callable[[Handler], Handler]:
    def parameter(match: re.Match[str]) -> str:
        name = match[1]
        may_hold_slashes = name in ("path", "ref", "branch", "basehead")
        return f"(?P<{name}>{'.+' if may_hold_slashes else '[0-9]+' if name.endswith('_number') else '[^/]+'})"

    def register(handler: Handler) -> Handler:
        ROUTES.append(
            Route(method, template, needs, status, handler, re.compile(re.sub(r"\{(\w+)\}", parameter, template)))
        )
        return handler

    return register


def find_route(method: str, path: str) -> tuple[Route, dict[str, str]]:
    for each in ROUTES:
        if each.method == method and (match := each.pattern.fullmatch(path)):
            return each, match.groupdict()
    raise not_found()


def allows(permissions: dict[str, str], need: str) -> bool:
    name, level = need.split(":")
    return _LEVELS.get(permissions.get(name, ""), 0) >= _LEVELS[level]


def covers(token: Token, repo: Repo) -> bool:
    needs_no_app = token.user["login"] == "github-actions[bot]" or token.user["type"] == "User"
    is_listed = token.repo_ids is None or repo.id in token.repo_ids
    return is_listed and (needs_no_app or token.installation == repo.installation)
