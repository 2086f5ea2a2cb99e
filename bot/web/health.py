"""For load balancers and operators."""

from fastapi import APIRouter, HTTPException, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from sqlalchemy.exc import SQLAlchemyError

from bot import metrics
from bot.store import upkeep
from bot.web.common import TheEngine

router = APIRouter()


@router.get("/healthz")
async def healthz() -> dict[str, str]:
    return {"status": "ok"}


@router.get("/readyz")
def readyz(engine: TheEngine) -> dict[str, str]:
    """Whether a webhook could be stored now. GitHub's own health is no part of that."""
    if engine.draining or not engine.running:
        raise HTTPException(503, "The app is starting or stopping.")
    try:
        upkeep.prove_a_write(engine.services.database)
    except SQLAlchemyError as error:
        raise HTTPException(503, "The database cannot be written to.") from error
    return {"status": "ok"}


@router.get("/metrics")
def numbers(engine: TheEngine) -> Response:
    with engine.services.database.begin() as db:
        counts = upkeep.counts(db, engine.services.clock())
    for name, count in (counts | {"queued_messages": engine.services.inbox.backlog()}).items():
        metrics.GAUGES[name].set(count)
    return Response(generate_latest(metrics.REGISTRY), media_type=CONTENT_TYPE_LATEST)
