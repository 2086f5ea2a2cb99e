"""`humanize-bot status`, `stats` and `dashboard`. They read the app's database or the state branch, and no secret."""

import contextlib
import os
import secrets
import time
from typing import Annotated

import typer

from bot.cli.common import AsJson

REFRESH_SECONDS = 2
DatabaseUrl = Annotated[
    str | None,
    typer.Option(
        "--database",
        envvar="HUMANIZE_DATABASE_URL",
        help="The database that `serve` uses. With no server, leave it out.",
    ),
]


def status(
    watch: Annotated[bool, typer.Option("--watch", help="Keep it up to date, until Ctrl-C.")] = False,
    limit: Annotated[
        int, typer.Option(min=1, help="How many loops to list. Those that need a person come first.")
    ] = 30,
    database: DatabaseUrl = None,
) -> None:
    """List the loops, and whose move it is in each."""
    from bot.cli.status import tables

    source, shown = tables.LoopSource(database), None
    with contextlib.suppress(KeyboardInterrupt):
        while True:
            if (current := source.loops(limit)) != shown:
                tables.show_loops(*current, afresh=watch)
            if not watch:
                return
            shown = current
            time.sleep(REFRESH_SECONDS)


def stats(as_json: AsJson = False, database: DatabaseUrl = None) -> None:
    """Report on all loops. Shows rounds after acceptance, rejected claims, gate firings and cost."""
    from bot.cli.status import tables

    figures = tables.LoopSource(database).stats()
    if as_json:
        typer.echo(figures.model_dump_json(indent=2))
    else:
        tables.show_stats(figures)


def dashboard(database: DatabaseUrl = None) -> None:
    """Show the dashboard on this machine, until Ctrl-C."""
    from pydantic import SecretStr

    from bot.cli.status import tables
    from bot.sandbox.server import Background
    from bot.templates.terminal import words
    from bot.web.dashboard import Dashboard, standalone

    source, server, given = tables.LoopSource(database), Background(), os.environ.get("HUMANIZE_DASHBOARD_PASSWORD")
    password = given or secrets.token_hex(8)
    server.start(standalone(Dashboard(source.database, lambda: SecretStr(password))))
    url = server.url if given else server.url.replace("://", f"://you:{password}@")
    typer.echo(words("watch.dashboard", url=f"{url}/dashboard/", password=None if given else password))
    with contextlib.suppress(KeyboardInterrupt):
        while True:
            time.sleep(REFRESH_SECONDS)
            source.refresh()
    server.stop()
