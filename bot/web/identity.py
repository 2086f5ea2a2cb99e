"""Who is calling the job API: a ticket for `work`, an OIDC token for `deliver`."""

from dataclasses import dataclass
from typing import Annotated, Any

import jwt
from fastapi import Depends, Header, HTTPException, Request

from bot.engine import tickets
from bot.engine.engine import Engine
from bot.github.repos import WORKFLOW_PATH
from bot.loop.model.state import Loop
from bot.settings import Settings
from bot.store import loops, orders
from bot.web.common import TheEngine

_REQUIRED = ["exp", "jti", "repository", "repository_id", "run_id", "run_attempt", "ref", "workflow_ref", "event_name"]


@dataclass(frozen=True)
class Caller:
    order_id: str
    status: orders.Status
    loop: Loop

    @property
    def branch(self) -> str:
        """The default branch as it was at the dispatch, so that changing it loses no turn under way."""
        turn = self.loop.turns.get(self.order_id)
        return turn.ref if turn and turn.ref else self.loop.default_branch


class Issuer:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.keys = jwt.PyJWKClient(f"{settings.oidc_issuer}/.well-known/jwks", timeout=10)

    def claims(self, token: str) -> dict[str, Any]:
        try:
            key = self.keys.get_signing_key_from_jwt(token)
            expected = {"issuer": self.settings.oidc_issuer, "audience": self.settings.public_url}
            return jwt.decode(token, key, ["RS256"], options={"require": _REQUIRED}, leeway=10, **expected)  # type: ignore[arg-type]
        except jwt.PyJWKClientConnectionError as error:
            raise HTTPException(503, "The OIDC issuer cannot be reached. Try again.") from error
        except jwt.PyJWTError as error:
            raise HTTPException(401, f"The OIDC token is not valid: {error}.") from error


def ticket_holder(order_id: str, engine: TheEngine, authorization: Annotated[str, Header()] = "") -> Caller:
    try:
        tickets.check(engine.services.settings, authorization.removeprefix("Bearer "), order_id)
    except jwt.PyJWTError as error:
        raise HTTPException(401, f"The ticket is not valid: {error}.") from error
    caller = _caller(engine, order_id)
    if not caller.status.open:
        raise HTTPException(409, "The order is closed. There is nothing to do.")
    return caller


def owning_run(
    order_id: str, engine: TheEngine, request: Request, authorization: Annotated[str, Header()] = ""
) -> Caller:
    claims = request.app.state.issuer.claims(authorization.removeprefix("Bearer "))
    caller = _caller(engine, order_id)
    ref = f"refs/heads/{caller.branch}"
    expected = {
        "repository_id": str(caller.loop.repo.id),
        "event_name": "workflow_dispatch",
        "ref": ref,
        "workflow_ref": f"{claims['repository']}/{WORKFLOW_PATH}@{ref}",
    }
    for name, value in expected.items():
        if claims[name] != value:
            raise HTTPException(403, f"The token's `{name}` must be `{value}`.")
    if claims["run_id"] != str(caller.status.run_id) or int(claims["run_attempt"]) < (caller.status.run_attempt or 0):
        raise HTTPException(409, "This run does not own the order. There is nothing to deliver.")
    with engine.services.database.begin() as db:
        if not orders.use_token(db, claims["jti"], claims["exp"]):
            raise HTTPException(401, "The OIDC token was used before. Ask for a new one for each call.")
    return caller


def _caller(engine: Engine, order_id: str) -> Caller:
    with engine.services.database.begin() as db:
        status = orders.status(db, order_id)
        saved = loops.load(db, status.loop_id) if status else None
        loop = saved.loop if saved else status and orders.stand_in(db, status.loop_id)
    if not (status and loop):
        raise HTTPException(404, "There is no such order.")
    return Caller(order_id, status, loop)


TicketHolder = Annotated[Caller, Depends(ticket_holder)]
OwningRun = Annotated[Caller, Depends(owning_run)]
