"""The config key `network`: the hosts and local ports that agents and their code may reach."""

import re
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

OPEN = "open"
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
HOST = re.compile(r"(?=.{1,253}$)[a-z0-9_-]+(\.[a-z0-9_-]+)*|[0-9a-f.]*:[0-9a-f:.]*:[0-9a-f:.]*")
_ADDRESS = re.compile(r"(?:(?P<scheme>[a-z][a-z0-9+.-]*)://)?(?P<host>\[.*\]|[^:/]*)(?::(?P<port>\d{1,5}))?(?:/.*)?")
_NO_HOST = re.compile(r"\d+|true|false|on|off|yes|no|all|none|closed")
_USUAL_PORTS = {"http": "80", "https": "443"}


def entry_for(host: str, port: int) -> str:
    """The entry under `network` that allows this host and port."""
    return f"localhost:{port}" if host in LOOPBACK_NAMES else host


def read_entry(typed: str) -> str:
    """One entry in its usual form. A pasted address stands for its host."""
    text = typed.strip().lower()
    if text == OPEN or (":" in text and HOST.fullmatch(text) and text not in LOOPBACK_NAMES):
        return text
    found = _ADDRESS.fullmatch(text)
    host = found["host"].strip("[]").removesuffix(".") if found else ""
    if not (found and HOST.fullmatch(host.removeprefix("*."))) or _NO_HOST.fullmatch(host):
        raise ValueError("must be HOST, *.HOST, localhost:PORT or open")
    port = int(found["port"] or _USUAL_PORTS.get(found["scheme"], "0"))
    if host in LOOPBACK_NAMES and not 0 < port < 2**16:
        raise ValueError("must name a port of this machine, as in localhost:5432")
    return entry_for(host, port)


def allows(entries: Iterable[str], host: str) -> bool:
    """Whether the entries cover a host, or a `localhost:PORT`. `open` covers no port of this machine."""
    is_port = host.startswith("localhost:")
    return any(
        entry == host or (entry == OPEN and not is_port) or (entry.startswith("*.") and host.endswith(entry[1:]))
        for entry in entries
    )


def ports_in(entries: Iterable[str]) -> set[int]:
    return {int(entry.partition(":")[2]) for entry in entries if entry.startswith("localhost:")}


def _split(value: Any) -> Any:
    """Entries may share a line."""
    items = value if isinstance(value, list) else [] if value is None else [value]
    return [word for item in items for word in str(item).replace(",", " ").split()]


Network = Annotated[list[Annotated[str, AfterValidator(read_entry)]], BeforeValidator(_split)]
