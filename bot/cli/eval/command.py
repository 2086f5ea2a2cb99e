"""`humanize-bot eval`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.common import AsJson
from bot.cli.trial.command import ConfigFile, NoIsolation, ReadOnly, Repository


def evaluate(
    repo: Repository = Path(),
    config: ConfigFile = None,
    last: Annotated[int, typer.Option(min=1, help="How many of the newest commits to look at.")] = 50,
    tasks: Annotated[int | None, typer.Option(min=1, help="Stop looking once this many tasks are found.")] = None,
    direct: Annotated[
        bool, typer.Option("--direct", help="Write no plan: the commit's message is the one criterion.")
    ] = False,
    reviewer: Annotated[
        bool, typer.Option("--reviewer", help="Measure the reviewer alone, on real fixes and on their undoing.")
    ] = False,
    max_usd: Annotated[float | None, typer.Option(min=0, help="The most that the whole eval may spend.")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Spend without asking first.")] = False,
    fresh: Annotated[bool, typer.Option("--fresh", help="Start over, even if there is an unfinished eval.")] = False,
    out: Annotated[Path | None, typer.Option(file_okay=False, help="A folder for eval.json and eval.html.")] = None,
    as_json: AsJson = False,
    no_isolation: NoIsolation = False,
    read_only: ReadOnly = None,
) -> None:
    """Measure what the reviewer adds: redo past commits with and without it, and let their own tests judge."""
    from bot.cli import output
    from bot.cli.common import CannotStart
    from bot.cli.eval import figures, report, session
    from bot.cli.trial.machine import LocalMachine
    from bot.templates.terminal import words
    from gates.git import GitError

    try:
        options = session.EvalOptions(last, tasks, direct, reviewer, max_usd, yes, fresh)
        result, page = session.run(LocalMachine.at(repo, no_isolation, read_only), config, options, out)
    except (CannotStart, GitError) as error:
        why = (
            words("project.unreadable", folder=repo.resolve(), cause=error)
            if isinstance(error, GitError)
            else str(error)
        )
        if as_json:
            typer.echo(json.dumps({"finished": False, "reason": why}, indent=2))
        output.refuse(why)
    typer.echo(json.dumps(result, indent=2) if as_json else report.in_words(result))
    output.progress.print(report.whereabouts(page))
    raise typer.Exit(0 if figures.is_whole(result) else 1)
