"""What an administrator does with their own token: rulesets, Environments, policies for Actions, and tidying up."""

import base64
import zlib

from bot.sandbox.errors import ApiError, invalid, not_found
from bot.sandbox.routing import REPO, Call, route
from bot.sandbox.state.model import Json
from bot.sandbox.state.settings import Environment, RepoSettings

RULESETS, POLICIES = REPO + "/rulesets", REPO + "/actions/policies"
ENVIRONMENT = REPO + "/environments/{environment_name}"
ADMIN = "administration:write"


def _settings(call: Call) -> RepoSettings:
    if call.repo.free_and_private:
        raise ApiError(403, "Upgrade to GitHub Pro or make this repository public to enable this feature.")
    return call.hub.settings[call.repo.id]


@route("GET", REPO + "/activity", "contents:read")
def activity(call: Call) -> list[Json]:
    log = reversed(call.hub.settings[call.repo.id].activity)
    return call.page([each for each in log if call.query.get("ref") in (None, each["ref"])])


@route("GET", RULESETS, "metadata:read")
def rulesets(call: Call) -> list[Json]:
    shown = ("id", "name", "enforcement")
    return call.page([{key: each[key] for key in shown} for each in _settings(call).rulesets.values()])


@route("POST", RULESETS, ADMIN, 201)
def create_ruleset(call: Call) -> Json:
    settings, id = _settings(call), call.hub.new_id()
    if any(each["name"] == call.body["name"] for each in settings.rulesets.values()):
        raise invalid("Name must be unique")
    return _put_ruleset(call, id)


@route("GET", RULESETS + "/{ruleset_id}", ADMIN)
def ruleset(call: Call) -> Json:
    return _settings(call).rulesets[call.number(_settings(call).rulesets, "ruleset_id")]


@route("PUT", RULESETS + "/{ruleset_id}", ADMIN)
def update_ruleset(call: Call) -> Json:
    return _put_ruleset(call, ruleset(call)["id"])


@route("DELETE", RULESETS + "/{ruleset_id}", ADMIN, 204)
def delete_ruleset(call: Call) -> None:
    _settings(call).put_ruleset(call.repo, ruleset(call)["id"], None)


def _put_ruleset(call: Call, id: int) -> Json:
    apps = [each["actor_id"] for each in call.body.get("bypass_actors", []) if each["actor_type"] == "Integration"]
    if apps and not (call.repo.installation and apps == [call.hub.app.id]):
        raise invalid("Actor integration must be part of the ruleset source or owner organization")
    _settings(call).put_ruleset(call.repo, id, call.body)
    return _settings(call).rulesets[id]


def _policies(call: Call) -> dict[int, Json]:
    if _settings(call).private_on_pro:
        raise ApiError(403, "Upgrade to GitHub Team or make this repository public to enable this feature.")
    return _settings(call).policies


@route("GET", POLICIES, ADMIN)
def policies(call: Call) -> Json:
    found = list(_policies(call).values())
    return {"total_count": len(found), "policies": call.page(found)}


@route("POST", POLICIES, ADMIN, 201)
def create_policy(call: Call) -> Json:
    id = call.hub.new_id()
    return _policies(call).setdefault(id, call.body | {"id": id})


@route("GET", POLICIES + "/{policy_id}", ADMIN)
@route("PUT", POLICIES + "/{policy_id}", ADMIN)
def one_policy(call: Call) -> Json:
    policy = _policies(call)[call.number(_policies(call), "policy_id")]
    policy.update(call.body or {})
    return policy


@route("DELETE", POLICIES + "/{policy_id}", ADMIN, 204)
def delete_policy(call: Call) -> None:
    del _policies(call)[call.number(_policies(call), "policy_id")]


def _environment(call: Call) -> Environment:
    if (found := _settings(call).environments.get(call.path["environment_name"])) is None:
        raise not_found()
    return found


@route("GET", ENVIRONMENT, "actions:read")
def environment(call: Call) -> Json:
    limited = _environment(call).branches is not None
    policy = {"protected_branches": False, "custom_branch_policies": True} if limited else None
    return {"name": call.path["environment_name"], "deployment_branch_policy": policy}


@route("PUT", ENVIRONMENT, ADMIN)
def put_environment(call: Call) -> Json:
    found = _settings(call).environments.setdefault(call.path["environment_name"], Environment())
    found.branches = (found.branches or []) if call.body.get("deployment_branch_policy") else None
    return dict(environment(call))


@route("DELETE", ENVIRONMENT, ADMIN, 204)
def delete_environment(call: Call) -> None:
    _environment(call)
    del _settings(call).environments[call.path["environment_name"]]


