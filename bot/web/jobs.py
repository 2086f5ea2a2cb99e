"""The routes of the job API. `bot.engine.jobs` says what each does."""

import asyncio
import time
from collections.abc import Callable
from typing import Annotated, TypeVar

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from bot.engine import jobs
from bot.engine.engine import Engine
from bot.web.common import TheEngine, body, read_body
from bot.web.identity import OwningRun, TicketHolder
from gates.limits import BUNDLE_BYTES, RESULT_BYTES
from gates.protocol.order import Instruction, Order
from gates.protocol.result import PushReport, Result

HOLD_SECONDS = 20
STATUSES: dict[type[Exception], int] = {
    jobs.WrongProtocol: 400,
    jobs.BadCredential: 401,
    jobs.NotAllowed: 403,
    jobs.NoSuchOrder: 404,
    jobs.NothingToDo: 409,
    jobs.TryAgain: 503,
}
T = TypeVar("T")
router = APIRouter(prefix="/jobs/{order_id}")


async def refused(request: Request, error: Exception) -> Response:
    return JSONResponse({"detail": str(error)}, STATUSES[type(error)])


@router.post("/claim")
def claim(
    caller: TicketHolder, claim: Annotated[jobs.ClaimRequest, body(jobs.ClaimRequest)], engine: TheEngine
) -> Order:
    return engine.jobs.claim(caller, claim)


@router.get("/carry")
async def carry(caller: TicketHolder, engine: TheEngine, of: str = "") -> Response:
    """Sends the bundle of the earlier order `of`, if the turn goes on from it or measures it.

    The earlier job may still be uploading it. If it never arrives, the turn starts without it.
    """
    named = (await run_in_threadpool(engine.jobs.order, caller)).carried_orders
    bundle = await _hold(engine, lambda: engine.jobs.kept_bundle(of)) if of in named else None
    return Response(bundle or b"", media_type="application/octet-stream")


@router.get("")
def order(caller: OwningRun, engine: TheEngine) -> Order:
    return engine.jobs.order(caller)


@router.post("/result", status_code=202)
async def result(caller: OwningRun, result: Annotated[Result, body(Result, RESULT_BYTES)], engine: TheEngine) -> None:
    await run_in_threadpool(engine.jobs.take_result, caller, result)


@router.post("/instruction")
async def instruction(caller: OwningRun, engine: TheEngine) -> Instruction:
    return await _hold(engine, lambda: engine.jobs.instruction(caller)) or Instruction(action="wait")


@router.put("/bundle", status_code=204)
async def bundle(request: Request, caller: OwningRun, engine: TheEngine) -> None:
    engine.jobs.expect_bundle(caller)
    await run_in_threadpool(engine.jobs.keep_bundle, caller, await read_body(request, BUNDLE_BYTES))


@router.post("/pushed", status_code=202)
def pushed(caller: OwningRun, report: Annotated[PushReport, body(PushReport)], engine: TheEngine) -> None:
    engine.jobs.take_push_report(caller, report)


async def _hold(engine: Engine, look: Callable[[], T | None]) -> T | None:
    """Keeps the request open until `look` finds something, or time is up."""
    deadline, pause = time.monotonic() + HOLD_SECONDS, 0.02
    while (found := await run_in_threadpool(look)) is None and time.monotonic() < deadline:
        if engine.draining:
            raise HTTPException(503, "The app is stopping. Try again.")
        await asyncio.sleep(pause)
        pause = min(pause * 1.3, 1)
    return found
