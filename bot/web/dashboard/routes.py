"""The dashboard's pages, behind the operator's password."""

import base64
import hmac
from typing import Annotated

from fastapi import APIRouter, Depends, Header, HTTPException, Query
from fastapi.responses import HTMLResponse, RedirectResponse

from bot.stats.all_loops import charts, stats_of
from bot.stats.one_loop import figures_of
from bot.store import loops, reports
from bot.store.published import Published
from bot.web.common import TheEngine
from bot.web.dashboard.pages import page, timeline

PAGE_SIZE = 50
CHARTED_LOOPS = 500


async def operator(engine: TheEngine, authorization: Annotated[str, Header()] = "") -> None:
    """HTTP Basic, with any user name. FastAPI's own reader refuses a password that is not ASCII."""
    password = engine.services.settings.dashboard_password
    if not password:
        raise HTTPException(404, "The dashboard is off. Set HUMANIZE_DASHBOARD_PASSWORD to turn it on.")
    try:
        given = base64.b64decode(authorization.partition(" ")[2]).partition(b":")[2]
    except ValueError:
        given = b""
    if not hmac.compare_digest(given, password.get_secret_value().encode()):
        challenge = {"WWW-Authenticate": 'Basic realm="humanize-bot", charset="UTF-8"'}
        raise HTTPException(401, "Give HUMANIZE_DASHBOARD_PASSWORD as the password, with any user name.", challenge)


router = APIRouter(prefix="/dashboard", dependencies=[Depends(operator)])


@router.get("")
async def entrance() -> RedirectResponse:
    """Relative, since behind a proxy FastAPI's own redirect could lead from HTTPS to HTTP."""
    return RedirectResponse("dashboard/")


@router.get("/")
def all_loops(engine: TheEngine, number: Annotated[int, Query(alias="page", ge=1, le=10**6)] = 1) -> HTMLResponse:
    with engine.services.database.begin() as db:
        listed, total = reports.listed(db, PAGE_SIZE, (number - 1) * PAGE_SIZE), reports.count(db)
    more = number * PAGE_SIZE < total
    return page("loops", listed=listed, total=total, number=number, more=more, now=engine.services.clock())


@router.get("/trends")
def trends(engine: TheEngine) -> HTMLResponse:
    with engine.services.database.begin() as db:
        stats, total = stats_of(reports.histories(db, CHARTED_LOOPS)), reports.count(db)
    return page("trends", stats=stats, charts=charts(stats), total=total)


@router.get("/loop-{id}")
def one_loop(engine: TheEngine, id: str) -> HTMLResponse:
    with engine.services.database.begin() as db:
        saved = loops.load(db, id) if id.isprintable() else None
        if saved is None:
            raise HTTPException(404, "There is no such loop.")
        journal = loops.entries(db, id)
    loop, published = saved.loop, Published(engine.services.database, id)
    return page(
        "loop", loop_=loop, links=published, figures=figures_of(loop, journal), timeline=timeline(loop, journal)
    )
