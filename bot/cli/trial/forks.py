"""Starts a trial's jobs as forks of one process that has their code loaded. Loading it takes longer than most jobs."""

import contextlib
import gc
import json
import os
import runpy
import select
import signal
import site
import socket
import subprocess
import sys
import traceback
from threading import Lock
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from bot.sandbox.runner.runner import Launch


class Forks:
    """A launcher. Each job has a socket, on which it gets its launch and then says its process id and its exit code."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._parent: subprocess.Popen[bytes] | None = None

    def __call__(self, launch: "Launch") -> int:
        ours, theirs = socket.socketpair()
        with ours, ours.makefile("rb", buffering=0) as replies:
            with theirs:
                self._hand_over(theirs)
            ours.sendall(json.dumps([str(launch.run.folder), str(launch.log), launch.env]).encode() + b"\n")
            pid = replies.readline()
            while not select.select([ours], [], [], 0.05)[0]:
                if launch.cancelled.is_set():
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(int(pid), signal.SIGTERM)
                    break
            return int(replies.readline() or 1)

    def close(self) -> None:
        if self._parent:
            self._door.close()
            self._parent.wait()

    def start(self) -> None:
        """Starts the parent of all jobs early, so that their code loads while the loop begins."""
        with self._lock:
            if self._parent is None or self._parent.poll() is not None:
                self._door, inside = socket.socketpair()
                apart = "-P" if site.ENABLE_USER_SITE else "-I"  # `-I` would hide a `pip install --user`
                with inside:
                    argv = [sys.executable, apart, "-m", __name__]
                    self._parent = subprocess.Popen(argv, cwd="/", stdin=inside.fileno(), start_new_session=True)

    def _hand_over(self, link: socket.socket) -> None:
        self.start()
        with self._lock:
            socket.send_fds(self._door, [b"."], [link.fileno()])


def _serve() -> None:
    """Ends when the trial does, however that ends. It has no thread, so it is safe to fork."""
    gc.disable()  # nothing that loads here becomes garbage
    from action import api, deliver, main, work  # noqa: F401
    from gates.text import credentials

    api.tls()
    credentials.mask("")  # compiles the patterns
    gc.freeze()  # so that no job's collector touches, and thereby copies, these pages
    gc.enable()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    door = socket.socket(fileno=sys.stdin.fileno())
    while received := socket.recv_fds(door, 1, 1)[1]:
        with socket.socket(fileno=received[0]) as link:
            if os.fork() == 0:
                _be_the_job(link)


def _be_the_job(link: socket.socket) -> NoReturn:
    exit_code = 1
    try:
        os.setsid()
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        folder, log, env = json.loads(link.makefile("rb").readline())
        output = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644)
        for stream, file in enumerate((os.open(os.devnull, os.O_RDONLY), output, output)):
            os.dup2(file, stream)
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(env)
        sys.argv = ["action", env["HUMANIZE_STEP"]]
        link.sendall(b"%d\n" % os.getpid())
        runpy.run_module("action", run_name="__main__")
    except SystemExit as end:
        exit_code = end.code if isinstance(end.code, int) else 1
    except Exception:
        traceback.print_exc()
    finally:
        with contextlib.suppress(OSError):
            link.sendall(b"%d\n" % exit_code)
        os._exit(exit_code)


if __name__ == "__main__":
    _serve()
