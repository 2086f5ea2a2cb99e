"""Rebuilds, from what GitHub shows now, the events whose webhooks may have been lost."""

from collections.abc import Iterator
from datetime import UTC, datetime

from bot.github.client import App, RepoApi
from bot.github.models import Comment, Conversation, IssueEvent, Repository, Review, ThreadComment
from bot.github.webhooks import LABEL, shrink
from bot.loop.model.events import AnyEvent, Reviewed
from bot.loop.model.records import Repo

_EDIT = "query($id: ID!) { node(id: $id) { ... on Comment { lastEditedAt } } }"


def comments(api: RepoApi, numbers: dict[int, bool], since: float) -> list[AnyEvent]:
    """The comments since then, as events, oldest first.

    `numbers` says of each conversation whether it is a pull request's.
    """
    found = [
        (comment, Conversation(number=number, pull_request={} if on_pull else None))
        for number, on_pull in numbers.items()
        for comment in map(Comment.model_validate, api.pages(f"/issues/{number}/comments", since=_timestamp(since)))
        if comment.user and comment.created_at.timestamp() >= int(since)
    ]
    events = (
        (each, _event(api, "issue_comment", "", action="created", sender=each.user, comment=each, issue=issue))
        for each, issue in sorted(found, key=lambda each: (each[0].created_at, each[0].id))
    )
    return [event for comment, event in events if event and not was_edited(api, comment)]


def feedback(api: RepoApi, number: int, since: float) -> list[AnyEvent]:
    """People's reviews, and their commands in threads."""
    recent = recent_reviews(api, number, since)
    as_written = (event for event, edited in in_threads(api, number, since, recent) if not edited)
    return [*reviewed(api, number, recent), *as_written]


def reviewed(api: RepoApi, number: int, recent: list[Review]) -> list[AnyEvent]:
    """The reviews as events. The REST API does not say if one was edited, so none commands."""
    pull = {"pull_request": {"number": number}}
    reviews = (
        _event(api, "pull_request_review", "", action="submitted", sender=each.user, review=each.model_dump(), **pull)
        for each in recent
        if each.state != "DISMISSED"
    )
    return [each.model_copy(update={"command": None}) for each in reviews if isinstance(each, Reviewed)]


def recent_reviews(api: RepoApi, number: int, since: float) -> list[Review]:
    listed = map(Review.model_validate, api.pages(f"/pulls/{number}/reviews"))
    return [each for each in listed if each.user and each.submitted_at and each.submitted_at.timestamp() >= int(since)]


def in_threads(api: RepoApi, number: int, since: float, recent: list[Review]) -> Iterator[tuple[AnyEvent, bool]]:
    """What was said in threads, each with whether it was edited. A comment may be drafted long before its review."""
    pull, reviews = {"pull_request": {"number": number}}, {each.id for each in recent}
    for each in map(ThreadComment.model_validate, api.pages(f"/pulls/{number}/comments", since=_timestamp(since))):
        if each.user and (each.created_at.timestamp() >= int(since) or each.pull_request_review_id in reviews):
            about = {"action": "created", "sender": each.user, "comment": each}
            if event := _event(api, "pull_request_review_comment", "", **about, **pull):
                yield event, was_edited(api, each)


def was_edited(api: RepoApi, comment: Comment) -> bool:
    """An edit could put words in a writer's mouth. `updated_at` also moves without one, so only GraphQL can tell."""
    if comment.updated_at == comment.created_at:
        return False
    return api.graphql(_EDIT, id=comment.node_id)["node"]["lastEditedAt"] is not None


def repositories(app: App, installation: int) -> Iterator[Repo]:
    for each in map(Repository.model_validate, app.listed("/installation/repositories", installation, "repositories")):
        if not each.archived and app.settings.serves(each.full_name):
            yield Repo(id=each.id, name=each.full_name, installation=installation)


def labelled(api: RepoApi, since: float) -> Iterator[Conversation]:
    """Open issues and pull requests with our label."""
    return map(Conversation.model_validate, api.pages("/issues", labels=LABEL, since=_timestamp(since)))


def labelling(api: RepoApi, issue: Conversation, after: float) -> AnyEvent | None:
    """The last time that our label was put on, if that was later than `after`."""
    happenings = map(IssueEvent.model_validate, api.pages(f"/issues/{issue.number}/events"))
    ours = [each for each in happenings if each.event == "labeled" and each.label and each.label.name.lower() == LABEL]
    if not ours or ours[-1].created_at.timestamp() <= after or not ours[-1].actor:
        return None
    id, about = f"label-{ours[-1].id}", {"action": "labeled", "sender": ours[-1].actor, "label": {"name": LABEL}}
    then = issue.model_dump() | {"updated_at": ours[-1].created_at}
    if issue.pull_request is not None:
        pull = then | {"head": {"sha": None}}  # nothing says which head the labeller saw
        return _event(api, "pull_request", id, pull_request=pull, **about)
    return _event(api, "issues", id, issue=then, **about)


def _event(api: RepoApi, name: str, id: str, **payload: object) -> AnyEvent | None:
    repo = api.repo
    where = {"repository": {"id": repo.id, "full_name": repo.name}, "installation": {"id": repo.installation}}
    return shrink(name, id, where | payload)


def _timestamp(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
