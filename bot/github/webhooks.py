"""Verifies a webhook, and shrinks it to a small event or to nothing."""

import hashlib
import hmac
from collections.abc import Callable
from datetime import datetime

from bot.github.client import Json
from bot.github.pulls import group_of, own_branch
from bot.github.runs import order_of
from bot.loop.checks import NAMES
from bot.loop.model.events import AccessChanged, AnyEvent, Changed, Commanded, HeadSeen, Labelled, Reviewed, RunEnded
from bot.loop.model.records import Repo
from bot.loop.parse.comments import above_command, find_command, own_words


def head_of(pull: Json, common: Json, by_bot: bool = False) -> HeadSeen:
    about = {"number": pull["number"], "sha": pull["head"]["sha"], "base": pull["base"]["ref"]}
    return HeadSeen(**common, **about, branch=own_branch(pull, common["repo"].id), by_bot=by_bot)


def merge_group(payload: Json, common: Json) -> AnyEvent | None:
    group = payload["merge_group"]
    if payload["action"] != "checks_requested":
        return None
    about = group_of(group["head_ref"]) | {"queued": True, "base": group["base_ref"].removeprefix("refs/heads/")}
    return HeadSeen(**common, **about, sha=group["head_sha"])


def rerun(payload: Json, common: Json) -> AnyEvent | None:
    """GitHub sends these only to the App that made the check. Repeating one costs nothing, so anyone may."""
    if payload["action"] != "rerequested":
        return None
    subject = payload.get("check_run") or payload["check_suite"]
    branch = subject.get("check_suite", subject).get("head_branch")
    return HeadSeen(**common, **group_of(branch or ""), sha=subject["head_sha"], again=True)


def review(payload: Json, common: Json) -> AnyEvent | None:
    review, number = payload["review"], payload["pull_request"]["number"]
    if payload["action"] != "submitted" or payload["sender"]["type"] != "User":
        return None
    body, state = review["body"] or "", review["state"].lower()
    who = {"repo": common["repo"], "number": number, "on_pull": True, "sender": payload["sender"]["login"]}
    command = _command(body, review["submitted_at"], who | {"id": f"review-{review['id']}-command"})
    if state == "approved":
        return command
    return Reviewed(
        **who,
        id=f"review-{review['id']}",
        review=review["id"],
        body=above_command(body) if command else body,
        requests_changes=state == "changes_requested",
        command=command,
    )


def thread_comment(payload: Json, common: Json) -> AnyEvent | None:
    comment = payload["comment"]
    if payload["action"] != "created" or payload["sender"]["type"] != "User":
        return None
    about = {"number": payload["pull_request"]["number"], "on_pull": True, "sender": payload["sender"]["login"]}
    about |= {"id": f"thread-comment-{comment['id']}", "repo": common["repo"]}
    text = comment["body"] or ""
    return _command(text, comment["created_at"], about | place_of(comment) | {"above": own_words(text, may_quote="")})


def place_of(comment: Json) -> Json:
    """A comment on code that has changed since has only its original line."""
    line = comment.get("line") or comment.get("original_line")
    return {"thread": comment.get("in_reply_to_id") or comment["id"], "path": comment["path"], "line": line}


def repository(payload: Json, common: Json) -> AnyEvent | None:
    if payload["action"] not in ("renamed", "transferred", "edited", "deleted"):
        return None
    return AccessChanged(**common, repos=[common["repo"]], gained=payload["action"] == "transferred")


def installation(delivery: str, payload: Json) -> AnyEvent | None:
    id, action = payload["installation"]["id"], payload["action"]
    if action not in ("created", "deleted", "suspend", "unsuspend", "added", "removed"):
        return None
    listed = payload.get(f"repositories_{action}", [])
    repos = [Repo(id=each["id"], name=each["full_name"], installation=id) for each in listed]
    nowhere = Repo(id=0, name="", installation=id)
    return AccessChanged(id=delivery, repo=nowhere, repos=repos, gained=action in ("created", "unsuspend", "added"))


