"""`humanize-bot copy-database`"""

from pathlib import Path
from typing import Annotated

import typer


def copy_database(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="The SQLite file. It is not changed.")],
    url: Annotated[str, typer.Argument(envvar="HUMANIZE_DATABASE_URL", help="An empty PostgreSQL database.")],
) -> None:
    """Copy a stopped app's SQLite database to PostgreSQL, with its live loops and queued events."""
    import sqlite3

    from sqlalchemy.exc import SQLAlchemyError

    from bot.cli.output import refuse
    from bot.logs import redacted
    from bot.store.database import Unusable
    from bot.store.migrations.to_postgresql import copy
    from bot.store.versions import TooNew
    from bot.templates.terminal import words

    try:
        counts = copy(file, url.strip())
    except (Unusable, TooNew) as error:
        refuse(str(error))
    except (SQLAlchemyError, sqlite3.Error, OSError) as error:
        refuse(words("serve.not_copied", cause=redacted(str(getattr(error, "orig", error)))))
    typer.echo(words("serve.copied", counts=counts))
