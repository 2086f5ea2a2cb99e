"""Reads the repository's workflows, and those of its settings that bear on what they give the builder's code."""

from functools import lru_cache
from urllib.parse import quote

from bot.github.client import App, Rejected, RepoApi, Unavailable, settled
from bot.loop.exposure import judge
from bot.loop.exposure.judge import ActionsSettings, Commits, DefaultToken, Files
from bot.loop.exposure.triggers import LoopPush
from bot.loop.model.facts import Exposure
from bot.loop.model.records import Repo
from gates.config.keys import WORKFLOWS_FOLDER

_FOLDER = """query($owner: String!, $name: String!, $commit: String!, $folder: String!) {
  repository(owner: $owner, name: $name) {
    commit: object(expression: $commit) { oid }
    folder: object(expression: $folder) {
      ... on Tree { entries { name type object { ... on Blob { text isTruncated } } } }
    }
  }
}"""


def exposures(api: RepoApi, commits: Commits, push: LoopPush, trusted: list[str]) -> list[Exposure]:
    """The jobs that would expose something to the builder's code. A setting is read only if it could excuse one."""
    suspects = judge.untrusted(judge.exposures(commits, push, ActionsSettings()), trusted)
    if not suspects:
        return []
    token = default_token(api) if any(each.default_token for each in suspects) else "unknown"
    suspects = judge.untrusted(judge.exposures(commits, push, ActionsSettings(token)), trusted)
    if not suspects:
        return []
    environments = {name: _admitted(api, name) for name in {each.environment for each in suspects} if name}
    settings = ActionsSettings(token, environments, _disabled(api))
    return judge.untrusted(judge.exposures(commits, push, settings), trusted)


def at(api: RepoApi, sha: str) -> Files:
    """The commit's workflow files. They take one request however many they are, and a commit is read once."""
    return _at(api.app, api.repo.id, api.repo.name, api.repo.installation, sha)


@lru_cache(64)
def _at(app: App, id: int, full_name: str, installation: int, sha: str) -> Files:
    api, (owner, name) = app.repo(Repo(id=id, name=full_name, installation=installation)), full_name.split("/")
    found = settled(
        lambda: api.graphql(_FOLDER, owner=owner, name=name, commit=sha, folder=f"{sha}:{WORKFLOWS_FOLDER}"),
        lambda reply: reply["repository"]["commit"] is None,
    )["repository"]
    if found["commit"] is None:  # which must not pass for a commit with no workflows
        raise Unavailable(f"GitHub does not show the commit {sha} yet")
    entries = (each for each in (found["folder"] or {}).get("entries", []) if each["type"] == "blob")
    blobs = {each["name"]: each["object"] for each in entries if each["name"].endswith((".yml", ".yaml"))}
    return {name: None if blob["isTruncated"] else blob["text"] for name, blob in blobs.items()}


def default_token(api: RepoApi) -> DefaultToken:
    """What a job with no `permissions` may do. GitHub tells only those who may read the repository's settings."""
    try:
        level = api.get("/actions/permissions/workflow")["default_workflow_permissions"]
    except Rejected:
        return "unknown"
    return "read" if level == "read" else "write"


def _admitted(api: RepoApi, environment: str) -> list[str]:
    """Patterns of the branches whose jobs the Environment lets in without a person's approval.

    "Protected branches only" admits every branch while none is protected, so it excuses nothing.
    """
    path = f"/environments/{quote(environment, safe='')}"
    try:
        found = api.get(path)
        if any(rule["type"] == "required_reviewers" for rule in found.get("protection_rules", [])):
            return []
        if not (found.get("deployment_branch_policy") or {}).get("custom_branch_policies"):
            return ["*"]
        policies = api.pages(f"{path}/deployment-branch-policies", "branch_policies")
        return [each["name"] for each in policies if each.get("type") != "tag"]
    except Rejected:  # nobody has made it, or the repository's plan has none
        return ["*"]


def _disabled(api: RepoApi) -> frozenset[str]:
    off = (each for each in api.pages("/actions/workflows", "workflows") if each["state"].startswith("disabled"))
    return frozenset(each["path"].removeprefix(f"{WORKFLOWS_FOLDER}/") for each in off)
