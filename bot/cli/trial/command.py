"""`humanize-bot try`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.common import AsJson


def try_plan(
    plan: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="The plan, in Markdown.")],
    repo: Annotated[Path, typer.Option(exists=True, file_okay=False, help="A git repository.")] = Path(),
    config: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="In place of the repository's .github/humanize.yml."),
    ] = None,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Start over, even if this plan has an unfinished run.")
    ] = False,
    as_json: AsJson = False,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Print all that the agents say and run.")] = False,
) -> None:
    """Run a plan on a local repository, with your own agents. It is taken as approved, and a branch is left there."""
    from bot.cli import output
    from bot.cli.common import BadInput, CannotStart
    from bot.cli.trial import session
    from bot.cli.trial.summary import not_started

    try:
        summary, next_steps = session.run(plan, repo, config, fresh, verbose=verbose)
    except CannotStart as error:
        if as_json:
            outcome = "waiting" if isinstance(error, BadInput) else "blocked"
            typer.echo(json.dumps(not_started(outcome, str(error)), indent=2))
        output.refuse(str(error))
    output.finish(summary, as_json, next_steps)
