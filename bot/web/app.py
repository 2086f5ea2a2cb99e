"""Puts the routes together around an engine."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

from fastapi import FastAPI
from fastapi.concurrency import run_in_threadpool

from bot.engine.engine import Engine
from bot.engine.jobs import JobError
from bot.github.manifest import website
from bot.web import dashboard, health, jobs, probes, setup, webhook
from bot.web.identity import Issuer


def create_app(engine: Engine) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        await run_in_threadpool(engine.start)
        yield
        await run_in_threadpool(engine.stop)

    services, settings = engine.services, engine.services.settings
    prefix = urlsplit(settings.public_url).path  # a proxy may take it off, or leave it on
    app = FastAPI(title="humanize-bot", lifespan=lifespan, openapi_url=None, root_path=prefix)
    app.state.engine, app.state.issuer = engine, Issuer(settings)
    app.state.dashboard = dashboard.Dashboard(
        services.database, lambda: settings.dashboard_password, services.clock, website(settings.github_api_url)
    )
    app.add_exception_handler(JobError, jobs.refused)
    for status in (404, 405):
        app.add_exception_handler(status, setup.not_found)
    for routes in (webhook, setup, jobs, probes, health, dashboard):
        app.include_router(routes.router)
    return app
