"""Pull requests and merge groups: their heads, commits, reviews and threads."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

from bot.github import markers
from bot.github.client import Json, Rejected, RepoApi
from bot.github.models import Commit, Posted, PullDetails, PullHeads, PullRequest, Ref, ThreadComment, Written

_QUEUE_BRANCH = re.compile(r"(?:refs/heads/)?gh-readonly-queue/(.+)/pr-(\d+)-[0-9a-f]+")
_READY = "mutation($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { clientMutationId } }"
_DRAFT = "mutation($id: ID!) { convertPullRequestToDraft(input: {pullRequestId: $id}) { clientMutationId } }"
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


class _Compared(Commit):
    parents: list[Commit]


class InlineComment(NamedTuple):
    path: str | None
    line: int | None
    body: str


def get(api: RepoApi, number: int) -> PullDetails:
    return PullDetails.model_validate(api.get(f"/pulls/{number}"))


def create(api: RepoApi, **fields: str | bool) -> Posted:
    return Posted.model_validate(api.send("POST", "/pulls", **fields))


def open_draft(api: RepoApi, **fields: str) -> Posted:
    try:
        return create(api, draft=True, **fields)
    except Rejected as error:
        if "already exists" in str(error) and (theirs := of_branch(api, fields["head"])):
            return theirs[0]
        if "draft" not in str(error).lower():
            raise
        return create(api, **fields)  # some plans have no drafts


def describe(api: RepoApi, number: int, ours: str, title: str, our_titles: list[str]) -> Posted:
    pull = get(api, number)
    body = markers.with_our_part(pull.body or "", ours)
    changes = ({} if body is None else {"body": body}) | ({"title": title} if pull.title in our_titles else {})
    return Posted.model_validate(api.send("PATCH", f"/pulls/{number}", **changes)) if changes else pull


def edit(api: RepoApi, number: int, **fields: str) -> None:
    api.send("PATCH", f"/pulls/{number}", **fields)


def of_branch(api: RepoApi, branch: str) -> list[PullRequest]:
    found = api.get("/pulls", head=f"{api.repo.name.partition('/')[0]}:{branch}", state="all")
    return [PullRequest.model_validate(each) for each in found]


def post_review(api: RepoApi, number: int, sha: str, body: str, inline: list[InlineComment]) -> None:
    """Posts a review that only comments.

    The App wrote the pull request, so GitHub lets it neither approve nor request changes.
    """
    comments = [each._asdict() | {"side": "RIGHT"} for each in inline]
    api.send("POST", f"/pulls/{number}/reviews", commit_id=sha, event="COMMENT", body=body, comments=comments)


def find_review(api: RepoApi, number: int, mark: str) -> Written | None:
    return markers.find_marked(api, api.pages(f"/pulls/{number}/reviews"), mark)


def thread_comments(api: RepoApi, number: int) -> Iterator[ThreadComment]:
    return map(ThreadComment.model_validate, api.pages(f"/pulls/{number}/comments"))


def find_thread_comments(api: RepoApi, number: int, marks: list[str]) -> dict[str, Written]:
    """Our comments in threads, by their marks."""
    comments = list(api.pages(f"/pulls/{number}/comments")) if marks else []
    return {mark: found for mark in marks if (found := markers.find_marked(api, comments, mark))}


def reply_in_thread(api: RepoApi, number: int, thread: int, body: str) -> None:
    api.send("POST", f"/pulls/{number}/comments/{thread}/replies", body=body)


def set_draft(api: RepoApi, node_id: str, draft: bool) -> None:
    api.graphql(_DRAFT if draft else _READY, id=node_id)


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


def group_of(branch: str) -> Json:
    """The merge group that a branch stands for.

    GitHub names a merge group's pull request only in the name of its branch.
    """
    match = _QUEUE_BRANCH.fullmatch(branch)
    return {"queued": True, "base": match[1], "number": int(match[2])} if match else {}


def groups(api: RepoApi) -> list[Json]:
    refs = map(Ref.model_validate, api.get("/git/matching-refs/heads/gh-readonly-queue"))
    return [group | {"sha": each.object.sha} for each in refs if (group := group_of(each.ref))]


def open_pulls(api: RepoApi) -> Iterator[PullHeads]:
    return map(PullHeads.model_validate, api.pages("/pulls", state="open"))


def own_branch(pull: PullHeads, repo_id: int) -> str | None:
    """The pull request's branch.

    None for a fork, whose branch may have the name of one of ours. A deleted fork has no `repo`.
    """
    return pull.head.ref if pull.head.repo and pull.head.repo.id == repo_id else None


def compare(api: RepoApi, base: str, head: str) -> dict[str, list[str]] | None:
    """The commits that only `head` has, with their parents. None if one side is gone, or they share no history."""
    try:
        found = map(_Compared.model_validate, api.pages(f"/compare/{quote(base)}...{head}", "commits"))
        return {commit.sha: [parent.sha for parent in commit.parents] for commit in found}
    except Rejected as error:
        if error.status != 404:
            raise
        return None


def between(api: RepoApi, base: str, head: str) -> dict[str, list[str]]:
    """What merging `head` would bring into `base`."""
    return compare(api, base, head) or {}
