"""Everything that the app remembers about one loop."""

from typing import Literal, NamedTuple

from bot.loop.model.note import Note
from bot.loop.model.planning import Planning
from bot.loop.model.records import (
    CiWait,
    Clearance,
    Conflict,
    Contract,
    CriterionState,
    Finding,
    Halt,
    Next,
    Options,
    Oracles,
    Origin,
    Progress,
    Question,
    Release,
    Repo,
    Round,
    Setback,
    Turn,
)
from bot.loop.model.suggestions import Postmortem
from gates.config.keys import Config
from gates.model import Model
from gates.protocol.diff import Hunks, Spot
from gates.protocol.result import Usage
from gates.protocol.tasks import TASKS

STATE_VERSION = 1
Phase = Literal["planning", "approval", "implementation", "code_review", "finalize"]


class Loop(Model):
    version: int = STATE_VERSION
    repo: Repo
    number: int  # of the issue, or of the pull request if `origin` is set
    origin: Origin | None = None
    generation: int = 1  # an issue that is labelled again after `cancel` gets a new loop
    started_by: str
    started_at: float
    phase: Phase = "approval"
    halt: Halt | None = None
    halts: int = 0
    paused_by: str | None = None
    obstacle: Note | None = None  # why it cannot start
    checks_only_advise: bool = False  # GitHub's plan lets this repository require none
    place: Literal["held", "wanted"] | None = None  # among the repository's `max_loops`
    released: Release | None = None
    dismissed_at: float | None = None  # when `cancel` or `release` was written, by GitHub's clock
    cut_off: bool = False  # the App cannot reach the repository
    gone: list[Literal["issue", "pull", "branch", "base"]] = []  # deleted, moved away or, for the pull request, closed

    config: Config = Config()
    options: Options = Options()
    planning: Planning = Planning()
    proposed: Contract | None = None  # on display, and waiting for approval
    approved: Contract | None = None
    replaced_text: str | None = None  # what was on display before `proposed`

    default_branch: str = ""
    trusted_sha: str = ""
    base_branch: str = ""
    base_sha: str = ""  # pinned at approval
    base_tip: str = ""  # where the base branch is now
    head: str = ""  # the base's commit until the first push
    pushed: bool = False
    pull: int | None = None
    merged: bool = False
    tree: str | None = None  # of the head; None until a job has measured it
    verified: str | None = None  # the last head on which `verify` passed
    first_reviewed: str | None = None  # the head of the first code review
    cleared: Clearance | None = None
    simplified: bool = False
    simplified_lines: dict[str, Hunks] = {}  # what the simplifying pass changed in the cleared tree
    ci: CiWait | None = None
    ci_names: list[str] | None = None  # of the checks on the last head that was judged
    conflict: Conflict | None = None
    merge_tried: tuple[str, str] | None = None  # the head, and the base's commit
    mergeable_asks: int = 0

    next: Next | None = None
    turns: dict[str, Turn] = {}
    orders: int = 0
    rounds: list[Round] = []
    setback: Setback | None = None
    flagged: list[str] = []
    weakened_tests: list[Spot] = []
    said_generated: list[str] = []  # new files that are over the size limit on their own header's word
    refusal: Note | None = None  # why the reviewer's last COMPLETE did not stand
    criteria: dict[str, CriterionState] = {}
    findings: list[Finding] = []
    questions: list[Question] = []
    progress: Progress = Progress()
    oracles: Oracles = Oracles()
    postmortem: Postmortem = Postmortem()
    costs: dict[int, Usage] = {}  # by round; 0 is before the first

    @property
    def key(self) -> str:
        return f"{self.repo.id}-{self.number}"

    @property
    def id(self) -> str:
        return f"{self.key}-{self.generation}"

    @property
    def branch(self) -> str:
        if self.origin:
            return self.origin.branch or f"humanize/pull-{self.number}"  # that one exists only in a job's checkout
        return f"humanize/issue-{self.number}" + (f"-{self.generation}" if self.generation > 1 else "")

    @property
    def read_only(self) -> bool:
        return self.origin is not None and self.origin.branch is None

    @property
    def head_is_unvetted(self) -> bool:
        """No job may check out a fork's commit until a writer has asked for its review."""
        return self.origin is not None and self.read_only and self.origin.asked_about != self.head

    @property
    def title(self) -> str:
        contract = self.approved or self.proposed
        return contract.title if contract else ""

    @property
    def round(self) -> int:
        return len(self.rounds)

    @property
    def fix_rounds(self) -> int:
        return sum(each.task == "fix" for each in self.rounds)

    @property
    def over(self) -> bool:
        """Nothing can start it again."""
        return self.merged or self.outcome == "cancel" or self.released is not None

    @property
    def outcome(self) -> str | None:
        return self.halt.kind if self.halt else None

    @property
    def turn(self) -> Turn | None:
        """The turn that the loop is waiting for."""
        return next((turn for turn in self.turns.values() if not turn.superseded and not TASKS[turn.task].aside), None)

    @property
    def spent(self) -> Usage:
        return sum(self.costs.values(), Usage())

    @property
    def blockers(self) -> list[Finding]:
        """People's findings first, then by priority."""
        blocking = (finding for finding in self.findings if finding.blocks)
        return sorted(blocking, key=lambda finding: (finding.raised_by is None, finding.priority))

    @property
    def contested(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.status == "contested"]

    @property
    def open_questions(self) -> list[Question]:
        return [question for question in self.questions if question.answer is None]

    @property
    def unmet(self) -> list[str]:
        required = self.approved.plan.required if self.approved else []
        return [id for id in required if self.criteria.get(id, CriterionState()).status != "MET"]

    @property
    def head_is_cleared(self) -> bool:
        """Promise 1."""
        if not (self.cleared and self.approved) or self.proposed or self.blockers:
            return False
        return (self.cleared.tree, self.cleared.plan, self.verified) == (self.tree, self.approved.digest, self.head)

    @property
    def waiting_for(self) -> str | None:
        """What a person must do before the next turn starts."""
        reasons = {
            "approval": self.phase != "planning" and (self.proposed or not (self.approved or self.next or self.turn)),
            "setup": self.origin and self.obstacle,
            "resume": self.paused_by,
            "request": self.head_is_unvetted,
            "author": self.read_only and self.next and self.next.task in TASKS and TASKS[self.next.task].writes,
            "quiz": self.planning.quiz,
            "ruling": self.contested,
            "answer": self.open_questions and not self.options.builder_answers,
        }
        return None if self.halt else next((reason for reason, holds in reasons.items() if holds), None)

    def finding(self, id: str) -> Finding | None:
        return next((finding for finding in self.findings if finding.id == id.strip().upper()), None)


class Move(NamedTuple):
    who: str  # maintainer, author, builder, reviewer, app or nobody
    what: str  # a halt, a thing that is waited for, or a task


def whose_move(loop: Loop) -> Move:
    if loop.over:
        return Move("nobody", "merged" if loop.merged else "released" if loop.released else "cancel")
    if loop.halt:
        return Move("maintainer", "approval" if loop.proposed and loop.outcome == "complete" else loop.halt.kind)
    if waiting := loop.waiting_for:
        return Move("author" if waiting == "author" else "maintainer", "setup" if loop.obstacle else waiting)
    if loop.turn and loop.turn.stage != "dispatched":
        role = TASKS[loop.turn.task].role
        return Move("app" if role == "none" else role, loop.turn.task)
    if loop.phase == "planning" and not (loop.turn or loop.next):
        return Move("maintainer", "planning")
    return Move("app", "runner" if loop.turn else "place" if loop.place == "wanted" else "later")
