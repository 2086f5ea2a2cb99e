"""Shows a turn while it runs, from the transcript that its job is writing."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, Thread

from rich.console import Console
from rich.live import Live
from rich.text import Text

from bot.sandbox.runner.runner import Runner
from bot.templates.terminal import words
from gates.protocol.transcript import FILE, Moment, clock

GLANCE_SECONDS = 0.2
QUIET_SECONDS = 30  # between two lines, where no line can move


@dataclass
class _Turn:
    file: Path
    began: float
    read: int = 0
    calls: int = 0
    spent: Moment | None = None
    doing: str = ""

    def news(self) -> list[Moment]:
        if not self.file.exists():
            return []
        with self.file.open("rb") as file:
            file.seek(self.read)
            lines = [line for line in file if line.endswith(b"\n")]
        self.read += sum(map(len, lines))
        moments = [Moment.model_validate_json(line) for line in lines]
        for moment in moments:
            self.calls += moment.event == "call"
            if moment.event == "spent":
                self.spent = moment
            elif moment.event != "result":
                self.doing = " ".join(moment.words.split())[:200]
        return moments

    def line(self, now: float) -> str:
        spent = self.spent.words if self.spent else ""
        return words("watch.turn", time=clock(now - self.began), calls=self.calls, spent=spent, doing=self.doing)


@dataclass
class Watcher:
    screen: Console
    verbose: bool
    clock: Callable[[], float] = time.monotonic
    _turns: dict[Path, _Turn] = field(default_factory=dict)
    _live: Live | None = None
    _shown_at: float = 0

    def glance(self, artifacts: list[Path]) -> None:
        """Shows what is new. `artifacts` are the folders of the turns that are under way."""
        now = self.clock()
        if not self._turns:
            self._shown_at = now
        for folder in artifacts:
            self._turns.setdefault(folder, _Turn(folder / FILE, now))
        for turn in self._turns.values():
            for moment in turn.news():
                if self.verbose:
                    self._print(moment.lines)
        self._turns = {folder: self._turns[folder] for folder in artifacts}
        lines = "\n".join(f"  {turn.line(now)}" for turn in self._turns.values())
        if self.screen.is_interactive:
            self._move(lines)
        elif lines and now - self._shown_at >= QUIET_SECONDS:
            self._print(lines)

    def _print(self, lines: str) -> None:
        self._shown_at = self.clock()
        self.screen.print(lines, style="dim")

    def _move(self, lines: str) -> None:
        """Updates the moving line. Between turns there is no such line, since the user may be asked something."""
        if lines:
            self._live = self._live or Live(console=self.screen, auto_refresh=False, transient=True)
            self._live.start()
            self._live.update(Text(lines, "dim", no_wrap=True, overflow="ellipsis"), refresh=True)
        elif self._live:
            self._live.stop()
            self._live = None


@contextmanager
def watching(runner: Runner, screen: Console, verbose: bool) -> Iterator[None]:
    watcher, over = Watcher(screen, verbose), Event()

    def watch() -> None:
        while not over.wait(GLANCE_SECONDS):
            working = (
                run for run in list(runner.runs.values()) if run.jobs.get("work", {}).get("status") == "in_progress"
            )
            watcher.glance([run.folder / "artifact" for run in working])
        watcher.glance([])

    thread = Thread(target=watch, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
