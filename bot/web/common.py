"""What routes share."""

from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request
from pydantic import BaseModel, ValidationError
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bot.engine.engine import Engine
from gates.limits import REQUEST_BYTES


async def engine_of(request: Request) -> Engine:
    engine: Engine = request.app.state.engine
    return engine


TheEngine = Annotated[Engine, Depends(engine_of)]


async def read_body(request: Request, limit: int) -> bytes:
    """Stops reading at the limit, whatever length the request declared."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise _too_large(limit)
    return bytes(body)


def bounded(app: ASGIApp) -> ASGIApp:
    """Limits the size of requests.

    It is for routes whose form FastAPI reads itself, which it does before it asks who is calling.
    """

    async def limited(scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > REQUEST_BYTES:
                raise _too_large(REQUEST_BYTES)
            return message

        await app(scope, counted, send)

    return limited


def _too_large(limit: int) -> HTTPException:
    return HTTPException(413, f"The body is over the limit of {limit >> 20} MB.")


def body(model: type[BaseModel], limit: int = REQUEST_BYTES) -> Any:
    """A dependency that reads the body, up to a limit.

    Put it after the caller's check. FastAPI's own reader would take in any size, from anyone.
    """

    async def read(request: Request) -> BaseModel:
        try:
            return model.model_validate_json(await read_body(request, limit))
        except ValidationError as error:
            raise HTTPException(422, f"The body does not fit its schema: {error.errors()[0]['msg']}.") from error

    return Depends(read)
