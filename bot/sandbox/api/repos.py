"""Repositories: their refs, files, comparisons and rulesets."""

import base64

from bot.sandbox.errors import ApiError, not_found
from bot.sandbox.routing import REPO, Call, route
from bot.sandbox.state.model import Json

_COARSE = {"admin": "admin", "maintain": "write", "write": "write"}


@route("GET", REPO, "metadata:read")
def repository(call: Call) -> Json:
    is_admin = call.repo.collaborators.get(call.user["login"]) == "admin"
    private = call.repo.free_and_private or call.hub.settings[call.repo.id].private_on_pro
    login = call.repo.name.partition("/")[0]
    owner = {"login": login, "type": "Organization" if login in call.hub.organizations else "User"}
    return call.repo.json | {"permissions": {"admin": is_admin}, "private": private, "owner": owner}


@route("GET", REPO + "/collaborators/{username}/permission", "metadata:read")
def permission(call: Call) -> Json:
    role = call.repo.collaborators.get(call.path["username"], "read")  # strangers can read a public repository
    return {"permission": _COARSE.get(role, "read"), "role_name": role}


@route("GET", REPO + "/git/ref/{ref}", "contents:read")
def ref(call: Call) -> Json:
    branches, name = call.repo.branches, call.path["ref"].removeprefix("heads/")
    if not branches:
        raise ApiError(409, "Git Repository is empty.")
    if name not in branches:
        raise not_found()
    return {"ref": f"refs/heads/{name}", "object": {"type": "commit", "sha": branches[name]}}


@route("GET", REPO + "/contents/{path}", "contents:read")
def contents(call: Call) -> Json:
    repo, path = call.repo, call.path["path"]
    at = call.query.get("ref", repo.default_branch)
    data = repo.git.read(at, path)
    if data is None:
        raise not_found()
    about = {"type": "file", "path": path, "size": len(data), "sha": repo.git.run("rev-parse", f"{at}:{path}")}
    if len(data) > 2**20:
        return about | {"encoding": "none", "content": ""}
    return about | {"encoding": "base64", "content": base64.encodebytes(data).decode()}


@route("GET", REPO + "/git/blobs/{file_sha}", "contents:read")
def blob(call: Call) -> Json:
    sha, git = call.path["file_sha"], call.repo.git
    if git.run("cat-file", "--batch-check", stdin=sha.encode()).split()[1:2] != ["blob"]:
        raise not_found()
    data = git.raw("cat-file", "blob", sha)
    return {"sha": sha, "size": len(data), "encoding": "base64", "content": base64.encodebytes(data).decode()}


@route("GET", REPO + "/compare/{basehead}", "contents:read")
def compare(call: Call) -> Json:
    repo = call.repo
    base, head = (repo.branches.get(name, name) for name in call.path["basehead"].split("..."))
    if not (repo.git.has_commit(base) and repo.git.has_commit(head)):
        raise not_found()
    lines = map(str.split, repo.git.run("rev-list", "--reverse", "--parents", head, f"^{base}").splitlines())
    commits = [{"sha": sha, "parents": [{"sha": each} for each in parents]} for sha, *parents in lines]
    paged = "page" in call.query or "per_page" in call.query
    return {"total_commits": len(commits), "commits": call.page(commits) if paged else commits[-250:]}


@route("GET", REPO + "/git/matching-refs/{ref}", "contents:read")
def matching(call: Call) -> list[Json]:
    return [
        {"ref": f"refs/heads/{name}", "object": {"type": "commit", "sha": sha}}
        for name, sha in call.repo.branches.items()
        if f"heads/{name}".startswith(call.path["ref"])
    ]


@route("GET", REPO + "/rules/branches/{branch}", "metadata:read")
def rules(call: Call) -> list[Json]:
    if call.repo.free_and_private:
        raise ApiError(403, "Upgrade to GitHub Pro or make this repository public to enable this feature.")
    return call.page(call.repo.rules_on(call.path["branch"]))
