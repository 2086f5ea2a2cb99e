"""Facts about a repository."""

import base64
from urllib.parse import quote

from bot.github.client import Json, Rejected, RepoApi
from bot.github.pulls import own_branch
from bot.loop.model.facts import Branch, Issue, Mergeable, Pull, Rule, Setup
from gates.config.keys import CONFIG_PATH

WORKFLOW_FILE = "humanize.yml"
WORKFLOW_PATH = f".github/workflows/{WORKFLOW_FILE}"


def may_write(api: RepoApi, login: str) -> bool:
    """By the permission API. `author_association` says nothing about write access."""
    found = api.find(f"/collaborators/{quote(login)}/permission")
    return found is not None and found["permission"] in ("admin", "write")


def issue(api: RepoApi, number: int) -> Issue:
    found = api.find(f"/issues/{number}")
    home = found and found["repository_url"].rpartition("/repos/")[2]
    if home != api.repo.name and home != api.get("")["full_name"]:  # that call fails if it is our access that is gone
        return Issue(title="", body="", open=False, gone=True)
    return Issue(title=found["title"], body=found["body"] or "", open=found["state"] == "open")


def pull(api: RepoApi, number: int) -> Pull:
    found = api.get(f"/pulls/{number}")
    return Pull(
        number=number,
        open=found["state"] == "open",
        merged=found["merged"],
        mergeable=_mergeable(found),
        head=found["head"]["sha"],
        branch=own_branch(found, api.repo.id),
        base=found["base"]["ref"],
        author=(found["user"] or {}).get("login", "ghost"),
        title=found["title"],
        body=found["body"] or "",
    )


def _mergeable(pull: Json) -> Mergeable:
    if pull["mergeable"] is None:
        return "unknown"
    return "conflicts" if not pull["mergeable"] else "behind" if pull["mergeable_state"] == "behind" else "yes"


def branch(api: RepoApi, name: str) -> Branch:
    found = api.find(f"/git/ref/heads/{quote(name)}")
    return Branch(head=found["object"]["sha"] if found else None)


def file_text(api: RepoApi, path: str, ref: str) -> str | None:
    found = api.find(f"/contents/{quote(path)}", ref=ref)
    if not isinstance(found, dict) or "content" not in found:
        return None
    return base64.b64decode(found["content"]).decode(errors="replace")


def rules(api: RepoApi, branch: str) -> list[Rule] | None:
    """None where the repository's plan has no rulesets."""
    try:
        return [Rule.model_validate(rule) for rule in api.pages(f"/rules/branches/{quote(branch)}")]
    except Rejected as error:
        if error.status not in (403, 404):
            raise
        return None


def default_branch(api: RepoApi) -> str:
    return str(api.get("")["default_branch"])


def setup(api: RepoApi, base_branch: str | None) -> Setup:
    default = default_branch(api)
    sha, base = branch(api, default).head, base_branch or default
    config = file_text(api, CONFIG_PATH, sha) if sha else None
    return Setup(
        default_branch=default,
        default_sha=sha,
        config_text=config,
        misnamed_config=bool(sha and config is None and file_text(api, CONFIG_PATH.replace(".yml", ".yaml"), sha)),
        has_workflow=sha is not None and file_text(api, WORKFLOW_PATH, sha) is not None,
        has_rulesets=rules(api, base) is not None,
        base_branch=base,
        base_sha=sha if base == default else branch(api, base).head,
    )
