"""Which failures of `verify` halt the loop as the environment's, given what the plan says."""

import pytest

from gates.protocol.result import CommandRun
from gates.rules.runnable import never_runs, planned_scripts

NO_FILE = "No such file or directory"
MAKE_ENDS = "make: *** [Makefile:2: test] Error"


@pytest.mark.parametrize(
    ("command", "exit_code", "log", "plan"),
    [
        ("./scripts/check.sh", 127, f"bash: line 1: ./scripts/check.sh: {NO_FILE}", "Add scripts/check.sh."),
        ("./check", 127, f"bash: line 1: ./check: {NO_FILE}", "Add `./check`."),
        ("bash check.sh", 127, f"bash: check.sh: {NO_FILE}", "Add `check.sh`."),
        ("sh check.sh", 2, "sh: 0: cannot open check.sh: No such file", "Add `check.sh`."),
        ("python3 t/all.py", 2, f"python3: can't open file '/x/repo/t/all.py': [Errno 2] {NO_FILE}", "Add t/all.py"),
        ("python -m calc.check", 1, "/usr/bin/python: No module named calc.check", "Add `calc/check.py`."),
        ("npm run e2e", 1, 'npm error Missing script: "e2e"', "Add a script `e2e`."),
        ("make check", 2, "make: *** No rule to make target 'check'.  Stop.", "`make check` passes."),
        ("make test", 2, f"./calc.py 1\nmake: ./calc.py: {NO_FILE}\n{MAKE_ENDS} 127", "Add `calc.py`."),
        ("make test", 2, f"bin/calc | wc\n/bin/sh: 1: bin/calc: not found\n{MAKE_ENDS} 127", "Add bin/calc."),
        ("make test", 2, f"python -m calc\npython: No module named calc\n{MAKE_ENDS} 1", "Add `src/calc.py`."),
        ("sh cli.sh", 2, f"Testing\npython3: can't open file '/x/repo/calc.py': {NO_FILE}", "Add calc.py."),
        ("make -C a t", 2, "make: Entering directory 'a'\nmake: *** No rule to make target 'a'.  Stop.", "Add ./a"),
        ("cd web/ui && make", 1, f"bash: line 1: cd: web/ui: {NO_FILE}", "Put it in web/ui."),
    ],
)
def test_a_missing_script_blocks_unless_the_plan_names_it(command, exit_code, log, plan):
    run = CommandRun(command=command, exit_code=exit_code, log=log)

    assert never_runs(run, run, planned_scripts([command], "Add a sum."))
    assert not never_runs(run, run, planned_scripts([command], plan))


@pytest.mark.parametrize(
    ("command", "exit_code", "log"),
    [
        ("pytest tests/test_sum.py", 127, "bash: line 1: pytest: command not found"),
        ("python -m pytest tests/test_sum.py", 1, "/usr/bin/python: No module named pytest"),
        (".venv/bin/pytest", 127, f"bash: line 1: .venv/bin/pytest: {NO_FILE}"),
        ("./check.sh", 127, "./check.sh: line 2: pytest: command not found"),
        (
            "make test",
            2,
            "pytest -q\nmake: pytest: No such file or directory\nmake: *** [Makefile:2: test] Error 127\n",
        ),
        ("make test", 2, "sh: 1: go: not found\nmake[1]: *** [a/Makefile:2: t] Error 127\nmake: *** [test] Error 2"),
        ("make test", 2, "python -m pytest\npython: No module named pytest\nmake: *** [Makefile:2: test] Error 1"),
        ("make lint", 2, "git diff origin/trunk\nfatal: bad revision\nmake: *** [Makefile:2: lint] Error 128"),
        ("sh check.sh", 1, "Testing\n/usr/bin/python3: No module named pytest\n"),
        ("bash check.sh", 1, f"check.sh: line 2: .venv/bin/activate: {NO_FILE}"),
    ],
)
def test_a_missing_tool_blocks_whatever_the_plan_says(command, exit_code, log):
    run = CommandRun(command=command, exit_code=exit_code, log=log)

    assert never_runs(run, run, planned_scripts([command], f"`{command}` passes, with `pytest`."))


@pytest.mark.parametrize(
    "log",
    [
        "make: *** No rule to make target 'sum.c', needed by 'sum.o'.  Stop.",
        f"test_sum ... FAIL\nbash: line 1: ./sum: {NO_FILE}",
        "make: [Makefile:2: lint] Error 127 (ignored)\n1 failed\nmake: *** [Makefile:3: check] Error 1",
        f"check.sh: line 1: .env: {NO_FILE}\nFAIL: test_sum",
        f"make: cc2: {NO_FILE}\nFAIL: test_sum\n{MAKE_ENDS} 1",
        "ModuleNotFoundError: No module named 'calc'\nmake: *** [Makefile:3: check] Error 1",
    ],
)
def test_a_command_that_ran_and_failed_does_not_block(log):
    run = CommandRun(command="make check", exit_code=2, log=log)

    assert not never_runs(run, run, [])


def test_a_tool_is_the_same_in_each_copy_of_the_repository():
    logs = (f"make: /tmp/{copy}/repo/.venv/bin/pytest: {NO_FILE}\n{MAKE_ENDS} 127" for copy in ("one", "other"))

    assert never_runs(*(CommandRun(command="make test", exit_code=2, log=log) for log in logs), [])
