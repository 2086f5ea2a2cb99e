"""Where `doctor` places an order and reads its result. Only someone with the App's key can make the ticket."""

from typing import Annotated

import jwt
from fastapi import APIRouter, Depends, Header, HTTPException

from bot.engine import tickets
from bot.loop.model.ids import LoopId
from bot.loop.model.state import Loop
from bot.store import orders
from bot.web.common import TheEngine
from gates.model import Model
from gates.protocol.order import Order
from gates.protocol.result import Result

SUBJECT = "doctor"  # no order has this id, so no job's ticket will do


class Placed(Model):
    stand_in: Loop
    order: Order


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
