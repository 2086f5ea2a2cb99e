"""Suggests `setup` and `verify` from the files at the top of a repository."""

import json
import re
import tomllib
from collections.abc import Callable
from pathlib import Path

Commands = tuple[list[str], list[str]]  # setup, verify

_NODE_INSTALLS = {
    "pnpm-lock.yaml": ("npx --yes pnpm install --frozen-lockfile", "npx --yes pnpm test"),
    "yarn.lock": ("npx --yes yarn install --frozen-lockfile", "npx --yes yarn test"),
    "package-lock.json": ("npm ci", "npm test"),
    "package.json": ("npm install --no-package-lock", "npm test"),
}
_BY_FILE: dict[str, Commands] = {
    "Cargo.toml": (["cargo fetch"], ["cargo test"]),
    "go.mod": (["go mod download"], ["go test ./..."]),
    "gradlew": ([], ["./gradlew test"]),
    "pom.xml": ([], ["mvn --batch-mode test"]),
    "Gemfile": (["bundle config set --local path vendor/bundle", "bundle install"], ["bundle exec rake"]),
    "CMakeLists.txt": (["cmake -B build"], ["cmake --build build", "ctest --test-dir build --output-on-failure"]),
}


def suggest(top: Path) -> Commands:
    """For each language found. A Makefile's `test` serves where none is."""
    found = [each for each in (_python(top), _node(top)) if each]
    found += [commands for name, commands in _BY_FILE.items() if (top / name).is_file()]
    setup, verify = [each for pair in found for each in pair[0]], [each for pair in found for each in pair[1]]
    target = re.search(r"^(test|check) *:(?!=)", _text(top / "Makefile"), re.MULTILINE)
    return setup, verify or ([f"make {target[1]}"] if target else [])


def _python(top: Path) -> Commands | None:
    project = _parsed(top / "pyproject.toml", tomllib.loads)
    install = [f"-r {file.name}" for file in sorted(top.glob("requirements*.txt")) if " " not in file.name]
    if (top / "setup.py").is_file() or _at(project, "project") or _at(project, "build-system"):
        extras = [name for name in ("dev", "test", "tests") if _at(project, "project", "optional-dependencies", name)]
        install.append(f"-e '.[{','.join(extras)}]'" if extras else "-e .")
    if not (install or (top / "pyproject.toml").is_file() or any(top.glob("test*/test_*.py"))):
        return None
    if (top / "uv.lock").is_file():
        setup = ["python3 -m venv ~/uv", "~/uv/bin/pip install uv", "~/uv/bin/uv sync --frozen --all-extras"]
        return setup, ["~/uv/bin/uv run --frozen --with pytest pytest"]
    setup = ["python3 -m venv .venv", " ".join([".venv/bin/pip install", *install, "pytest"])]
    return setup, [".venv/bin/python -m pytest"]


def _node(top: Path) -> Commands | None:
    if not (top / "package.json").is_file():
        return None
    script = str(_at(_parsed(top / "package.json", json.loads), "scripts", "test") or "")
    install, test = next(commands for name, commands in _NODE_INSTALLS.items() if (top / name).is_file())
    return [install], [test] if script and "no test specified" not in script else []


def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""


def _parsed(file: Path, parse: Callable[[str], object]) -> object:
    """A file that does not parse suggests nothing more than its name does."""
    try:
        return parse(_text(file))
    except ValueError:
        return None


def _at(data: object, *keys: str) -> object:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data
