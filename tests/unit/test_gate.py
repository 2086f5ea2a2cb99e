"""What the gate lets through. Every connection here is to a server of the test's own, on the loopback."""

import socket
from contextlib import closing
from ipaddress import ip_address

import pytest

from action.network import gate as gate_module
from action.network.gate import NetworkGate
from action.network.rules import Destination, target_of, why_forbidden, why_unlisted
from action.network.sockets import served
from action.tasks.hosts import service_ports
from gates.config.read import ConfigError, read_config


@pytest.mark.parametrize(
    ("typed", "entries"),
    [
        ("open", ["open"]),
        ("Example.test, *.cdn.test.", ["example.test", "*.cdn.test"]),
        ("['https://example.test/simple/', 'example.test:8443']", ["example.test"] * 2),
        ("[open, 'localhost:5432', '127.0.0.1:6379']", ["open", "localhost:5432", "localhost:6379"]),
        ("['http://localhost/mcp', '[::1]:80', '2001:db8::1']", ["localhost:80", "localhost:80", "2001:db8::1"]),
        ("", []),
    ],
)
def test_entries_are_read_as_people_type_them(typed, entries):
    assert read_config(f"network: {typed}").network == entries


@pytest.mark.parametrize("typed", ["localhost", "'*'", "5432", "a*.test", "localhost:99999", "true", "false"])
def test_an_entry_that_could_mean_something_else_is_refused(typed):
    with pytest.raises(ConfigError, match="network"):
        read_config(f"network: {typed}")


@pytest.mark.parametrize(
    ("method", "address", "target"),
    [
        ("CONNECT", "Example.TEST.:443", Destination("example.test", 443)),
        ("CONNECT", "[2001:db8::1]:443", Destination("2001:db8::1", 443)),
        ("GET", "http://example.test", Destination("example.test", 80, "/")),
        ("POST", "http://listed.test@other.test:81/a?b", Destination("other.test", 81, "/a?b")),
        ("CONNECT", "example.test", None),
        ("CONNECT", "example.test:port", None),
        ("CONNECT", "`a`.test:443", None),
        ("CONNECT", "[fe80::1%eth0]:443", None),
        ("GET", "/relative", None),
        ("GET", "https://example.test/", None),
    ],
)
def test_a_request_leads_to_one_host_or_to_none(method, address, target):
    assert target_of(method, address) == target


@pytest.mark.parametrize(
    ("host", "entries", "is_listed"),
    [
        ("example.test", ["example.test"], True),
        ("www.example.test", ["example.test"], False),
        ("a.b.example.test", ["*.example.test"], True),
        ("example.test", ["*.example.test"], False),
        ("badexample.test", ["*.example.test"], False),
        ("anything.test", ["open"], True),
        ("localhost", ["open"], False),
        ("127.0.0.1", ["localhost:443"], True),
        ("localhost", ["localhost:5432"], False),
    ],
)
def test_only_a_listed_name_is_looked_up(host, entries, is_listed):
    assert (why_unlisted(Destination(host, 443), entries) is None) == is_listed


@pytest.mark.parametrize(
    ("address", "port", "is_own", "why"),
    [
        ("192.0.2.7", 443, False, None),
        ("10.1.2.3", 443, False, None),  # a company's own registry
        ("10.1.2.3", 443, True, "localhost:443"),
        ("127.0.0.1", 5432, True, None),
        *((each, 443, False, "localhost:443") for each in ("127.8.8.8", "::1", "0.0.0.0", "::", "::ffff:127.0.0.1")),
        *(
            (each, 5432, False, "no setting opens")
            for each in ("169.254.0.9", "fe80::9", "::ffff:169.254.0.9", "64:ff9b::a9fe:9", "fd00:ec2::254")
        ),
    ],
)
def test_no_name_may_lead_to_the_machine_or_its_cloud(address, port, is_own, why):
    reason = why_forbidden(ip_address(address), port, is_own, ["open", "localhost:5432"])

    assert reason is None if why is None else why in reason


def test_the_ports_of_services_need_no_setting():
    services = '{"db": {"id": "a", "ports": {"5432": "32768"}}, "cache": {"ports": {}}}'

    assert service_ports(services) == ["localhost:32768"] and service_ports("null") == service_ports("") == []


@pytest.fixture
def echo():
    """The port of a server that sends back all that it was sent."""
    with served(socket.create_server(("127.0.0.1", 0)), lambda link: link.sendall(link.makefile("rb").read())) as port:
        yield port


@pytest.fixture
def lookups(monkeypatch):
    """Every name leads to the loopback, and no resolver is asked."""
    names = []
    monkeypatch.setattr(gate_module, "resolve", lambda target, flags=0: names.append(target.host) or ["127.0.0.1"])
    return names


def ask(gate, request):
    with (
        served(socket.create_server(("127.0.0.1", 0)), gate.handle) as port,
        closing(socket.create_connection(("127.0.0.1", port))) as link,
    ):
        link.sendall(request.encode())
        link.shutdown(socket.SHUT_WR)
        return link.makefile("rb").read().decode()


def test_a_tunnel_carries_bytes_to_the_address_that_was_looked_up_once(echo, lookups):
    gate = NetworkGate(["listed.test", f"localhost:{echo}"], {})

    assert ask(gate, f"CONNECT listed.test:{echo} HTTP/1.1\r\n\r\nearly").endswith("established\r\n\r\nearly")
    assert lookups == ["listed.test"] and gate.reached == {"listed.test"}


def test_a_plain_request_names_the_host_that_was_checked(echo, lookups):
    head = f"POST http://listed.test:{echo}/a?b HTTP/1.1\r\nHOST: other.test\r\nAccept: x\r\nConnection: keep-alive"

    sent = ask(NetworkGate(["listed.test", f"localhost:{echo}"], {}), f"{head}\r\n\r\nbody")

    assert sent == f"POST /a?b HTTP/1.1\r\nHost: listed.test:{echo}\r\nAccept: x\r\nConnection: close\r\n\r\nbody"


def test_an_unlisted_name_is_recorded_and_never_looked_up(echo, lookups):
    gate = NetworkGate(["listed.test"], {})

    reply = ask(gate, f"CONNECT other.test:{echo} HTTP/1.1\r\n\r\n")

    assert reply.startswith("HTTP/1.1 403 other.test is not among") and gate.refused == ["other.test"] and not lookups


def test_a_listed_name_that_leads_to_the_machine_is_refused_and_not_learned(echo, lookups):
    gate = NetworkGate(["open"], {})

    assert f"add localhost:{echo}" in ask(gate, f"CONNECT listed.test:{echo} HTTP/1.1\r\n\r\n") and not gate.reached


def test_the_machines_own_proxy_is_used_with_its_login(echo):
    gate = NetworkGate(["listed.test"], {"HTTPS_PROXY": f"http://user:p%40ss@127.0.0.1:{echo}"})

    sent = ask(gate, "CONNECT listed.test:443 HTTP/1.1\r\nProxy-Authorization: mine\r\n\r\n").splitlines()

    assert sent[0] == "CONNECT listed.test:443 HTTP/1.1" and sent[2:] == ["Proxy-Authorization: Basic dXNlcjpwQHNz", ""]


@pytest.mark.parametrize("request_", ["", "nonsense\r\n\r\n", "GET / HTTP/1.1\r\n\r\n", "\r\n\r\n"])
def test_what_is_no_request_to_a_proxy_is_refused(request_):
    assert ask(NetworkGate(["open"], {}), request_).startswith("HTTP/1.1 400 ")
