"""`init --check`: runs `setup` and `verify` once, in a copy of the last commit."""

import re
import subprocess
import tempfile
from typing import Literal, NamedTuple

from bot.cli.common import CannotStart
from bot.cli.project import Project
from bot.templates.terminal import words
from gates.config.keys import CONFIG_PATH
from gates.config.read import ConfigError, read_config

_NO_TEST = re.compile(
    r"running 0 tests|\[no test files\]|no tests? (?:were |files )?(?:found|ran|to run)|Ran 0 tests"
    r"|\b0 (?:examples|passing)\b|Tests run: 0\b|\btests 0\b|:test NO-SOURCE",
    re.IGNORECASE,
)
_A_TEST = re.compile(r"running [1-9]\d* tests?|(?m:^ok\s+\S+\s+\S+$)|\b[1-9]\d* passed|Tests run: [1-9]")


class Checked(NamedTuple):
    command: str
    outcome: Literal["passed", "failed", "no_test"]
    log: str


def ran_no_test(log: str) -> bool:
    """Whether no test ran, by the words of the common runners. One package with no tests says nothing of the others."""
    return bool(_NO_TEST.search(log)) and not _A_TEST.search(log)


def check(project: Project) -> list[Checked]:
    try:
        config = read_config((project.top / CONFIG_PATH).read_text(encoding="utf-8-sig"))
    except ConfigError as error:
        raise CannotStart(words("try.bad_config", file=CONFIG_PATH, problems=error.problems)) from error
    results: list[Checked] = []
    with tempfile.TemporaryDirectory(prefix="humanize-check-") as copy:
        project.ask("clone", "--quiet", ".", copy)
        for command in config.setup + config.verify:
            argv = ["bash", "-ec", command]
            done = subprocess.run(argv, cwd=copy, stdin=subprocess.DEVNULL, capture_output=True)
            log, is_setup = (done.stdout + done.stderr).decode(errors="replace"), len(results) < len(config.setup)
            empty = not is_setup and ran_no_test(log)
            results.append(Checked(command, "no_test" if empty else "failed" if done.returncode else "passed", log))
            if is_setup and done.returncode:
                break
    return results
