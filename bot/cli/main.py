"""`humanize-bot`. Commands import the app only when they run, so that `--help` is quick."""

import atexit
import gc
from importlib.metadata import version
from typing import Annotated

import typer

from bot.cli import demo, doctor, gates, plan, schema
from bot.cli.eval.command import evaluate
from bot.cli.init.command import init
from bot.cli.serve.command import serve
from bot.cli.serve.copy_database import copy_database
from bot.cli.setup.command import move_to_serve, setup
from bot.cli.status.command import dashboard, stats, status
from bot.cli.trial.command import review, try_plan

app = typer.Typer(
    help="Builds an approved plan in rounds, until a reviewer from another vendor accepts it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # rich help shows a switch as if it took a value
)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"humanize-bot {version('humanize-bot')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    atexit.register(gc.freeze)  # Python would search all that it has loaded for cycles, just to end


app.command()(demo.demo)
app.command("try")(try_plan)
app.command()(review)
app.command("eval")(evaluate)
app.command()(setup)
app.command()(serve)
app.command()(move_to_serve)
app.command()(copy_database)
app.command()(init)
app.command()(doctor.doctor)
app.command()(schema.schema)
app.command()(status)
app.command()(stats)
app.command()(dashboard)
app.command()(gates.gates)
app.add_typer(plan.app, name="plan")
