"""Runs the reviewer's commands as the `verify` user, in the copy where `setup` has run, and logs them.

The builder's code runs there too. So all that comes back is text, and the verdict is written by another user.
"""

import contextlib
import os
from collections.abc import Callable
from threading import Event, Lock
from typing import IO, NamedTuple

from action.git import leftovers
from action.git.checkout import Checkout
from action.isolation.process import Dialogue
from action.job import TurnFailed, log
from action.tasks.verify import Prepared
from gates.git import GitError
from gates.protocol.result import CommandRun
from gates.protocol.wording import filled
from gates.text.safe import clip, tail

CALLS = 60
OUTPUT_BYTES = 16_000
TIMED_OUT, REFUSED = 124, 125  # as `timeout` has them
_ENV = {"PYTHONDONTWRITEBYTECODE": "1"}  # Python would trust its cache after a quick edit of the same length


class ToolReply(NamedTuple):
    exit_code: int
    text: str  # with the output in a fence


class Workbench:
    def __init__(self, copy: Prepared, seconds_left: Callable[[], float]) -> None:
        self.copy, self.seconds_left = copy, seconds_left
        self.order, self.ran = copy.turn.order, copy.turn.report.ran
        self._lock, self._over, self._closed = Lock(), Event(), False
        self._snapshot: str | None = None

    def run(self, command: str, reset: bool = False) -> ToolReply:
        """Runs one command at a time. With `reset`, the copy is first put back as it was when the review began."""
        with self._lock:
            self._over = Event()
            if self._closed or len(self.ran) >= CALLS:
                return ToolReply(REFUSED, filled(self.order.wording.run_refused, calls=CALLS))
            try:
                exit_code, output = self._execute(self._checkout(reset), command)
            except (TurnFailed, GitError, OSError, ValueError) as error:
                exit_code, output = REFUSED, f"The command was not run: {error}"
            shown = clip(f"[reset] {command}".strip() if reset else command, 2000)
            self.ran.append(CommandRun(command=shown, exit_code=exit_code, log=tail(output, 500)))
            log(f"The reviewer's run {len(self.ran)} exited with {exit_code}.")
            words = self.order.wording.run_result
            return ToolReply(exit_code, filled(words, number=len(self.ran), exit_code=exit_code, log=output))

    def close(self) -> None:
        """Ends any command that the reviewer did not wait for."""
        self._closed = True
        while not self._lock.acquire(timeout=0.05):
            self._over.set()
        self._lock.release()

    def _checkout(self, reset: bool) -> Checkout:
        if reset and self._snapshot is not None:
            try:
                self._restore(self.copy.checkout)
            except GitError:  # its repository is broken, so it is made again
                self.copy.close()
                self._snapshot = None
        if self._snapshot is None:
            self._snapshot = ""
            with contextlib.suppress(GitError):  # a reset then starts from a new copy
                leftovers.set_aside(self.copy.checkout)
                self._snapshot = self.copy.checkout.git("stash", "create") or self.order.sha
        return self.copy.checkout

    def _restore(self, checkout: Checkout) -> None:
        checkout.move("checkout", "--quiet", "--force", "-B", self.order.branch, self.order.sha)
        checkout.git("clean", "--quiet", "-d", "--force", "--force")
        checkout.git("restore", f"--source={self._snapshot}", "--worktree", ".")

    def _execute(self, checkout: Checkout, command: str) -> tuple[int, str]:
        seconds = max(min(self.order.config.verify_minutes * 60, self.seconds_left() / 2), 0.1)
        end, total = bytearray(), 0

        def keep_the_end(stdin: IO[bytes], stdout: IO[bytes]) -> None:
            nonlocal total
            with stdin, stdout:
                stdin.close()
                while chunk := os.read(stdout.fileno(), 2**16):
                    end[:], total = (end + chunk)[-OUTPUT_BYTES:], total + len(chunk)

        argv = ["bash", "-c", 'exec bash -o pipefail -c "$0" 2>&1', command]
        earlier = len(checkout.account.gate.refused)
        done = checkout.account.run(argv, checkout.path, seconds, Dialogue(keep_the_end, self._over), _ENV)
        output = end.decode(errors="replace").replace("\0", "")
        output += checkout.refusal_note(checkout.account.gate.refused[earlier:])
        if total > len(end):
            output = f"[{total - len(end):,} earlier bytes cut]\n{output}"
        if done.timed_out:
            return TIMED_OUT, f"{output}\n[stopped after {seconds:.0f} seconds]"
        return done.exit_code if done.exit_code >= 0 else 128 - done.exit_code, output
