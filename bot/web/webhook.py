"""`POST /webhook`: verified, shrunk and stored before it is acknowledged."""

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool

from bot import metrics
from bot.github import webhooks
from bot.web.common import engine_of, read_body
from gates.limits import WEBHOOK_BYTES

router = APIRouter()


async def receive(request: Request) -> Response:
    engine, headers = await engine_of(request), request.headers
    body = await read_body(request, WEBHOOK_BYTES)
    secret = engine.services.settings.webhook_secret.get_secret_value()
    if not webhooks.signed(secret, body, headers.get("x-hub-signature-256", "")):
        metrics.WEBHOOKS.labels("bad_signature").inc()
        raise HTTPException(401, "The signature does not match. Give the App the secret in HUMANIZE_WEBHOOK_SECRET.")
    delivery = headers.get("x-github-delivery", "")
    try:
        event = webhooks.read(headers.get("x-github-event", ""), delivery, body)
    except webhooks.Malformed as error:  # any other error is a 500, which has the delivery resent
        metrics.WEBHOOKS.labels("malformed").inc()
        raise HTTPException(400, f"This is not a GitHub webhook with a JSON body: {error}") from error
    stored = event and not engine.ignores(event) and await run_in_threadpool(engine.submit, event, delivery)
    metrics.WEBHOOKS.labels("stored" if stored else "dropped").inc()
    return Response(status_code=202 if stored else 204)


router.add_route("/webhook", receive, ["POST"])  # a plain route, since most webhooks are dropped and must cost little
