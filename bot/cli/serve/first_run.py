"""What `serve` does before there is an App."""

import os

import typer
import uvicorn

from bot import credentials
from bot.cli.output import refuse
from bot.settings import Settings
from bot.templates.terminal import words
from bot.web.setup import Wizard


def ensure_credentials(host: str, port: int) -> None:
    """Without any, serves the setup pages until they have made some."""
    if credentials.exist():
        return
    try:
        credentials.make_room()
    except OSError as error:
        refuse(words("serve.no_room", file=credentials.path(), cause=error.strerror))

    def created(install: str) -> None:
        typer.echo(words("serve.created", file=credentials.path(), install=install))
        server.should_exit = True

    api_url = _url("HUMANIZE_GITHUB_API_URL") or Settings.model_fields["github_api_url"].default
    wizard = Wizard(api_url, _url("HUMANIZE_PUBLIC_URL"), created)
    config = uvicorn.Config(wizard.app(), host, port, access_log=False, log_level="warning")
    server = uvicorn.Server(config)
    with config.bind_socket() as socket:
        socket.listen()
        here = f"http://{'localhost' if host in ('0.0.0.0', '::') else host}:{port}"
        typer.echo(words("serve.link", url=f"{wizard.public_url or here}/setup?token={wizard.token}"))
        server.run([socket])
    if not credentials.exist():
        raise typer.Exit(1)


def _url(variable: str) -> str:
    return os.environ.get(variable, "").strip().rstrip("/")
