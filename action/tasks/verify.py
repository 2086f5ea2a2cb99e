"""The copies in which `setup`, `verify` and `metric` run, and how the base fares under those commands."""

from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from action.git import leftovers
from action.git.checkout import Checkout
from action.isolation.process import Finished
from action.job import TurnFailed
from action.tasks.sealing import sealed
from action.tasks.turn import TurnContext
from gates.config.metric import read_number
from gates.config.network import allows
from gates.git import GitError
from gates.limits import LOG_CHARS
from gates.protocol.result import REFUSALS_KEPT, CommandRun
from gates.protocol.wording import filled
from gates.rules.runnable import could_not_run, never_runs
from gates.text.fingerprint import fingerprint
from gates.text.safe import tail

NO_NUMBER = (
    "\nThe last line that `metric.run` prints must hold one number, and no other."
    " Write it as `90.5`: forms such as `1m30s`, `1_000` and `0,5` are not read."
)


@dataclass
class OracleRuns:
    runs: list[CommandRun] = field(default_factory=list)
    metric: float | None = None  # None unless `verify` passed too: how fast wrong code is means nothing


class BaseOracles:
    """Runs the oracles on the base: once, and only when a command fails or the builder needs its number."""

    def __init__(self, turn: TurnContext) -> None:
        self.turn, self.has_run = turn, False

    def fails(self, command: str) -> bool:
        known = self.turn.order.baseline.get(command)
        return any(run.command == command and run.exit_code for run in self.outcome.runs) if known is None else known

    def print_of(self, command: str) -> str:
        """The fingerprint of the command's failure, if the base has been run."""
        runs = self.outcome.runs if self.has_run else []
        return next((fingerprint(run.log) for run in runs if run.command == command and run.exit_code), "")

    @cached_property
    def outcome(self) -> OracleRuns:
        order, self.has_run = self.turn.order, True
        sha = self.turn.store.merge_base(order.base_sha, order.sha)
        with self.turn.checkout("verify", sha=sha) as checkout, sealed(self.turn.store, checkout):
            return OracleRuns() if failed_setup(checkout) else _judge(checkout)


class Prepared:
    """The copy where `setup` has run, made when first needed. The builder's code runs here, and no agent does."""

    def __init__(self, turn: TurnContext, sha: str | None = None) -> None:
        """A copy of `sha`, or of the order's commit."""
        self.turn, self.sha = turn, sha
        self.failed: list[CommandRun] = []  # of `setup`
        self._stack = ExitStack()
        self._checkout: Checkout | None = None
        self._snapshot: str | None = None  # what a reset goes back to; empty if git could not make one

    @classmethod
    def of(cls, turn: TurnContext, checkout: Checkout) -> Self:
        """Takes over a checkout, at the commit where it stands. It is for the caller to run `setup` there."""
        copy = cls(turn, checkout.git("rev-parse", "HEAD"))
        copy._checkout = checkout
        return copy

    @property
    def checkout(self) -> Checkout:
        if self._checkout is None:
            self.failed = failed_setup(self.as_it_is())
        checkout = self.as_it_is()
        if self._snapshot is None:
            self._snapshot = ""
            with suppress(GitError):
                leftovers.set_aside(checkout)
                self._snapshot = checkout.git("stash", "create") or self.sha or self.turn.order.sha
        return checkout

    def as_it_is(self) -> Checkout:
        """The copy. If this makes it, it is for the caller to run `setup` there."""
        if self._checkout is None:
            self._checkout = self._stack.enter_context(self.turn.checkout("verify", sha=self.sha))
        return self._checkout

    def reset(self) -> Checkout:
        """The copy, with its files as they were when it was first used."""
        if self._checkout and self._snapshot is not None:
            try:
                self._checkout.go_back_to(self.sha or self.turn.order.sha)
                self._checkout.git("restore", f"--source={self._snapshot}", "--worktree", ".")
            except GitError:  # its repository is broken, so it is made again
                self.close()
        return self.checkout

    def working(self) -> Checkout:
        """The reset copy. It raises if `setup` failed there, since a command would then show nothing."""
        checkout = self.reset()
        if self.failed:
            raise TurnFailed("setup", filled(self.turn.order.wording.setup_failed, **dict(self.failed[0])))
        return checkout

    @property
    def needs_room(self) -> bool:
        """Whether no isolation keeps its installs and servers apart from another copy's."""
        return bool(self.turn.order.config.setup) and not self.turn.job.is_isolated

    def make_room(self) -> None:
        """Closes the copy before another's `setup` runs, if they would clash."""
        if self.needs_room:
            self.close()

    def close(self) -> None:
        self._stack.close()
        self._checkout = self._snapshot = None


def fails_on_base(run: CommandRun, base: BaseOracles) -> bool:
    if not could_not_run(run):
        return base.fails(run.command)
    there = next((each for each in base.outcome.runs if each.command == run.command), None)
    if there is None or not could_not_run(there):
        return False
    if not never_runs(run, there, base.turn.order.planned_scripts):
        return base.fails(run.command)
    raise TurnFailed(
        "setup",
        f"`{run.command}` cannot run, here or on the base, so it says nothing about the work. "
        f"Mend the command, or have `setup` install what it needs. It exited with {run.exit_code}:\n{run.log}",
    )


def failed_setup(checkout: Checkout) -> list[CommandRun]:
    """Runs `setup`. If it fails for want of a host, the turn does, unless a maintainer was asked about that host."""
    order, gate, earlier = checkout.order, checkout.account.gate, len(checkout.account.gate.refused)
    failed = [run for run in checkout.shell(order.config.setup, stop_at_failure=True, step="setup") if run.exit_code]
    refused = gate.refused[earlier:][:REFUSALS_KEPT]
    if failed and not all(allows([*gate.entries, *order.left_closed], each) for each in refused):
        raise TurnFailed("network", filled(order.wording.setup_failed, **dict(failed[0])))
    return failed


def _judge(checkout: Checkout) -> OracleRuns:
    config = checkout.order.config
    outcome = OracleRuns(checkout.shell(config.verify))
    if config.metric and not any(run.exit_code for run in outcome.runs):
        run, outcome.metric = read_metric(checkout, checkout.seed)
        outcome.runs.append(run)
    return outcome


def read_metric(checkout: Checkout, seed: int) -> tuple[CommandRun, float | None]:
    """Runs the metric's command once. One that prints no number has failed."""
    assert checkout.order.config.metric
    checkout.seed = seed
    [run] = checkout.shell([checkout.order.config.metric.run], log=_printed, step="metric")
    value = None if run.exit_code else read_number(run.log)
    if value is None and not run.exit_code:
        run.exit_code, run.log = 1, run.log + NO_NUMBER
    return run, value


def _printed(done: Finished) -> str:
    """The end of what the metric's command printed. A warning on stderr must not be taken for the number."""
    return tail(done.output if done.exit_code else done.stdout.decode(errors="replace"), LOG_CHARS)
