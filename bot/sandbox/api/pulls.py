"""Pull requests and their reviews."""

from bot.sandbox.routing import REPO, Call, route
from bot.sandbox.state import reviews
from bot.sandbox.state.mergeable import mergeability
from bot.sandbox.state.model import Json

PULL = REPO + "/pulls/{pull_number}"


def _number(call: Call) -> int:
    return call.number(call.repo.pulls, "pull_number")


@route("GET", REPO + "/pulls", "pull_requests:read")
def pulls(call: Call) -> list[Json]:
    state, head = call.query.get("state", "open"), call.query.get("head", "").partition(":")[2]
    found = (call.hub.pull(call.repo, number) for number in reversed(call.repo.pulls))
    return call.page([pull for pull in found if state in ("all", pull["state"]) and head in ("", pull["head"]["ref"])])


@route("POST", REPO + "/pulls", "pull_requests:write", 201)
def create(call: Call) -> Json:
    return call.hub.open_pull(call.repo, call.user, call.body)


@route("GET", PULL, "pull_requests:read")
def pull(call: Call) -> Json:
    pull = call.hub.pull(call.repo, _number(call))
    return pull | mergeability(call.repo, pull)


@route("PATCH", PULL, "pull_requests:write")
def edit(call: Call) -> Json:
    if "base" in call.body:
        call.hub.retarget(call.repo, _number(call), call.body["base"], call.user)
    call.hub.edit(call.repo, _number(call), call.user, call.body)
    return call.hub.pull(call.repo, _number(call))


@route("GET", PULL + "/reviews", "pull_requests:read")
def listed_reviews(call: Call) -> list[Json]:
    return call.page([review for review in call.repo.reviews if review["pull_number"] == _number(call)])


@route("POST", PULL + "/reviews", "pull_requests:write")
def review(call: Call) -> Json:
    return reviews.submit(call.hub, call.repo, _number(call), call.user, call.body)


@route("GET", PULL + "/comments", "pull_requests:read")
def comments(call: Call) -> list[Json]:
    return call.page([comment for comment in call.repo.review_comments if comment["pull_number"] == _number(call)])


@route("POST", PULL + "/comments/{comment_id}/replies", "pull_requests:write", 201)
def reply(call: Call) -> Json:
    first = call.one(call.repo.review_comments, "comment_id")
    return reviews.reply(call.hub, call.repo, first, call.user, call.body["body"])
