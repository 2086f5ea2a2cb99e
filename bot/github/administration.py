"""A repository's settings, read and changed with an administrator's own login. Every change is safe to repeat."""

from collections.abc import Iterator
from itertools import chain
from typing import Any
from urllib.parse import quote

import httpx
from pydantic import SecretStr

from bot.github import repos
from bot.github.client import API_VERSION, App, Json, Rejected, RepoApi, Unavailable
from bot.github.errors import of_reply
from bot.github.models import WorkflowRun
from bot.loop.model.records import Repo
from bot.settings import Settings
from gates.model import Model


class Owner(Model):
    login: str
    type: str = "User"


class About(Model):
    id: int
    full_name: str
    default_branch: str
    private: bool
    owner: Owner
    permissions: dict[str, bool] = {}


class AsPerson(App):
    """GitHub, with a person's token in the App's place."""

    def __init__(self, api_url: str, token: str) -> None:
        nothing = SecretStr("")
        super().__init__(
            Settings(app_id=0, private_key=nothing, webhook_secret=nothing, public_url="", github_api_url=api_url)
        )
        self.token = token
        headers = {"Authorization": f"Bearer {token}", "X-GitHub-Api-Version": API_VERSION}
        self._link = httpx.Client(base_url=api_url, headers=headers, timeout=60, follow_redirects=True)

    def request(self, method: str, path: str, installation: int | None = None, **options: Any) -> httpx.Response:
        try:
            reply = self._link.request(method, path, **options)
        except httpx.HTTPError as error:
            raise Unavailable(f"GitHub did not answer: {error}") from error
        if reply.is_error:
            raise of_reply(reply, 0)
        return reply

    def stand_in_for(self, app_id: int, login: str) -> None:
        """Names the App whose checks and user are meant from now on, which a person's token cannot ask for."""
        self.settings.app_id, self.login = app_id, login

    def find(self, path: str) -> Any:
        """What is at that path of the API, or None."""
        try:
            return self.call("GET", path)
        except Rejected as error:
            if error.status != 404:
                raise
            return None

    def owns(self, organization: str) -> bool | None:
        """Whether the person is one of its owners. None if their token may not ask."""
        try:
            return bool((self.find(f"/user/memberships/orgs/{organization}") or {}).get("role") == "admin")
        except Rejected:
            return None

    def scopes(self) -> set[str] | None:
        """The token's scopes. None for a fine-grained token, which has permissions instead."""
        listed = self.request("GET", "/user").headers.get("x-oauth-scopes")
        return None if listed is None else {each.strip() for each in listed.split(",")}

    def repository(self, name: str) -> tuple[RepoApi, About]:
        about = About.model_validate(self.call("GET", f"/repos/{name}"))
        return self.repo(Repo(id=about.id, name=about.full_name, installation=0)), about


# Rulesets and policies, by name

RULESETS, POLICIES = "/rulesets", "/actions/policies"


def named(api: RepoApi, kind: str, name: str) -> Json | None:
    listed = api.pages(kind, "policies" if kind == POLICIES else None)
    own = (each for each in listed if each["name"] == name and each.get("source_type", "Repository") == "Repository")
    return next((dict(api.get(f"{kind}/{each['id']}")) for each in own), None)


def put(api: RepoApi, kind: str, wanted: Json) -> None:
    found = named(api, kind, wanted["name"])
    if not is_as_wanted(found, wanted):
        api.send(*(("PUT", f"{kind}/{found['id']}") if found else ("POST", kind)), **wanted)


def delete(api: RepoApi, kind: str, name: str) -> None:
    if found := named(api, kind, name):
        api.send("DELETE", f"{kind}/{found['id']}")


def is_as_wanted(found: Any, wanted: Any) -> bool:
    """Whether `found` holds all that is wanted. GitHub adds fields of its own, and may sort a list."""
    if isinstance(wanted, dict):
        return isinstance(found, dict) and all(is_as_wanted(found.get(key), value) for key, value in wanted.items())
    if isinstance(wanted, list) and isinstance(found, list):
        return len(found) == len(wanted) and all(any(is_as_wanted(one, each) for one in found) for each in wanted)
    return bool(found == wanted)


# Environments


def is_limited_to(api: RepoApi, environment: str, branch: str) -> bool:
    return [(each["name"], each.get("type")) for each in _branch_policies(api, environment)] == [(branch, "branch")]


def limit_environment(api: RepoApi, environment: str, branch: str) -> None:
    """Makes it if need be. A tag can have a branch's name, so the policy says that it means the branch."""
    if is_limited_to(api, environment, branch):
        return
    home, policy = f"/environments/{environment}", {"protected_branches": False, "custom_branch_policies": True}
    api.send("PUT", home, deployment_branch_policy=policy)
    for each in _branch_policies(api, environment):
        api.send("DELETE", f"{home}/deployment-branch-policies/{each['id']}")
    api.send("POST", f"{home}/deployment-branch-policies", name=branch, type="branch")


def secret_names(api: RepoApi, environment: str) -> set[str]:
    found = api.find(f"/environments/{environment}/secrets", per_page=100) or {"secrets": []}
    return {each["name"] for each in found["secrets"]}


def variables(api: RepoApi, environment: str, in_organization: bool) -> dict[str, str]:
    """The variables of a job in that Environment. Its own come before the repository's, and those before the rest."""
    paths = ["/actions/organization-variables"] * in_organization + ["/actions/variables"]
    paths += [f"/environments/{environment}/variables"] * bool(api.find(f"/environments/{environment}"))
    listed = (api.app.listed(f"/repos/{api.repo.name}{path}", key="variables", per_page=30) for path in paths)
    return {each["name"]: each["value"].strip() for each in chain(*listed)}


def delete_environment(api: RepoApi, environment: str) -> None:
    if api.find(f"/environments/{environment}"):
        api.send("DELETE", f"/environments/{environment}")


def _branch_policies(api: RepoApi, environment: str) -> list[Json]:
    policy = (api.find(f"/environments/{environment}") or {}).get("deployment_branch_policy") or {}
    path = f"/environments/{environment}/deployment-branch-policies"
    return list(api.pages(path, "branch_policies")) if policy.get("custom_branch_policies") else []


# Labels, branches, files and workflows


def add_label(api: RepoApi, name: str, description: str) -> None:
    if not repos.has_label(api, name):
        api.send("POST", "/labels", name=name, description=description)


def write_file(api: RepoApi, branch: str, path: str, text: str | None, message: str) -> None:
    """Commits the file, if it differs. None deletes it."""
    found = repos.content(api, path, ref=branch)
    if text is None and found:
        api.send("DELETE", f"/contents/{quote(path)}", message=message, sha=found.sha, branch=branch)
    elif text is not None and not (found and repos.decoded(found) == text):
        repos.commit_file(api, branch, path, text, message, found.sha if found else None)


def workflow_states(api: RepoApi) -> dict[str, str]:
    """Each workflow's state, by path."""
    return {each["path"]: each["state"] for each in api.pages("/actions/workflows", "workflows")}


def recent_runs(api: RepoApi, file: str) -> Iterator[WorkflowRun]:
    found = api.find(f"/actions/workflows/{file}/runs", per_page=100) or {"workflow_runs": []}
    return map(WorkflowRun.model_validate, found["workflow_runs"])


def checkers(api: RepoApi, sha: str, app_id: int) -> set[str]:
    """The names of that App's checks on the commit."""
    return {each["name"] for each in api.pages(f"/commits/{sha}/check-runs", "check_runs", app_id=app_id)}
