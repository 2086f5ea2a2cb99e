"""The commands that a repository's own workflows run on its pull requests."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

_RUNS_TESTS = re.compile(
    r"(?:^|[ /])(?:pytest|tox|nox|ctest|jest|vitest|rspec|unittest|nextest|phpunit|rake$)\b(?![-.=<>])"
    r"|^(?:\S*/)?(?:cargo|go|npm|pnpm|yarn|bun|make|just|mvnw?|gradlew?|dotnet|bundle|npx|mix|composer)\b"
    r".* (?:test(?!s?/)|verify\b)"
    r"|^make\b.* check\b|^\S*/\S*tests?(?:\.sh)?(?: |$)"
)
_ONLY_LINTS = re.compile(  # a task runner's session or script that is named for something else
    r"(?:\b[tn]ox\b.* (?:-[es]|--sessions?)[ =]?|\btest[:_-])"
    r"(?:,?(?:typ(?:ing|es?|echeck)|mypy|pyright|lint\w*|style|format|ruff|flake8|pre-commit|docs?|build))+(?: |$)"
)
_INSTALLS = re.compile(r"\b(?:install|sync|npm ci|fetch|download)\b|^yarn(?: -\S+)*$")
# What only that job has: its expressions and variables, a shell's state, or a browser.
NEEDS_A_BROWSER = re.compile(r"e2e|playwright|cypress|browser", re.IGNORECASE)
_NEEDS_THE_JOB = re.compile(rf"[$`]|\bsudo\b|{NEEDS_A_BROWSER.pattern}", re.IGNORECASE)


@dataclass(frozen=True)
class CiCommand:
    text: str
    portable: bool  # it can be run as it stands, from the top of a checkout
    folder: str = ""

    @property
    def program(self) -> str:
        return self.text.split()[0]

    @property
    def words(self) -> str:
        return f"{self.text} (in {self.folder})" if self.folder else self.text

    @property
    def installs(self) -> bool:
        return bool(_INSTALLS.search(self.text))

    @property
    def tests(self) -> bool:
        return bool(_RUNS_TESTS.search(self.text)) and not (self.installs or _ONLY_LINTS.search(self.text))


def jobs(top: Path) -> list[list[CiCommand]]:
    """The CI jobs that run tests. A workflow that does not parse runs nothing on GitHub either."""
    found = []
    for file in sorted((top / ".github/workflows").glob("*.y*ml")):
        try:
            workflow = yaml.safe_load(file.read_bytes())
            if re.search("pull_request|push|workflow_call", str(workflow.get("on", workflow.get(True)))):
                found += [list(_commands(workflow, job)) for job in workflow["jobs"].values()]
        except (yaml.YAMLError, AttributeError, KeyError, TypeError, OSError):
            continue
    return [job for job in found if any(command.tests for command in job)]


def _commands(workflow: dict[str, Any], job: dict[str, Any]) -> Iterator[CiCommand]:
    usual = _usual_folder(job) or _usual_folder(workflow)
    not_linux = re.search("windows|macos", str(job.get("runs-on")))
    foreign = any("repository" in (step.get("with") or {}) for step in job.get("steps", []) if _checks_out(step))
    apart = "services" in job or not_linux or foreign
    for step in job.get("steps", []):
        script = str(step.get("run", "")).replace("\\\n", " ")
        folder = str(step.get("working-directory", usual))
        elsewhere = apart or folder or re.search(r"(?:^|[\n;&] *)(?:cd|if|for|pushd) ", script)
        for text in (" ".join(line.split()) for line in re.split(r"\n|&&", script)):
            if text and not text.startswith(("#", "echo ")):
                portable = not (elsewhere or _NEEDS_THE_JOB.search(text))
                yield CiCommand(text, portable, folder)


def _usual_folder(scope: dict[str, Any]) -> str:
    return str(((scope.get("defaults") or {}).get("run") or {}).get("working-directory", ""))


def _checks_out(step: dict[str, Any]) -> bool:
    return str(step.get("uses")).startswith("actions/checkout@")
