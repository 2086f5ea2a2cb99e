"""A work tree that an account may write. Every command in it runs as that account."""

import contextlib
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence

from action.git import clone, lfs
from action.git.bare import WORK_REF, Store
from action.git.submodules import Submodules
from action.isolation.accounts import Account
from action.isolation.process import Finished
from action.job import TurnFailed
from gates.config.network import allows
from gates.git import QUIET, Git, GitError, Ran, joined
from gates.limits import BUNDLE_BYTES, LOG_CHARS
from gates.protocol.order import Order
from gates.protocol.result import REFUSALS_KEPT, CommandRun
from gates.protocol.wording import filled
from gates.text.safe import tail

SHELL = ("bash", "-e", "-o", "pipefail", "-c")  # for the commands of the config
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
        self.git = Git(self.path, run=self._run_git)
        self.after_each_command: Callable[[], None] = lambda: None
        self.announce: Callable[[str], None] = lambda step: None
        self.place = ""  # for announcements, such as " on the base"
        self.learn_again: Callable[[bool], list[str]] = lambda has_failed: []  # gives more entries for the gate
        self.seed = store.job.seed
        self._origin = store.job.clone_url
        clone.lay_out(store, order, self.path, extra)
        lfs.bring(store, order, self.path / ".git")
        commits = [order.sha, order.target or order.sha, *extra]
        self.submodules = Submodules(store, account.folder / "submodules", order.base_sha, commits)
        account.own(account.folder)
        self.move("checkout", "--quiet", "-B", order.branch, order.sha)
        self._keep_bytes()

    @property
    def oracle_env(self) -> dict[str, str]:
        """What commands get that the agent does not."""
        return {"HUMANIZE_SEED": str(self.seed)}

    def _run_git(self, args: Sequence[str], stdin: bytes) -> Ran:
        done = self.account.run(["git", *_NO_HOOKS, *args], self.path, 600, stdin, QUIET)
        return done.exit_code, done.stdout, done.stderr

    def move(self, *args: str) -> None:
        """Runs a git command that changes the work tree. git leaves submodules behind, so they then follow."""
        try:
            self.git(*args)
        finally:
            self.submodules.follow(self.git)

    def append(self, file: str, lines: Iterable[str]) -> None:
        if text := "".join(f"{line}\n" for line in lines):
            self.account.run(["sh", "-c", 'cat >> "$0"', file], self.path, 60, os.fsencode(text))

    def shell(
        self,
        commands: Sequence[str],
        stop_at_failure: bool = False,
        log: Callable[[Finished], str] = _log_tail,
        step: str = "verify",
        limit: float | None = None,
    ) -> list[CommandRun]:
        """Runs commands of the config, from the key `step`. They share `verify_minutes`, or a `limit` below that."""
        minutes = self.order.config.verify_minutes
        seconds, after = minutes * 60, f"{minutes:g} minutes (`verify_minutes`)"
        if limit and limit < seconds:
            seconds, after = limit, f"{limit:.0f} seconds, which is far longer than it took on the new code"
        runs = []
        with self.account.logged_out():
            for command in commands:
                self.announce(f"`{step}`{self.place}: {command}")
                done, refused, took = self._run_through_the_gate(command, max(seconds, 0.1))
                seconds -= took
                stopped = f"\nStopped after {after}." if done.timed_out else ""
                said = log(done) + stopped + (self.refusal_note(refused) if done.exit_code else "")
                runs.append(CommandRun(command=command, exit_code=done.exit_code, log=said, seconds=took))
                if done.exit_code != 0 and stop_at_failure:
                    break
        return runs

    def refusal_note(self, refused: Sequence[str]) -> str:
        """A line for the end of a command's output, since few programs pass on what the gate told them."""
        hosts = ", ".join(list(dict.fromkeys(refused))[:REFUSALS_KEPT])
        return f"\n{filled(self.order.wording.refused, hosts=hosts)}" if hosts else ""

    def _run_through_the_gate(self, command: str, seconds: float) -> tuple[Finished, list[str], float]:
        """Returns how it ended, what it was refused, and its seconds.

        It runs again if it was refused a host that the default branch turns out to need too.
        """
        gate, began = self.account.gate, time.monotonic()
        earlier = len(gate.refused)
        done = self.account.run([*SHELL, command], self.path, seconds, env=self.oracle_env)
        self.after_each_command()
        refused, took = gate.refused[earlier:], time.monotonic() - began
        if refused:
            gate.entries.update(self.learn_again(done.exit_code != 0))
        if any(allows(gate.entries, each) for each in refused):
            return self._run_through_the_gate(command, seconds)
        return done, refused, took

    @contextlib.contextmanager
    def origin_as_ordered(self) -> Iterator[None]:
        """Has `git pull` see the branches as the order named them. Newer commits would pass for the builder's own."""
        copy = f"url.{self.path / '.git' / clone.ORIGIN}"
        self.git("config", f"{copy}.insteadOf", self._origin)
        self.git("config", f"url.{self._origin}.pushInsteadOf", self._origin)  # a push must not seem to succeed
        try:
            yield
        finally:
            with contextlib.suppress(GitError):
                self.git("config", "--remove-section", copy)

    def unlock(self) -> None:
        """Removes the lock of a git that was ended with its agent."""
        self.account.run(["rm", "-f", ".git/index.lock"], self.path, 60)

    def is_past(self, sha: str) -> bool:
        """Whether `HEAD` is a later commit that reaches `sha`."""
        return bool(self.git("rev-list", "--max-count=1", "--ancestry-path", f"{sha}..HEAD", "--"))

    def go_back_to(self, sha: str) -> None:
        """Puts the branch and the files back at this commit, whatever a command has done to them."""
        self.move("checkout", "--quiet", "--force", "-B", self.order.branch, sha)
        self.git("clean", "--quiet", "-d", "--force", "--force")

    def discard_leftovers(self) -> None:
        self.move("reset", "--quiet", "--hard")
        self.git("clean", "--quiet", "-d", "--force", "--force")  # the second is for nested repositories

    def bundle(self) -> bytes | None:
        """The new commits, on a pipe. None if there are none."""
        known = ("--not", self.order.sha, self.order.base_sha)
        if not self.git("rev-list", "--max-count=1", "HEAD", *known, "--"):
            return None
        self.git("update-ref", WORK_REF, "HEAD")
        bundle = self.git.raw("bundle", "create", "--quiet", "-", WORK_REF, *known)
        if len(bundle) > BUNDLE_BYTES:
            raise TurnFailed("too_large", f"The round's commits are over the limit of {BUNDLE_BYTES >> 20} MB.")
        return bundle

    def _keep_bytes(self) -> None:
        """Turns off git's conversions where they do not fit.

        A file that was committed against its attributes, such as text with CRLF, would always look modified.
        """
        entries = (entry.partition("\t") for entry in self.git.paths("ls-files", "-z", "--eol", "--", *_CONVERTED))
        odd = [path for about, _, path in entries if re.match(r"i/(crlf|mixed|-text)(?!.*=auto)", about)]
        odd += self.git.found("grep", "--cached", "-lzE", r"\$Id:[^$]*\$", "--", ":(attr:ident)").split("\0")[:-1]
        if odd := list(dict.fromkeys(odd)):
            self.append(".git/info/attributes", (f"{pattern(path)} -text -filter -ident" for path in odd))
            listed = joined(odd)
            self.account.run(["xargs", "-0", "rm", "-f", "--"], self.path, 600, listed)
            self.git.raw("checkout-index", "--index", "-z", "--stdin", stdin=listed)
