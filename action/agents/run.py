"""One run of a CLI: what it may do, its folder, and what it says while it runs."""

import contextlib
import io
import json
import re
import tarfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Event, Thread
from typing import IO, Literal

from action.agents import trusted
from action.agents.events import Drafted, Ended, Json, Opened, Said, Signal, Spent, ToolCall, ToolResult, Used
from action.agents.session import AgentRequest, Session
from action.isolation.process import Dialogue
from action.job import TurnFailed, log
from action.proxy.credentials import Credentials
from action.proxy.errors import failure_in
from action.proxy.relay import Relay, json_object
from gates.config.prices import priced_by_its_cli
from gates.config.runner import McpServer
from gates.limits import LOG_CHARS
from gates.protocol.result import Failure
from gates.protocol.tasks import TASKS
from gates.protocol.wording import filled
from gates.text.safe import tail

_GIT_VERBS = ("diff", "log", "show", "status", "blame", "ls-files")
GIT_READS = tuple(f"{git} {verb}" for git in ("git", "git --no-pager") for verb in _GIT_VERBS)
NO_KEY = "held-by-the-proxy"
LINE_BYTES = 32 * 2**20

Reader = Callable[[Iterator[Json]], Iterator[Signal]]


@dataclass
class CliRun:
    session: Session
    question: AgentRequest
    credentials: Credentials
    relay: Relay | None = None  # None for a login
    url: str = ""  # of the proxy. For a login, of its gateway if it has one
    last_words: str = ""  # what the agent said after its last tool call
    ended: Ended | None = None
    over: Event = field(default_factory=Event)  # set it to end the CLI
    _interrupted: Failure | None = None
    _calls: dict[str, ToolCall] = field(default_factory=dict)
    _spent: Spent = field(default_factory=lambda: Spent(0, 0))

    @property
    def folder(self) -> Path:
        """The folder for the CLI's settings, scratch files and record of the conversation."""
        return self.session.checkout.account.home / self.question.conversation.folder

    @property
    def resumes(self) -> str:
        """The conversation to go on with, or nothing."""
        return self.question.conversation.id

    @property
    def has_started(self) -> bool:
        """Whether the CLI got as far as its model."""
        return bool(self.question.conversation.calls or (self.credentials.is_login and self.resumes))

    @property
    def access(self) -> Literal["build", "read"]:
        """What the agent may do. A side question only reads, though it may be asked in the builder's copy."""
        return "build" if self._is_the_task and TASKS[self.session.order.task].writes else "read"

    @property
    def may_search(self) -> bool:
        return self.access == "build" or TASKS[self.session.order.task].web

    @property
    def servers(self) -> dict[str, McpServer]:
        """Every MCP server that the agent gets. It may call their tools without asking."""
        configured = self.session.order.config.mcp_servers if self.access == "build" else {}
        return configured | (self.session.servers if self._is_the_task else {})

    @property
    def patience(self) -> int:
        """Seconds that a CLI should wait for a tool or for the proxy. The turn's own limit comes first."""
        return int(self.session.order.config.turn_minutes * 60) + 60

    @property
    def answer_rule(self) -> str:
        """The words that ask for the answer's shape, for a CLI that has no flag for a schema."""
        return filled(self.session.order.wording.answer_rule, schema=json.dumps(self.question.schema))

    @property
    def final_words(self) -> str:
        """The words that should hold the answer. Those beside a CLI's structured output count only for a verdict."""
        if self.ended is None or self.ended.answer is None:
            return self.last_words.strip()
        beside = self.last_words if TASKS[self.session.order.task].verifies and self._is_the_task else ""
        return json.dumps(self.ended.answer, ensure_ascii=False) + beside

    @property
    def _is_the_task(self) -> bool:
        return self.question.task == self.session.order.task

    @property
    def _owes_warning(self) -> bool:
        return self._is_the_task and not self.session.warned

    def interruption(self) -> Failure | None:
        """Why the CLI should stop before its next call, to be told that the turn is about to end."""
        return self.session.ending if self._owes_warning and self.resumes else None

    def write(self, settings: Mapping[str, str | bytes], skills: str) -> None:
        """Fills `folder`, as the agent's user. A builder gets the default branch's skills in the folder `skills`."""
        self._unpack({"tmp/.keep": "", **settings})
        if self.access == "build" and (files := trusted.skills(self.session, skills)):
            try:
                self._unpack(files)
            except TurnFailed as error:
                log(f"The builder starts without some skills. {error}")

    def _unpack(self, contents: Mapping[str, str | bytes]) -> None:
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            for name, content in contents.items():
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

        self.converse(argv, talk, env)

    def converse(
        self,
        argv: Sequence[str],
        talk: Callable[[IO[bytes], IO[bytes]], None],
        env: Mapping[str, str],
        exits: bool = True,
    ) -> None:
        """Runs the CLI.

        `talk` notes what happens, up to an `Ended`. Unless the CLI `exits` by itself, its exit code is ignored.
        """
        session, usual = self.session, self.session.checkout.account.env
        direct = ",".join(filter(None, [usual.get("NO_PROXY") or usual.get("no_proxy"), "127.0.0.1"]))  # our proxy
        spare = min(session.warning_seconds, session.seconds_left) / 2 if self._owes_warning else 0
        done = session.run(argv, Dialogue(talk, self.over), {**env, "NO_PROXY": direct, "no_proxy": direct}, spare)
        ended = self.ended
        if ended and not ended.error and not (exits and done.exit_code):
            return
        if self._interrupted or (ended and ended.failure == "allowance"):
            raise TurnFailed.of(self._interrupted or session.meter.used_up)
        if ended and ended.failure:
            raise TurnFailed(ended.failure, ended.error)
        if ended and not self.relay and (failure := failure_in(ended.error, time.time())):
            raise TurnFailed.of(failure)
        quote = session.quote if self.has_started else tail  # until then, only the CLI has spoken
        said = quote((ended and ended.error) or done.output, LOG_CHARS)
        raise TurnFailed("crash", f"`{argv[0]}` failed (exit code {done.exit_code}).\n{said}")

    def note(self, signal: Signal) -> None:
        conversation = self.question.conversation
        match signal:
            case Opened(id) if re.fullmatch(r"\w[\w.:-]*", id):  # it becomes an argument
                conversation.id = id
            case Said(text) if text.strip():
                self.last_words += f"\n{text}"
                conversation.said.append(text)
                self.session.tell(signal)
            case Drafted(text):
                conversation.said.append(text)
            case ToolCall():
                self._calls[signal.id], self.last_words = signal, ""
                conversation.outage.end()
                self._tell(signal)
            case ToolResult() if call := self._calls.pop(signal.id, None):
                ours = call.kind == "mcp" and bool(self.servers)  # a command that fails there is evidence too
                conversation.has_looked |= ours or (call.kind in ("read", "shell") and not signal.failed)
                self._tell(replace(signal, tool=call.tool))
                self._hold_a_login()
            case Used(id, model, tokens) if not self.relay:
                self.session.meter.record(conversation.calls, id, model or self.session.agent.model, tokens)
            case Ended():
                self._end(signal)
        self.tell_cost()

    def _tell(self, event: ToolCall | ToolResult) -> None:
        """Passes on the event, under a unique id.

        Several CLIs may run at once, and some count their calls from zero.
        """
        self.session.tell(replace(event, id=f"{self.question.conversation.folder}/{event.id}"))

    def tell_cost(self) -> None:
        if (spent := Spent(*self.session.meter.settled)) != self._spent:
            self._spent = spent
            self.session.tell(spent)

    def _hold_a_login(self) -> None:
        """Stops a CLI on its own login at its limit.

        No proxy can refuse its next call, so the CLI is ended between two.
        """
        meter = self.session.meter
        if not (self.relay or self._calls) and (reason := meter.used_up if meter.exhausted else self.interruption()):
            self._interrupted = reason
            self.over.set()

    def _end(self, ended: Ended) -> None:
        """Notes the ending and its cost, and keeps an earlier answer.

        A team member that finishes late wakes its leader, who then ends again, perhaps with no answer.
        """
        earlier = self.ended.answer if self.ended else None
        self.ended = ended if ended.answer is not None else replace(ended, answer=earlier)
        if isinstance(ended.usd, int | float) and 0 <= ended.usd < 1e6 and priced_by_its_cli(self.session.agent):
            self.session.meter.reprice(self.question.conversation.calls, ended.usd)


def _feed(pipe: IO[bytes], text: str) -> None:
    with contextlib.suppress(OSError), pipe:
        pipe.write(text.encode(errors="replace"))
