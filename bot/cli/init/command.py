"""`humanize-bot init`"""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.common import CannotStart
from bot.urls import PUBLIC_URL

if TYPE_CHECKING:
    from bot.cli.project import Project

SHAPES = {
    "--action": r"(?:https://github\.com/)?([\w.-]+/[\w./-]+@[\w./+-]+)",
    "--url": PUBLIC_URL,
    "--app-id": r"([1-9][0-9]*)",
}


def init(
    action: Annotated[
        str | None, typer.Option(metavar="OWNER/REPO@REF", help="Where your copy of humanize-bot is on GitHub.")
    ] = None,
    url: Annotated[str | None, typer.Option(help="The app's public URL.")] = None,
    app_id: Annotated[str | None, typer.Option(metavar="N", help="The GitHub App's id.")] = None,
    config_only: Annotated[
        bool, typer.Option("--config-only", help="Write the config alone, which is all that `try` needs.")
    ] = False,
    run_check: Annotated[
        bool,
        typer.Option("--check", help="Then run `setup` and `verify` in a copy. Exits 1 if one fails or runs no test."),
    ] = False,
) -> None:
    """Set up this repository. Writes the workflow, a config, the issue forms and a ruleset, and overwrites nothing."""
    from bot.cli.init.check import check
    from bot.cli.init.files import install, install_config
    from bot.cli.output import refuse
    from bot.cli.project import Project
    from bot.origin import is_pinned
    from bot.templates.terminal import words

    try:
        project = Project.at(Path())
        if config_only:
            typer.echo(words("init.configured", **install_config(project.top, url and checked("--url", url), {})))
        else:
            action, url, app_id = _complete({"--action": action, "--url": url, "--app-id": app_id})
            report = install(project.top, action, url, int(app_id))
            typer.echo(words("init.done", pinned=is_pinned(action), **report))
            _show_own_ci(project)
        results, isolated = check(project) if run_check else ([], False)
    except CannotStart as error:
        refuse(str(error))
    if run_check:
        typer.echo("\n" + words("init.checked", results=results, isolated=isolated))
        raise typer.Exit(0 if results and all(each.outcome == "passed" for each in results) else 1)


def _show_own_ci(project: "Project") -> None:
    from bot.cli import own_ci
    from bot.cli.project import repo_name

    default = project.ask("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD").removeprefix("refs/remotes/origin/")
    usual = next((name for name in ("main", "master") if project.commit(f"refs/heads/{name}")), None)
    branch = default or usual or project.ask("branch", "--show-current")
    name = repo_name(project.ask("config", "remote.origin.url")) or ""
    if warning := own_ci.warning_from_a_clone(project.top, name, branch):
        typer.echo(f"\n{warning}")


def _complete(flags: dict[str, str | None]) -> list[str]:
    """Each flag's value, asked for if it was left out."""
    from bot import origin
    from bot.templates.terminal import words

    given = {flag: checked(flag, value) for flag, value in flags.items() if value is not None}
    if (missing := [flag for flag in flags if flag not in given]) and not sys.stdin.isatty():
        raise CannotStart(words("init.missing", flags=missing))
    for flag in missing:
        while flag not in given:
            try:
                usual = origin.installed() if flag == "--action" else None
                given[flag] = checked(flag, typer.prompt(words("init.question", flag=flag), usual))
            except CannotStart as error:
                typer.echo(str(error), err=True)
    return [given[flag] for flag in flags]


def checked(flag: str, value: str) -> str:
    from bot.templates.terminal import words

    if match := re.fullmatch(SHAPES[flag], value.strip()):
        return match[1]
    raise CannotStart(words("init.invalid", flag=flag, value=value))
