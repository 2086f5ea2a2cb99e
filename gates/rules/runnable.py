"""Tells a `verify` that fails from one that cannot run, and both from one whose script is still to be written."""

import re
from collections.abc import Iterator, Sequence

from gates.protocol.result import CommandRun

PLANNED_FILES = 200
_NO_SCRIPT = re.compile(
    r"(?:ba|da|z)?sh: (?:line )?(?:\d+: )?(?:cannot open |cd: )?(\S+): No such file"
    r"|\S*python[\d.]*: (?:can't open file '(.+?)'|No module named (\S+))"
    r'|npm \S+ Missing script: "?([^"\s]+)'
    r"|g?make(?:\[\d+\])?: \*\*\* No rule to make target ['`]([^']+)'\. +Stop"
)
_NO_PROGRAM = re.compile(r"\S+: (?:line )?(?:\d+: )?(\S*/\S+): (?:No such file|not found)")
_CHECKOUT = re.compile(r"^/.*?/repo/")  # each copy has a folder of its own
_MAKE_ENDS = re.compile(r"g?make(?:\[\d+\])?: (?:\*\*\* \[.*\] Error (\d{1,3})|Leaving directory .*)")
_PATH = re.compile(r"(?<![\w./$~-])(?:\./)?([\w.-]+(?:/[\w.-]+)+|[\w-]+\.\w+|(?<=\./)[\w-]+)")
_TARGET = re.compile(r"\b(?:make|npm(?: run)?) +(\w[\w:.-]*)")
_MODULE = re.compile(r" -m +([\w.]+)")
_INSTALLED = re.compile(r"(.*/)?(\.?venv|\.?env|\.tox|node_modules)/.*")  # `setup` makes these, and no builder does


def could_not_run(run: CommandRun) -> bool:
    """The shell found no such program, or the program no such module, script or revision. That judges no code."""
    exit_code, log = _without_make(run)
    return exit_code in (126, 127) or (exit_code == 128 and "fatal: " in log) or bool(_missing_script(run))


def never_runs(here: CommandRun, on_base: CommandRun, planned: Sequence[str]) -> bool:
    """Whether the command can run neither here nor on the base.

    Not if the base only lacks a script that the branch has added, or that the plan is to add.
    """
    if not (could_not_run(here) and could_not_run(on_base)):
        return False
    script = _missing_script(on_base)
    is_planned = any(f"/{script}".endswith(f"/{name}") for name in planned)
    return not (script and (is_planned or script != _missing_script(here)))


def planned_scripts(commands: Sequence[str], plan: str) -> list[str]:
    """The repository's own files, modules and targets that the plan speaks of, and that these commands may use.

    What a Makefile or a script runs cannot be seen from here, so any file that the plan names may be among them.
    """
    used = {name for command in commands for name, spellings in _scripts(command) if _says(plan, spellings)}
    files = list(dict.fromkeys(_paths(plan)))[:PLANNED_FILES] if commands else []
    modules = [file.removeprefix("src/")[:-3].replace("/", ".") for file in files if file.endswith(".py")]
    return sorted({*used, *files, *modules})


def _paths(text: str) -> Iterator[str]:
    return (path.rstrip(".") for path in _PATH.findall(text) if not _INSTALLED.fullmatch(path))


def _scripts(command: str) -> Iterator[tuple[str, list[str]]]:
    yield from ((path, [path]) for path in _paths(command))
    yield from ((found[1], [found[0], f"`{found[1]}`"]) for found in _TARGET.finditer(command))
    yield from ((module, [module.replace(".", "/") + ".py"]) for module in _MODULE.findall(command))


def _says(plan: str, spellings: list[str]) -> bool:
    return any(re.search(rf"(?<![\w-]){re.escape(each)}(?![\w-])", plan) for each in spellings if each in plan)


def _missing_script(run: CommandRun) -> str:
    """The missing script that the output's first line names, or the one at which a wrapper gave up.

    Anywhere else, it would be a test that says so.
    """
    exit_code, log = _without_make(run)
    last = log.rpartition("\n")[2]
    found = _NO_SCRIPT.match(last if re.match(r"g?make|\S*python[\d.]*: ", last) else log)
    if (program := _NO_PROGRAM.match(last)) and (exit_code == 127 or _INSTALLED.fullmatch(program[1])):
        found = found or program
    return _CHECKOUT.sub("", found[found.lastindex or 0]) if found and exit_code else ""


def _without_make(run: CommandRun) -> tuple[int, str]:
    """The exit code and the output of the step that failed. make itself exits with 2, whatever the cause."""
    exit_code, lines = run.exit_code, run.log.rstrip().split("\n")
    while run.exit_code and lines and (closing := _MAKE_ENDS.fullmatch(lines[-1])):
        exit_code = int(closing[1] or exit_code)
        lines.pop()
    return exit_code, "\n".join(lines)
