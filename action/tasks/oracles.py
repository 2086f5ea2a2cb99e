"""Runs the oracles on a commit, and reads its metric in turn with that of the commits which it must beat."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, field

from action.isolation.process import Finished
from action.job import TurnFailed, fresh_seed, log
from action.tasks.sealing import sealed
from action.tasks.turn import TurnContext
from action.tasks.verify import BaseOracles, Prepared, failed_setup, fails_on_base, read_metric
from gates.git import GitError
from gates.limits import FEEDBACK_CHARS
from gates.protocol.result import CommandRun
from gates.protocol.samples import BASE, HEAD, Samples, sample
from gates.rules.runnable import could_not_run
from gates.text.safe import clip

PLACES = {"best": " on the best so far", "last": " on the last round's code", BASE: " on the base"}


@dataclass
class Contender:
    """A commit in a copy of its own, in which `setup` and the oracles cannot write what is protected."""

    copy: Prepared
    place: str = ""  # for the log
    is_optional: bool = False  # so trouble with it only puts it out, and does not fail the turn
    runs: list[CommandRun] = field(default_factory=list)
    seconds: float = 0  # of its last reading
    _seal: ExitStack = field(default_factory=ExitStack)
    _broken: Callable[[], list[CommandRun]] | None = None

    @property
    def is_open(self) -> bool:
        return self._broken is not None

    @property
    def has_failed(self) -> bool:
        return any(run.exit_code for run in self.runs)

    def verify(self) -> None:
        """Runs `setup` and `verify`. The protected paths stay sealed until `unseal`."""
        try:
            checkout = self.copy.as_it_is()
            checkout.place = self.place
            self._broken = self._seal.enter_context(sealed(self.copy.turn.store, checkout))
            self.copy.failed = failed_setup(checkout)
            self.runs = (self.copy.failed or checkout.shell(checkout.order.config.verify)) + self._broken()
        except (TurnFailed, GitError) as error:
            if not self.is_optional:
                raise
            log(f"The oracles could not run{self.place}. {error}")
            self.runs = [CommandRun(command="setup", exit_code=1, log=clip(str(error), 1000))]

    def read(self, seed: int) -> float | None:
        """One reading. None once a command has failed, since how fast wrong code is means nothing."""
        if self.has_failed or self._broken is None:
            return None
        run, value = read_metric(self.copy.as_it_is(), seed)
        self.runs = [each for each in self.runs if each.command != run.command] + [run] + self._broken()
        self.seconds = run.seconds
        return None if self.has_failed else value

    def unseal(self) -> None:
        self._seal.close()
        self._broken = None

    def close(self) -> None:
        self.unseal()
        self.copy.close()


class Contest:
    """The commits that one job compares. Each lap has a new seed, so that no run can leave answers for the next."""

    def __init__(self, turn: TurnContext, entrants: Mapping[str, Contender]) -> None:
        self.turn, self.entrants, self.contenders = turn, list(entrants), dict(entrants)
        self.seeds: dict[int, int] = defaultdict(fresh_seed)
        self.seconds_left = turn.order.config.verify_minutes * 60

    def sample(self, head: str) -> dict[str, Samples]:
        """Reads the entrants, beside the order's rivals and the base of `head`."""
        order = self.turn.order
        assert order.config.metric
        rivals = order.rivals | {BASE: self.turn.store.merge_base(order.base_sha, head)}
        with ExitStack() as stack:
            for name, sha in rivals.items():
                rival = Contender(Prepared(self.turn, sha), PLACES[name], is_optional=True)
                self.contenders[name] = stack.enter_context(closing(rival))
            earlier = {name: order.exact.get(sha, []) for name, sha in rivals.items()}
            return sample(order.config.metric, self.read, self.entrants, earlier, self._has_time)

    def read(self, name: str, lap: int) -> float | None:
        contender, began = self.contenders[name], time.monotonic()
        self.open(contender)
        value = contender.read(self.seeds[lap])
        if lap:  # with any `setup` that had to run again
            contender.seconds = time.monotonic() - began
        self.seconds_left -= contender.seconds
        return value

    def open(self, contender: Contender) -> None:
        """Has `verify` run in the commit's copy. With no isolation, only one copy in which `setup` ran may be open."""
        if contender.is_open or contender.has_failed:
            return
        for other in self.contenders.values():
            if other.is_open and other.copy.needs_room:
                other.close()
        contender.verify()

    def _has_time(self, names: list[str]) -> bool:
        return sum(self.contenders[name].seconds for name in names) <= self.seconds_left


def judge(turn: TurnContext, copy: Prepared, measures: bool = True) -> None:
    """Runs `setup`, `verify` and `metric` in the copy, and reports how they fared."""
    head = Contender(copy)
    head.verify()
    if measures and turn.order.config.metric and not head.has_failed:
        contest = Contest(turn, {HEAD: head})
        turn.report.samples = contest.sample(copy.sha or turn.order.sha)
        if not head.is_open:  # what follows may need what the metric's command leaves behind
            contest.read(HEAD, 0)
    head.unseal()
    turn.report.verify = head.runs


def consult(turn: TurnContext, copy: Prepared) -> None:
    """Runs every oracle before a review, and finds out whether a command that fails does so on the base too."""
    config, report = turn.order.config, turn.report
    report.verify, report.verified_before = [], turn.order.verified
    if turn.order.verified or not (config.verify or config.metric or config.feedback):
        return
    judge(turn, copy)
    if copy.failed:
        return
    report.feedback = copy.as_it_is().shell(config.feedback, log=_both_ends, step="feedback")
    if any(could_not_run(run) or run.command not in turn.order.baseline for run in report.failed_commands):
        copy.make_room()
    note_base_failures(turn, report.failed_commands)


def note_base_failures(turn: TurnContext, failed: list[CommandRun]) -> None:
    base = BaseOracles(turn)
    for run in failed:
        run.fails_on_base = fails_on_base(run, base)
        run.base_print = base.print_of(run.command)


def _both_ends(done: Finished) -> str:
    """The output's start and end. A profiler puts what matters first, and a failure puts it last."""
    output, last = done.output, FEEDBACK_CHARS // 4
    return (
        output if len(output) <= FEEDBACK_CHARS else f"{clip(output[:-last], FEEDBACK_CHARS - last)}\n{output[-last:]}"
    )
