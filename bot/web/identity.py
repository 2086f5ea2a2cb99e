"""Who is calling the job API: a ticket for `work`, an OIDC token for `deliver`."""

from typing import Annotated, Any

import jwt
from fastapi import Depends, Header, HTTPException, Request

from bot.engine.jobs import Caller
from bot.settings import Settings
from bot.web.common import TheEngine

_REQUIRED = [
    *("exp", "jti", "repository", "repository_id", "ref", "workflow_ref", "event_name"),
    *("run_id", "run_attempt", "check_run_id"),
]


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
    return engine.jobs.ticket_holder(order_id, authorization.removeprefix("Bearer "))


def owning_run(
    order_id: str, engine: TheEngine, request: Request, authorization: Annotated[str, Header()] = ""
) -> Caller:
    return engine.jobs.owning_run(order_id, request.app.state.issuer.claims(authorization.removeprefix("Bearer ")))


TicketHolder = Annotated[Caller, Depends(ticket_holder)]
OwningRun = Annotated[Caller, Depends(owning_run)]
