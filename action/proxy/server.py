"""The proxy's door. Its address holds a token that works only while one run of an agent lasts."""

import contextlib
import json
import secrets
import socket
from collections.abc import Iterator, Mapping
from http.server import BaseHTTPRequestHandler
from typing import Any

from action.network.sockets import served
from action.proxy.relay import Relay, Stopped, WouldFetch, json_object

REQUEST_BYTES = 64 * 2**20


@contextlib.contextmanager
def serving(relay: Relay, listener: socket.socket) -> Iterator[str]:
    """Yields the base URL for the CLI."""
    token = secrets.token_hex(16)
    with served(listener, lambda connection: _ProxyHandler(relay, token, connection, ("", 0), None)) as port:
        try:
            yield f"http://127.0.0.1:{port}/{token}"
        finally:
            relay.stopped.set()


class _ProxyHandler(BaseHTTPRequestHandler):
    def __init__(self, relay: Relay, token: str, *args: Any) -> None:
        self.relay, self.token = relay, token
        super().__init__(*args)

    def do_POST(self) -> None:
        length = self.headers.get("content-length", "")
        if not length.isdecimal() or int(length) > REQUEST_BYTES:
            return self._refuse(413, f"A request must state its length, of at most {REQUEST_BYTES >> 20} MB.")
        body = self.rfile.read(int(length))
        token, _, rest = self.path.removeprefix("/").partition("/")
        route = self.relay.vendor.route("/" + rest.partition("?")[0])
        if not (secrets.compare_digest(token.encode(), self.token.encode()) and route):
            return self._refuse(404, "Only the vendor's inference routes are served here.")
        parts = route.groupdict()
        if not isinstance(model := parts.get("model") or json_object(body).get("model"), str):
            return self._refuse(400, "The request must be JSON that names a model.")
        headers = {name.lower(): value for name, value in self.headers.items()}
        try:
            self.relay.forward(
                f"/{rest}", headers, body, None if parts.get("free") else model, self._start, self._write, self._hung_up
            )
        except WouldFetch as refusal:
            self._refuse(400, str(refusal))
        except Stopped:
            self._refuse(400, "This turn is over.")  # no CLI waits and retries after a 400

    def _start(self, status: int, headers: Mapping[str, str]) -> None:
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        with contextlib.suppress(OSError):
            self.end_headers()

    def _write(self, data: bytes) -> None:
        with contextlib.suppress(OSError):
            self.wfile.write(data)

    def _hung_up(self) -> bool:
        """Whether the CLI has closed the connection.

        A CLI that tired of waiting has asked again, and one answer is enough to pay for.
        """
        try:
            return not self.connection.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT)
        except OSError as error:
            return not isinstance(error, BlockingIOError)

    def _refuse(self, status: int, message: str) -> None:
        self._start(status, {"content-type": "application/json", "x-should-retry": "false"})
        error = {"type": "invalid_request_error", "code": status, "message": message}
        self._write(json.dumps({"type": "error", "error": error}).encode())

    def log_message(self, *_: Any) -> None:
        """Logs nothing, since the path holds the token."""
