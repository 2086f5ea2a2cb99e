"""Issues, their comments and their assignees."""

from bot.sandbox.errors import check_length, invalid, not_found
from bot.sandbox.routing import REPO, Call, route
from bot.sandbox.state.model import Json

ISSUE = REPO + "/issues/{issue_number}"
MOST_SUB_ISSUES = 100


@route("GET", REPO + "/issues", "issues:read")
def issues(call: Call) -> list[Json]:
    state, creator = call.query.get("state", "open"), call.query.get("creator")
    labels = set(filter(None, call.query.get("labels", "").lower().split(",")))
    everything = reversed(call.repo.issues.values())
    newest_first = [each for each in everything if labels <= {label["name"].lower() for label in each["labels"]}]
    return call.page(
        [each for each in newest_first if state in ("all", each["state"]) and creator in (None, each["user"]["login"])]
    )


@route("POST", REPO + "/issues", "issues:write", 201)
def create(call: Call) -> Json:
    siblings = _sub_issues_of(call, call.body["parent_issue_id"]) if "parent_issue_id" in call.body else []
    issue = call.hub.open_issue(call.repo, call.user, call.body["title"], call.body.get("body"))
    siblings.append(issue["number"])
    for label in call.body.get("labels", []):
        call.hub.add_label(call.repo, issue["number"], call.user, label)
    return issue


def _sub_issues_of(call: Call, id: int) -> list[int]:
    """The list that a new sub-issue joins. The parent is named by its id, and not by its number."""
    parent = next((each for each in call.repo.issues.values() if each["id"] == id), None)
    if parent is None or "pull_request" in parent:
        raise invalid("parent_issue_id is not an issue")
    numbers = call.repo.sub_issues.setdefault(parent["number"], [])
    if len(numbers) >= MOST_SUB_ISSUES:
        raise invalid(f"Parent cannot have more than {MOST_SUB_ISSUES} sub-issues")
    return numbers


@route("GET", ISSUE, "issues:read")
def issue(call: Call) -> Json:
    return call.repo.issues[call.number(call.repo.issues, "issue_number")]


@route("PATCH", ISSUE, "issues:write")
def edit(call: Call) -> Json:
    number = call.number(call.repo.issues, "issue_number")
    call.hub.edit(call.repo, number, call.user, call.body)
    return call.repo.issues[number]


@route("GET", ISSUE + "/comments", "issues:read")
def comments(call: Call) -> list[Json]:
    number = call.number(call.repo.issues, "issue_number")
    return call.page([comment for comment in call.repo.comments if comment["issue_number"] == number])


@route("GET", REPO + "/issues/comments", "issues:read")
def all_comments(call: Call) -> list[Json]:
    home = f"{call.hub.url}/repos/{call.repo.name}/issues"
    recent = [each for each in call.repo.comments if each["updated_at"] >= call.query.get("since", "")]
    return call.page([each | {"issue_url": f"{home}/{each['issue_number']}"} for each in recent])


@route("POST", ISSUE + "/comments", "issues:write", 201)
def comment(call: Call) -> Json:
    return call.hub.add_comment(call.repo, call.number(call.repo.issues, "issue_number"), call.user, call.body["body"])


@route("PATCH", REPO + "/issues/comments/{comment_id}", "issues:write")
def edit_comment(call: Call) -> Json:
    repo, comment = call.repo, call.one(call.repo.comments, "comment_id")
    check_length(call.body["body"])
    issue, changes = repo.issues[comment["issue_number"]], {"body": {"from": comment["body"]}}
    call.hub.reword(comment, call.body["body"])
    call.hub.emit(repo, "issue_comment", "edited", call.user, issue=issue, comment=comment, changes=changes)
    return comment


@route("POST", ISSUE + "/labels", "issues:write")
def add_labels(call: Call) -> list[Json]:
    number = call.number(call.repo.issues, "issue_number")
    for name in call.body["labels"]:
        call.hub.add_label(call.repo, number, call.user, name)
    return list(call.repo.issues[number]["labels"])


@route("GET", REPO + "/labels/{name}", "issues:read")
def label(call: Call) -> Json:
    if call.path["name"] not in call.repo.labels:
        raise not_found()
    return {"name": call.path["name"]}


@route("POST", REPO + "/labels", "issues:write", 201)
def create_label(call: Call) -> Json:
    call.repo.labels.add(call.body["name"])
    return {"name": call.body["name"]}


@route("POST", REPO + "/issues/{issue_number}/assignees", "issues:write", 201)
def assign(call: Call) -> Json:
    """Adds assignees. Someone who cannot be assigned is left out in silence."""
    repo, number = call.repo, call.number(call.repo.issues, "issue_number")
    issue = repo.issues[number]
    for user in (call.hub.user(login) for login in call.body["assignees"] if login in repo.collaborators):
        if user not in issue["assignees"]:
            issue["assignees"].append(user)
            call.hub.announce(repo, number, "assigned", call.user, assignee=user)
    return issue
