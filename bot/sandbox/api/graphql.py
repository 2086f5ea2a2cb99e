"""The few GraphQL operations that have no REST route, told apart by the field that they name."""

from collections.abc import Callable

from bot.sandbox.errors import ApiError
from bot.sandbox.routing import Call, route
from bot.sandbox.state.model import Json

TEXT_BYTES = 512_000  # of a blob


@route("POST", "/graphql", "token")
def graphql(call: Call) -> Json:
    """Answers a query, with status 200 even when it refuses."""
    field = next((name for name in _FIELDS if f" {name}(" in call.body["query"]), None)
    if field is None:
        return {"errors": [{"message": "The sandbox has no such field."}]}
    try:
        return {"data": _FIELDS[field](call, call.body["variables"])}
    except ApiError as error:
        return {
            "data": None,
            "errors": [{"type": "FORBIDDEN" if error.status == 403 else "NOT_FOUND", "message": str(error)}],
        }


def _threads(call: Call, variables: Json) -> Json:
    call.require("pull_requests:read")
    repo = call.reach(call.hub.repos.get(f"{variables['owner']}/{variables['name']}"))
    firsts = [
        each
        for each in repo.review_comments
        if each["pull_number"] == variables["number"] and "in_reply_to_id" not in each
    ]
    start = int(variables.get("after") or 0)
    nodes = [
        {"id": f"PRRT_{each['id']}", "comments": {"nodes": [{"id": each["node_id"]}]}}
        for each in firsts[start : start + 100]
    ]
    page = {"hasNextPage": start + 100 < len(firsts), "endCursor": str(start + 100)}
    return {"repository": {"pullRequest": {"reviewThreads": {"pageInfo": page, "nodes": nodes}}}}


def _reviews(call: Call, variables: Json) -> Json:
    call.require("pull_requests:read")
    repo = call.reach(call.hub.repos.get(f"{variables['owner']}/{variables['name']}"))
    found = [each for each in repo.reviews if each["pull_number"] == variables["number"]][-100:]
    nodes = [{"fullDatabaseId": str(each["id"]), "lastEditedAt": call.hub.edits.get(each["id"])} for each in found]
    return {"repository": {"pullRequest": {"reviews": {"nodes": nodes}}}}


def _folder(call: Call, variables: Json) -> Json:
    """A commit, and the entries of one of its folders with their texts."""
    call.require("contents:read")
    git = call.reach(call.hub.repos.get(f"{variables['owner']}/{variables['name']}")).git
    sha, _, path = variables["folder"].partition(":")
    if not git.has_commit(sha):
        return {"repository": {"commit": None, "folder": None}}
    entries = []
    for line in filter(None, git.run("ls-tree", "-z", sha, f"{path}/").split("\0")):
        (_, kind, id), name = line.split("\t")[0].split(), line.rpartition("/")[2]
        blob = _blob(git.stored("cat-file", "blob", id)) if kind == "blob" else {}
        entries.append({"name": name, "type": kind, "object": blob})
    return {"repository": {"commit": {"oid": sha}, "folder": {"entries": entries} if entries else None}}


def _blob(data: bytes) -> Json:
    text = None if b"\0" in data else data[:TEXT_BYTES].decode(errors="replace")
    return {"text": text, "isTruncated": len(data) > TEXT_BYTES}


def _comment(call: Call, variables: Json) -> Json:
    for repo in call.hub.repos.values():
        for permission, comments in ("issues:read", repo.comments), ("pull_requests:read", repo.review_comments):
            if found := next((each for each in comments if each["node_id"] == variables["id"]), None):
                call.require(permission)
                call.reach(repo)
                return {"node": {"lastEditedAt": call.hub.edits.get(found["id"])}}
    raise ApiError(404, "Could not resolve to a node")


def _drafter(name: str, draft: bool) -> Callable[[Call, Json], Json]:
    def set_draft(call: Call, variables: Json) -> Json:
        call.require("pull_requests:write")
        call.require("contents:write")
        for repo in call.hub.repos.values():
            for number, pull in repo.pulls.items():
                if repo.issues[number]["node_id"] == variables["id"]:
                    call.reach(repo)
                    pull["draft"] = draft
                    call.hub.announce(repo, number, "converted_to_draft" if draft else "ready_for_review", call.user)
                    return {name: {"clientMutationId": None}}
        raise ApiError(404, "Could not resolve to a node")

    return set_draft


def _resolver(name: str, resolved: bool) -> Callable[[Call, Json], Json]:
    def resolve(call: Call, variables: Json) -> Json:
        call.require("contents:write")  # write access to pull requests is not enough
        holders = (
            repo
            for repo in call.hub.repos.values()
            for each in repo.review_comments
            if f"PRRT_{each['id']}" == variables["id"]
        )
        repo, id = call.reach(next(holders, None)), int(variables["id"].removeprefix("PRRT_"))
        repo.resolved = repo.resolved | {id} if resolved else repo.resolved - {id}
        return {name: {"clientMutationId": None}}

    return resolve


_FIELDS: dict[str, Callable[[Call, Json], Json]] = {
    "reviewThreads": _threads,
    "reviews": _reviews,
    "object": _folder,
    "node": _comment,
    "markPullRequestReadyForReview": _drafter("markPullRequestReadyForReview", False),
    "convertPullRequestToDraft": _drafter("convertPullRequestToDraft", True),
    "resolveReviewThread": _resolver("resolveReviewThread", True),
    "unresolveReviewThread": _resolver("unresolveReviewThread", False),
}
