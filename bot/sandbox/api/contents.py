"""Making a branch and committing one file, without git."""

import base64

from bot.sandbox.errors import ApiError, invalid, not_found
from bot.sandbox.routing import REPO, Call, route
from bot.sandbox.state import signatures
from bot.sandbox.state.model import Json


@route("POST", REPO + "/git/refs", "contents:write", 201)
def create_ref(call: Call) -> Json:
    repo, ref, sha = call.repo, call.body["ref"], call.body["sha"]
    branch = ref.removeprefix("refs/heads/")
    if branch == ref or branch in repo.branches or not repo.git.has_commit(sha):
        raise invalid("Reference already exists, or is not a branch at a known commit")
    if repo.push_refusal:
        raise invalid(repo.push_refusal)
    signatures.check(repo, branch, sha)
    call.hub.set_branch(repo, branch, sha, call.user)
    return {"ref": ref, "object": {"type": "commit", "sha": sha}}


@route("PATCH", REPO + "/git/refs/{ref}", "contents:write")
def update_ref(call: Call) -> Json:
    repo, branch, sha = call.repo, call.path["ref"].removeprefix("heads/"), call.body["sha"]
    if branch not in repo.branches or not repo.git.has_commit(sha):
        raise ApiError(422, "Reference does not exist")
    if not call.body.get("force") and repo.git.run("rev-list", repo.branches[branch], f"^{sha}"):
        raise ApiError(422, "Update is not a fast forward")
    if repo.push_refusal:
        raise invalid(repo.push_refusal)
    signatures.check(repo, branch, sha)
    call.hub.set_branch(repo, branch, sha, call.user)
    return {"ref": f"refs/heads/{branch}", "object": {"type": "commit", "sha": sha}}


@route("DELETE", REPO + "/git/refs/{ref}", "contents:write", 204)
def delete_ref(call: Call) -> None:
    repo, ref = call.repo, f"refs/{call.path['ref']}"
    if ref not in repo.git.run("for-each-ref", "--format=%(refname)", ref).split():
        raise ApiError(422, "Reference does not exist")
    if ref.startswith("refs/heads/"):
        call.hub.set_branch(repo, ref.removeprefix("refs/heads/"), None, call.user)
    else:
        repo.git.run("update-ref", "-d", ref)


@route("GET", REPO + "/git/commits/{commit_sha}", "contents:read")
def commit(call: Call) -> Json:
    if not call.repo.git.has_commit(call.path["commit_sha"]):
        raise not_found()
    return _commit(call, call.path["commit_sha"])


@route("POST", REPO + "/git/commits", "contents:write", 201)
def create_commit(call: Call) -> Json:
    """Makes a commit. GitHub signs it only if it is given no author, committer or signature."""
    repo, tree, parents, message = call.repo, call.body["tree"], call.body.get("parents", []), call.body["message"]
    kind = repo.git.run("cat-file", "--batch-check=%(objecttype)", stdin=tree.encode())
    if kind != "tree" or not all(map(repo.git.has_commit, parents)):
        raise ApiError(422, "Tree SHA or parent SHA does not exist")
    if call.body.keys() & {"author", "committer", "signature"}:
        return _commit(call, repo.git.commit_tree(tree, parents, message, call.user["login"]))
    return _commit(call, signatures.signed_commit(repo, tree, parents, message, call.user, call.hub.clock()))


def _commit(call: Call, sha: str) -> Json:
    tree, parents, message = call.repo.git.run("show", "--no-patch", "--format=%T%x00%P%x00%B", sha).split("\0")
    signed = signatures.is_signed(call.repo, sha)
    about = {"sha": sha, "message": message, "tree": {"sha": tree}, "parents": [{"sha": at} for at in parents.split()]}
    return about | {"verification": {"verified": signed, "reason": "valid" if signed else "unsigned"}}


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
