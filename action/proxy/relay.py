"""Passes one run of an agent's requests on to its vendor."""

import contextlib
import json
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from threading import Event
from typing import Any

import httpx

from action.api import tls
from action.proxy.errors import failure_of
from action.proxy.headers import for_agent, for_vendor
from action.proxy.meter import Call, Meter
from action.proxy.vendors import Vendor
from gates.config.prices import Tokens
from gates.protocol.result import Failure

PAUSES = (2, 8, 30)  # a short outage is sat out here, where the conversation survives it
LONGEST_PAUSE = 60
USUAL_OUTPUT = 4000

Start = Callable[[int, Mapping[str, str]], None]
Write = Callable[[bytes], None]


class Stopped(Exception):
    """The run is over. Every later request is refused without reaching the vendor."""


@dataclass
class Relay:
    vendor: Vendor
    key: str = field(repr=False)  # empty when the CLI brings its own login
    gateway: str
    meter: Meter
    calls: list[Call] = field(default_factory=list)
    failure: Failure | None = None  # of the latest request
    stopped: Event = field(default_factory=Event)

    def forward(
        self, path: str, headers: Mapping[str, str], body: bytes, model: str | None, start: Start, write: Write
    ) -> None:
        """`model` is None for a route that costs nothing."""
        with (
            httpx.Client(verify=tls(), timeout=httpx.Timeout(900, connect=30)) as client,
            self._call(model, body) as call,
        ):
            signed = self._signed(headers)
            url = self.vendor.base_url(self.gateway, signed) + path
            reply = self._send(client, client.build_request("POST", url, headers=signed, content=body))
            start(reply.status_code, for_agent(reply.headers))
            if not reply.is_success:
                self._count(call, Tokens())
                write(self._masked(reply.text).encode())
                return
            self.failure = None
            with contextlib.suppress(httpx.HTTPError):  # the CLI sees the stream end early, and asks again
                self._stream(reply, call, write)

    @contextlib.contextmanager
    def _call(self, model: str | None, body: bytes) -> Iterator[Call | None]:
        if self.stopped.is_set():
            raise Stopped
        if model is None:
            yield None
            return
        call = self.meter.admit(model, Tokens(input=len(body) // 4, output=USUAL_OUTPUT))
        if call is None:
            raise self._stop(Failure(kind="allowance", detail=f"The turn used up its {self.meter.allowance}."))
        self.calls.append(call)
        try:
            yield call
        except Stopped:
            self._count(call, Tokens())
            raise
        finally:
            self.meter.finish(call)

    def _signed(self, headers: Mapping[str, str]) -> dict[str, str]:
        kept = for_vendor(headers, own_login=not self.key)
        return kept | (self.vendor.credentials(self.key, self.gateway) if self.key else {})

    def _send(self, client: httpx.Client, request: httpx.Request) -> httpx.Response:
        """Returns what the CLI can deal with: a success, or an error such as a conversation grown too long."""
        pauses = iter(PAUSES)
        while not self.stopped.is_set():
            try:
                reply = client.send(request, stream=True)
                if reply.is_success:
                    return reply
                reply.read()
                failure = failure_of(reply.status_code, reply.headers, self._masked(reply.text), time.time())
            except httpx.HTTPError as error:
                failure = Failure(kind="rate_limit", detail=f"{request.url.host} cannot be reached: {error}")
            if failure.kind == "rate_limit":
                pause = next(pauses, None)
                if pause is None or (failure.retry_after or 0) > LONGEST_PAUSE:
                    raise self._stop(failure)
                self.stopped.wait(pause if failure.retry_after is None else failure.retry_after)
            elif failure.kind == "quota" or (self.key and reply.status_code == 401):  # a login may yet be refreshed
                raise self._stop(failure)
            else:
                self.failure = failure
                return reply
        raise Stopped

    def _stream(self, reply: httpx.Response, call: Call | None, write: Write) -> None:
        """Read to the end even if the agent hangs up, since the counts come last."""
        whole, pending, counted = bytearray(), b"", Tokens()
        for chunk in reply.iter_bytes():
            *lines, pending = (pending + chunk).split(b"\n")
            whole += chunk
            for line in lines:
                if line.startswith(b"data:"):
                    counted = self._note(line[5:], call, counted)
            write(chunk)
        self._note(bytes(whole), call, counted)  # a reply that was not a stream

    def _note(self, data: bytes, call: Call | None, counted: Tokens) -> Tokens:
        event = json_object(data)
        if error := event.get("error") or (event.get("response") or {}).get("error"):
            self.failure = failure_of(200, {}, self._masked(json.dumps(error)), time.time())
        if tokens := self.vendor.tokens(event):
            counted = Tokens(*map(max, counted, tokens))  # each figure is a running total, or absent
            self._count(call, counted)
        return counted

    def _count(self, call: Call | None, tokens: Tokens) -> None:
        if call:
            self.meter.count(call, tokens)

    def _stop(self, failure: Failure) -> Stopped:
        self.failure = failure
        self.stopped.set()
        return Stopped()

    def _masked(self, text: str) -> str:
        return text.replace(self.key, "[key]") if self.key else text


def json_object(data: bytes) -> dict[str, Any]:
    """Empty for anything but an object."""
    try:
        value = json.loads(data)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}
