"""Runs a program to its end, or to its time limit, and leaves none of its children behind."""

import contextlib
import os
import signal
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, Thread
from typing import IO

KEPT_BYTES = 256 * 2**20


@dataclass(frozen=True)
class Finished:
    exit_code: int
    stdout: bytes
    stderr: bytes
    timed_out: bool

    @property
    def output(self) -> str:
        return (self.stdout + self.stderr).decode(errors="replace")


@dataclass(frozen=True)
class Dialogue:
    """The input of a program that is followed while it runs."""

    # Its whole input, or a function that gets its input and output in a thread. The output is then not kept.
    talk: bytes | Callable[[IO[bytes], IO[bytes]], None]
    over: Event = field(default_factory=Event)  # set it to end the program
    hear: Callable[[bytes], None] = lambda line: None  # gets each line of its stderr, in a thread


Input = bytes | Dialogue


def run(argv: Sequence[str], cwd: Path, env: Mapping[str, str], seconds: float, stdin: Input = b"") -> Finished:
    dialogue = stdin if isinstance(stdin, Dialogue) else Dialogue(stdin)
    talk, is_followed, pipe = dialogue.talk, dialogue is stdin, subprocess.PIPE
    with tempfile.TemporaryFile() as file:
        file.write(b"" if callable(talk) else talk)
        file.seek(0)
        source = pipe if callable(talk) else file
        child = subprocess.Popen(argv, cwd=cwd, env=env, stdin=source, stdout=pipe, stderr=pipe, start_new_session=True)
    out, err = bytearray(), bytearray()
    first = _started(talk, child.stdin, child.stdout) if callable(talk) else _started(_drain, child.stdout, out)
    second = (
        _started(_overhear, child.stderr, err, dialogue.hear) if is_followed else _started(_drain, child.stderr, err)
    )
    timed_out = _wait(child, seconds, dialogue.over)
    first.join(10 if callable(talk) else 1)  # a child that left the process group may hold the pipe open for ever
    second.join(10 if is_followed else 1)
    return Finished(child.returncode, bytes(out), bytes(err), timed_out)


def _started(target: Callable[..., object], *args: object) -> Thread:
    thread = Thread(target=target, args=args, daemon=True)
    thread.start()
    return thread


def _wait(child: "subprocess.Popen[bytes]", seconds: float, over: Event) -> bool:
    def wait() -> None:
        child.wait()
        over.set()

    waiter = _started(wait)
    try:
        return not over.wait(seconds)
    finally:
        for group in {child.pid, *(_groups_below(child.pid) if child.returncode is None else ())}:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(group, signal.SIGKILL)
        waiter.join()


def _groups_below(root: int) -> set[int]:
    """The process groups of its descendants. CLIs start each command in a process group of its own."""
    try:
        listed = subprocess.run(["/bin/ps", "-A", "-o", "pid=,ppid=,pgid="], capture_output=True, env={}).stdout
    except OSError:
        return set()
    rows = [tuple(map(int, line.split())) for line in listed.splitlines()]
    family = [root]
    for parent in family:
        family += [pid for pid, ppid, _ in rows if ppid == parent]
    return {group for pid, _, group in rows if pid in family and group in family}


def _overhear(pipe: IO[bytes], into: bytearray, hear: Callable[[bytes], None]) -> None:
    with pipe:
        while line := pipe.readline(2**20):
            if len(into) < KEPT_BYTES:
                into += line
            hear(line)


def _drain(pipe: IO[bytes], into: bytearray) -> None:
    with pipe:
        while chunk := os.read(pipe.fileno(), 2**16):
            if len(into) < KEPT_BYTES:
                into += chunk
