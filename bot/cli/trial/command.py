"""`humanize-bot try` and `humanize-bot review`"""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from bot.cli.common import AsJson

Repository = Annotated[Path, typer.Option(exists=True, file_okay=False, help="A git repository.")]
ConfigFile = Annotated[
    Path | None, typer.Option(exists=True, dir_okay=False, help="In place of the repository's .github/humanize.yml.")
]
Verbose = Annotated[bool, typer.Option("--verbose", "-v", help="Print all that the agents say and run.")]
NoIsolation = Annotated[
    bool, typer.Option("--no-isolation", help="Run the agents as you, with your files, keys and network.")
]
ReadOnly = Annotated[
    list[Path] | None, typer.Option(exists=True, help="A further file or folder that agents and commands may read.")
]


def try_plan(
    plan: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="The plan, or a loose idea, in Markdown.")],
    repo: Repository = Path(),
    config: ConfigFile = None,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Start over, even if this plan has an unfinished run.")
    ] = False,
    as_json: AsJson = False,
    verbose: Verbose = False,
    quick: Annotated[
        bool, typer.Option("--quick", help="For a small job: one review, and no simplifying pass.")
    ] = False,
    attempts: Annotated[
        int | None, typer.Option(metavar="N", help="Builders that race in each round. It needs a metric.")
    ] = None,
    fix: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Go on from this plan's run, even a complete one, with a further request."),
    ] = None,
    no_isolation: NoIsolation = False,
    read_only: ReadOnly = None,
) -> None:
    """Run a plan on a local repository, with your own agents. It is taken as approved, and a branch is left there."""
    from bot.cli import output
    from bot.cli.trial import session
    from bot.cli.trial.machine import LocalMachine

    if fix is not None and (fresh or not fix.strip()):
        raise typer.BadParameter("It takes your request in words, and cannot go with --fresh.", param_hint="--fix")
    machine = partial(LocalMachine.at, repo, no_isolation, read_only)
    run = partial(session.run, quick=quick, attempts=attempts, request=fix or "")
    summary, next_steps = _unless_refused(lambda: run(plan, machine(), config, fresh, verbose), as_json)
    output.finish(summary, as_json, next_steps)


def review(
    paths: Annotated[list[Path] | None, typer.Argument(help="Review only the changes under these.")] = None,
    repo: Repository = Path(),
    base: Annotated[str | None, typer.Option(help="What to compare with. By default, the default branch.")] = None,
    config: ConfigFile = None,
    focus: Annotated[str, typer.Option(metavar="TEXT", help="What the reviewer should look at most closely.")] = "",
    committed: Annotated[bool, typer.Option("--committed", help="Leave out uncommitted work.")] = False,
    fresh: Annotated[bool, typer.Option("--fresh", help="Forget the findings of this branch's last review.")] = False,
    fix: Annotated[bool, typer.Option("--fix", help="Have the builder mend what blocks, on a new branch.")] = False,
    sarif: Annotated[Path | None, typer.Option(dir_okay=False, help="Also write the findings there, as SARIF.")] = None,
    as_json: AsJson = False,
    verbose: Verbose = False,
    no_isolation: NoIsolation = False,
    read_only: ReadOnly = None,
) -> None:
    """Review the work at hand, committed or not, with your own agents and no plan. Exits 1 if anything blocks."""
    from bot.cli.trial import branch_review
    from bot.cli.trial.machine import LocalMachine

    options = branch_review.ReviewOptions(base, config, paths or (), focus, committed, fresh, fix, sarif, verbose)
    machine = partial(LocalMachine.at, repo, no_isolation, read_only)
    summary, report = _unless_refused(lambda: branch_review.review(machine(), options), as_json)
    typer.echo(f"\n{report}", err=as_json)
    if as_json:
        typer.echo(json.dumps(summary, indent=2))
    raise typer.Exit(0 if summary["outcome"] == "complete" else 1)


def _unless_refused(run: Callable[[], tuple[dict[str, Any], str]], as_json: bool) -> tuple[dict[str, Any], str]:
    from bot.cli import output
    from bot.cli.common import BadInput, CannotStart
    from bot.cli.trial.summary import not_started

    try:
        return run()
    except CannotStart as error:
        if as_json:
            outcome = "waiting" if isinstance(error, BadInput) else "blocked"
            typer.echo(json.dumps(not_started(outcome, str(error)), indent=2))
        output.refuse(str(error))
