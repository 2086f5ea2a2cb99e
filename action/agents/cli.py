"""What the vendors' CLIs share: a credential, a proxy and a folder for each run, and how their failures are read."""

import contextlib
import io
import json
import re
import tarfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.resources import files
from pathlib import Path
from threading import Thread
from typing import IO, Any, Literal

from action.agents.answers import objects_in
from action.agents.events import Ended, Json, Opened, Said, Signal, Spent, ToolCall, ToolResult
from action.agents.session import AgentRequest, Session
from action.isolation.process import Dialogue, Finished
from action.job import TurnFailed
from action.proxy.relay import Relay, json_object
from action.proxy.server import serving
from action.proxy.vendors import VENDORS
from gates.config.runner import McpServer
from gates.limits import LOG_CHARS
from gates.protocol.result import Failure
from gates.protocol.tasks import TASKS
from gates.protocol.wording import filled
from gates.text.safe import tail

PINS = dict(line.split() for line in (files("action.agents") / "pins.txt").read_text().splitlines())
_GIT_VERBS = ("diff", "log", "show", "status", "blame", "ls-files")
GIT_READS = tuple(f"{git} {verb}" for git in ("git", "git --no-pager") for verb in _GIT_VERBS)
LINE_BYTES = 32 * 2**20

Reader = Callable[[Iterator[Json]], Iterator[Signal]]


@dataclass
class Run:
    """One run of a CLI."""

    session: Session
    question: AgentRequest
    relay: Relay
    url: str  # of the proxy
    last_words: str = ""  # what the agent said after its last tool call
    ended: Ended | None = None
    _calls: dict[str, ToolCall] = field(default_factory=dict)
    _spent: Spent = field(default_factory=lambda: Spent(0, 0))

    @property
    def folder(self) -> Path:
        """For the CLI's settings, scratch files and record of the conversation."""
        return self.session.checkout.account.home / self.question.conversation.folder

    @property
    def resumes(self) -> str:
        """The conversation to go on with, or nothing."""
        return self.question.conversation.id

    @property
    def access(self) -> Literal["build", "review", "read"]:
        """Only `build` may write. A side question may be asked in the builder's copy."""
        task = TASKS[self.session.order.task]
        if self.question.task != self.session.order.task:
            return "read"
        return "build" if task.writes else "review" if task.verifies else "read"

    @property
    def may_search(self) -> bool:
        return self.access == "build" or TASKS[self.session.order.task].web

    @property
    def servers(self) -> dict[str, McpServer]:
        """Every MCP server that the agent gets. It may call their tools without asking."""
        configured = self.session.order.config.mcp_servers if self.access == "build" else {}
        return configured | (self.session.servers if self.question.task == self.session.order.task else {})

    @property
    def patience(self) -> int:
        """Seconds that a CLI should wait for a tool or for the proxy. The turn's own limit comes first."""
        return int(self.session.order.config.turn_minutes * 60) + 60

    @property
    def answer_rule(self) -> str:
        """For a CLI that has no flag for a schema."""
        return filled(self.session.order.wording.answer_rule, schema=json.dumps(self.question.schema))

    def write(self, contents: Mapping[str, str | bytes]) -> None:
        """Fills `folder`, as the agent's user."""
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            for name, content in {"tmp/.keep": "", **contents}.items():
                data = content.encode() if isinstance(content, str) else content
                entry = tarfile.TarInfo(f"{self.folder.name}/{name}")
                entry.size, entry.mode = len(data), 0o700  # a skill may hold scripts
                tar.addfile(entry, io.BytesIO(data))
        done = self.session.checkout.account.run(["tar", "-xmof", "-"], self.folder.parent, 600, archive.getvalue())
        if done.exit_code != 0:
            raise TurnFailed("crash", f"The agent's settings could not be written: {done.output}")

    def follow(self, argv: Sequence[str], prompt: str, env: Mapping[str, str], read: Reader) -> None:
        """Runs a CLI that takes its prompt on its input, and prints one JSON event on each line."""

        def talk(stdin: IO[bytes], stdout: IO[bytes]) -> None:
            Thread(target=_feed, args=(stdin, prompt), daemon=True).start()
            with stdout:
                for signal in read(map(json_object, iter(lambda: stdout.readline(LINE_BYTES), b""))):
                    self.note(signal)

        done = self.converse(argv, Dialogue(talk), env)
        if self.ended and self.ended.failure == "allowance":
            raise TurnFailed("allowance", f"The turn used up its {self.session.meter.allowance}.")
        if self.ended and self.ended.failure:
            raise TurnFailed(self.ended.failure, self.ended.error)
        if done.exit_code != 0 or self.ended is None or self.ended.error:
            raise self.crashed(done, self.ended.error if self.ended else "")

    def converse(self, argv: Sequence[str], dialogue: Dialogue, env: Mapping[str, str]) -> Finished:
        usual = self.session.checkout.account.env
        direct = ",".join(filter(None, [usual.get("NO_PROXY") or usual.get("no_proxy"), "127.0.0.1"]))
        return self.session.run(argv, dialogue, {**env, "NO_PROXY": direct, "no_proxy": direct})  # to reach our proxy

    def note(self, signal: Signal) -> None:
        match signal:
            case Opened(id) if re.fullmatch(r"\w[\w.:-]*", id):  # it becomes an argument
                self.question.conversation.id = id
            case Said(text) if text.strip():
                self.last_words += f"\n{text}"
                self.session.tell(signal)
            case ToolCall():
                self._calls[signal.id], self.last_words = signal, ""
                self.session.tell(signal)
            case ToolResult() if call := self._calls.pop(signal.id, None):
                ours = call.kind == "mcp" and bool(self.servers)  # a command that fails there is evidence too
                self.question.conversation.has_looked |= ours or (call.kind in ("read", "shell") and not signal.failed)
                self.session.tell(replace(signal, tool=call.tool))
            case Ended():
                self._end(signal)
        if (spent := Spent(*self.session.meter.settled)) != self._spent:
            self._spent = spent
            self.session.tell(spent)

    def _end(self, ended: Ended) -> None:
        """A team member that finishes late wakes its leader, who then ends again, perhaps with no answer."""
        earlier = self.ended.answer if self.ended else None
        self.ended = ended if ended.answer is not None else replace(ended, answer=earlier)
        if ended.usd is not None:
            self.session.meter.reprice(self.relay.calls, ended.usd)

    def crashed(self, done: Finished, message: str = "") -> TurnFailed:
        said = tail(message or done.output, LOG_CHARS)
        if self.relay.calls:
            return TurnFailed("crash", f"`{self.session.agent.agent}` failed (exit code {done.exit_code}).\n{said}")
        return _unsupported(self.session, f"exited before calling its model.\n{said}")


