"""Writes what an agent does to the job's log and its artifact, masked and within a limit."""

import contextlib
import json
import re
from pathlib import Path
from threading import Lock

from action.agents.events import Event, Said, Spent, ToolCall, ToolResult
from action.job import Job, log
from action.masking import as_shown, every_value
from gates.config.keys import Config
from gates.limits import TRANSCRIPT_BYTES, TRANSCRIPT_TEXT_CHARS
from gates.protocol.transcript import FILE, Moment
from gates.text import credentials

NAMES_ONLY = "Only the names of the agent's tools are logged and kept. For more, set `transcript: full` in the config."
LEFT_OUT = "[Left out. `transcript: full` would keep it.]"
READ_CHARS = 2**20  # of one text, for known values
SEARCHED_CHARS = 20 * TRANSCRIPT_TEXT_CHARS  # for the shapes of secrets, which is slow
_LINE_OF_A_KEY = re.compile(r"(?m)^(?![0-9a-f]+$)(?=.*[a-z])(?=.*[A-Z])[A-Za-z0-9+/]{60,}={0,2}$")


class Transcript:
    """A turn's events, from any thread. Each is on disk at once, so a turn that is killed keeps what it had."""

    def __init__(self, job: Job, config: Config) -> None:
        self._file, self._lock = job.artifact / FILE, Lock()
        self._values = every_value(job, config)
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

    def add_step(self, words: str, seconds: float) -> None:
        with self._lock:
            if self._room > 0:
                self._write(Moment(seconds=round(seconds, 1), event="step", text=_ends(self.masked(words), 300)))

    def masked(self, text: str) -> str:
        """Masks secrets.

        Do it before cutting, or half of one could stay. Colours and invisible characters could split one too.
        """
        text = self._values.sub("***", as_shown(_ends(text, READ_CHARS)))
        return _LINE_OF_A_KEY.sub("***", credentials.mask(_ends(text, SEARCHED_CHARS)))

    def quote(self, text: str, limit: int) -> str:
        """An agent's words for the cause of a failure, which is as public as the log."""
        return _ends(self.masked(text), limit) if self._keeps_text or not text.strip() else LEFT_OUT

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
        """The tool's name, or else its kind. Some agents give a whole command as its tool's title."""
        return self.masked(call.tool) if re.fullmatch(r"[\w.:-]{1,64}", call.tool) else call.kind

    def _text(self, text: str) -> str | None:
        """The text to keep, if any.

        The last fifth of the room is for names alone, so that a long turn can be followed to its end.
        """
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
    """Whether the repository is private.

    A repository that does not say is taken as public. A trial on someone's own machine is theirs alone.
    """
    file = job.environ.get("GITHUB_EVENT_PATH")
    event = json.loads(Path(file).read_bytes()) if file else {}
    return job.is_local or (event.get("repository") or {}).get("private") is True
