"""Suggests `setup` and `verify`: what the repository's own CI runs, or else what its files point to."""

import json
import re
import shlex
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from bot.cli.init import ci

Commands = tuple[list[str], list[str]]  # setup, verify

_NODE_INSTALLS = {
    **dict.fromkeys(("bun.lock", "bun.lockb"), ("npx --yes bun install --frozen-lockfile", "npx --yes bun run test")),
    "pnpm-lock.yaml": ("npx --yes pnpm install --frozen-lockfile", "npx --yes pnpm test"),
    "yarn.lock": ("npx --yes yarn install --frozen-lockfile", "npx --yes yarn test"),
    "package-lock.json": ("npm ci", "npm test"),
    "package.json": ("npm install --no-package-lock", "npm test"),
}
_BY_FILE: dict[str, tuple[str, Commands]] = {
    "go.mod": ("go", (["go mod download"], ["go test ./..."])),
    "gradlew": ("./gradlew", ([], ["./gradlew test"])),
    "pom.xml": ("mvn", ([], ["mvn --batch-mode test"])),
    "mix.exs": ("mix", (["mix local.hex --force", "mix local.rebar --force", "mix deps.get"], ["mix test"])),
    "Gemfile": (
        "bundle",
        (["bundle config set --local path vendor/bundle", "bundle install"], ["bundle exec rake"]),
    ),
}
_PROJECT_FILES = ("package.json", "pyproject.toml", "Cargo.toml", "composer.json", "*.sln", "*.slnx", *_BY_FILE)
_INCLUDE_THEIR_PARTS = ("Cargo.toml", "pom.xml", "mix.exs")
_NOT_THE_USERS = re.compile(r"(?:^|/)(?:\.[^/]*|node_modules|vendor|deps|target|venv)/")
_TOOLS = "~/.local/humanize-tools"  # under `try` this is the user's own home, where `~/uv` could be a project
_IN_THE_VENV = {"pytest": ".venv/bin/python -m pytest", "python": ".venv/bin/python", "python3": ".venv/bin/python"}
_PIP = re.compile(r"(?:python3? -m )?pip3? install (?!.*(?:--user|\b(?:poetry|uv)\b))")


@dataclass
class Toolchain:
    setup: list[str]
    verify: list[str]
    programs: dict[str, str] = field(default_factory=dict)  # as CI calls each, and as it is called after `setup`


@dataclass
class SuggestedCommands:
    setup: list[str] = field(default_factory=list)
    verify: list[str] = field(default_factory=list)
    from_ci: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # CI's other test commands
    unread: list[str] = field(default_factory=list)  # the files of projects that gave no test command


def suggestion(top: Path) -> SuggestedCommands:
    """`setup` and `verify` for each language found. A Makefile's `test` serves where none has tests."""
    jobs, found = ci.jobs(top), SuggestedCommands()
    known = (_python(top), _node(top), _rust(top), _cmake(top, jobs), _php(top), _dotnet(top))
    toolchains = [each for each in known if each]
    toolchains += [Toolchain(*pair, {tool: tool}) for name, (tool, pair) in _BY_FILE.items() if (top / name).is_file()]
    programs = {program for each in toolchains for program in each.programs}
    has_another_way = any(tests and not any(each.program in programs for each in tests) for tests in _tests_of(jobs))
    for toolchain in toolchains:
        before = len(found.verify)
        _add(found, toolchain, [] if has_another_way and toolchain.verify else jobs)
        found.unread += ["package.json"] * ("npm" in toolchain.programs and len(found.verify) == before)
    found.unread += _projects_inside(top)
    if not found.verify:
        target = re.search(r"^(test|check) *:(?!=)", _text(top / "Makefile"), re.MULTILINE)
        _add(found, Toolchain([], [f"make {target[1]}"] if target else [], {"make": "make"}), jobs)
    tests = (each for job in jobs for each in job if each.tests)
    run = [*found.from_ci, *found.verify]
    found.left_out = list(dict.fromkeys(each.words for each in tests if not (each.portable and each.text in run)))
    return found


