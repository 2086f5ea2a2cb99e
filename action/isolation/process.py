"""Runs a program to its end, or to its time limit, and leaves none of its children behind."""

import contextlib
import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import Thread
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


def run(argv: Sequence[str], cwd: Path, env: Mapping[str, str], seconds: float, stdin: bytes = b"") -> Finished:
    with tempfile.TemporaryFile() as source:
        source.write(stdin)
        source.seek(0)
        pipe = subprocess.PIPE
        child = subprocess.Popen(argv, cwd=cwd, env=env, stdin=source, stdout=pipe, stderr=pipe, start_new_session=True)
    out, err = bytearray(), bytearray()
    readers = [Thread(target=_drain, args=pair, daemon=True) for pair in ((child.stdout, out), (child.stderr, err))]
    for reader in readers:
        reader.start()
    timed_out = _wait(child, seconds)
    for reader in readers:
        reader.join(1)  # a child that left the process group may hold the pipe open for ever
    return Finished(child.returncode, bytes(out), bytes(err), timed_out)


def _wait(child: "subprocess.Popen[bytes]", seconds: float) -> bool:
    waiter = Thread(target=child.wait, daemon=True)
    waiter.start()
    try:
        waiter.join(seconds)
        return waiter.is_alive()
    finally:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
        waiter.join()


def _drain(pipe: IO[bytes], into: bytearray) -> None:
    with pipe:
        while chunk := os.read(pipe.fileno(), 2**16):
            if len(into) < KEPT_BYTES:
                into += chunk
