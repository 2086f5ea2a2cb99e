"""Passes one run of an agent's requests on to its vendor."""

import contextlib
import json
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from threading import Event
from typing import Any

import httpx

from action.api import tls
from action.job import TurnFailed
from action.proxy.errors import failure_of, is_a_safety_refusal, misses_the_api
from action.proxy.federation import OAUTH_BETA, Federation
from action.proxy.fetching import what_would_fetch
from action.proxy.headers import for_agent, for_vendor
from action.proxy.meter import Meter, ModelCall
from action.proxy.outage import Outage
from action.proxy.vendors import Vendor
from gates.config.prices import Tokens
from gates.protocol.result import Failure

USUAL_OUTPUT = 4000
MOST_REFUSALS = 20  # in a row. Gemini CLI repeats a refused side call for ever, with no pause
PROBE_TRIES = 4  # half a minute, after which an address that has never answered is taken to be wrong

Start = Callable[[int, Mapping[str, str]], None]
Write = Callable[[bytes], None]


class Stopped(Exception):
    """The run is over. Every later request is refused without reaching the vendor."""


class WouldFetch(Exception):
    """One request is refused, unpaid, and the run goes on. The text is for the agent."""

    def __init__(self, what: str) -> None:
        super().__init__(
            f"humanize-bot refused this request for {what}: the vendor may not fetch a URL or call a server for you."
            " Search still works. Send content inline, or fetch it with a command if the config's `network` allows it."
        )


@dataclass
class _Reply:
    """What the vendor has sent for one request. It is held back until it has output, so that it can be asked again."""

    response: httpx.Response
    held: bytearray = field(default_factory=bytearray)
    tokens: Tokens = field(default_factory=Tokens)
    failure: Failure | None = None
    has_output: bool = False


