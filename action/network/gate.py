"""The gate: an HTTP and CONNECT proxy that opens no TLS, dials the address that it checked, and records refusals."""

import base64
import socket
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

from action.network import rules
from action.network.rules import Destination
from action.network.sockets import splice
from gates.config.network import LOOPBACK_NAMES

HEAD_BYTES = 2**16
SECONDS = 30  # for a request's head, and for a connection to open
_NOT_PASSED = ("host", "connection", "keep-alive", "proxy-connection", "proxy-authorization")


class HostRefused(Exception):
    """The gate refuses a request, for the reason in this text."""


class NetworkGate:
    def __init__(self, entries: Iterable[str], environ: Mapping[str, str]) -> None:
        """`entries` are as under `network`, and may grow. `environ` may name a proxy that the machine itself needs."""
        self.entries, self.environ = set(entries), environ
        self.reached: set[str] = set()
        self.refused: list[str] = []  # for each refusal that a setting can lift, the entry that would

    def handle(self, client: socket.socket) -> None:
        client.settimeout(SECONDS)
        (request, *headers), body = _read_head(client)
        method, address, version = (*request.split(" "), "", "")[:3]
        if not (target := rules.target_of(method, address)):
            _reply(client, 400, "This proxy takes CONNECT, or a request with a whole http:// address")
            return
        try:
            server, proxy = self._dial(target)
        except HostRefused as refusal:
            _reply(client, 403, str(refusal))
            return
        except (OSError, UnicodeError) as error:
            _reply(client, 502, f"{target.host} cannot be reached: {error}")
            return
        with server:
            if target.path or proxy:
                server.sendall(_head(method, target, version, headers, proxy))
            else:
                client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
            server.sendall(body)
            splice(client, server)

    def _dial(self, target: Destination) -> tuple[socket.socket, SplitResult | None]:
        """A connection to the target, or to the machine's own proxy together with that proxy."""
        entries = frozenset(self.entries)
        if reason := rules.why_unlisted(target, entries):
            self.refused.append(target.entry)
            raise HostRefused(reason)
        proxy = self._proxy_for(target)
        addresses = _numeric(target) if proxy else resolve(target)  # behind a proxy, only it can look names up
        _check(addresses, target.port, entries)
        self.reached.add(target.entry)
        if proxy:
            return socket.create_connection((proxy.hostname, proxy.port or 80), SECONDS), proxy
        for address in addresses[:-1]:
            with suppress(OSError):
                return socket.create_connection((address, target.port), SECONDS), None
        return socket.create_connection((addresses[-1], target.port), SECONDS), None

    def _proxy_for(self, target: Destination) -> SplitResult | None:
        def variable(name: str) -> str:
            return self.environ.get(name) or self.environ.get(name.upper(), "")

        proxy = variable("http_proxy" if target.path else "https_proxy")
        is_direct = proxy_bypass_environment(target.authority, {"no": variable("no_proxy")})
        if not proxy or is_direct or target.host in LOOPBACK_NAMES:
            return None
        return urlsplit(proxy if "://" in proxy else f"http://{proxy}")


def forward(port: int, client: socket.socket) -> None:
    """Joins a connection to the same port of the machine's own loopback."""
    with socket.create_connection(("localhost", port), SECONDS) as server:
        splice(client, server)


def resolve(target: Destination, flags: int = 0) -> list[str]:
    return [str(each[4][0]) for each in socket.getaddrinfo(target.host, target.port, 0, socket.SOCK_STREAM, 0, flags)]


def _numeric(target: Destination) -> list[str]:
    """The address that the host spells out, in any of the forms that a resolver takes."""
    try:
        return resolve(target, socket.AI_NUMERICHOST)
    except socket.gaierror:
        return []


def _check(addresses: list[str], port: int, entries: Collection[str]) -> None:
    for address in map(ip_address, addresses):
        if reason := rules.why_forbidden(address, port, _is_own(rules.unwrapped(address)), entries):
            raise HostRefused(reason)


def _is_own(address: rules.Address) -> bool:
    """Whether this machine has the address, since only then can a socket be bound to it."""
    try:
        with socket.socket(socket.AF_INET if address.version == 4 else socket.AF_INET6, socket.SOCK_DGRAM) as probe:
            probe.bind((str(address), 0))
    except OSError:
        return False
    return True


def _read_head(client: socket.socket) -> tuple[list[str], bytes]:
    """The request's lines, and the bytes that came after them."""
    received = b""
    while b"\r\n\r\n" not in received:
        if len(received) > HEAD_BYTES or not (chunk := client.recv(HEAD_BYTES)):
            return [""], b""
        received += chunk
    head, _, body = received.partition(b"\r\n\r\n")
    return [line.decode("latin-1") for line in head.splitlines()] or [""], body


def _head(method: str, target: Destination, version: str, headers: list[str], proxy: SplitResult | None) -> bytes:
    """The request as it is passed on. It names the host that was checked, and is the connection's last."""
    host = target.authority.removesuffix(":80") if target.path else target.authority
    address = host if not target.path else f"http://{host}{target.path}" if proxy else target.path
    lines = [f"{method} {address} {version}", f"Host: {host}"]
    if target.path:
        lines += [line for line in headers if line.partition(":")[0].strip().lower() not in _NOT_PASSED]
        lines.append("Connection: close")
    if proxy and proxy.username:
        login = f"{unquote(proxy.username)}:{unquote(proxy.password or '')}"
        lines.append(f"Proxy-Authorization: Basic {base64.b64encode(login.encode()).decode()}")
    return "\r\n".join([*lines, "", ""]).encode("latin-1")


def _reply(client: socket.socket, status: int, reason: str) -> None:
    """Sends the client an HTTP reply.

    The reason is in the status line too, since most programs show no more of a tunnel's refusal.
    """
    body = f"{reason}.\n"
    head = f"HTTP/1.1 {status} {reason}\r\nContent-Type: text/plain\r\nContent-Length: {len(body)}\r\nConnection: close"
    client.sendall(f"{head}\r\n\r\n{body}".encode("ascii", errors="replace"))
