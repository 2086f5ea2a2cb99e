"""One JSON object per line, with the ids of whatever is being handled, and no secrets."""

import json
import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

_IDS: ContextVar[Mapping[str, str] | None] = ContextVar("ids", default=None)
_SECRET = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)"
    r"|\b(?:gh[pousr]_|github_pat_|sk-|AIza)[\w.-]{16,}"
    r"|\beyJ[\w-]+\.[\w-]+\.[\w-]+"  # a JWT
    r"|(?<=://)[^/\s:@]*:[^/\s@]+(?=@)",  # the login in a URL
    re.DOTALL,
)


@contextmanager
def about(**ids: str | None) -> Iterator[None]:
    token = _IDS.set({**(_IDS.get() or {}), **{name: id for name, id in ids.items() if id}})
    try:
        yield
    finally:
        _IDS.reset(token)


def redacted(text: str, secrets: Iterable[str] = ()) -> str:
    for secret in filter(None, secrets):
        text = text.replace(secret, "[secret]")
    return _SECRET.sub("[secret]", text)


class JsonLines(logging.Formatter):
    def __init__(self, secrets: Iterable[str]) -> None:
        super().__init__()
        self._secrets = list(secrets)

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": redacted(record.getMessage(), self._secrets),
            **(_IDS.get() or {}),
        }
        if record.exc_info:
            line["exception"] = redacted(self.formatException(record.exc_info), self._secrets)
        return json.dumps(line)


def as_json(level: str, secrets: Iterable[str]) -> None:
    """Logs in lines of JSON. Libraries log only warnings, since their details hold URLs and SQL."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines(secrets))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("bot").setLevel(level.upper())
    queue = logging.getLogger("dbos")  # it would add a plain handler of its own
    queue.handlers, queue.propagate = [handler], False
