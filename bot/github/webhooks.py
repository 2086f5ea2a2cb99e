"""Verifies a webhook, and shrinks it to a small event or to nothing."""

import hashlib
import hmac
import json
from collections.abc import Callable
from datetime import datetime
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from bot.github.client import Json
from bot.github.markers import mark
from bot.github.models import (
    Acted,
    CheckHook,
    Comment,
    CommentHook,
    Conversation,
    HeadHook,
    Hook,
    InstallationHook,
    IssueHook,
    Label,
    LabelHook,
    MergeGroupHook,
    PullHeads,
    PullHook,
    PushHook,
    ReviewHook,
    RunHook,
    Sent,
    StatusHook,
    SubmittedReview,
    Suite,
    SuiteHook,
    ThreadComment,
    ThreadHook,
    User,
)
from bot.github.pulls import group_of, own_branch
from bot.github.runs import is_ours, order_of
from bot.loop.checks import NAMES
from bot.loop.model.events import (
    AccessChanged,
    AnyEvent,
    Changed,
    Commanded,
    Commented,
    HeadSeen,
    Labelled,
    Reviewed,
    RunEnded,
)
from bot.loop.model.records import Repo
from bot.loop.parse.comments import above_command, find_command, own_words

LABEL = "humanize"
ABOUT_ACCESS = ("installation", "installation_repositories")
REHEARSAL = mark("rehearsal")
TEMPLATE_SECONDS = 2
M = TypeVar("M", bound=BaseModel)


class Malformed(ValueError):
    """The sender's fault, so sending it again is no use. Any other error here is ours."""


def signed(secret: str, body: bytes, signature: str) -> bool:
    expected = "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    return bool(secret) and hmac.compare_digest(expected.encode(), signature.encode())


def read(name: str, delivery: str, body: bytes) -> AnyEvent | None:
    if not (name and delivery):
        raise Malformed("X-GitHub-Event or X-GitHub-Delivery is missing")
    try:
        payload = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise Malformed(error) from error
    return shrink(name, delivery, payload)


def shrink(name: str, delivery: str, payload: Json) -> AnyEvent | None:
    if name in ABOUT_ACCESS:
        return installation(delivery, payload)
    if name not in READERS:
        return None
    hook = _fit(Hook, payload)
    if not (hook.repository and hook.installation):
        return None
    repo = Repo(id=hook.repository.id, name=hook.repository.full_name, installation=hook.installation.id)
    return READERS[name](payload, {"id": delivery, "repo": repo})


# Issues and comments


def _issue(payload: Json, common: Json) -> AnyEvent | None:
    changed = _action(payload) in ("edited", "closed", "reopened", "deleted", "transferred")
    if not (changed or _action(payload) == "labeled"):
        return None
    hook = _fit(IssueHook, payload)
    issue = hook.issue
    if _puts_on_our_label(hook):
        return of_label(common, issue, hook.sender, _time(issue), on_pull=False)
    labelled = any(map(is_our_label, issue.labels))
    return Changed(**common, number=issue.number, labelled=labelled) if changed else None


def of_label(common: Json, subject: Conversation, sender: User, at: float | None, on_pull: bool) -> Labelled:
    """The event for our label. A template's label arrives as its author's, in the moment when the issue is made."""
    by_its_author = subject.user is not None and subject.user.login == sender.login
    at_once = at and subject.created_at and at - subject.created_at.timestamp() <= TEMPLATE_SECONDS
    about = {"number": subject.number, "on_pull": on_pull, "sender": sender.login, "put_on_at": at}
    return Labelled(**common, **about, by_template=bool(by_its_author and at_once and not on_pull))


def _comment(payload: Json, common: Json) -> AnyEvent | None:
    """The comment's event. Only a new comment commands. An edit could put words in a writer's mouth."""
    if _action(payload) == "deleted":
        return _deleted(_fit(CommentHook, payload), common)
    if _action(payload) != "created" or not _by_a_person(hook := _fit(CommentHook, payload)):
        return None
    on_pull = hook.issue.pull_request is not None
    return of_comment(common["repo"], hook.issue.number, on_pull, hook.comment, hook.sender.login)


def of_comment(repo: Repo, number: int, on_pull: bool, comment: Comment, sender: str) -> AnyEvent | None:
    about = {
        "id": f"comment-{repo.id}-{comment.id}",
        "repo": repo,
        "number": number,
        "on_pull": on_pull,
        "sender": sender,
    }
    return _command_in(comment, about) or _plain_words(comment, about)


