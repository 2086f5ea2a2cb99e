"""A turn, from the moment when it is next until its order is settled."""

from typing import Any, Literal, TypeVar

from pydantic import SerializeAsAny, ValidationInfo, field_validator

from bot.loop.model.ids import OrderId
from bot.loop.model.records import Basis, Diff, Limit
from gates.model import Frozen, Model
from gates.protocol.result import CommandRun, Usage
from gates.protocol.tasks import TASKS, Task, TaskName
from gates.rules import Verdict


class TaskData(Frozen):
    """What only one task needs."""

    agent: str | None = None  # named by a maintainer, in place of the role's own
    faults: list[str] = []  # what was wrong with the last try's answer
    cut_off_by: Limit | None = None  # what ended the last try


class MergeData(TaskData):
    base: str


class IdeaData(TaskData):
    count: int


class RefineData(TaskData):
    direct: bool


class QuizData(TaskData):
    plan: str  # its digest


class AskData(TaskData):
    question: str
    finding: str | None = None  # this and the next two are what its thread is about
    path: str | None = None
    line: int | None = None


class AnalyzeData(TaskData):
    tasks: dict[str, str]  # their texts, by id


class PostmortemData(TaskData):
    halt: int  # counted from 1


DATA: dict[TaskName, type[TaskData]] = {
    "merge": MergeData,
    "idea": IdeaData,
    "refine": RefineData,
    "quiz": QuizData,
    "ask": AskData,
    "analyze": AnalyzeData,
    "postmortem": PostmortemData,
}
Data = TypeVar("Data", bound=TaskData)


class _OfATask(Model, validate_default=True):
    task: TaskName
    data: SerializeAsAny[TaskData] = TaskData()
    attempt: int = 0  # earlier tries that failed

    @field_validator("data", mode="before")
    @classmethod
    def _in_the_tasks_shape(cls, data: Any, info: ValidationInfo) -> TaskData:
        return DATA.get(info.data.get("task"), TaskData).model_validate(dict(data))  # type: ignore[arg-type]

    @property
    def kind(self) -> Task:
        return TASKS[self.task]

    def data_as(self, shape: type[Data]) -> Data:
        assert isinstance(self.data, shape)
        return self.data


class PendingTurn(_OfATask):
    """A turn that has yet to start."""

    is_retry: bool = False  # then its round, if it has one, is open already
    not_before: float = 0


class Finish(Frozen):
    """Stands in place of a turn: the loop completes once CI and the base allow it."""

    task: Literal["finish"] = "finish"


class Landing(Diff):
    """Commits that have been judged, and wait to reach the branch or the app."""

    clean_merge_of: str | None = None
    lacks_base: bool = False
    to_sign: list[str] = []  # the turn's own commits, if a rule demands signatures
    unsigned: str | None = None  # the job's head, once the app has taken over from the job
    failed: list[Verdict] = []
    failed_commands: list[CommandRun] = []

    @property
    def is_withheld(self) -> bool:
        """Whether a gate keeps the commits off the branch."""
        return any(verdict.withholds for verdict in self.failed)


class TurnRun(Frozen):
    """Where a turn ran. It outlives the turn."""

    task: TaskName
    round: int
    url: str


class Turn(_OfATask):
    """An order that is not settled yet."""

    id: OrderId
    round: int
    sha: str
    basis: Basis  # as its order had it
    allowance: Usage
    deadline: float
    racer: int | None = None  # the number of its attempt, in a race
    stage: Literal["dispatched", "running", "pushing", "keeping"] = "dispatched"
    superseded: bool = False  # its cost still counts; nothing else does
    quick: bool = False  # its review was told that it is the only one
    interrupted: bool = False  # its builder is being stopped, to start again with a note
    run_id: int | None = None
    run_url: str | None = None
    began_at: float | None = None  # when a run took the order
    ref: str = ""  # the default branch when it started
    queued_run: int | None = None  # seen waiting for a runner
    queued_since: float = 0
    redeliveries: int = 0
    ended_attempts: int = 0  # of its run, that were dealt with
    cancelled: bool = False  # its run overstayed
    stranded: bool = False  # its work is paid for and cannot be delivered, so it waits for `resume`
    landing: Landing | None = None

    @property
    def has_a_builders_work(self) -> bool:
        return self.kind.is_round or self.task == "replay"

    @property
    def unsigned_ref(self) -> str:
        """Where commits wait to be signed. The ref is no branch, so no rule applies there and no CI runs."""
        return f"refs/humanize/{self.id}"

    @property
    def awaits_a_runner(self) -> bool:
        return self.stage == "dispatched" or bool(self.stage == "running" and self.queued_run and not self.began_at)
