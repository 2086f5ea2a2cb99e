"""`humanize-bot doctor`"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from bot.cli.doctor.examination import Examination
    from bot.cli.installation.requirement import Diagnosis

COLOURS = {"ok": "green", "warn": "yellow", "FAIL": "red"}
REPORT = Path("humanize-report.txt")


def doctor(
    repo: Annotated[
        str | None, typer.Option(metavar="OWNER/REPO", help="By default, the origin of the repository at hand.")
    ] = None,
    run: Annotated[
        bool,
        typer.Option("--run", help="Also prove keys, isolation, CLIs, setup and verify, in two runs on Actions."),
    ] = False,
    wait: Annotated[
        float, typer.Option(min=0, metavar="MINUTES", help="How long to wait for those runs, or a rehearsal's step.")
    ] = 30,
    rehearse: Annotated[
        bool, typer.Option("--rehearse", help="Also take a throwaway issue through a whole loop, with no model.")
    ] = False,
    report: Annotated[
        bool, typer.Option("--report", help=f"Write what a bug report needs to {REPORT}, with no secret.")
    ] = False,
) -> None:
    """Check an installation, and say how to mend what is wrong. Exits 1 if anything fails."""
    from bot.cli.output import refuse
    from bot.templates.terminal import words
    from gates.text.hidden import without_invisible

    server, found = None if _has_no_server() else _of_a_server(repo), []
    seconds = (wait * 60 if run else None, wait * 60 if rehearse else None)
    for finding in server.findings(*seconds) if server else _of_no_server(repo, *seconds):
        label = typer.style(f"{finding.level:<6}", fg=COLOURS[finding.level])
        typer.echo(label + without_invisible(finding.text).replace("\n", "\n      "))
        found.append(finding)
    if report:
        from bot.cli.doctor.report import report as bug_report

        try:
            REPORT.write_text(bug_report(server, found), encoding="utf-8")
        except OSError as error:
            refuse(words("doctor.not_reported", file=REPORT, cause=error.strerror))
        typer.echo(words("doctor.reported", file=REPORT))
    raise typer.Exit(int(any(each.level == "FAIL" for each in found)))


def _has_no_server() -> bool:
    """Whether to examine the mode with no server. A server's settings, where given, come first."""
    from bot import credentials
    from bot.cli.status.clone import Copy

    return not credentials.exist() and Copy.at_hand() is not None


def _of_no_server(repo: str | None, run_seconds: float | None, rehearse_seconds: float | None) -> Iterator["Diagnosis"]:
    from bot.cli.doctor.no_server import diagnoses
    from bot.cli.installation.target import Choices, Target
    from bot.cli.setup.command import refusing

    with refusing():
        yield from diagnoses(Target.here(repo, Choices()), run_seconds, rehearse_seconds)


def _of_a_server(repo: str | None) -> "Examination":
    from bot.cli.common import CannotStart, load_settings
    from bot.cli.doctor.examination import Examination
    from bot.cli.output import refuse
    from bot.cli.project import Project, repo_name
    from bot.templates.terminal import words

    settings = load_settings()
    try:
        name = repo_name(repo or Project.at(Path()).ask("config", "remote.origin.url"))
    except CannotStart:
        name = None
    if name is None:
        refuse(words("doctor.which_repository"))
    return Examination(settings, name)
