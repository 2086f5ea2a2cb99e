"""Reads what people did since a time, as the events that its webhooks would have been."""

import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from bot.github import webhooks
from bot.github.client import RepoApi
from bot.github.models import Comment, Conversation, IssueEvent, ListedComment, SubmittedReview, ThreadComment
from bot.loop.model.events import AnyEvent, Reviewed

_COMMENT_EDIT = "query($id: ID!) { node(id: $id) { ... on Comment { lastEditedAt } } }"
_REVIEW_EDITS = """
query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviews(last: 100) { nodes { fullDatabaseId lastEditedAt } }
  } }
}"""


class Happening(NamedTuple):
    at: float
    event: AnyEvent
    was_edited: Callable[[], bool] = lambda: False  # may ask GitHub. An edit could put words in a writer's mouth


def comments(api: RepoApi, since: float) -> Iterator[Happening]:
    """The comments in all of the repository's conversations."""
    listed = map(ListedComment.model_validate, api.pages("/issues/comments", since=_hour_of(since)))
    for comment in sorted(listed, key=lambda each: each.id):
        number, on_pull = int(comment.issue_url.rpartition("/")[2]), bool(re.search(r"/pull/\d+#", comment.html_url))
        yield from _written(api, comment, number, on_pull, since)


def comments_on(api: RepoApi, number: int, on_pull: bool, since: float) -> Iterator[Happening]:
    for comment in map(Comment.model_validate, api.pages(f"/issues/{number}/comments", since=_hour_of(since))):
        yield from _written(api, comment, number, on_pull, since)


def _written(api: RepoApi, comment: Comment, number: int, on_pull: bool, since: float) -> Iterator[Happening]:
    at = comment.created_at.timestamp()
    if at < int(since) or not (login := _person(comment)):
        return
    if event := webhooks.of_comment(api.repo, number, on_pull, comment, login):
        yield Happening(at, event, partial(_comment_was_edited, api, comment))


def feedback(api: RepoApi, number: int, since: float, with_review_commands: bool = True) -> Iterator[Happening]:
    """A pull request's reviews, the commands in their bodies, and the commands in its threads."""
    submitted = (each for each in api.pages(f"/pulls/{number}/reviews") if each.get("submitted_at"))
    reviews = [each for each in map(SubmittedReview.model_validate, submitted) if _person(each)]
    times = {each.id: at for each in reviews if (at := each.submitted_at.timestamp()) >= int(since)}
    for review in (each for each in reviews if each.id in times):
        event = webhooks.of_review(api.repo, number, review, _person(review))
        if isinstance(event, Reviewed) and review.state != "DISMISSED":
            yield Happening(times[review.id], event.model_copy(update={"command": None}))
        command = event.command if isinstance(event, Reviewed) else event
        if command and with_review_commands:
            yield Happening(times[review.id], command, partial(_review_was_edited, api, number, review.id))
    for comment in map(ThreadComment.model_validate, api.pages(f"/pulls/{number}/comments", since=_hour_of(since))):
        at = max(comment.created_at.timestamp(), times.get(comment.pull_request_review_id or 0, 0))  # it was a draft
        if at < int(since) or not (login := _person(comment)):
            continue
        if command := webhooks.of_thread_comment(api.repo, number, comment, login):
            yield Happening(at, command, partial(_comment_was_edited, api, comment))


def labelled(api: RepoApi, since: float) -> Iterator[Conversation]:
    """The open issues and pull requests with our label that may have changed since then."""
    return map(Conversation.model_validate, api.pages("/issues", labels=webhooks.LABEL, since=_hour_of(since)))


def labelling(api: RepoApi, issue: Conversation, after: float) -> Iterator[Happening]:
    """The last time that our label was put on, if a person did it later than `after`."""
    if issue.updated_at and issue.updated_at.timestamp() <= after:
        return
    listed = map(IssueEvent.model_validate, api.pages(f"/issues/{issue.number}/events"))
    ours = [each for each in listed if each.event == "labeled" and webhooks.is_our_label(each.label)]
    for last in ours[-1:]:
        at = last.created_at.timestamp()
        if at > after and last.actor and webhooks.is_a_person(last.actor, issue):
            common = {"id": f"label-{last.id}", "repo": api.repo}  # with no `sha`: nothing says which head they saw
            yield Happening(at, webhooks.of_label(common, issue, last.actor, at, issue.pull_request is not None))


def _person(written: Comment | SubmittedReview) -> str:
    """The author's login, or nothing for an App or a deleted account."""
    return written.user.login if written.user and webhooks.is_a_person(written.user) else ""


def _comment_was_edited(api: RepoApi, comment: Comment) -> bool:
    """Whether the comment was edited. `updated_at` also moves without an edit, so only GraphQL can tell."""
    if comment.updated_at == comment.created_at:
        return False
    return api.graphql(_COMMENT_EDIT, id=comment.node_id)["node"]["lastEditedAt"] is not None


def _review_was_edited(api: RepoApi, number: int, id: int) -> bool:
    owner, name = api.repo.name.split("/")
    found = api.graphql(_REVIEW_EDITS, owner=owner, name=name, number=number)["repository"]["pullRequest"]["reviews"]
    return not any(str(each["fullDatabaseId"]) == str(id) and each["lastEditedAt"] is None for each in found["nodes"])


def _hour_of(at: float) -> str:
    """The time, rounded down so that the URL repeats. GitHub does not count a read whose answer is as it was."""
    return datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%dT%H:00:00Z")
