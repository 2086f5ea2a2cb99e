"""What a loop remembers of its planning."""

from bot.loop.model.facts import Addition
from bot.loop.model.note import Note
from bot.loop.model.turn import PendingTurn
from gates.model import Model
from gates.plan import Decision, Plan
from gates.plan.answers import ChallengeAnswer, CritiqueAnswer, Dispute, IdeaAnswer
from gates.plan.comments import PlanComment
from gates.protocol.result import Usage


class Work(Model):
    """One run of `idea`, `plan` or `refine`. Agents get the issue as it was when a writer asked, not as it is now."""

    title: str
    text: str
    additions: list[Addition] = []
    spent_before: Usage
    next_step: PendingTurn | None = None
    rounds_left: int = 0  # of convergence
    unchanged: int = 0  # revisions in a row that changed nothing
    critique: CritiqueAnswer | None = None
    challenge: ChallengeAnswer | None = None  # the last one
    advice: list[str] = []  # what any challenge offered and did not require
    left_out: int = 0  # points of the agents' answers for which there was no room
    candidate: str = ""
    questions: dict[str, str] = {}  # for a maintainer, by id
    resolved: list[Dispute] = []
    disputed: list[Dispute] = []  # required changes that the builder has not taken
    converged: bool = False
    comments: list[PlanComment] = []
    commented: str = ""  # the plan that those are about, without them


class Unwritten(Model):
    """A plan on its way into the issue."""

    text: str
    mark: str
    report: Note  # posted once it is there
    replaces: str | None = None  # the only plan that it may be written over; None for any, which becomes its draft
    tries: int = 0
    tried_on: str | None = None
    retry_at: float = 0


class Outcome(Model):
    topic: str
    text: str
    by: str
    worked_in: bool = False  # the plan has been written or refined since


class OwnEdit(Model):
    """The app's last edit of the issue, which wrote down decisions. Both are digests of the issue's text."""

    before: str
    after: str


class Choice(Model):
    question: str
    options: list[str]
    right: str  # a letter


class Quiz(Model):
    choices: list[Choice]
    summary: str
    until: float
    missed: bool = False


class Place(Model):
    """Where a question was asked."""

    number: int
    thread: int | None = None


class Planning(Model):
    work: Work | None = None
    unwritten: Unwritten | None = None
    written: str | None = None  # the digest of the last plan that we wrote
    idea: IdeaAnswer | None = None  # the recommended proposal first
    heard: list[int] = []  # the additions that a plan has taken in
    outcomes: dict[str, Outcome] = {}  # by decision
    own_edit: OwnEdit | None = None
    checked: str | None = None  # the digest of the plan that had its compliance check
    objection: Note | None = None  # why that check sent it back
    quiz: Quiz | None = None
    analyses: dict[str, str | None] = {}  # by the task's text; None if it was asked for and did not come
    asking: dict[str, Place] = {}  # by order: where the answer goes
    proven: str | None = None  # the label of the reviewer that is known to answer; None if no proof is sought
    refused_small_model: str = ""  # its name, if the builder's last turn had to do without it

    @property
    def next_step(self) -> PendingTurn | None:
        return self.work.next_step if self.work else None

    def outcome(self, decision: Decision) -> Outcome | None:
        """What was decided on this topic. A later plan may use the same id for another matter."""
        given = self.outcomes.get(decision.id)
        return given if given and given.topic == decision.topic else None

    def not_worked_in(self, plan: Plan) -> dict[str, Outcome]:
        """The outcomes, by decision, that are newer than the plan's criteria."""
        given = {decision.id: self.outcome(decision) for decision in plan.decisions}
        return {id: outcome for id, outcome in given.items() if outcome and not outcome.worked_in}

    def undecided(self, plan: Plan) -> list[Decision]:
        return [decision for decision in plan.pending if not self.outcome(decision)]