@dataclass
class Relay:
    vendor: Vendor
    key: str = field(repr=False)  # empty for a server that wants none
    gateway: str
    meter: Meter
    calls: list[ModelCall] = field(default_factory=list)  # of the whole conversation
    failure: Failure | None = None  # of the latest request
    stopped: Event = field(default_factory=Event)
    outage: Outage = field(default_factory=Outage)
    interruption: Callable[[], Failure | None] = lambda: None  # a reason to end the run before its next call
    on_outage: Callable[[Failure], None] = lambda failure: None  # when one begins
    on_fallback: Callable[[str], None] = lambda model: None  # when a model answers after a safety refusal
    federation: Federation | None = None  # in place of a key
    refusals: int = 0  # since the last answer
    is_probe: bool = False
    may_fetch: bool = False  # whether the vendor may fetch URLs and call remote servers for the agent

    def forward(
        self,
        path: str,
        headers: Mapping[str, str],
        body: bytes,
        model: str | None,
        start: Start,
        write: Write,
        hung_up: Callable[[], bool] = lambda: False,
    ) -> None:
        """Passes one call to the vendor, and meters it.

        `model` is None for a route that costs nothing. The agent gets only errors that it can deal with.
        """
        if not self.may_fetch and (what := what_would_fetch(self.vendor.api, body)):
            raise WouldFetch(what)
        passed = for_vendor(headers, own_login=not (self.key or self.federation))
        url = self.vendor.base_url(self.gateway) + path
        content = self.vendor.counted(self.vendor.named_for(self.gateway, body))
        estimate = self.vendor.flat(path) or Tokens(input=len(body) // 4, output=USUAL_OUTPUT)
        with (
            httpx.Client(verify=tls(), timeout=httpx.Timeout(900, connect=30)) as client,
            self._call(model, estimate) as call,
        ):
            send = partial(self._send, client, url, passed, content)
            while failure := self._attempt(send, url, call, start, write):
                self._count(call, Tokens())
                self._sit_out(failure)
                if self.stopped.is_set() or hung_up():
                    raise Stopped
                self._count(call, estimate)

    def _sit_out(self, failure: Failure) -> None:
        self.failure = failure
        if not self.outage.tries:
            self.on_outage(failure)
        if self.is_probe and self.outage.tries >= PROBE_TRIES and misses_the_api(failure.detail) and not self._has_paid:
            raise self._stop(failure.model_copy(update={"kind": "environment"}))
        if not self.outage.sit_out(failure, self._has_paid, self.stopped):
            raise self._stop(failure)

    @property
    def _has_paid(self) -> bool:
        return any(call.cost.tokens for call in self.calls if not call.running)

    @contextlib.contextmanager
    def _call(self, model: str | None, estimate: Tokens) -> Iterator[ModelCall | None]:
        if self.stopped.is_set():
            raise Stopped
        if model is None:
            yield None
            return
        if reason := self.interruption():
            raise self._stop(reason)
        call = self.meter.admit(model, estimate)
        if call is None:
            raise self._stop(self.meter.used_up)
        self.calls.append(call)
        try:
            if self.stopped.is_set():  # while it waited its turn
                self._count(call, Tokens())
                raise Stopped
            yield call
        finally:
            self.meter.finish(call)

    def _send(self, client: httpx.Client, url: str, headers: dict[str, str], content: bytes) -> httpx.Response:
        """Signs the request and sends it. A federated token that is refused is replaced once."""

        def send(signature: dict[str, str]) -> httpx.Response:
            return client.send(
                client.build_request("POST", url, headers=headers | signature, content=content), stream=True
            )

        if self.federation is None:
            return send(self.vendor.credentials(self.key, self.gateway) if self.key else {})
        betas = ",".join(filter(None, [headers.get("anthropic-beta"), OAUTH_BETA]))
        more = {"anthropic-beta": betas} if self.vendor.name == "anthropic" else {}
        response = send(more | {"authorization": f"Bearer {(token := self.federation.token())}"})
        if response.status_code != 401:
            return response
        response.close()
        self.federation.forget(token)
        return send(more | {"authorization": f"Bearer {self.federation.token()}"})

    def _attempt(
        self, send: Callable[[], httpx.Response], url: str, call: ModelCall | None, start: Start, write: Write
    ) -> Failure | None:
        """Returns a failure that is worth waiting out, of which the agent has seen nothing."""
        reply = None
        try:
            with contextlib.closing(send()) as response:
                reply = _Reply(response)
                self._receive(reply, call, start, write)
        except TurnFailed as error:  # the vendor refused to federate
            self._count(call, Tokens())
            raise self._stop(error.failure) from error
        except httpx.HTTPError as error:
            if not (reply and reply.has_output):  # or else the CLI sees the stream end early, and asks again
                return Failure(kind="rate_limit", detail=f"{httpx.URL(url).host} cannot be reached: {error}")
        if not reply.has_output and (failure := reply.failure):
            if failure.kind == "rate_limit":
                return failure
            self._count(call, Tokens())
            self.refusals += 1
            if self.refusals >= MOST_REFUSALS or self._is_final(failure, reply.response.status_code):
                raise self._stop(failure)
        else:
            self.refusals = 0
        if call and self.failure and is_a_safety_refusal(self.failure.detail) and not reply.failure:
            self.on_fallback(call.model)
        self.failure = reply.failure
        if not reply.has_output:
            start(reply.response.status_code, for_agent(reply.response.headers))
            write(self._masked(reply.held.decode(errors="replace")).encode())
        return None

    def _is_final(self, failure: Failure, status: int) -> bool:
        """Whether the failure ends the turn.

        Once a model has answered, a refusal may concern only a side call, which the CLI can do without. After
        a safety refusal the CLI may ask another model.
        """
        if failure.kind == "environment" and is_a_safety_refusal(failure.detail):
            return False
        return failure.kind == "quota" or status == 401 or (failure.kind == "environment" and not self._has_paid)

    def _receive(self, reply: _Reply, call: ModelCall | None, start: Start, write: Write) -> None:
        """Read to the end even if the agent hangs up, since the counts come last."""
        response, pending = reply.response, b""
        if not response.is_success:
            reply.held += response.read()
            reply.failure = failure_of(response.status_code, response.headers, self._masked(response.text), time.time())
            return
        for chunk in response.iter_bytes():
            was_held = not reply.has_output
            *lines, pending = (pending + chunk).split(b"\n")
            for line in lines:
                if line.startswith(b"data:"):
                    self._note(json_object(line[5:]), reply, call)
            reply.held += chunk
            if reply.has_output:
                if was_held:
                    self.outage.end()
                    start(response.status_code, for_agent(response.headers))
                write(bytes(reply.held))
                reply.held.clear()
        if events := _events_in(bytes(reply.held)):  # it was not a stream
            for event in events:
                self._note(event, reply, call)
            reply.has_output = False
            if not reply.failure:
                self.outage.end()
        elif not (reply.has_output or self._has_paid) and "html" in response.headers.get("content-type", ""):
            reply.failure = Failure(kind="environment", detail="The vendor answered with a web page.")
        elif not (reply.has_output or reply.failure):
            reply.failure = Failure(kind="rate_limit", detail="The vendor's reply ended before it said anything.")

    def _note(self, event: dict[str, Any], reply: _Reply, call: ModelCall | None) -> None:
        if error := self.vendor.error(event):
            reply.failure = failure_of(200, {}, self._masked(json.dumps(error)), time.time())
        elif not reply.failure and self.vendor.is_output(event):
            reply.has_output = True
        if tokens := self.vendor.tokens(event):
            reply.tokens = Tokens(*map(max, reply.tokens, tokens))  # each figure is a running total, or absent
            has_only_begun = event.get("type") == "message_start"  # the output is still to come
            self._count(call, reply.tokens._replace(output=USUAL_OUTPUT) if has_only_begun else reply.tokens)

    def _count(self, call: ModelCall | None, tokens: Tokens) -> None:
        if call:
            self.meter.count(call, tokens)

    def _stop(self, failure: Failure) -> Stopped:
        self.failure = failure
        self.stopped.set()
        return Stopped()

    def _masked(self, text: str) -> str:
        for key in filter(None, [self.key, *(self.federation.issued if self.federation else ())]):
            text = text.replace(key, "[key]")
        return text


def _events_in(body: bytes) -> list[dict[str, Any]]:
    """A reply that came whole: one object, or a list of them, as Gemini streams without `alt=sse`."""
    whole = json_object(b'{"body":%b}' % body).get("body")
    return [each for each in (whole if isinstance(whole, list) else [whole]) if each and isinstance(each, dict)]


def json_object(data: bytes) -> dict[str, Any]:
    """Parses a JSON object. Anything else gives an empty one."""
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
