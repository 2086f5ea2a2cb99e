"""`humanize-bot setup` and `humanize-bot move-to-serve`"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.common import CannotStart

Yes = Annotated[bool, typer.Option("--yes", help="Go ahead without asking.")]
Repository = Annotated[
    str | None, typer.Option("--repo", metavar="OWNER/REPO", help="By default, the origin of the repository at hand.")
]


def setup(
    action: Annotated[
        str | None,
        typer.Option(
            metavar="OWNER/REPO@REF", help="Your copy of humanize-bot. By default, the one that is installed."
        ),
    ] = None,
    repo: Repository = None,
    key_file: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="A new private key of the App, to store.")
    ] = None,
    wait: Annotated[float, typer.Option(min=0, metavar="MINUTES", help="How long to wait for the merge.")] = 30,
    remove: Annotated[bool, typer.Option("--remove", help="Undo it.")] = False,
    yes: Yes = False,
) -> None:
    """Install the bot on GitHub with no server, using your `gh` login. Run it again to go on, repair or upgrade."""
    from bot.cli.setup import install, leave
    from bot.cli.setup.target import Target

    with refusing():
        target = Target.here(repo)
        if remove:
            leave.remove(target, yes)
        else:
            install.Installer(target, yes, wait * 60).run(action, key_file)


def move_to_serve(
    url: Annotated[str, typer.Option(help="The public URL that `serve` will have.")],
    database: Annotated[Path, typer.Option(help="The new SQLite file for `serve`.", dir_okay=False)] = Path(
        "humanize-bot.sqlite"
    ),
    repo: Repository = None,
    yes: Yes = False,
) -> None:
    """Move a repository's loops from the state branch to a database for `serve`."""
    from bot.cli.setup import leave
    from bot.cli.setup.target import Target

    with refusing():
        leave.move_to_serve(Target.here(repo), url, database, yes)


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
