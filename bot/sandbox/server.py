"""Serves an ASGI app on a loopback port, from a thread."""

import socket
import time
from threading import Thread

import uvicorn
from starlette.types import ASGIApp


class Background:
    """A server in a thread. Its port is bound at once, so that two can learn each other's URL early."""

    def __init__(self, port: int = 0) -> None:
        self.socket = socket.create_server(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://127.0.0.1:{self.socket.getsockname()[1]}"

    def start(self, app: ASGIApp, dated: bool = True) -> None:
        """Serves the app in a thread. Without `dated`, the app writes its own `Date` header."""
        self.server = uvicorn.Server(
            uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=2, date_header=dated)
        )
        self.thread = Thread(target=self.server.run, args=([self.socket],), daemon=True)
        self.thread.start()
        while not self.server.started:
            if not self.thread.is_alive():
                raise RuntimeError(f"The server at {self.url} did not start.")
            time.sleep(0.005)

    def stop(self) -> None:
        self.server.should_exit = True
        self.thread.join()
        self.socket.close()
