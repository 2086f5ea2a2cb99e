"""What commands share: refusals, options and the settings. It imports the app only when a command runs."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from bot.settings import Settings

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object on stdout.")]


class CannotStart(Exception):
    """A command's refusal, whose text names the cause and the next step."""


class BadInput(CannotStart):
    """The plan or the config needs mending, for which a loop on GitHub would wait."""


def load_settings(**given: Any) -> "Settings":
    """The settings, or a refusal that names each one that is wrong."""
    from pydantic import ValidationError

    from bot import credentials
    from bot.cli.output import refuse
    from bot.settings import Settings
    from bot.templates.terminal import words
    from bot.urls import is_whole

    try:
        settings = Settings(**given)
    except ValidationError as error:
        problems = {str(each["loc"][0]).upper(): each["msg"] for each in error.errors()}
        refuse(words("serve.bad_settings", problems=problems, any_given=given or credentials.exist()))
    except (OSError, ValueError) as error:
        refuse(words("serve.bad_file", file=credentials.path(), cause=error))
    if not is_whole(settings.public_url):
        refuse(words("serve.bad_url", url=settings.public_url))
    return settings
