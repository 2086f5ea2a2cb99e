"""`humanize-bot doctor`"""

from pathlib import Path
from typing import Annotated

import typer

COLOURS = {"ok": "green", "warn": "yellow", "FAIL": "red"}


def doctor(
    repo: Annotated[
        str | None, typer.Option(metavar="OWNER/REPO", help="By default, the origin of the repository at hand.")
    ] = None,
    run: Annotated[
        bool,
        typer.Option("--run", help="Also prove keys, isolation, CLIs, setup and verify, in two runs on Actions."),
    ] = False,
    wait: Annotated[float, typer.Option(min=0, metavar="MINUTES", help="How long to wait for those runs.")] = 30,
) -> None:
    """Check an installation, and say how to mend what is wrong. Exits 1 if anything fails."""
    from bot.cli.common import CannotStart, load_settings
    from bot.cli.doctor.examination import Examination
    from bot.cli.output import refuse
    from bot.cli.project import Project, repo_name
    from bot.templates.terminal import words
    from gates.text.hidden import without_invisible

    settings, failed = load_settings(), False
    try:
        name = repo_name(repo or Project.at(Path()).ask("config", "remote.origin.url"))
    except CannotStart:
        name = None
    if name is None:
        refuse(words("doctor.which_repository"))
    for finding in Examination(settings, name).findings(wait * 60 if run else None):
        label = typer.style(f"{finding.level:<6}", fg=COLOURS[finding.level])
        typer.echo(label + without_invisible(finding.text).replace("\n", "\n      "))
        failed |= finding.level == "FAIL"
    raise typer.Exit(int(failed))
