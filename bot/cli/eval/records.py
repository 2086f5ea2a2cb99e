"""What an eval has found so far. It is saved after each step."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Base64Str, ValidationError

from bot.cli.common import CannotStart
from bot.loop.model.records import CriterionState, Finding
from bot.templates.terminal import words
from gates.model import Model
from gates.protocol.result import Usage

ARMS = ("alone", "loop")
CASES = ("undone", "real")  # what `--reviewer` shows the reviewer
Unfit = Literal["root", "shallow", "merge", "no_tests", "no_code", "setup", "fails", "passes_before", "flaky"]
CANNOT_RUN = "cannot_run"  # the outcome of a step that this machine failed twice


class PastCommit(Model):
    commit: str
    parent: str
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0][:200] or self.commit[:10]


class StepRecord(Model):
    """One trip through the loop: to write the plan, for an arm, or for one review."""

    outcome: str
    reason: str = ""
    spent: Usage = Usage()
    rounds: int = 0
    findings: list[Finding] = []
    review: str = ""  # the reviewer's last summary
    criteria: dict[str, CriterionState] = {}  # and its rulings
    diff: str = ""
    plan: str = ""
    done: bool = False  # the arm said that it had finished
    solved: bool = False  # the hidden tests pass
    test_output: Base64Str = ""  # it quotes hidden tests, which an agent's search must not turn up
    blocked: bool | None = None  # by the first review; None if there was none


class EvalRecord(Model):
    screened: dict[str, Unfit | None] = {}  # by commit; None for one that makes a task
    runs: dict[str, dict[str, StepRecord]] = {}  # by commit and step
    unfinished: dict[str, Usage] = {}  # what interrupted runs have spent, by their folder
    retried: list[str] = []  # the folders of runs that this machine has failed once

    @classmethod
    def load(cls, file: Path) -> Self:
        try:
            return cls.model_validate_json(file.read_bytes()) if file.is_file() else cls()
        except ValidationError as error:
            raise CannotStart(words("try.damaged", file=file)) from error

    def save(self, file: Path) -> None:
        draft = file.with_suffix(".new")
        draft.write_text(self.model_dump_json(), encoding="utf-8")
        draft.replace(file)

    def dropped(self, commit: str) -> str:
        """Why a task that was begun counts for nothing, if it does."""
        runs = self.runs.get(commit, {})
        if any(run.outcome == CANNOT_RUN for run in runs.values()):
            return CANNOT_RUN
        return "no_plan" if "plan" in runs and not runs["plan"].plan else ""

    @property
    def settled(self) -> Usage:
        return sum((run.spent for steps in self.runs.values() for run in steps.values()), Usage())

    @property
    def spent(self) -> Usage:
        return sum(self.unfinished.values(), self.settled)
