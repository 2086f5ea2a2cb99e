"""What an App uses to catch up: its failed webhooks, and the history of an issue."""

from bot.sandbox.errors import invalid, not_found
from bot.sandbox.routing import REPO, Call, route
from bot.sandbox.state.hooks import Delivery
from bot.sandbox.state.model import Json

KEPT_SECONDS = 3 * 86400


@route("GET", "/app/hook/deliveries", "app")
def deliveries(call: Call) -> list[Json]:
    """Lists the webhooks' deliveries, newest first and paged by a cursor."""
    wanted, size = call.query.get("status"), min(int(call.query.get("per_page", 30)), 100)
    sent = list(enumerate(call.hub.hooks.deliveries, 1))[: int(call.query.get("cursor", 2**62))]
    found = [
        _json(call, id, each)
        for id, each in reversed(sent)
        if each.status is not None and wanted in (None, _outcome(each.status))
    ]
    if len(found) > size:
        query = "&".join(f"{name}={value}" for name, value in (call.query | {"cursor": found[size]["id"]}).items())
        call.headers["link"] = f'<{call.hub.url}/app/hook/deliveries?{query}>; rel="next"'
    return found[:size]


@route("POST", "/app/hook/deliveries/{delivery_id}/attempts", "app", 202)
def resend(call: Call) -> Json:
    hooks, id = call.hub.hooks, int(call.path["delivery_id"])
    if not 0 < id <= len(hooks.deliveries):
        raise not_found()
    first = hooks.deliveries[id - 1]
    if first.at < call.hub.clock() - KEPT_SECONDS:
        raise invalid("The delivery is too old")
    hooks.send(Delivery(first.guid, first.event, first.payload, redelivery=True))
    return {}


@route("GET", "/app/installations", "app")
def installations(call: Call) -> list[Json]:
    hub = call.hub
    ids = sorted({repo.installation for repo in hub.repos.values() if repo.installation})
    return call.page([{"id": id, "suspended_at": hub.timestamp() if id in hub.suspended else None} for id in ids])


@route("GET", "/app/installations/{installation_id}", "app")
def installation(call: Call) -> Json:
    hub, id = call.hub, int(call.path["installation_id"])
    if all(repo.installation != id for repo in hub.repos.values()):
        raise not_found()
    return {"id": id, "suspended_at": hub.timestamp() if id in hub.suspended else None}


@route("GET", REPO + "/issues/{issue_number}/events", "issues:read")
def issue_events(call: Call) -> list[Json]:
    number = call.number(call.repo.issues, "issue_number")
    return call.page(call.repo.issue_events.get(number, []))


def _json(call: Call, id: int, delivery: Delivery) -> Json:
    return {
        "id": id,
        "guid": delivery.guid,
        "delivered_at": call.hub.timestamp(delivery.at - call.hub.clock()),
        "redelivery": delivery.redelivery,
        "status_code": delivery.status,
        "event": delivery.event,
        "action": delivery.payload.get("action"),
    }


def _outcome(status: int) -> str:
    """The status as GitHub's filter sees it.

    GitHub does not say that `failure` includes a delivery that got no answer.
    """
    return "success" if 200 <= status < 400 else "failure" if status else "unanswered"
