"""`init --check`: runs `setup` and `verify` once, as a job does, in a copy of the last commit."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple

from action.isolation.accounts import Grant
from action.isolation.process import Finished
from bot.cli.common import CannotStart
from bot.cli.eval import copies
from bot.cli.project import Project
from bot.cli.trial.machine import LocalMachine, as_a_job_runs
from bot.templates.terminal import words
from gates.config.keys import CONFIG_PATH
from gates.config.network import OPEN
from gates.config.read import ConfigError, read_config

_NO_TEST = re.compile(
    r"running 0 tests|\[no test files\]|no tests? (?:were |files |is )?(?:found|ran|to run|executed|available)"
    r"|:test NO-SOURCE",
    re.IGNORECASE,
)
_A_TEST = re.compile(r"running [1-9]\d* tests?|(?m:^ok\s+\S+\s+\S+$)")
# How the common runners say how many tests ran. A line counts once, and a monorepo's tools put a name before it.
_COUNT = re.compile(
    r"Tests run: (\d+), Failures: \d+, Errors: \d+, Skipped: \d+\s*$"
    r"|\bPassed: +(\d+),|\bTests: (\d+), Assertions|tests failed out of (\d+)"
    r"|\bRan (\d+) tests?|(?:^|: )\W*tests (\d+)\s*$"
    r"|\b(?:(\d+) doctests?, )?(\d+) (?:passed|passing|examples?,|(?:doc)?tests?, \d+ (?:failure|assertion)|runs,)"
)
_COUNTS_FILES = re.compile(r"\b(?:Test Suites|Test Files|Snapshots)\b")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


class Checked(NamedTuple):
    command: str
    outcome: Literal["passed", "failed", "no_test"]
    log: str
    tests: int | None = None  # None for `setup`, and 0 where the output does not say


def ran_no_test(log: str) -> bool:
    """Whether no test ran, by the words of the common runners. One package with no tests says nothing of the others."""
    if any(counts := _counts(log)) or _A_TEST.search(log):
        return False
    return bool(counts or _NO_TEST.search(log))


def count_tests(log: str) -> int:
    return sum(_counts(log))


def _counts(log: str) -> list[int]:
    found = (_COUNT.search(line) for line in _COLOUR.sub("", log).splitlines() if not _COUNTS_FILES.search(line))
    return [int(number) for each in found if each for number in each.groups() if number]


def check(project: Project) -> tuple[list[Checked], bool]:
    """How each command fared, and whether they were isolated. They are the user's own, so they run in any case."""
    try:
        config = read_config((project.top / CONFIG_PATH).read_text(encoding="utf-8-sig"))
    except ConfigError as error:
        raise CannotStart(words("try.bad_config", file=CONFIG_PATH, problems=error.problems)) from error
    machine = LocalMachine.at(project.top, no_isolation=False, read_only=None)
    machine = replace(machine, isolates=not machine.obstacle())
    with copies.borrowed(project) as copy:
        objects = copies.check_out(project, copy, project.commit("HEAD"))
        with machine.account(Grant(config.env, [*config.network, OPEN], folders=objects)) as user:
            run = partial(as_a_job_runs, user, copy.top.rename(user.folder / "repo"), config.verify_minutes)
            return list(_checked(run(config.setup), run(config.verify))), machine.isolates


def _checked(setup: Iterator[tuple[str, Finished]], verify: Iterator[tuple[str, Finished]]) -> Iterator[Checked]:
    for command, done in setup:
        yield Checked(command, "failed" if done.exit_code else "passed", _log(done))
        if done.exit_code:
            return
    for command, done in verify:
        log = _log(done)
        yield Checked(
            command, "no_test" if ran_no_test(log) else "failed" if done.exit_code else "passed", log, count_tests(log)
        )


def _log(done: Finished) -> str:
    return done.output + (f"\n{words('init.too_slow')}" if done.timed_out else "")