def _feed(pipe: IO[bytes], text: str) -> None:
    with contextlib.suppress(OSError), pipe:
        pipe.write(text.encode())


@dataclass(frozen=True)
class Cli:
    """An adapter for a program that calls a model. `start` sets it up, and runs it with `Run.follow`."""

    start: Callable[[Run], None]
    oldest: tuple[int, int]  # an older release might ignore a setting that we rely on, and not say so
    logged_in: Callable[[Mapping[str, str]], bool] = lambda env: False

    def __call__(self, session: Session, question: AgentRequest) -> list[Any]:
        environ, vendor = session.job.environ, VENDORS[session.agent.provider]
        key, gateway = (environ.get(f"HUMANIZE_MODEL_{name}", "").strip() for name in ("KEY", "URL"))
        self._check_credentials(session, key, gateway)
        self._check_version(session)
        relay = Relay(vendor, key, gateway, session.meter, question.conversation.calls)
        try:
            with serving(relay) as url:
                run = Run(session, question, relay, url)
                self.start(run)
        except TurnFailed as error:
            failure = _explained(relay) or error.failure
            raise TurnFailed(failure.kind, failure.detail, failure.retry_after) from error
        structured = run.ended.answer if run.ended else None
        return objects_in(run.last_words if structured is None else json.dumps(structured), question.schema)

    def _check_credentials(self, session: Session, key: str, gateway: str) -> None:
        secret = VENDORS[session.agent.provider].secret
        unisolated = session.job.environ.get("HUMANIZE_ISOLATION") == "none"
        if not key and not (unisolated and self.logged_in(session.checkout.account.env)):
            raise TurnFailed(
                "auth", f"`{session.agent.agent}` has no key and no login: `{secret}` is empty or not set."
            )
        if not re.fullmatch(r"[!-~]*", key):
            raise TurnFailed("auth", f"`{secret}` holds a space or a line break. Set it to the key alone.")
        if gateway and not re.fullmatch(r"https?://[^\s/?#]+[^\s?#]*", gateway):
            raise TurnFailed("environment", "The gateway's address (`model-url`) must look like `https://HOST/PATH`.")

    def _check_version(self, session: Session) -> None:
        name = session.agent.agent
        if name in session.versions:
            return
        try:
            said = session.run([name, "--version"], "").output
        except TurnFailed as error:
            raise error if error.failure.kind == "timeout" else _unsupported(session, "is not on PATH.") from None
        if not (found := re.search(r"(?m)^(?:[\w-]+ )?((\d+)\.(\d+)\.\d+)", said)):
            raise _unsupported(session, f"does not say its version.\n{tail(said, LOG_CHARS)}")
        if (int(found[2]), int(found[3])) < self.oldest:
            raise _unsupported(session, f"is version {found[1]}, which is too old.")
        session.versions[name] = found[1]


def _unsupported(session: Session, what: str) -> TurnFailed:
    name, pin = session.agent.agent, PINS[session.agent.provider]
    program = f"`{name}` {session.versions.get(name, '')}".strip()
    return TurnFailed(
        "environment", f"{program} {what}\nNothing was spent. Use the tested version: `npm install -g {pin}`"
    )


def _explained(relay: Relay) -> Failure | None:
    """What the vendor said is surer than the CLI's account of it."""
    failure = relay.failure
    if failure is None or failure.kind != "auth":
        return failure
    secret = relay.vendor.secret_for(relay.key)
    if not relay.key:
        advice = f"The CLI's login was refused. Log in to it again, or set `{secret}`."
    elif secret != relay.vendor.secret:
        advice = f"`{secret}` was refused, and may have expired. Make a new one with `claude setup-token`."
    else:
        advice = f"`{secret}` was refused. Replace it with a key that may use this model."
    return Failure(kind="auth", detail=f"{advice}\n{failure.detail}")