def _plain_words(comment: Comment, about: Json) -> Commented | None:
    text = own_words(comment.body or "", may_quote="")
    return (
        Commented(**about, comment=comment.id, text=text, written_at=comment.created_at.timestamp()) if text else None
    )


def _deleted(hook: CommentHook, common: Json) -> Changed | None:
    author = hook.comment.user
    is_status = author and author.type == "Bot" and "<!-- humanize:status:" in (hook.comment.body or "")
    return Changed(**common, number=hook.issue.number, status_deleted=True) if is_status else None


# Pull requests


def _pull(payload: Json, common: Json) -> AnyEvent | None:
    hook = _fit(PullHook, payload)
    pull, action = hook.pull_request, hook.action
    about = {**common, "number": pull.number, "on_pull": True}
    if _puts_on_our_label(hook):
        return of_label(common | {"sha": pull.head.sha}, pull, hook.sender, _time(pull), on_pull=True)
    if action in ("opened", "synchronize", "reopened") or "base" in hook.changes:
        by_bot = action in ("opened", "synchronize") and not _by_a_person(hook)
        return head_of(_fit(HeadHook, payload).pull_request, common | {"pushed": action == "synchronize"}, by_bot)
    return Changed(**about) if action == "closed" else None


def head_of(pull: PullHeads, common: Json, by_bot: bool = False) -> HeadSeen:
    about = {"number": pull.number, "sha": pull.head.sha, "base": pull.base.ref}
    branch = own_branch(pull, common["repo"].id)
    return HeadSeen(**common, **about, branch=branch, from_fork=branch is None, by_bot=by_bot)


def review(payload: Json, common: Json) -> AnyEvent | None:
    if _action(payload) != "submitted" or not _by_a_person(hook := _fit(ReviewHook, payload)):
        return None
    return of_review(common["repo"], hook.pull_request.number, hook.review, hook.sender.login)


def of_review(repo: Repo, number: int, review: SubmittedReview, sender: str) -> Reviewed | Commanded | None:
    body, state = review.body or "", review.state.lower()
    who = {"repo": repo, "number": number, "on_pull": True, "sender": sender}
    command = _command(body, review.submitted_at, who | {"id": f"review-{review.id}-command"})
    if state == "approved":
        return command
    return Reviewed(
        **who,
        id=f"review-{review.id}",
        review=review.id,
        body=above_command(body) if command else body,
        requests_changes=state == "changes_requested",
        command=command,
    )


def thread_comment(payload: Json, common: Json) -> AnyEvent | None:
    if _action(payload) != "created" or not _by_a_person(hook := _fit(ThreadHook, payload)):
        return None
    return of_thread_comment(common["repo"], hook.pull_request.number, hook.comment, hook.sender.login)


def of_thread_comment(repo: Repo, number: int, comment: ThreadComment, sender: str) -> Commanded | None:
    about = {"id": f"thread-comment-{comment.id}", "repo": repo, "number": number, "on_pull": True, "sender": sender}
    return _command_in(comment, about | place_of(comment))


def place_of(comment: ThreadComment) -> Json:
    """The comment's thread, file and line. A comment on code that has changed since has only its original line."""
    line = comment.line or comment.original_line
    return {"thread": comment.in_reply_to_id or comment.id, "path": comment.path, "line": line}


def merge_group(payload: Json, common: Json) -> AnyEvent | None:
    if _action(payload) != "checks_requested":
        return None
    group = _fit(MergeGroupHook, payload).merge_group
    about = group_of(group.head_ref) | {"queued": True, "base": group.base_ref.removeprefix("refs/heads/")}
    return HeadSeen(**common, **about, sha=group.head_sha)


# Pushes, checks and runs


def _push(payload: Json, common: Json) -> AnyEvent | None:
    hook = _fit(PushHook, payload)
    branch = hook.ref.removeprefix("refs/heads/")
    return Changed(**common, branch=branch, forced=hook.forced) if branch != hook.ref else None


def _check_run(payload: Json, common: Json) -> AnyEvent | None:
    if _action(payload) != "completed":
        return rerun(payload, common)
    run = _fit(CheckHook, payload).check_run
    return None if run.name in NAMES else Changed(**common, sha=run.head_sha)


