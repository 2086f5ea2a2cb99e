"""GitHub is many servers, which learn of a change by degrees. Here that costs requests, and never time."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from bot.sandbox.errors import ApiError, not_found
from bot.sandbox.routing import Call
from bot.sandbox.state.hub import Hub
from bot.sandbox.state.mergeable import UNKNOWN
from bot.sandbox.state.model import Json, Repo

REFUSALS = {401: "Bad credentials", 403: "Resource not accessible by integration", 404: "Not Found"}
STALE_SECONDS = 1


@dataclass
class _Push:
    old: str | None
    at: float
    reads: Counter[str] = field(default_factory=Counter)


class Lag:
    def __init__(self, hub: Hub) -> None:
        self.hub = hub
        self.new_token = [404, 401]  # what its first uses are answered, on REST or git
        self.stale_reads = {"pull": 1, "ref": 2}  # which read after a push by git shows what was there before
        self._asked: set[str] = set()
        self.done: Counter[str] = Counter()
        self._tokens: dict[str, list[int]] = {}
        self._pushes: dict[tuple[int, str], _Push] = {}
        hub.listeners.append(self._hear)

    def _hear(self, repo: Repo, event: str, payload: Json) -> None:
        """Notes a push. One to a fork shows only in its pull request."""
        if payload.get("action") == "synchronize" and ":" in (name := _source(repo, payload["pull_request"])):
            self._pushes[repo.id, name] = _Push(payload["before"], self.hub.clock())

    def use(self, token: str) -> None:
        if statuses := self._tokens.get(token):
            self.done["new tokens refused"] += 1
            raise ApiError(status := statuses.pop(0), REFUSALS[status])
        self._tokens.pop(token, None)

    def admit(self, call: Call) -> None:
        """Refuses the first request to run something again, as too soon after its end."""
        if "/rerun" in call.route.template and (asked := str(call.path)) not in self._asked:
            self._asked.add(asked)
            raise ApiError(403, "This workflow is already running")

    @contextmanager
    def pushing(self) -> Iterator[None]:
        with self.hub.lock:
            before = [(repo, dict(repo.branches)) for repo in self.hub.repos.values()]
            yield
            for repo, old in before:
                for branch, _ in repo.branches.items() - old.items():
                    self._pushes[repo.id, branch] = _Push(old.get(branch), self.hub.clock())

    def seen(self, call: Call, answer: Any) -> Any:
        """The answer as the caller gets it."""
        template = call.route.template
        if template.endswith("/access_tokens"):
            self._tokens[answer["token"]] = list(self.new_token)
        elif call.route.method == "GET" and template.endswith("/git/ref/{ref}"):
            return self._ref(call, answer)
        elif call.route.method == "GET" and template.endswith("/pulls/{pull_number}") and answer["state"] == "open":
            return self._pull(call, answer)
        return answer

    def _ref(self, call: Call, ref: Json) -> Json:
        push = self._behind(call, "ref", call.path["ref"].removeprefix("heads/"))
        if push and push.old is None:
            raise not_found()
        return ref | {"object": {"type": "commit", "sha": push.old}} if push else ref

    def _pull(self, call: Call, pull: Json) -> Json:
        push = self._behind(call, "pull", _source(call.repo, pull))
        if push is None or push.old is None:
            return pull
        then = call.repo.mergeable.get((call.repo.branches[pull["base"]["ref"]], push.old), UNKNOWN)
        return pull | then | {"head": pull["head"] | {"sha": push.old}}

    def _behind(self, call: Call, kind: str, branch: str) -> _Push | None:
        push = self._pushes.get((call.repo.id, branch))
        if push is None or self.hub.clock() >= push.at + STALE_SECONDS:
            return None
        push.reads[kind] += 1
        if push.reads[kind] != self.stale_reads.get(kind):
            return None
        self.done["stale reads"] += 1
        return push


def _source(repo: Repo, pull: Json) -> str:
    """A pull request's branch. A fork's has the owner and a colon before it, as no other branch can."""
    head = pull["head"]
    return str(head["ref"] if head["repo"] and head["repo"]["id"] == repo.id else head["label"])
