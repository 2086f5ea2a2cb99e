"""A plan, as far as code needs to understand it."""

from gates.model import Model


class Criterion(Model):
    id: str
    text: str
    line: int = 0
    optional: bool = False


class Decision(Model):
    id: str
    topic: str
    line: int
    pending: bool
    status_line: int | None = None  # where its outcome is written, if anywhere


class PlanTask(Model):
    id: str
    text: str
    line: int
    tag: str = "coding"
    criteria: list[str] = []
    depends_on: list[str] = []


class PlanPart(Model):
    """A group of criteria that gets a pull request of its own."""

    title: str
    criteria: list[str]
    line: int
    digest: str  # of its own lines, and of its rows among the tasks
    shared: str  # the digest of the lines that belong to no part


class Plan(Model):
    criteria: list[Criterion] = []
    parts: list[PlanPart] = []  # none, or at least two
    decisions: list[Decision] = []
    tasks: list[PlanTask] = []
    problems: list[str] = []  # each refuses the plan
    warnings: list[str] = []
    verbatim: bool = False  # its one criterion is the issue's own text
    attempted: bool = True  # False for a text that does not even try to give criteria

    @property
    def ok(self) -> bool:
        return not self.problems

    @property
    def ids(self) -> list[str]:
        return [criterion.id for criterion in self.criteria]

    @property
    def required(self) -> list[str]:
        return [criterion.id for criterion in self.criteria if not criterion.optional]

    def of_part(self, part: PlanPart) -> "Plan":
        """The plan with only that part's criteria, and without the tasks that serve only others."""
        criteria = [each for each in self.criteria if each.id in part.criteria]
        tasks = [each for each in self.tasks if not each.criteria or set(each.criteria) & set(part.criteria)]
        return Plan(criteria=criteria, decisions=self.decisions, tasks=tasks)

    @property
    def dangling(self) -> list[tuple[PlanTask, str]]:
        """Each reference from a task to a criterion or task that the plan does not have."""
        known = {*self.ids, *(task.id for task in self.tasks)}
        return [(task, id) for task in self.tasks for id in task.criteria + task.depends_on if id not in known]

    @property
    def pending(self) -> list[Decision]:
        return [decision for decision in self.decisions if decision.pending]

    @property
    def objections(self) -> list[str]:
        """Everything that stands between this text and its approval."""
        waiting = "Line {0.line}: {0.id} is pending. Write the outcome after its `Decision Status:`."
        return self.problems + [waiting.format(decision) for decision in self.pending]
