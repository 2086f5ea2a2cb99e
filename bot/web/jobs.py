"""The job API. Every route is safe to repeat."""

import asyncio
import time
from collections.abc import Callable
from typing import Annotated, TypeVar

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from sqlalchemy import Connection

from bot.engine.engine import Engine
from bot.github import runs
from bot.github.client import Rejected, Unavailable
from bot.loop.model.events import Claimed, Delivered, EffectFailed, PushReported
from bot.loop.model.note import note
from bot.store import orders
from bot.templates import say
from bot.web.common import TheEngine, body, read_body
from bot.web.identity import Caller, OwningRun, TicketHolder
from gates.limits import BUNDLE_BYTES, LOG_CHARS, RESULT_BYTES
from gates.model import Model
from gates.protocol.order import OLDEST_PROTOCOL, PROTOCOL, Instruction, Order
from gates.protocol.result import PushReport, Result
from gates.text.safe import tail

HOLD_SECONDS = 20
T = TypeVar("T")
router = APIRouter(prefix="/jobs/{order_id}")


class Claim(Model):
    run_id: int
    run_attempt: int
    protocol: int


@router.post("/claim")
def claim(caller: TicketHolder, claim: Annotated[Claim, body(Claim)], engine: TheEngine) -> Order:
    _check_protocol(engine, caller, claim)
    url = _live_run_url(engine, caller, claim)
    with engine.services.database.begin() as db:
        if not orders.claim(db, caller.order_id, claim.run_id, claim.run_attempt, url):
            raise HTTPException(409, "Another run, or an earlier attempt, owns the order. There is nothing to do.")
        order = orders.body(db, caller.order_id).model_copy(update={"protocol": claim.protocol})
    engine.submit(
        Claimed(id=f"{order.id}-claimed", repo=caller.loop.repo, order=order.id, run_id=claim.run_id, run_url=url)
    )
    return order


@router.get("/carry")
async def carry(caller: TicketHolder, engine: TheEngine) -> Response:
    """The earlier job may still be uploading it. If it never arrives, the turn starts without it."""
    carried = (await run_in_threadpool(_query, engine, lambda db: orders.body(db, caller.order_id))).carry
    bundle = await _hold(engine, lambda db: orders.kept(db, carried.order)) if carried else None
    return Response(bundle or b"", media_type="application/octet-stream")


@router.get("")
def order(caller: OwningRun, engine: TheEngine) -> Order:
    return _query(engine, lambda db: orders.body(db, caller.order_id))


@router.post("/result", status_code=202)
async def result(caller: OwningRun, result: Annotated[Result, body(Result, RESULT_BYTES)], engine: TheEngine) -> None:
    await run_in_threadpool(_query, engine, lambda db: orders.submit(db, caller.order_id, result))
    event = Delivered(id=f"{caller.order_id}-delivered", repo=caller.loop.repo, order=caller.order_id)
    await run_in_threadpool(engine.submit, event)


@router.post("/instruction")
async def instruction(caller: OwningRun, engine: TheEngine) -> Instruction:
    decided = await _hold(engine, lambda db: _decision(orders.status(db, caller.order_id)))
    if decided and decided.action == "push":
        decided.token = await run_in_threadpool(
            _from_github, lambda: engine.services.github.push_token(caller.loop.repo)
        )
    return decided or Instruction(action="wait")


@router.put("/bundle", status_code=204)
async def bundle(request: Request, caller: OwningRun, engine: TheEngine) -> None:
    if caller.status.instruction is None:
        raise HTTPException(409, "The app did not ask for a bundle.")
    content = await read_body(request, BUNDLE_BYTES)
    await run_in_threadpool(_query, engine, lambda db: orders.keep(db, caller.order_id, content))


@router.post("/pushed", status_code=202)
def pushed(caller: OwningRun, report: Annotated[PushReport, body(PushReport)], engine: TheEngine) -> None:
    error = report.error and tail(report.error, LOG_CHARS)
    id = f"{caller.order_id}-pushed-{time.time_ns()}"
    engine.submit(PushReported(id=id, repo=caller.loop.repo, order=caller.order_id, error=error, kept=report.kept))


def _check_protocol(engine: Engine, caller: Caller, claim: Claim) -> None:
    """Nobody reads a job's log unprompted, so the loop is told too."""
    if OLDEST_PROTOCOL <= claim.protocol <= PROTOCOL:
        return
    why = say(note("recovery.protocol", action=claim.protocol, oldest=OLDEST_PROTOCOL, newest=PROTOCOL), None)
    about = {"order": caller.order_id, "effect": "claim", "error": why}
    engine.submit(EffectFailed(id=f"{caller.order_id}-protocol", repo=caller.loop.repo, **about))
    raise HTTPException(400, why)


def _decision(status: orders.Status | None) -> Instruction | None:
    """A closed order pushes nothing, even if it was told to before."""
    assert status
    if status.open or (status.instruction and status.instruction.action == "keep"):
        return status.instruction
    return Instruction(action="done")


def _live_run_url(engine: Engine, caller: Caller, claim: Claim) -> str:
    api = engine.services.github.repo(caller.loop.repo)
    run = _from_github(lambda: api.find(f"/actions/runs/{claim.run_id}"))
    ours = run and runs.order_of(run) == caller.order_id and run["head_branch"] == caller.branch
    if not ours or run["run_attempt"] != claim.run_attempt or run["status"] == "completed":
        raise HTTPException(
            403, "GitHub knows no such live run of our workflow, on the default branch, for this order."
        )
    return str(run["html_url"])


def _from_github(call: Callable[[], T]) -> T:
    try:
        return call()
    except Unavailable as error:
        raise HTTPException(503, f"GitHub is unavailable: {error}. Try again.") from error
    except Rejected as error:
        raise HTTPException(403, f"{error}. Check the App's installation and permissions.") from error


def _query(engine: Engine, query: Callable[[Connection], T]) -> T:
    with engine.services.database.begin() as db:
        return query(db)


async def _hold(engine: Engine, query: Callable[[Connection], T | None]) -> T | None:
    """Keeps the request open until the query finds something, or time is up."""
    deadline, pause = time.monotonic() + HOLD_SECONDS, 0.02
    while (found := await run_in_threadpool(_query, engine, query)) is None and time.monotonic() < deadline:
        if engine.draining:
            raise HTTPException(503, "The app is stopping. Try again.")
        await asyncio.sleep(pause)
        pause = min(pause * 1.3, 1)
    return found