def _add(found: SuggestedCommands, toolchain: Toolchain, jobs: list[list[ci.CiCommand]]) -> None:
    """Adds a toolchain's commands to the suggestion.

    CI is followed only if all its jobs test with this toolchain alike, since we cannot tell which is the main one.
    """
    found.setup += toolchain.setup
    own = [[each for each in job if each.program in toolchain.programs] for job in _tests_of(jobs)]
    ways = list(dict.fromkeys(tuple(dict.fromkeys(tests)) for tests in own if tests))
    usable = [way for way in ways if all(each.portable for each in way)]
    if not usable or (len(ways) > 1 and toolchain.verify):
        found.verify += toolchain.verify
        return
    if "pytest" in toolchain.programs:  # its plugins are often named nowhere else
        job = next(job for job in jobs if usable[0][0] in job)
        found.setup += [_PIP.sub(".venv/bin/pip install ", e.text) for e in job if e.portable and _PIP.match(e.text)]
    found.verify += [toolchain.programs[each.program] + each.text.removeprefix(each.program) for each in usable[0]]
    found.from_ci += [each.text for each in usable[0]]


def _tests_of(jobs: list[list[ci.CiCommand]]) -> list[list[ci.CiCommand]]:
    return [[each for each in job if each.tests and not ci.NEEDS_A_BROWSER.search(each.text)] for job in jobs]


def _projects_inside(top: Path) -> list[str]:
    """The files that mark a project one or two folders down, as in a monorepo."""
    names = (name for name in _PROJECT_FILES if not (name in _INCLUDE_THEIR_PARTS and (top / name).is_file()))
    files = (file for name in names for depth in ("*", "*/*") for file in top.glob(f"{depth}/{name}"))
    return sorted(path for file in files if not _NOT_THE_USERS.search(path := file.relative_to(top).as_posix()))


def _python(top: Path) -> Toolchain | None:
    project = _parsed(top / "pyproject.toml", tomllib.loads)
    if (top / "uv.lock").is_file():
        uv = f"{_TOOLS}/bin/uv"
        setup = [*_installed("uv"), f"{uv} sync --frozen --all-extras"]
        return Toolchain(setup, [f"{uv} run --frozen --with pytest pytest"], {"uv": uv})
    # With no lock and no lowest Python, Poetry picks versions that still run on Python 2.
    has_python = _at(project, "project", "requires-python") or _at(project, "tool", "poetry", "dependencies", "python")
    if _at(project, "tool", "poetry") and (has_python or (top / "poetry.lock").is_file()):
        poetry = f"{_TOOLS}/bin/poetry"
        setup = [*_installed("poetry"), f"{poetry} install --no-interaction --all-groups --all-extras"]
        setup += [] if "pytest" in str(project) else [f"{poetry} run pip install pytest"]
        return Toolchain(setup, [f"{poetry} run python -m pytest"], {"poetry": poetry})
    install = _pip_arguments(top, project)
    if not (install or (top / "pyproject.toml").is_file() or any(top.glob("test*/test_*.py"))):
        return None
    setup = ["python3 -m venv .venv", " ".join([".venv/bin/pip install", *install, "pytest"])]
    return Toolchain(setup, [_IN_THE_VENV["pytest"]], _IN_THE_VENV)


def _pip_arguments(top: Path, project: object) -> list[str]:
    install = [f"-r {file.name}" for file in sorted(top.glob("requirements*.txt")) if " " not in file.name]
    names = ("dev", "test", "tests")
    if (top / "setup.py").is_file() or _at(project, "project") or _at(project, "build-system"):
        extras = [name for name in names if _at(project, "project", "optional-dependencies", name)]
        install.append(f"-e '.[{','.join(extras)}]'" if extras else "-e .")
    groups = [group for name in names if isinstance(group := _at(project, "dependency-groups", name), list)]
    poetrys = [_at(project, "tool", "poetry", "group", name, "dependencies") for name in names]
    groups += [list(group) for group in poetrys if isinstance(group, dict)]
    return install + [shlex.quote(each) for group in groups for each in group if isinstance(each, str)]


def _installed(tool: str) -> list[str]:
    return [f"python3 -m venv {_TOOLS}", f"{_TOOLS}/bin/pip install {tool}"]


