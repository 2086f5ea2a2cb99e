"""Making a branch and committing one file, without git."""

import base64

from bot.sandbox.errors import ApiError, invalid, not_found
from bot.sandbox.routing import REPO, Call, route
from bot.sandbox.state.model import Json


@route("POST", REPO + "/git/refs", "contents:write", 201)
def create_ref(call: Call) -> Json:
    repo, ref, sha = call.repo, call.body["ref"], call.body["sha"]
    branch = ref.removeprefix("refs/heads/")
    if branch == ref or branch in repo.branches or not repo.git.has_commit(sha):
        raise invalid("Reference already exists, or is not a branch at a known commit")
    if repo.push_refusal:
        raise invalid(repo.push_refusal)
    call.hub.set_branch(repo, branch, sha, call.user)
    return {"ref": ref, "object": {"type": "commit", "sha": sha}}


@route("PUT", REPO + "/contents/{path}", "contents:write")
def put_file(call: Call) -> Json:
    repo, path, body = call.repo, call.path["path"], call.body
    branch = body.get("branch", repo.default_branch)
    if branch not in repo.branches:
        raise not_found()
    if path.startswith(".github/workflows/"):
        call.require("workflows:write")
    head = repo.branches[branch]
    blob = None if repo.git.read(head, path) is None else repo.git.run("rev-parse", f"{head}:{path}")
    if blob and "sha" not in body:
        raise invalid('"sha" wasn\'t supplied.')
    if repo.push_refusal or body.get("sha") != blob:
        raise ApiError(409, repo.push_refusal or f"{path} does not match {body['sha']}")
    sha = repo.git.commit(
        [head], {path: base64.b64decode(body["content"]).decode()}, body["message"], call.user["login"]
    )
    call.hub.set_branch(repo, branch, sha, call.user)
    return {"content": {"path": path}, "commit": {"sha": sha}}
