"""Reviews and their threads, for the App and for people alike."""

from bot.sandbox.errors import ApiError, check_length, invalid
from bot.sandbox.state.hub import Hub
from bot.sandbox.state.model import Json, Repo

_STATES = {"COMMENT": "COMMENTED", "APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED", None: "PENDING"}


def submit(hub: Hub, repo: Repo, number: int, user: Json, fields: Json) -> Json:
    pull = hub.pull(repo, number)
    sha = fields.get("commit_id") or pull["head"]["sha"]
    _check(repo, pull, sha, user, fields)
    about = {"pull_number": number, "commit_id": sha}
    review = hub.stamp("PRR", user) | about | {"body": fields.get("body", ""), "state": _STATES[fields.get("event")]}
    review["submitted_at"] = review["created_at"]
    repo.reviews.append(review)
    repo.issues[number]["updated_at"] = review["created_at"]
    sent = review | {"state": review["state"].lower(), "body": review["body"] or None}
    hub.emit(repo, "pull_request_review", "submitted", user, review=sent, pull_request=pull)
    for comment in fields.get("comments", []):
        _add(hub, repo, user, about | comment | {"pull_request_review_id": review["id"]})
    return review


def reply(hub: Hub, repo: Repo, first: Json, user: Json, body: str) -> Json:
    """Adds a reply to a thread.

    GitHub wraps a reply in a review with no body. That review is announced, but not kept here.
    """
    check_length(body)
    if "in_reply_to_id" in first:
        raise invalid("in_reply_to must be the first comment of a thread")
    review = hub.stamp("PRR", user) | {"body": None, "state": "commented", "submitted_at": hub.timestamp()}
    pull = hub.pull(repo, first["pull_number"])
    hub.emit(repo, "pull_request_review", "submitted", user, review=review, pull_request=pull)
    place = {key: first[key] for key in ("pull_number", "commit_id", "path", "line")}
    ids = {"in_reply_to_id": first["id"], "pull_request_review_id": review["id"]}
    return _add(hub, repo, user, place | ids | {"body": body})


def _add(hub: Hub, repo: Repo, user: Json, fields: Json) -> Json:
    comment = hub.stamp("PRRC", user) | fields | {"updated_at": hub.timestamp(1)}  # as GitHub's may be, unedited
    repo.review_comments.append(comment)
    pull = hub.pull(repo, fields["pull_number"])
    hub.emit(repo, "pull_request_review_comment", "created", user, comment=comment, pull_request=pull)
    return comment


def _check(repo: Repo, pull: Json, sha: str, user: Json, fields: Json) -> None:
    check_length(fields.get("body"))
    if fields.get("event") in ("APPROVE", "REQUEST_CHANGES") and user == pull["user"]:
        raise ApiError(422, "Unprocessable Entity", ["Can not approve or request changes on your own pull request"])
    if not repo.git.has_commit(sha):
        raise ApiError(422, "Unprocessable Entity", ["commit_id is not part of the pull request"])
    base = repo.branches.get(pull["base"]["ref"], pull["base"]["sha"])
    for comment in fields.get("comments", []):
        check_length(comment["body"])
        if comment.get("line") not in repo.git.commentable_lines(base, sha, comment["path"]):
            raise ApiError(422, "Unprocessable Entity", ["Line could not be resolved"])
