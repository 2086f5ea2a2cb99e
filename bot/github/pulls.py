"""Pull requests and merge groups: their heads, commits, reviews and threads."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from bot.github import markers
from bot.github.client import Json, Rejected, RepoApi

_READY = "mutation($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { clientMutationId } }"
_RESOLVE = "mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { clientMutationId } }"
_UNRESOLVE = "mutation($id: ID!) { unresolveReviewThread(input: {threadId: $id}) { clientMutationId } }"
_THREADS = """
query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes { id comments(first: 1) { nodes { id } } }
    }
  } }
}"""


def open_draft(api: RepoApi, **fields: str) -> Json:
    try:
        return dict(api.send("POST", "/pulls", draft=True, **fields))
    except Rejected as error:
        if "draft" not in str(error).lower():
            raise
        return dict(api.send("POST", "/pulls", **fields))  # some plans have no drafts


def describe(api: RepoApi, number: int, ours: str) -> Json:
    pull = dict(api.get(f"/pulls/{number}"))
    body = markers.with_our_part(pull["body"] or "", ours)
    return pull if body is None else dict(api.send("PATCH", f"/pulls/{number}", body=body))


def of_branch(api: RepoApi, branch: str) -> list[Json]:
    return list(api.get("/pulls", head=f"{api.repo.name.partition('/')[0]}:{branch}", state="all"))


def mark_ready(api: RepoApi, node_id: str) -> None:
    api.graphql(_READY, id=node_id)


def threads(api: RepoApi, number: int) -> Iterator[tuple[str, str]]:
    """The node id of each thread's first comment, with the thread's."""
    owner, name = api.repo.name.split("/")
    after = None
    while True:
        reply = api.graphql(_THREADS, owner=owner, name=name, number=number, after=after)
        page = reply["repository"]["pullRequest"]["reviewThreads"]
        yield from ((comment["id"], node["id"]) for node in page["nodes"] for comment in node["comments"]["nodes"])
        if not page["pageInfo"]["hasNextPage"]:
            return
        after = page["pageInfo"]["endCursor"]


def set_resolved(api: RepoApi, thread_id: str, resolved: bool) -> None:
    api.graphql(_RESOLVE if resolved else _UNRESOLVE, id=thread_id)


_QUEUE_BRANCH = re.compile(r"(?:refs/heads/)?gh-readonly-queue/(.+)/pr-(\d+)-[0-9a-f]+")


def group_of(branch: str) -> Json:
    """GitHub names a merge group's pull request only in the name of its branch."""
    match = _QUEUE_BRANCH.fullmatch(branch)
    return {"queued": True, "base": match[1], "number": int(match[2])} if match else {}


def groups(api: RepoApi) -> list[Json]:
    refs = api.get("/git/matching-refs/heads/gh-readonly-queue")
    return [group | {"sha": each["object"]["sha"]} for each in refs if (group := group_of(each["ref"]))]


def open_pulls(api: RepoApi) -> Iterator[Json]:
    return api.pages("/pulls", state="open")


def own_branch(pull: Json, repo_id: int) -> str | None:
    """None for a fork, whose branch may have the name of one of ours. A deleted fork has no `repo`."""
    return str(pull["head"]["ref"]) if (pull["head"]["repo"] or {}).get("id") == repo_id else None


def between(api: RepoApi, base: str, head: str) -> list[str]:
    try:
        return [commit["sha"] for commit in api.pages(f"/compare/{quote(base)}...{head}", "commits")]
    except Rejected as error:
        if error.status != 404:  # the base is gone, or has nothing in common with the head
            raise
        return []
