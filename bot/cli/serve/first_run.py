"""What `serve` does before there is an App."""

import os
import socket
from threading import Thread

import typer
import uvicorn

from bot import credentials
from bot.cli.common import load_settings
from bot.cli.output import refuse
from bot.cli.serve.server import check_database
from bot.templates.terminal import words
from bot.urls import is_out_of_reach
from bot.web.setup import Wizard

STAND_INS = {"app_id": 0, "private_key": "", "webhook_secret": ""}  # for what GitHub has yet to make


def ensure_credentials(host: str, port: int) -> socket.socket | None:
    """Serves the setup pages until the App's credentials exist.

    It then returns their socket, on which a browser waits for the app to take over.
    """
    if credentials.exist():
        return None
    api_url, public_url = _checked_addresses()
    try:
        credentials.make_room()
        token = credentials.setup_token()
    except OSError as error:
        refuse(words("serve.no_room", file=credentials.path(), cause=error.strerror))

    def created(install: str) -> None:
        typer.echo(words("serve.created", file=credentials.path(), install=install))
        server.should_exit = True

    wizard = Wizard(api_url, public_url, created, token, checks_address=True)
    config = uvicorn.Config(wizard.app(), host, port, access_log=False, log_level="warning")
    server, listener = uvicorn.Server(config), config.bind_socket()
    listener.listen()
    here = f"http://{'localhost' if host in ('0.0.0.0', '::') else host}:{port}"
    typer.echo(words("serve.link", url=f"{public_url or here}/setup?token={token}"))

    def check_the_link() -> None:
        if cause := wizard.why_not_here(public_url):
            typer.echo(words("serve.not_reached", url=public_url, cause=cause, link=f"{here}/setup?token={token}"))

    if public_url:  # in a thread, since it is this server that must answer
        Thread(target=check_the_link, daemon=True).start()
    server.run([listener.dup()])
    if not credentials.exist():
        raise typer.Exit(1)
    return listener


def _checked_addresses() -> tuple[str, str]:
    """GitHub's address and ours. Whatever would stop the app later stops it now, before an App is made."""
    given = bool(os.environ.get("HUMANIZE_PUBLIC_URL"))
    settings = load_settings(**STAND_INS, **({} if given else {"public_url": "https://unknown.invalid"}))
    if is_out_of_reach(settings.public_url, settings.github_api_url):
        refuse(words("serve.out_of_reach", url=settings.public_url))
    check_database(settings)
    return settings.github_api_url, settings.public_url if given else ""
