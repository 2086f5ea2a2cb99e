"""The dashboard's pages, behind the operator's password."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any
from urllib.parse import urljoin

from fastapi import APIRouter, FastAPI, HTTPException, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.routing import APIRoute
from sqlalchemy.exc import SQLAlchemyError

from bot.stats.all_loops import charts, stats_of
from bot.stats.one_loop import figures_of
from bot.stats.overview import STATES, LoopRow
from bot.stats.series import as_one
from bot.stats.standing import name_of
from bot.store import loops, reports
from bot.store.published import Published
from bot.web.dashboard.access import Admitted, Dashboard
from bot.web.dashboard.pages import milestones, page, refusal, timeline

PAGE_SIZE = 50
CHARTED_LOOPS = 500
FILTERS = ("", "person", *STATES)


class _Page(APIRoute):
    """A route that people read, so that a refusal is a page too."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def explained(request: Request) -> Response:
            root = "../" * request.path_params.get("rest", "").count("/") or "./"
            refresh = request.app.state.dashboard.refresh_seconds
            try:
                return await handle(request)
            except HTTPException as error:
                return refusal(error, root, refresh)
            except RequestValidationError:
                return refusal(HTTPException(404, "no_page"), root, refresh)
            except SQLAlchemyError:
                return refusal(HTTPException(503, "no_database"), root, refresh)

        return explained


router = APIRouter(prefix="/dashboard", route_class=_Page)


def standalone(dashboard: Dashboard) -> FastAPI:
    """The dashboard alone, at /dashboard/."""
    app = FastAPI(openapi_url=None)
    app.state.dashboard = dashboard
    app.include_router(router)
    app.get("/")(entrance)
    return app


@router.get("")
async def entrance(_: Admitted) -> RedirectResponse:
    """Redirects to `dashboard/`.

    It is relative, since behind a proxy FastAPI's own redirect could lead from HTTPS to HTTP.
    """
    return RedirectResponse("dashboard/")


@router.get("/")
def all_loops(
    dashboard: Admitted, number: Annotated[int, Query(alias="page", ge=1)] = 1, state: str = "", repository: str = ""
) -> HTMLResponse:
    with dashboard.database.begin() as db:
        lines = dashboard.overview.lines(db)
    theirs = _of_repository(lines, repository)
    chosen, start = [each for each in theirs if each.is_in(state)], (number - 1) * PAGE_SIZE
    if state not in FILTERS or start >= max(len(chosen), 1):
        raise HTTPException(404, "no_page")
    return page(
        "loops",
        lines=lines,
        listed=chosen[start : start + PAGE_SIZE],
        counts={name: sum(each.is_in(name) for each in theirs) for name in FILTERS},
        chosen={"state": state, "repository": repository},
        number=number,
        more=start + PAGE_SIZE < len(chosen),
        now=dashboard.clock(),
        refresh=dashboard.refresh_seconds,
    )


@router.get("/trends")
def trends(dashboard: Admitted, repository: str = "") -> HTMLResponse:
    with dashboard.database.begin() as db:
        lines = dashboard.overview.lines(db)
        theirs = _of_repository(lines, repository)
        stats = stats_of(reports.histories(db, CHARTED_LOOPS, {each.repo_id for each in theirs}))
    total = len(theirs) if len(theirs) > CHARTED_LOOPS else stats.loops
    return page(
        "trends", stats=stats, charts=charts(stats), total=total, lines=lines, chosen={"repository": repository}
    )


def _of_repository(lines: list[LoopRow], name: str) -> list[LoopRow]:
    return [each for each in lines if name.strip().lower() in ("", each.repository.lower())]


@router.get("/loop-{id}")
def one_loop(dashboard: Admitted, id: str) -> HTMLResponse:
    with dashboard.database.begin() as db:
        saved = loops.load(db, id) if id.isprintable() else None
        if saved is None:
            raise HTTPException(404, "no_loop")
        loop, journal = as_one(db, saved.loop)
        name = reports.repository_name(db, loop.repo.id)
    links = Published(dashboard.database, id)
    repository = urljoin((links.value("status") or {}).get("html_url", dashboard.website), f"/{name}")
    return page(
        "loop",
        loop_=loop,
        name=name_of(loop, name),
        repository=repository,
        source=f"{repository}/{'pull' if loop.adopted else 'issues'}/{loop.number}",
        links=links,
        runs={order: run.url for order, run in loop.runs.items()},
        figures=figures_of(loop, journal, dashboard.clock()),
        timeline=timeline(loop, journal),
        milestones=milestones(loop, journal),
        now=dashboard.clock(),
        refresh=dashboard.refresh_seconds if loop.turns or not loop.over else None,
    )


@router.get("/{rest:path}")
def unknown(_: Admitted) -> HTMLResponse:
    raise HTTPException(404, "no_page")