def seconds(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp()


def _command(text: str, written: str, about: Json) -> Commanded | None:
    command = find_command(text)
    return Commanded(**about, **command._asdict(), written_at=seconds(written)) if command else None


LABEL = "humanize"
ABOUT_ACCESS = ("installation", "installation_repositories")
TEMPLATE_SECONDS = 2


def signed(secret: str, body: bytes, signature: str) -> bool:
    expected = "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    return bool(secret) and hmac.compare_digest(expected.encode(), signature.encode())


def shrink(name: str, delivery: str, payload: Json) -> AnyEvent | None:
    if name in ABOUT_ACCESS:
        return installation(delivery, payload)
    reader = READERS.get(name)
    if reader is None or not (payload.get("repository") and payload.get("installation")):
        return None
    repository = payload["repository"]
    repo = Repo(id=repository["id"], name=repository["full_name"], installation=payload["installation"]["id"])
    return reader(payload, {"id": delivery, "repo": repo})


def _by_a_person(payload: Json) -> bool:
    return bool(payload["sender"]["type"] == "User")


def _is_our_label(payload: Json) -> bool:
    name: str = payload.get("label", {}).get("name", "")
    return name.strip().lower() == LABEL and payload["action"] == "labeled"


def _labelling(payload: Json, subject: Json) -> Json:
    at = subject.get("updated_at")
    return {"sender": payload["sender"]["login"], "put_on_at": seconds(at) if at else None}


def _is_new(payload: Json) -> bool:
    """A template's label arrives as its author's, in the moment when the issue is made."""
    issue = payload["issue"]
    if not issue.get("updated_at") or issue["user"]["login"] != payload["sender"]["login"]:
        return False
    age = datetime.fromisoformat(issue["updated_at"]) - datetime.fromisoformat(issue["created_at"])
    return age.total_seconds() <= TEMPLATE_SECONDS


def _issue(payload: Json, common: Json) -> AnyEvent | None:
    number = payload["issue"]["number"]
    if _is_our_label(payload) and _by_a_person(payload):
        return Labelled(**common, **_labelling(payload, payload["issue"]), number=number, by_template=_is_new(payload))
    if payload["action"] in ("edited", "closed", "reopened", "deleted", "transferred"):
        labels = [label["name"].lower() for label in payload["issue"].get("labels", [])]
        return Changed(**common, number=number, labelled=LABEL in labels)
    return None


def _comment(payload: Json, common: Json) -> AnyEvent | None:
    """Only a new comment commands. An edit could put words in a writer's mouth."""
    comment, issue = payload["comment"], payload["issue"]
    command = find_command(comment["body"] or "") if payload["action"] == "created" and _by_a_person(payload) else None
    if command is None:
        return None
    return Commanded(
        **common | {"id": f"comment-{common['repo'].id}-{comment['id']}"},  # the same, however we come to hear of it
        **command._asdict(),
        above=own_words(comment["body"], may_quote=""),
        number=issue["number"],
        on_pull="pull_request" in issue,
        sender=payload["sender"]["login"],
        written_at=datetime.fromisoformat(comment["created_at"]).timestamp(),
    )


def _pull(payload: Json, common: Json) -> AnyEvent | None:
    pull, action = payload["pull_request"], payload["action"]
    about = {**common, "number": pull["number"], "on_pull": True}
    if _is_our_label(payload) and _by_a_person(payload):
        return Labelled(**about, **_labelling(payload, pull), sha=pull["head"]["sha"])
    if action in ("opened", "synchronize", "reopened") or "base" in payload.get("changes", {}):
        return head_of(pull, common, by_bot=action in ("opened", "synchronize") and not _by_a_person(payload))
    return Changed(**about) if action == "closed" else None


def _push(payload: Json, common: Json) -> AnyEvent | None:
    ref = payload["ref"]
    return Changed(**common, branch=ref.removeprefix("refs/heads/")) if ref.startswith("refs/heads/") else None


def _run(payload: Json, common: Json) -> AnyEvent | None:
    run = payload["workflow_run"]
    if payload["action"] != "completed" or not (order := order_of(run)):
        return None
    return RunEnded(
        **common,
        order=order,
        run_id=run["id"],
        attempt=run.get("run_attempt", 1),
        run_url=run["html_url"],
        conclusion=run["conclusion"] or "",
    )


def _ci(payload: Json, common: Json) -> AnyEvent | None:
    """A check run or a status of the repository's own that has ended."""
    run = payload.get("check_run")
    if run:
        ended = payload["action"] == "completed" and run["name"] not in NAMES
        return Changed(**common, sha=run["head_sha"]) if ended else None
    return Changed(**common, sha=payload["sha"]) if payload["state"] != "pending" else None


READERS: dict[str, Callable[[Json, Json], AnyEvent | None]] = {
    "issues": _issue,
    "issue_comment": _comment,
    "pull_request": _pull,
    "push": _push,
    "pull_request_review": review,
    "pull_request_review_comment": thread_comment,
    "merge_group": merge_group,
    "repository": repository,
    "check_suite": rerun,
    "check_run": lambda payload, common: rerun(payload, common) or _ci(payload, common),
    "status": _ci,
    "workflow_run": _run,
}
