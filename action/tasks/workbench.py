"""Runs the reviewer's commands as the `verify` user, in the copy where `setup` has run, and logs them.

The builder's code runs there too. So all that comes back is text, and the verdict is written by another user.
"""

import os
import time
from collections.abc import Callable
from threading import Event, Lock
from typing import IO, NamedTuple

from action.git.checkout import Checkout
from action.isolation.process import Dialogue
from action.job import TurnFailed, log
from action.tasks.verify import Prepared
from gates.git import GitError
from gates.protocol.evidence import COMMAND_CHARS, NOT_RUN, TIMED_OUT
from gates.protocol.result import CommandRun
from gates.protocol.wording import filled
from gates.text.safe import clip, tail

CALLS = 60
OUTPUT_BYTES = 16_000
_ENV = {"PYTHONDONTWRITEBYTECODE": "1"}  # Python would trust its cache after a quick edit of the same length


class ToolReply(NamedTuple):
    exit_code: int
    text: str  # with the output in a fence


class ToolRun(NamedTuple):
    command: str
    exit_code: int
    seconds: float


class Workbench:
    def __init__(self, copy: Prepared, seconds_left: Callable[[], float]) -> None:
        turn = copy.turn
        self.copy, self.seconds_left = copy, seconds_left
        self.base = Prepared(turn, turn.store.merge_base(turn.order.base_sha, turn.order.sha))
        self.order, self.ran = turn.order, turn.report.ran
        self.runs: list[ToolRun] = []
        self._lock, self._over, self._closed = Lock(), Event(), False

    def run(self, command: str, reset: bool = False, on_base: bool = False) -> ToolReply:
        """Runs one command at a time. With `reset`, the copy is first put back as it was when the review began."""
        with self._lock:
            self._over = Event()
            if self._closed or len(self.ran) >= CALLS:
                return ToolReply(NOT_RUN, filled(self.order.wording.run_refused, calls=CALLS))
            run, output = self._run(command, reset, on_base)
            self.runs.append(run)
            shown = "# on the base\n" * on_base + "# after a reset\n" * reset + clip(command.strip(), COMMAND_CHARS)
            self.ran.append(CommandRun(command=shown, exit_code=run.exit_code, log=tail(output, 500)))
            log(f"The reviewer's run {len(self.ran)} exited with {run.exit_code}.")
            words = self.order.wording.run_result
            return ToolReply(run.exit_code, filled(words, number=len(self.ran), exit_code=run.exit_code, log=output))

    def close(self) -> None:
        """Ends any command that the reviewer did not wait for, and the base's copy."""
        self._closed = True
        while not self._lock.acquire(timeout=0.05):
            self._over.set()
        self._lock.release()
        self.base.close()

    def _run(self, command: str, reset: bool, on_base: bool) -> tuple[ToolRun, str]:
        copy, other = (self.base, self.copy) if on_base else (self.copy, self.base)
        try:
            other.make_room()
            checkout = copy.reset() if reset else copy.checkout
            seconds = max(min(self.order.config.verify_minutes * 60, self.seconds_left() / 2), 0.1)
            began = time.monotonic()
            exit_code, output = execute(checkout, command, seconds, self._over)
        except (TurnFailed, GitError, OSError, ValueError) as error:
            return ToolRun(command, NOT_RUN, 0), f"The command was not run: {error}"
        return ToolRun(command, exit_code, time.monotonic() - began), output


def execute(checkout: Checkout, command: str, seconds: float, over: Event | None = None) -> tuple[int, str]:
    """Runs a reviewer's command, and returns its exit code and the end of its output. Setting `over` ends it."""
    end, total = bytearray(), 0

    def keep_the_end(stdin: IO[bytes], stdout: IO[bytes]) -> None:
        nonlocal total
        with stdin, stdout:
            stdin.close()
            while chunk := os.read(stdout.fileno(), 2**16):
                end[:], total = (end + chunk)[-OUTPUT_BYTES:], total + len(chunk)

    argv = ["bash", "-c", 'exec bash -o pipefail -c "$0" 2>&1', command]
    earlier = len(checkout.account.gate.refused)
    with checkout.account.logged_out():
        dialogue = Dialogue(keep_the_end, over or Event())
        done = checkout.account.run(argv, checkout.path, seconds, dialogue, _ENV | checkout.oracle_env)
    output = end.decode(errors="replace").replace("\0", "")
    output += checkout.refusal_note(checkout.account.gate.refused[earlier:])
    if total > len(end):
        output = f"[{total - len(end):,} earlier bytes cut]\n{output}"
    if done.timed_out:
        return TIMED_OUT, f"{output}\n[stopped after {seconds:.0f} seconds]"
    return done.exit_code if done.exit_code >= 0 else 128 - done.exit_code, output