def rerun(payload: Json, common: Json) -> AnyEvent | None:
    """The event for a check's "Re-run" link.

    GitHub sends these only to the App that made the check. Repeating one costs nothing, so anyone may.
    """
    if _action(payload) != "rerequested":
        return None
    subject = _fit(CheckHook, payload).check_run if "check_run" in payload else _fit(SuiteHook, payload).check_suite
    suite = subject if isinstance(subject, Suite) else subject.check_suite
    return HeadSeen(**common, **group_of((suite and suite.head_branch) or ""), sha=subject.head_sha, again=True)


def _status(payload: Json, common: Json) -> AnyEvent | None:
    hook = _fit(StatusHook, payload)
    return None if hook.state == "pending" else Changed(**common, sha=hook.sha)


def _run(payload: Json, common: Json) -> AnyEvent | None:
    if _action(payload) != "completed":
        return None
    run = _fit(RunHook, payload).workflow_run
    if not is_ours(run):  # only now can a red job run again, and no further job appear
        return Changed(**common, sha=run.head_sha) if run.conclusion != "skipped" else None
    if not (order := order_of(run)) and run.conclusion != "startup_failure":  # which may leave the title unset
        return None
    about = {"run_id": run.id, "attempt": run.run_attempt, "run_url": run.html_url}
    return RunEnded(**common, **about, order=order, conclusion=run.conclusion or "")


# Access


def repository(payload: Json, common: Json) -> AnyEvent | None:
    if (action := _action(payload)) not in ("renamed", "transferred", "edited", "deleted"):
        return None
    new_default = isinstance(changes := payload.get("changes"), dict) and "default_branch" in changes
    return AccessChanged(**common, repos=[common["repo"]], gained=action == "transferred" or new_default)


def installation(delivery: str, payload: Json) -> AnyEvent | None:
    hook = _fit(InstallationHook, payload)
    id, action = hook.installation.id, hook.action
    if action not in ("created", "deleted", "suspend", "unsuspend", "added", "removed"):
        return None
    listed = {"added": hook.repositories_added, "removed": hook.repositories_removed}.get(action, [])
    repos = [Repo(id=each.id, name=each.full_name, installation=id) for each in listed]
    nowhere = Repo(id=0, name="", installation=id)
    return AccessChanged(id=delivery, repo=nowhere, repos=repos, gained=action in ("created", "unsuspend", "added"))


# What the readers share


def seconds(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp()


def _fit(model: type[M], payload: Json) -> M:
    try:
        return model.model_validate(payload)
    except ValidationError as error:
        first = error.errors()[0]
        raise Malformed(f"{'.'.join(map(str, first['loc'])) or 'the body'}: {first['msg']}") from error


def _action(payload: Json) -> str:
    """The payload's action. Most webhooks are dropped for their action, before any more of them is read."""
    action = payload.get("action")
    return action if isinstance(action, str) else _fit(Acted, payload).action


def is_a_person(sender: User, issue: Conversation | None = None, comment: Comment | None = None) -> bool:
    """Whether the sender is a person, or may be `doctor --rehearse` on that issue.

    `doctor` acts as the App, and marks what it writes. The engine asks whether the rehearsal was announced.
    """
    if sender.type == "User":
        return True
    is_their_issue = issue and issue.user and issue.user.login == sender.login
    return bool(is_their_issue) and all((each.body or "").endswith(REHEARSAL) for each in (issue, comment) if each)


def is_our_label(label: Label | None) -> bool:
    return label is not None and label.name.strip().lower() == LABEL


def _by_a_person(hook: Sent) -> bool:
    issue = hook.issue if isinstance(hook, IssueHook | CommentHook) else None
    return is_a_person(hook.sender, issue, hook.comment if isinstance(hook, CommentHook) else None)


def _puts_on_our_label(hook: LabelHook) -> bool:
    return hook.action == "labeled" and is_our_label(hook.label) and _by_a_person(hook)


def _time(subject: Conversation) -> float | None:
    return subject.updated_at.timestamp() if subject.updated_at else None


def _command(text: str, written: datetime, about: Json) -> Commanded | None:
    command = find_command(text)
    return Commanded(**about, **command._asdict(), written_at=written.timestamp()) if command else None


def _command_in(comment: Comment, about: Json) -> Commanded | None:
    text = comment.body or ""
    command = _command(text, comment.created_at, about)
    return command and command.model_copy(update={"above": own_words(text, may_quote="")})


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
    "check_run": _check_run,
    "status": _status,
    "workflow_run": _run,
}
