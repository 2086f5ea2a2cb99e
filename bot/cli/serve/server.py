"""Runs the app until a signal stops it."""

import logging
import signal
from collections.abc import Iterator
from contextlib import closing, contextmanager
from socket import socket
from types import FrameType

import uvicorn
from sqlalchemy.exc import SQLAlchemyError

from bot import logs
from bot.cli.output import refuse
from bot.engine.engine import Engine
from bot.settings import Settings
from bot.store.database import Database, Unusable
from bot.store.replicas import Alone
from bot.store.versions import TooNew
from bot.templates.terminal import words
from bot.web.app import create_app

REQUEST_SECONDS = 5  # for requests under way, once told to stop
log = logging.getLogger(__name__)


class _Server(uvicorn.Server):
    def __init__(self, engine: Engine, host: str, port: int) -> None:
        quiet = {"log_config": None, "access_log": False, "timeout_graceful_shutdown": REQUEST_SECONDS}
        super().__init__(uvicorn.Config(create_app(engine), host, port, **quiet))  # type: ignore[arg-type]
        self.engine = engine

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self.engine.draining = True
        super().handle_exit(sig, frame)


def run(settings: Settings, host: str, port: int, listener: socket | None = None) -> None:
    logs.as_json(settings.log_level, settings.secrets)
    server = _Server(_started(settings), host, port)
    for each in (signal.SIGTERM, signal.SIGINT):  # uvicorn raises the signal again once it has stopped
        signal.signal(each, server.handle_exit)
    log.info("Serving on %s:%d, as %s.", host, port, settings.public_url)
    server.run([listener] if listener else None)
    log.info("Stopped.")


def check_database(settings: Settings) -> None:
    with _refusing(settings), closing(Database(settings.database_url)) as database:
        if database.is_sqlite:
            Alone(database).close()
        database.migrate()


def _started(settings: Settings) -> Engine:
    with _refusing(settings):
        engine = Engine(settings)
        engine.start()
    return engine


@contextmanager
def _refusing(settings: Settings) -> Iterator[None]:
    try:
        yield
    except (TooNew, Unusable) as error:
        refuse(str(error))
    except (SQLAlchemyError, OSError, ImportError, TypeError, ValueError) as error:  # the last three: an unfit URL
        cause = logs.redacted(str(getattr(error, "orig", error)), settings.secrets)
        refuse(words("serve.bad_database", cause=cause))
