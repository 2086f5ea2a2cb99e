"""Writes what an agent does to the job's log and its artifact, masked and within a limit."""

import base64
import contextlib
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from threading import Lock
from urllib.parse import quote

from action.agents.events import Event, Said, Spent, ToolCall, ToolResult
from action.job import Job, log
from action.measure import secrets
from gates.config.keys import Config
from gates.limits import TRANSCRIPT_BYTES, TRANSCRIPT_TEXT_CHARS
from gates.protocol.transcript import FILE, Moment
from gates.text.hidden import without_invisible

NAMES_ONLY = "Only the names of the agent's tools are logged and kept. For more, set `transcript: full` in the config."
SEARCHED_CHARS = 20 * TRANSCRIPT_TEXT_CHARS  # for the shapes of secrets, which is slow
_SECRET_NAME = re.compile(r"(?:^|_)(?:KEY|TOKEN|SECRET|PASSWORD|PASSWD)$", re.IGNORECASE)
_COLOUR = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_LINE_OF_A_KEY = re.compile(r"(?m)^(?![0-9a-f]+$)(?=.*[a-z])(?=.*[A-Z])[A-Za-z0-9+/]{60,}={0,2}$")


class Transcript:
    """Any thread may `add` to it. Each event is on disk at once, so a turn that is killed keeps what it had."""

    def __init__(self, job: Job, config: Config) -> None:
        self._file, self._lock = job.artifact / FILE, Lock()
        self._values = _pattern(_hidden_values(job, config))
        self._keeps_text = config.transcript == "full" or (config.transcript == "auto" and _is_private(job))
        self._notice = None if self._keeps_text else NAMES_ONLY
        self._calls: dict[str, tuple[int, str]] = {}  # the number and the tool of each, by id
        self._count, self._room = 0, TRANSCRIPT_BYTES

    def add(self, event: Event) -> None:
        with self._lock:
            if self._notice:
                log(self._notice)
                self._notice = None
            if self._room > 0 and (moment := self._moment(event)):
                self._write(moment)

    def masked(self, text: str) -> str:
        """Before it is cut, or half of a secret could stay. Colours and invisible characters could split one too."""
        text = self._values.sub("***", without_invisible(_COLOUR.sub("", text)))
        return _LINE_OF_A_KEY.sub("***", secrets.mask(_ends(text, SEARCHED_CHARS)))

    def _moment(self, event: Event) -> Moment | None:
        seconds = round(event.seconds, 1)
        match event:
            case Said() if text := self._text(event.text):
                return Moment(seconds=seconds, event="said", text=text)
            case ToolCall():
                self._count += 1
                call, tool = self._calls[event.id] = self._count, self._name(event)
                return Moment(seconds=seconds, event="call", call=call, tool=tool, text=self._text(event.input))
            case ToolResult() if event.id in self._calls:
                (call, tool), text = self._calls.pop(event.id), self._text(event.output)
                return Moment(seconds=seconds, event="result", call=call, tool=tool, text=text, failed=event.failed)
            case Spent():
                return Moment(seconds=seconds, event="spent", tokens=event.tokens, usd=round(event.usd, 4))
        return None

    def _name(self, call: ToolCall) -> str:
        """Some agents give a whole command as its tool's title."""
        return self.masked(call.tool) if re.fullmatch(r"[\w.:-]{1,64}", call.tool) else call.kind

    def _text(self, text: str) -> str | None:
        """The last fifth of the room is for names alone, so that a long turn can be followed to its end."""
        has_room = self._room > TRANSCRIPT_BYTES // 5
        return _ends(self.masked(text), TRANSCRIPT_TEXT_CHARS) if self._keeps_text and has_room else None

    def _write(self, moment: Moment) -> None:
        self._room -= len(_line(moment))
        if self._room < 100:  # the size of the last line
            moment, self._room = Moment(seconds=moment.seconds, event="cut"), 0
        log(moment.lines)
        with contextlib.suppress(OSError), self._file.open("ab") as file:  # a full disk must not end a paid turn here
            file.write(_line(moment))


def _line(moment: Moment) -> bytes:
    return f"{moment.model_dump_json(exclude_none=True)}\n".encode()


def _ends(text: str, limit: int) -> str:
    half = limit // 2
    return text if len(text) <= limit else f"{text[:half]}\n[the middle is cut]\n{text[-half:]}"


def _is_private(job: Job) -> bool:
    """A repository that does not say is taken as public. A trial on someone's own machine is theirs alone."""
    file = job.environ.get("GITHUB_EVENT_PATH")
    event = json.loads(Path(file).read_bytes()) if file else {}
    return bool(job.environ.get("HUMANIZE_INHERIT_ENV")) or (event.get("repository") or {}).get("private") is True


def _hidden_values(job: Job, config: Config) -> Iterator[str]:
    yield job.ticket
    yield from (value for name, value in job.environ.items() if name in config.env or _SECRET_NAME.search(name))
    yield from (value for server in config.mcp_servers.values() for value in server.env.values())


def _pattern(values: Iterable[str]) -> re.Pattern[str]:
    """The longest first. A value as short as `1` is masked only where it is a word of its own."""
    forms = sorted({form for value in values for form in _forms(value.strip()) if form}, key=len, reverse=True)
    escaped = (re.escape(form) if len(form) > 3 else rf"(?<!\w){re.escape(form)}(?!\w)" for form in forms)
    return re.compile("|".join(escaped) or "(?!)")


def _forms(value: str) -> Iterator[str]:
    """As programs commonly print it: whole, line by line, in JSON, in a URL or in base64, or its password alone."""
    raw = value.encode(errors="replace")
    yield from (without_invisible(value), json.dumps(value)[1:-1], quote(raw, safe=""))
    yield from (line.strip() for line in value.splitlines() if len(line.strip()) > 3)
    yield from re.findall(r"://[^/:@\s]*:([^/@\s]+)@", value)
    if len(raw) >= 6:
        yield base64.b64encode(raw[: len(raw) // 3 * 3]).decode()
