"""A work tree that an account may write. Every command in it runs as that account."""

import time
from collections.abc import Callable, Sequence

from action.git import lfs
from action.git.bare import QUIET_GIT, WORK_REF, GitError, Store
from action.git.submodules import Submodules
from action.isolation.accounts import Account
from action.isolation.process import Finished
from action.job import TurnFailed
from gates.limits import BUNDLE_BYTES, LOG_CHARS
from gates.protocol.order import Order
from gates.protocol.result import CommandRun
from gates.text.safe import tail

LITTER = ["__pycache__/", "*.pyc", "*.egg-info/", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", "node_modules/"]
_MOVES = ("checkout", "merge", "cherry-pick", "read-tree", "reset")
_NO_HOOKS = ("-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "commit.gpgSign=false")


def _log_tail(done: Finished) -> str:
    return tail(done.output, LOG_CHARS)


class Checkout:
    def __init__(self, store: Store, order: Order, account: Account, extra: Sequence[str] = ()) -> None:
        """`extra` names further commits of the store that the work tree will need."""
        self.order, self.account = order, account
        self.path = account.folder / "repo"
        store.git("init", "--quiet", "--template=", str(self.path))
        refs = [f"{order.sha}:refs/humanize/start", f"{order.base_sha}:refs/humanize/base"]
        refs += [f"{sha}:refs/humanize/{sha}" for sha in extra]
        store.git("-C", str(self.path), "fetch", "--quiet", "--no-auto-gc", "--update-shallow", str(store.path), *refs)
        (self.path / ".git/info").mkdir(exist_ok=True)
        (self.path / ".git/info/exclude").write_text("\n".join(LITTER) + "\n")
        for key, value in (("user.name", order.author.name), ("user.email", order.author.email)):
            store.git("-C", str(self.path), "config", key, value)
        lfs.bring(store, order, self.path / ".git")
        commits = [order.sha, order.target or order.sha, *extra]
        self.submodules = Submodules(store, account.folder / "submodules", order.base_sha, commits)
        account.own(account.folder)
        self.git("checkout", "--quiet", "-B", order.branch, order.sha)

    def raw(self, *args: str) -> bytes:
        done = self.account.run(["git", *_NO_HOOKS, *args], self.path, seconds=600, env=QUIET_GIT)
        if done.exit_code != 0:
            raise GitError(f"git {args[0]}: {tail(done.output, LOG_CHARS)}")
        return done.stdout

    def git(self, *args: str) -> str:
        try:
            return self.raw(*args).decode(errors="replace").strip()
        finally:
            if args[0] in _MOVES:  # git leaves submodules behind, and the next `add` would then undo their move
                self.submodules.follow(self.raw)

    def shell(
        self, commands: Sequence[str], stop_at_failure: bool = False, log: Callable[[Finished], str] = _log_tail
    ) -> list[CommandRun]:
        """Runs `setup` or `verify`. The commands share one time limit."""
        minutes = self.order.config.verify_minutes
        deadline, runs = time.monotonic() + minutes * 60, []
        for command in commands:
            argv = ["bash", "-e", "-o", "pipefail", "-c", command]
            done = self.account.run(argv, self.path, max(deadline - time.monotonic(), 0.1))
            stopped = f"\nStopped after {minutes:g} minutes (`verify_minutes`)." if done.timed_out else ""
            runs.append(CommandRun(command=command, exit_code=done.exit_code, log=log(done) + stopped))
            if done.exit_code != 0 and stop_at_failure:
                break
        return runs

    def commit_leftovers(self, message: str) -> None:
        """Uncommitted work would vanish with the runner."""
        self.git("add", "--all")
        if self.git("diff", "--cached", "--name-only"):
            self.git("commit", "--quiet", "--message", message)

    def discard_leftovers(self) -> None:
        self.git("reset", "--quiet", "--hard")
        self.git("clean", "--quiet", "-d", "--force")

    def ignore_untracked(self) -> None:
        """Keeps what `setup` left behind out of the builder's commits."""
        script = "git ls-files --others --exclude-standard --directory | sed 's|^|/|' >> .git/info/exclude"
        self.account.run(["sh", "-c", script], self.path, seconds=600, env=QUIET_GIT)

    def bundle(self) -> bytes | None:
        """The new commits, on a pipe. None if there are none."""
        known = ("--not", self.order.sha, self.order.base_sha)
        if not self.git("rev-list", "--max-count=1", "HEAD", *known):
            return None
        self.git("update-ref", WORK_REF, "HEAD")
        bundle = self.raw("bundle", "create", "--quiet", "-", WORK_REF, *known)
        if len(bundle) > BUNDLE_BYTES:
            raise TurnFailed("environment", f"The round's commits are over the limit of {BUNDLE_BYTES >> 20} MB.")
        return bundle
