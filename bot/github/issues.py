"""Issues, the plans that they name, and the comments on them and on pull requests."""

from functools import cache

from bot.github import repos
from bot.github.client import RepoApi
from bot.github.markers import find_marked
from bot.github.models import Content, Conversation, Posted, Written
from bot.github.webhooks import LABEL, is_our_label
from bot.loop.model.facts import Addition, PlanFile
from bot.loop.parse.comments import own_words
from gates.limits import PLAN_BYTES
from gates.plan.files import is_link, linked_path
from gates.text.credentials import mask


def additions(api: RepoApi, number: int, plan: str) -> list[Addition]:
    """What writers said on the issue, commands aside. The text below a command is that command's own."""
    may_write = cache(lambda login: repos.may_write(api, login))
    found = []
    for comment in map(Written.model_validate, api.pages(f"/issues/{number}/comments")):
        user, body = comment.user, comment.body or ""
        if user and user.type == "User" and (text := own_words(body, may_quote=plan)) and may_write(user.login):
            found.append(Addition(id=comment.id, by=user.login, text=text))
    return found


def plan_file(api: RepoApi, named: str) -> PlanFile:
    """Reads a plan's file, named by its path or a link, from the default branch."""
    path = linked_path(named, api.repo.name, repos.default_branch(api)) if is_link(named) else named
    if path is None:
        return PlanFile(path=named, trouble="elsewhere")
    found = repos.content(api, path)
    if found is None or found.type != "file":
        return PlanFile(path=path, trouble="missing")
    if found.size > PLAN_BYTES:
        return PlanFile(path=path, blob=found.sha, trouble="large")
    if found.encoding != "base64":  # the contents API stops at 1 MB
        found = Content.model_validate(api.get(f"/git/blobs/{found.sha}"))
    return PlanFile(path=path, blob=found.sha, text=repos.decoded(found))


def rewrite(api: RepoApi, number: int, before: str, after: str) -> None:
    """Replaces the issue's body, if it is still `before`.

    GitHub has no conditional write, so the look comes as late as it can. The loop sees what became of it.
    """
    if mask(repos.issue(api, number).body) == mask(before):  # the outbox holds it masked
        edit(api, number, body=after)


def create(api: RepoApi, label: str, title: str, body: str) -> Posted:
    return Posted.model_validate(api.send("POST", "/issues", labels=[label], title=title, body=body))


def create_under(api: RepoApi, parent_id: int, title: str, body: str) -> Posted:
    """Opens a sub-issue."""
    return Posted.model_validate(api.send("POST", "/issues", parent_issue_id=parent_id, title=title, body=body))


def id_of(api: RepoApi, number: int) -> int:
    return Posted.model_validate(api.get(f"/issues/{number}")).id


def edit(api: RepoApi, number: int, **fields: str) -> Posted:
    return Posted.model_validate(api.send("PATCH", f"/issues/{number}", **fields))


def find(api: RepoApi, mark: str) -> Written | None:
    return find_marked(api, api.pages("/issues", state="all", creator=api.app.login), mark)


def assign(api: RepoApi, number: int, login: str | None) -> None:
    api.send("POST", f"/issues/{number}/assignees", assignees=[login])


def keep_labelled(api: RepoApi, number: int) -> None:
    """Puts our label on the issue, unless it has it."""
    if not any(map(is_our_label, Conversation.model_validate(api.get(f"/issues/{number}")).labels)):
        api.send("POST", f"/issues/{number}/labels", labels=[LABEL])


def comment(api: RepoApi, number: int, body: str) -> Posted:
    return Posted.model_validate(api.send("POST", f"/issues/{number}/comments", body=body))


def edit_comment(api: RepoApi, id: int, body: str) -> Posted:
    return Posted.model_validate(api.send("PATCH", f"/issues/comments/{id}", body=body))


def find_comment(api: RepoApi, number: int, mark: str) -> Written | None:
    return find_marked(api, api.pages(f"/issues/{number}/comments"), mark)
