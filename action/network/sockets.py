"""Serves a listening socket, and carries bytes between two connections."""

import contextlib
import socket
from collections.abc import Callable, Iterator
from threading import BoundedSemaphore, Thread

AT_ONCE = 256  # connections to one socket. More wait their turn, so that no agent can use up the supervisor's files
Handler = Callable[[socket.socket], object]


@contextlib.contextmanager
def served(listener: socket.socket, handle: Handler) -> Iterator[int]:
    """Handles each connection in a thread of its own, and yields the port."""
    with listener:
        Thread(target=_accept, args=(listener, handle), daemon=True).start()
        try:
            yield listener.getsockname()[1]
        finally:
            with contextlib.suppress(OSError):
                listener.shutdown(socket.SHUT_RDWR)  # wakes `accept`


def _accept(listener: socket.socket, handle: Handler) -> None:
    places = BoundedSemaphore(AT_ONCE)

    def serve(connection: socket.socket) -> None:
        try:
            with connection, contextlib.suppress(OSError):
                handle(connection)
        finally:
            places.release()

    with contextlib.suppress(OSError):
        while places.acquire():
            Thread(target=serve, args=(listener.accept()[0],), daemon=True).start()


def splice(one: socket.socket, other: socket.socket) -> None:
    """Copies in both directions, until both have ended."""
    for each in (one, other):
        each.settimeout(None)
        each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    back = Thread(target=_copy, args=(other, one), daemon=True)
    back.start()
    _copy(one, other)
    back.join()


def _copy(source: socket.socket, target: socket.socket) -> None:
    how = socket.SHUT_RDWR
    with contextlib.suppress(OSError):
        while chunk := source.recv(2**18):
            target.sendall(chunk)
        how = socket.SHUT_WR  # its answer may still be on the way
    with contextlib.suppress(OSError):
        target.shutdown(how)
