"""`humanize-bot serve`"""

from typing import Annotated

import typer


def serve(
    port: Annotated[int, typer.Option(help="The port to listen on.")] = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
) -> None:
    """Run the app. With no credentials, it prints a link that creates the GitHub App."""
    from bot.cli.common import load_settings
    from bot.cli.serve.first_run import ensure_credentials
    from bot.cli.serve.server import run

    listener = ensure_credentials(host, port)
    run(load_settings(), host, port, listener)