@route("GET", ENVIRONMENT + "/deployment-branch-policies", "actions:read")
def branch_policies(call: Call) -> Json:
    if (branches := _environment(call).branches) is None:
        raise not_found()
    found = [{"id": _id(name), "name": name, "type": "branch"} for name in branches]
    return {"total_count": len(found), "branch_policies": call.page(found)}


@route("POST", ENVIRONMENT + "/deployment-branch-policies", ADMIN)
def add_branch_policy(call: Call) -> Json:
    if (branches := _environment(call).branches) is None:
        raise not_found()
    branches.append(call.body["name"])
    return {"id": _id(call.body["name"]), "name": call.body["name"]}


@route("DELETE", ENVIRONMENT + "/deployment-branch-policies/{branch_policy_id}", ADMIN, 204)
def delete_branch_policy(call: Call) -> None:
    found = _environment(call)
    found.branches = [name for name in found.branches or [] if str(_id(name)) != call.path["branch_policy_id"]]


def _id(name: str) -> int:
    return zlib.crc32(name.encode())


@route("GET", ENVIRONMENT + "/secrets", ADMIN)
def secrets(call: Call) -> Json:
    found = [{"name": name} for name in _environment(call).secrets]
    return {"total_count": len(found), "secrets": call.page(found)}


@route("PUT", ENVIRONMENT + "/secrets/{secret_name}", ADMIN, 204)
def put_secret(call: Call) -> None:
    """Stores an Environment's secret. GitHub takes it sealed with its public key. Here it is only encoded."""
    _environment(call).secrets[call.path["secret_name"]] = base64.b64decode(call.body["encrypted_value"]).decode()


@route("GET", "/user", "token")
def me(call: Call) -> Json:
    assert call.token
    call.headers["x-oauth-scopes"] = "repo, workflow" if "workflows" in call.token.permissions else "repo"
    return call.user


@route("GET", "/user/memberships/orgs/{org}", "token")
def membership(call: Call) -> Json:
    if (role := call.hub.organizations.get(call.path["org"], {}).get(call.user["login"])) is None:
        raise not_found()
    return {"state": "active", "role": role}


@route("POST", "/user/repos", ADMIN, 201)
@route("POST", "/orgs/{org}/repos", ADMIN, 201)
def create_repository(call: Call) -> Json:
    name = f"{call.path.get('org', call.user['login'])}/{call.body['name']}"
    if name in call.hub.repos:
        raise invalid("name already exists on this account")
    repo = call.hub.add_repo(name, installation=0)
    repo.collaborators[call.user["login"]] = "admin"
    assert call.token and call.token.repo_ids
    call.token.repo_ids.add(repo.id)
    return repo.json


@route("GET", ENVIRONMENT + "/variables", ADMIN)
def environment_variables(call: Call) -> Json:
    return _variables(call, _environment(call).variables)


@route("GET", REPO + "/actions/variables", ADMIN)
def variables(call: Call) -> Json:
    return _variables(call, call.runner.vars)


@route("GET", REPO + "/actions/organization-variables", ADMIN)
def organization_variables(call: Call) -> Json:
    return _variables(call, {})


def _variables(call: Call, values: dict[str, str]) -> Json:
    found = [{"name": name, "value": value} for name, value in values.items()]
    return {"total_count": len(found), "variables": call.page(found)}


@route("GET", REPO + "/actions/permissions", "administration:read")
def actions_permissions(call: Call) -> Json:
    return call.hub.settings[call.repo.id].actions


@route("GET", REPO + "/actions/permissions/selected-actions", "administration:read")
def selected_actions(call: Call) -> Json:
    if actions_permissions(call).get("allowed_actions") != "selected":
        raise ApiError(409, "All actions and workflows are allowed on this repository")
    return call.hub.settings[call.repo.id].selected_actions


@route("GET", REPO + "/actions/permissions/workflow", "administration:read")
def token_permissions(call: Call) -> Json:
    level = call.hub.settings[call.repo.id].default_token
    return {"default_workflow_permissions": level, "can_approve_pull_request_reviews": False}


@route("DELETE", REPO + "/contents/{path}", "contents:write")
def delete_file(call: Call) -> Json:
    repo, path, branch = call.repo, call.path["path"], call.body["branch"]
    if path.startswith(".github/workflows/"):
        call.require("workflows:write")
    if branch not in repo.branches or repo.git.read(head := repo.branches[branch], path) is None:
        raise not_found()
    if call.body["sha"] != repo.git.run("rev-parse", f"{head}:{path}"):
        raise ApiError(409, f"{path} does not match {call.body['sha']}")
    sha = repo.git.commit([head], {path: None}, call.body["message"], call.user["login"])
    call.hub.set_branch(repo, branch, sha, call.user)
    return {"commit": {"sha": sha}}
