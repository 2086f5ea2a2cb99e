"""Starts the supervisor again as root, which it must be to start other users.

A pipe joins the two. It carries the job's environment, which sudo would filter and may log. Its closing carries
a cancellation, since the runner's own user may not signal root.
"""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from threading import Thread

MARK = "--elevated"


def sudo(step: str, environ: Mapping[str, str]) -> list[str] | None:
    """The arguments that gain root.

    None if root is not needed, or not to be had. The turn then says what is missing.
    """
    wanted = step in ("work", "push") and environ.get("HUMANIZE_ISOLATION", "").strip().lower() != "none"
    wanted = wanted and not environ.get("HUMANIZE_LOCAL")  # on someone's own machine, isolation needs no root
    if not (wanted and os.geteuid() != 0 and (program := shutil.which("sudo", path=environ.get("PATH")))):
        return None
    argv = [program, "--non-interactive"]
    return argv if subprocess.run([*argv, "true"], capture_output=True).returncode == 0 else None


def start(prefix: Sequence[str], step: str, environ: Mapping[str, str]) -> int:
    # -B, because bytecode that root wrote would keep the runner from clearing its folders.
    argv = [*prefix, sys.executable, "-I", "-B", "-m", "action", MARK, step]
    child = subprocess.Popen(argv, bufsize=0, stdin=subprocess.PIPE)
    assert child.stdin
    try:
        with contextlib.suppress(BrokenPipeError):
            child.stdin.write(json.dumps({**environ, "SUDO_UID": str(os.getuid())}).encode() + b"\n")
        return child.wait()
    finally:
        child.stdin.close()
        child.wait()


def take_over() -> None:
    """Takes on the environment of the process that called `start`, and stops when that process does."""
    os.environ.update(json.loads(sys.stdin.buffer.readline()))
    os.umask(0o022)  # the runner's own user uploads the artifact
    Thread(target=_stop_when_abandoned, daemon=True).start()


def _stop_when_abandoned() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)