def _node(top: Path) -> Toolchain | None:
    if not (top / "package.json").is_file():
        return None
    install, test = next(commands for name, commands in _NODE_INSTALLS.items() if (top / name).is_file())
    programs = {"npm": "npm", "npx": "npx"} | {name: f"npx --yes {name}" for name in ("pnpm", "yarn", "bun")}
    if " bun " in test and not _at(_parsed(top / "package.json", json.loads), "scripts", "test"):
        return Toolchain([install], ["npx --yes bun test"], programs)  # its own runner needs no script
    return Toolchain([install], [test] if _has_tests_that_can_run(top) else [], programs)


def _has_tests_that_can_run(top: Path) -> bool:
    """Whether the `test` script runs anything but a browser suite, itself or in the workspaces that it hands on to."""

    def script_of(file: Path) -> str:
        return str(_at(_parsed(file, json.loads), "scripts", "test") or "")

    scripts = [script_of(top / "package.json")]
    folders = _at(_parsed(top / "package.json", json.loads), "workspaces")
    if "workspace" in scripts[0] and isinstance(folders, list):
        inside = (str(each) for each in folders if not Path(str(each)).is_absolute())
        scripts = [script_of(file) for folder in inside for file in top.glob(f"{folder}/package.json")]
    return any(each and "no test specified" not in each and not ci.NEEDS_A_BROWSER.search(each) for each in scripts)


def _php(top: Path) -> Toolchain | None:
    if not (top / "composer.json").is_file():
        return None
    has_script = _at(_parsed(top / "composer.json", json.loads), "scripts", "test")
    programs = {name: name for name in ("composer", "phpunit", "vendor/bin/phpunit", "./vendor/bin/phpunit")}
    return Toolchain(
        ["composer install --no-interaction"], ["composer test" if has_script else "vendor/bin/phpunit"], programs
    )


def _dotnet(top: Path) -> Toolchain | None:
    """The .NET SDK's commands. It takes one solution at a time."""
    files = sorted([*top.glob("*.sln"), *top.glob("*.slnx")]) or sorted(top.glob("*.[cf]sproj"))
    setup, verify = ([f"dotnet {verb} {shlex.quote(file.name)}" for file in files] for verb in ("restore", "test"))
    return Toolchain(setup, verify, {"dotnet": "dotnet"}) if files else None


def _rust(top: Path) -> Toolchain | None:
    """Cargo's commands. In a workspace whose root is a package, `cargo test` tests that package alone."""
    if not (top / "Cargo.toml").is_file():
        return None
    is_workspace = _at(_parsed(top / "Cargo.toml", tomllib.loads), "workspace") is not None
    return Toolchain(["cargo fetch"], ["cargo test" + " --workspace" * is_workspace], {"cargo": "cargo"})


def _cmake(top: Path, jobs: list[list[ci.CiCommand]]) -> Toolchain | None:
    """CMake's commands.

    Tests are often behind an option. CI's own commands name its own folders, so only its options are taken.
    """
    if not (top / "CMakeLists.txt").is_file():
        return None
    name = r"((?:\w+_)?(?:(?:BUILD|ENABLE|WITH)_?)?(?:UNIT_?)?TEST(?:S|ING)?)"
    options = re.findall(rf"option *\(\s*{name}\s", _text(top / "CMakeLists.txt"), re.IGNORECASE)
    options += re.findall(rf"-D ?{name}=(?:ON|1|TRUE)\b", str(jobs), re.IGNORECASE)
    wanted = [each for each in dict.fromkeys(options) if not re.search("(?:^|_)(?:NO|SKIP|DISABLE)_", each.upper())]
    configure = " ".join(["cmake -B build", *(f"-D{each}=ON" for each in wanted)])
    return Toolchain(
        [configure], ["cmake --build build", "ctest --test-dir build --output-on-failure --no-tests=error"]
    )


def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""


def _parsed(file: Path, parse: Callable[[str], object]) -> object:
    """The file's data, or None. A file that does not parse suggests nothing more than its name does."""
    try:
        return parse(_text(file))
    except ValueError:
        return None


def _at(data: object, *keys: str) -> object:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data
