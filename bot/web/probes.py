"""Where `doctor` places orders, announces rehearsals and reads loops. Its ticket needs the App's key."""

from typing import Annotated

import jwt
from fastapi import APIRouter, Depends, Header, HTTPException

from bot.engine import tickets
from bot.engine.probes import Placed
from bot.engine.rehearsal import LoopWithLinks, newest_loops
from bot.loop.model.ids import LoopId, key_of
from bot.store import loops, orders
from bot.store.repositories import announce_rehearsal
from bot.web.common import TheEngine
from gates.model import Model
from gates.protocol.result import Result

SUBJECT = "doctor"  # no order has this id, so no job's ticket will do


class Announcement(Model):
    config: str


def _operator(engine: TheEngine, authorization: Annotated[str, Header()] = "") -> None:
    try:
        tickets.check(engine.services.settings, authorization.removeprefix("Bearer "), SUBJECT)
    except jwt.PyJWTError as error:
        raise HTTPException(401, f"The ticket is not valid: {error}.") from error


router = APIRouter(prefix="/probes", dependencies=[Depends(_operator)])


@router.get("", status_code=204)
def same_app() -> None:
    """Proves that this server has the caller's key and public URL."""


@router.post("", status_code=204)
def place(placed: Placed, engine: TheEngine) -> None:
    if (placed.stand_in.number, placed.order.task, placed.order.id) != (0, "probe", placed.stand_in.id.order(1)):
        raise HTTPException(422, "This is not a probe. Use the same version of humanize-bot as the server.")
    with engine.services.database.begin() as db:
        orders.add_probe(db, placed.stand_in, placed.order)


@router.post("/{loop_id}/close")
def close(loop_id: str, engine: TheEngine) -> Result | None:
    with engine.services.database.begin() as db:
        if orders.stand_in(db, loop_id) is None:
            raise HTTPException(404, "There is no such probe.")
        orders.close(db, LoopId(loop_id).order(1))
        return orders.result(db, LoopId(loop_id).order(1))


@router.put("/rehearsals/{repo_id}/{number}", status_code=204)
def announce(repo_id: int, number: int, given: Announcement, engine: TheEngine) -> None:
    with engine.services.database.begin() as db:
        if loops.newest_id(db, key_of(repo_id, number)):
            raise HTTPException(409, "That issue has had a loop.")
    announce_rehearsal(engine.services.database, repo_id, number, given.config)


@router.get("/loops/{repo_id}")
def newest(repo_id: int, engine: TheEngine, number: int | None = None) -> list[LoopWithLinks]:
    return newest_loops(engine.services.database, repo_id, number)
