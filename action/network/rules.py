"""What the gate refuses, and why. Nothing here opens a connection."""

from collections.abc import Collection
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import NamedTuple
from urllib.parse import urlsplit

from gates.config.network import HOST, allows, entry_for, ports_in

Address = IPv4Address | IPv6Address
# Clouds whose service for a machine's credentials is not link-local: AWS over IPv6, Alibaba, Azure and Google.
_METADATA = set(map(ip_address, ("fd00:ec2::254", "100.100.100.200", "168.63.129.16", "fd20:ce::254")))
_NAT64 = ip_network("64:ff9b::/96")


class Destination(NamedTuple):
    host: str
    port: int
    path: str = ""  # of a plain request; empty for a tunnel

    @property
    def entry(self) -> str:
        return entry_for(self.host, self.port)

    @property
    def authority(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def target_of(method: str, address: str) -> Destination | None:
    """The host and port that a request to a proxy names, or None if they are in any doubt."""
    is_tunnel = method == "CONNECT"
    try:
        url = urlsplit(f"//{address}" if is_tunnel else address)
        host, port = (url.hostname or "").removesuffix("."), url.port or (0 if is_tunnel else 80)
    except ValueError:
        return None
    if not (HOST.fullmatch(host) and port and (is_tunnel or url.scheme == "http")):
        return None
    return Destination(host, port, "" if is_tunnel else (url.path or "/") + (url.query and f"?{url.query}"))


def why_unlisted(target: Destination, entries: Collection[str]) -> str | None:
    """Why the target's name may not even be looked up, or None if it may."""
    if allows(entries, target.entry):
        return None
    return f"{target.entry} is not among the hosts that this job may reach. A maintainer can add it under `network`"


def why_forbidden(address: Address, port: int, is_own: bool, entries: Collection[str]) -> str | None:
    """Why no name may lead to this address, or None if one may. `is_own` says that this machine has the address."""
    address = unwrapped(address)
    if address.is_link_local or address.is_multicast or address in _METADATA:
        return f"{address} is a link-local address or a cloud's own service, which no setting opens"
    if (is_own or address.is_loopback or address.is_unspecified) and port not in ports_in(entries):
        return f"{address} is the machine that runs this job. A maintainer can add localhost:{port} under `network`"
    return None


def unwrapped(address: Address) -> Address:
    """The IPv4 address that an IPv6 address stands for, if it stands for one."""
    if isinstance(address, IPv4Address):
        return address
    return IPv4Address(address.packed[-4:]) if address.ipv4_mapped or address in _NAT64 else address
