"""A work tree that an account may write. Every command in it runs as that account."""

import contextlib
import os
import re
import time
from collections.abc import Callable, Iterable, Sequence

from action.git import clone, lfs, objects
from action.git.bare import QUIET_GIT, WORK_REF, GitError, Store
from action.git.submodules import Submodules
from action.isolation.accounts import Account
from action.isolation.process import Finished
from action.job import TurnFailed
from gates.limits import BUNDLE_BYTES, LOG_CHARS
from gates.protocol.order import Order
from gates.protocol.result import CommandRun
from gates.text.safe import tail

_MOVES = ("checkout", "merge", "cherry-pick", "read-tree", "reset")
_NO_HOOKS = ("-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "commit.gpgSign=false")
_CONVERTED = [
    f":(attr:{attribute})" for attribute in ("text", "crlf", "crlf=input", "eol=lf", "eol=crlf", "filter=lfs")
]


def pattern(path: str) -> str:
    """Matches that one path, in a file of excludes or attributes."""
    return "/" + re.sub(r"[ \t\r\n]", "[[:space:]]", re.sub(r"[][*?\\]", r"\\\g<0>", path))


def _log_tail(done: Finished) -> str:
    return tail(done.output, LOG_CHARS)


class Checkout:
    def __init__(self, store: Store, order: Order, account: Account, extra: Sequence[str] = ()) -> None:
        """`extra` names further commits of the store that the work tree will need."""
        self.order, self.account = order, account
        self.path = account.folder / "repo"
        self.after_each_command: Callable[[], None] = lambda: None
        clone.lay_out(store, order, self.path, extra)
        lfs.bring(store, order, self.path / ".git")
        commits = [order.sha, order.target or order.sha, *extra]
        self.submodules = Submodules(store, account.folder / "submodules", order.base_sha, commits)
        account.own(account.folder)
        objects.share(store.path, self.path / ".git")  # after `own`, so that they stay the supervisor's
        self.git("checkout", "--quiet", "-B", order.branch, order.sha)
        self._keep_bytes()

    def raw(self, *args: str, stdin: bytes = b"") -> bytes:
        done = self.account.run(["git", *_NO_HOOKS, *args], self.path, 600, stdin, QUIET_GIT)
        if done.exit_code != 0:
            raise GitError(f"git {args[0]}: {tail(done.output, LOG_CHARS)}")
        return done.stdout

    def git(self, *args: str) -> str:
        try:
            return self.raw(*args).decode(errors="replace").strip()
        finally:
            if args[0] in _MOVES:  # git leaves submodules behind, and the next `add` would then undo their move
                self.submodules.follow(self.raw)

    def names(self, *args: str) -> list[str]:
        """The fields of output that NULs divide, with every byte kept."""
        return os.fsdecode(self.raw(*args)).split("\0")[:-1]

    def append(self, file: str, lines: Iterable[str]) -> None:
        if text := "".join(f"{line}\n" for line in lines):
            self.account.run(["sh", "-c", 'cat >> "$0"', file], self.path, 60, os.fsencode(text))

    def shell(
        self, commands: Sequence[str], stop_at_failure: bool = False, log: Callable[[Finished], str] = _log_tail
    ) -> list[CommandRun]:
        """Runs `setup` or `verify`. The commands share one time limit."""
        minutes = self.order.config.verify_minutes
        deadline, runs = time.monotonic() + minutes * 60, []
        for command in commands:
            argv = ["bash", "-e", "-o", "pipefail", "-c", command]
            done = self.account.run(argv, self.path, max(deadline - time.monotonic(), 0.1))
            self.after_each_command()
            stopped = f"\nStopped after {minutes:g} minutes (`verify_minutes`)." if done.timed_out else ""
            runs.append(CommandRun(command=command, exit_code=done.exit_code, log=log(done) + stopped))
            if done.exit_code != 0 and stop_at_failure:
                break
        return runs

    def discard_leftovers(self) -> None:
        self.git("reset", "--quiet", "--hard")
        self.git("clean", "--quiet", "-d", "--force", "--force")  # the second is for nested repositories

    def bundle(self) -> bytes | None:
        """The new commits, on a pipe. None if there are none."""
        known = ("--not", self.order.sha, self.order.base_sha)
        if not self.git("rev-list", "--max-count=1", "HEAD", *known, "--"):
            return None
        self.git("update-ref", WORK_REF, "HEAD")
        bundle = self.raw("bundle", "create", "--quiet", "-", WORK_REF, *known)
        if len(bundle) > BUNDLE_BYTES:
            raise TurnFailed("too_large", f"The round's commits are over the limit of {BUNDLE_BYTES >> 20} MB.")
        return bundle

    def _keep_bytes(self) -> None:
        """Turns off git's conversions where they do not fit.

        A file that was committed against its attributes, such as text with CRLF, would always look modified.
        """
        entries = (entry.partition("\t") for entry in self.names("ls-files", "-z", "--eol", "--", *_CONVERTED))
        odd = [path for about, _, path in entries if re.match(r"i/(crlf|mixed|-text)(?!.*=auto)", about)]
        with contextlib.suppress(GitError):  # it exits with 1 if no file holds an expanded `$Id$`
            odd += self.names("grep", "--cached", "-lzE", r"\$Id:[^$]*\$", "--", ":(attr:ident)")
        if odd := list(dict.fromkeys(odd)):
            self.append(".git/info/attributes", (f"{pattern(path)} -text -filter -ident" for path in odd))
            listed = os.fsencode("\0".join(odd))
            self.account.run(["xargs", "-0", "rm", "-f", "--"], self.path, 600, listed)
            self.raw("checkout-index", "--index", "-z", "--stdin", stdin=listed)
