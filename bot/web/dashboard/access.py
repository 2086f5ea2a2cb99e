"""What the dashboard reads from, and who may see it."""

import base64
import hmac
import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from pydantic import SecretStr

from bot.stats.overview import Overview
from bot.store.database import Database

GUESSES = 10
GUESS_SECONDS = 300
REMEMBERED_GUESSES = 10_000


@dataclass
class Dashboard:
    """The dashboard's settings, which an app that includes its router keeps as `state.dashboard`."""

    database: Database
    password: Callable[[], SecretStr | None]  # without one, the dashboard is off
    clock: Callable[[], float] = time.time
    website: str = "https://github.com"
    refresh_seconds: int = 15
    overview: Overview = field(default_factory=Overview)
    _wrong: deque[tuple[str, float]] = field(default_factory=lambda: deque(maxlen=REMEMBERED_GUESSES))

    def admit(self, address: str, authorization: str) -> None:
        """Refuses a wrong password, and slows guessing.

        While an address must wait, the right password is refused too, or the wait would hide nothing.
        """
        if not (password := self.password()):
            raise HTTPException(404, "off")
        now = self.clock()
        recent = [at for who, at in self._wrong if who == address and 0 <= now - at < GUESS_SECONDS]
        if len(recent) >= GUESSES:
            raise HTTPException(429, "throttled", {"Retry-After": str(math.ceil(recent[0] + GUESS_SECONDS - now))})
        if not hmac.compare_digest(_password_in(authorization), password.get_secret_value().encode()):
            if authorization:  # a browser first asks with none
                self._wrong.append((address, now))
            raise HTTPException(401, "password", {"WWW-Authenticate": 'Basic realm="humanize-bot", charset="UTF-8"'})


def _password_in(authorization: str) -> bytes:
    """The password of HTTP Basic, with any user name. FastAPI's own reader refuses one that is not ASCII."""
    try:
        return base64.b64decode(authorization.partition(" ")[2]).partition(b":")[2]
    except ValueError:
        return b""


async def admitted(request: Request) -> Dashboard:
    """The dashboard, if the caller may see it. It runs on the event loop, so guesses are counted one at a time."""
    dashboard: Dashboard = request.app.state.dashboard
    dashboard.admit(request.client.host if request.client else "", request.headers.get("authorization", ""))
    return dashboard


Admitted = Annotated[Dashboard, Depends(admitted)]
