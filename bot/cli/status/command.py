"""`humanize-bot status` and `humanize-bot stats`. They only read the app's database, and need none of its secrets."""

import contextlib
import time
from typing import Annotated

import typer

from bot.cli.common import AsJson

REFRESH_SECONDS = 2
DatabaseUrl = Annotated[
    str | None, typer.Option("--database", envvar="HUMANIZE_DATABASE_URL", help="The database that `serve` uses.")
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

    source, shown = tables.Source(database), None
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

    figures = tables.Source(database).stats()
    if as_json:
        typer.echo(figures.model_dump_json(indent=2))
    else:
        tables.show_stats(figures)
