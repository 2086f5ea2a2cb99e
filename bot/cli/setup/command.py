"""`humanize-bot setup` and `humanize-bot move-to-serve`"""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.common import CannotStart

Yes = Annotated[bool, typer.Option("--yes", help="Go ahead without asking.")]
Repository = Annotated[
    str | None, typer.Option("--repo", metavar="OWNER/REPO", help="By default, the origin of the repository at hand.")
]


class Checks(StrEnum):
    required = "required"
    advisory = "advisory"


def setup(
    action: Annotated[
        str | None,
        typer.Option(
            metavar="OWNER/REPO@REF", help="Your copy of humanize-bot. By default, the one that is installed."
        ),
    ] = None,
    repo: Repository = None,
    publish: Annotated[
        bool, typer.Option("--publish", help="If the installed copy is not on GitHub, put it in a public repository.")
    ] = False,
    app_id: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Use an App that exists, whose key is in --key-file.")
    ] = None,
    key_file: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="A new private key of the App, to store.")
    ] = None,
    checks: Annotated[
        Checks | None,
        typer.Option(help="Whether the checks block a merge. By default they do, unless a workflow can push."),
    ] = None,
    wait: Annotated[float, typer.Option(min=0, metavar="MINUTES", help="How long to wait for the merge.")] = 30,
    remove: Annotated[bool, typer.Option("--remove", help="Undo it.")] = False,
    yes: Yes = False,
) -> None:
    """Install the bot on GitHub with no server, using your `gh` login. Run it again to go on, repair or upgrade."""
    from bot.cli.init.command import checked
    from bot.cli.installation.target import Choices, Target
    from bot.cli.setup import install

    with refusing():
        choices = Choices(
            yes=yes,
            wait_seconds=wait * 60,
            action=action and checked("--action", action),
            publish=publish,
            app_id=app_id,
            key_file=key_file,
            checks=checks,
            new_config=cache(_new_config),
        )
        (install.remove if remove else install.install)(Target.here(repo, choices))


def _new_config(top: Path) -> str:
    """A new config's text. It says what `init` would of where `verify` comes from, and of what that leaves out."""
    from bot.cli.init.files import new_config
    from bot.templates.terminal import words

    text, report = new_config(top, None)
    typer.echo(words("init.choices", found=report["found"], carried=report["carried"], dropped=report["dropped"]))
    return text


def move_to_serve(
    url: Annotated[str, typer.Option(help="The public URL that `serve` will have.")],
    database: Annotated[Path, typer.Option(help="The new SQLite file for `serve`.", dir_okay=False)] = Path(
        "humanize-bot.sqlite"
    ),
    repo: Repository = None,
    yes: Yes = False,
) -> None:
    """Move a repository's loops from the state branch to a database for `serve`."""
    from bot.cli.installation.target import Choices, Target
    from bot.cli.setup import move

    with refusing():
        move.move_to_serve(Target.here(repo, Choices(yes)), url, database)


@contextmanager
def refusing() -> Iterator[None]:
    from bot.cli.output import refuse
    from bot.github.client import Rejected, Unavailable
    from bot.templates.terminal import words

    try:
        yield
    except CannotStart as error:
        refuse(str(error))
    except (Rejected, Unavailable) as error:
        refuse(words("setup.interrupted", cause=error))
