"""Everything that the app remembers about one loop."""

from typing import Literal

from pydantic import Field

from bot.loop.model.ci_watch import CiWatch
from bot.loop.model.facts import Addition
from bot.loop.model.ids import LoopId
from bot.loop.model.note import Note
from bot.loop.model.planning import Planning
from bot.loop.model.race import Race
from bot.loop.model.records import (
    AdoptedPull,
    Assessment,
    Base,
    Basis,
    Clearance,
    CriterionState,
    Deferral,
    DiffNotes,
    Evidence,
    Finding,
    FromIssue,
    Guidance,
    Merging,
    Options,
    Oracles,
    PlanVersion,
    Progress,
    Proposal,
    Question,
    RefusedHosts,
    Rejection,
    Release,
    Repo,
    ReviewState,
    Round,
    Simplification,
    Tip,
    Trusted,
    Unattributed,
    Undo,
)
from bot.loop.model.series import Member, Part, Series
from bot.loop.model.suggestions import Postmortem
from bot.loop.model.transitions import Halt, HaltKind, Phase, Status
from bot.loop.model.turn import PendingTurn, Turn, TurnRun
from gates.config.keys import Config
from gates.config.network import allows
from gates.model import Model
from gates.protocol.answers import PullText
from gates.protocol.evidence import Shown
from gates.protocol.order import Carry, Push
from gates.protocol.result import Usage

STATE_VERSION = 3


class Loop(Model):
    version: int = STATE_VERSION
    repo: Repo
    number: int  # of its source
    source: FromIssue | AdoptedPull = Field(FromIssue(), discriminator="kind")
    generation: int = 1  # an issue that is labelled again after `cancel` gets a new loop
    started_by: str
    started_at: float
    status: Status = Status()
    paused_by: str | None = None
    obstacle: Note | None = None  # why it cannot start
    checks_only_advise: bool = False  # GitHub's plan lets this repository require none
    signs: bool = False  # a rule on its branch or its base demands signed commits
    linear: bool = False  # a rule on its branch forbids merge commits
    rehearsal: bool = False  # `doctor`'s, with scripted agents, so its checks stand for nothing
    slot: Literal["taken", "wanted"] | None = None  # among the repository's `max_loops`
    released: Release | None = None
    dismissed_at: float | None = None  # when `cancel` or `release` was written, by GitHub's clock
    restored_at: float | None = None  # when GitHub was found to know more, until a maintainer says `resume`
    cut_off: bool = False  # the App cannot reach the repository
    gone: list[Literal["issue", "pull", "branch", "base"]] = []  # deleted, moved away or, for the pull request, closed

    config: Config = Config()
    options: Options = Options()
    planning: Planning = Planning()
    proposed: PlanVersion | None = None  # on display, and waiting for approval
    approved: PlanVersion | None = None
    renamed: str = ""  # its source's title, where that is no longer the approved plan's
    replaced_text: str | None = None  # what was on display before `proposed`

    series: Series | None = None  # if its plan is built in parts, each by a loop of its own
    part: Part | None = None  # if it is one of those
    trusted: Trusted = Trusted()
    base: Base = Base()
    tip: Tip = Tip()
    pull: int | None = None
    merged: bool = False
    merged_as: str = ""  # the commit that the merge left on the base
    brought: str = ""  # the last head that a person pushed
    assessment: Assessment | None = None
    review: ReviewState = ReviewState()
    simplification: Simplification = Simplification()
    merging: Merging = Merging()
    ci: CiWatch | None = None

    retry: PendingTurn | None = None  # a turn that failed or was called off, while its task is still the next
    turns: dict[str, Turn] = {}
    runs: dict[str, TurnRun] = {}  # by order
    orders: int = 0
    opening_review: str = ""  # the summary of a review that followed no round
    rounds: list[Round] = []
    race: Race | None = None
    rejection: Rejection | None = None
    proposal: Proposal | None = None
    pushes: list[Push] = []  # by writers
    unattributed: Unattributed | None = None
    flagged: list[str] = []
    diff_notes: DiffNotes = DiffNotes()
    refusal: Note | None = None  # why the reviewer's last COMPLETE did not stand
    criteria: dict[str, CriterionState] = {}
    deferred: dict[str, Deferral] = {}  # by criterion
    findings: list[Finding] = []
    questions: list[Question] = []
    said: list[Addition] = []  # writers' comments on the issue, until approval
    guidance: list[Guidance] = []
    turned_down: list[str] = []  # writers who were told that only approvers guide the agents
    progress: Progress = Progress()
    oracles: Oracles = Oracles()
    network: RefusedHosts = RefusedHosts()
    evidence: Evidence = Evidence()
    postmortem: Postmortem = Postmortem()
    costs: dict[int, Usage] = {}  # by round; 0 is before the first

    @property
    def refused_hosts(self) -> list[str]:
        """The hosts that the network gate refused, and that the config still does not allow."""
        return [each for each in self.network.entries if not allows(self.config.network, each)]

    @property
    def key(self) -> str:
        return self.id.key

    @property
    def id(self) -> LoopId:
        return LoopId.of(self.repo.id, self.number, self.generation)

    def id_of(self, member: Member) -> LoopId:
        """The loop of one of its parts. A sub-issue never has a second."""
        assert member.number
        return LoopId.of(self.repo.id, member.number, 1)

    @property
    def phase(self) -> Phase:
        return self.status.phase

    @property
    def halt(self) -> Halt | None:
        return self.status.halt

    @property
    def has_its_own_halt(self) -> bool:
        """Whether it is halted, and not only because it is a series whose parts are."""
        return self.halt is not None and self.halt.cause != "part"

    @property
    def halts(self) -> int:
        return self.status.halts

    @property
    def head(self) -> str:
        return self.tip.sha

    @property
    def pushed(self) -> bool:
        return self.tip.pushed

    @property
    def base_branch(self) -> str:
        return self.base.branch

    @property
    def default_branch(self) -> str:
        return self.trusted.branch

    @property
    def adopted(self) -> AdoptedPull | None:
        return self.source if isinstance(self.source, AdoptedPull) else None

    @property
    def not_before(self) -> float:
        """The earliest time at which the next turn may start."""
        return self.retry.not_before if self.retry else 0

    @property
    def basis(self) -> Basis:
        return Basis.of(self.approved.digest if self.approved else "", self.config, self.questions)

    @property
    def cleared(self) -> Clearance | None:
        """The clearance, as it stands for the last commit that it was carried to."""
        clearance, carries = self.review.clearance, self.review.carries
        return clearance.replace(**dict(carries[-1])) if clearance and carries else clearance

    @property
    def branch(self) -> str:
        if self.adopted:
            return self.adopted.branch or f"humanize/pull-{self.number}"  # that one exists only in a job's checkout
        return f"humanize/issue-{self.number}" + (f"-{self.generation}" if self.generation > 1 else "")

    @property
    def read_only(self) -> bool:
        return self.adopted is not None and self.adopted.branch is None

    @property
    def head_is_unvetted(self) -> bool:
        """Whether the head is a fork's commit whose review no writer has asked for. No job may check one out."""
        return self.adopted is not None and self.read_only and self.adopted.asked_about != self.head

    @property
    def title(self) -> str:
        version = self.approved or self.proposed
        return version.title if version else ""

    @property
    def shown_plan(self) -> PlanVersion | None:
        return self.proposed or self.approved

    @property
    def pull_text(self) -> PullText | None:
        """The builder's last account of the whole change. The simplifying pass may be reverted, so it has no say."""
        kept = (each for each in reversed(self.rounds) if each.head and not each.undone)
        answers = (each.answer for each in kept if each.task != "finalize")
        return next((each.pull_request for each in answers if each and each.pull_request), None)

    @property
    def round(self) -> int:
        return len(self.rounds)

    @property
    def fix_rounds(self) -> int:
        return sum(each.task == "fix" for each in self.rounds)

    @property
    def over(self) -> bool:
        """Whether the loop is merged, cancelled or released, so that nothing can start it again."""
        return self.merged or self.outcome == "cancel" or self.released is not None

    @property
    def outcome(self) -> HaltKind | None:
        return self.halt.kind if self.halt else None

    @property
    def turn(self) -> Turn | None:
        """The turn that the loop is waiting for."""
        return next((turn for turn in self.turns.values() if not turn.superseded and not turn.kind.aside), None)

    @property
    def racers(self) -> list[Turn]:
        """The attempts that the race is waiting for."""
        return [turn for turn in self.turns.values() if turn.racer and not turn.superseded]

    def races_on_without(self, turn: Turn) -> bool:
        """Whether the turn is an attempt that may fail, since another is in or still at work."""
        others = any(each.id != turn.id for each in self.racers)
        return bool(turn.racer and self.race and (others or self.race.has_results))

    @property
    def carries(self) -> list[Carry]:
        """The kept commits that the loop still needs."""
        finalists = self.race.finalists.values() if self.race else []
        return [*(self.rejection.carries if self.rejection else []), *finalists]

    @property
    def spent(self) -> Usage:
        return sum(self.costs.values(), Usage())

    @property
    def reserved(self) -> Usage:
        """The allowances of the turns that have yet to be charged."""
        return sum((turn.allowance for turn in self.turns.values() if turn.stage in ("dispatched", "running")), Usage())

    @property
    def spent_in_all(self) -> Usage:
        """What it has spent, with its parts if it has any."""
        return self.spent + self.series.spent if self.series else self.spent

    @property
    def cost_known(self) -> bool:
        """Whether all that its agents have spent has a price."""
        agents = (self.config.builder.agent, self.config.reviewer.agent)
        return "command" not in agents and not self.spent_in_all.unpriced_tokens

    @property
    def blockers(self) -> list[Finding]:
        """The findings that block: people's first, then by priority."""
        blocking = (finding for finding in self.findings if finding.blocks)
        return sorted(blocking, key=lambda finding: (finding.raised_by is None, finding.priority))

    @property
    def contested(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.status == "contested"]

    @property
    def open_questions(self) -> list[Question]:
        return [question for question in self.questions if question.answer is None]

    @property
    def required(self) -> list[str]:
        """The criteria that this loop must meet."""
        return [id for id in self.approved.plan.required if id not in self.deferred] if self.approved else []

    @property
    def unmet(self) -> list[str]:
        return [id for id in self.required if self.criteria.get(id, CriterionState()).status != "MET"]

    @property
    def blocked_criteria(self) -> list[str]:
        return [id for id in self.required if self.criteria.get(id, CriterionState()).status == "BLOCKED"]

    @property
    def closes_its_issue(self) -> bool:
        """Whether a merge of the pull request, as it is now, is to close the issue."""
        return bool(self.approved and not (self.adopted or self.unmet or self.deferred))

    @property
    def landed_round(self) -> int:
        """The last round that reached the branch. The simplifying pass answers no finding, so it does not count."""
        return max((each.number for each in self.rounds if each.head and each.task != "finalize"), default=0)

    def assessment_of(self, head: str) -> Assessment | None:
        """The assessment, if it is of this commit and no round has landed since."""
        found = self.assessment
        return found if found and (found.head, found.round) == (head, self.landed_round) else None

    def assess(self, head: str | None = None, wants_more: bool = False, for_criteria: bool = False) -> None:
        """Records that the open findings stand for this commit, which is the head unless another is named."""
        self.assessment = Assessment(
            head=head or self.head, round=self.landed_round, wants_more=wants_more, for_criteria=for_criteria
        )

    @property
    def pending_patch(self) -> Proposal | None:
        """The builder's patch, while it waits for the reviewer or a maintainer."""
        return self.proposal if self.proposal and self.proposal.status in ("unread", "offered") else None

    @property
    def awaits_a_push(self) -> bool:
        """Whether a maintainer has been offered the patch. A builder with work to do goes first, and may replace it."""
        is_offered = self.proposal is not None and self.proposal.status == "offered"
        return is_offered and not (self.turn or self.needs_a_builder)

    @property
    def needs_a_builder(self) -> bool:
        if not self.pushed or self.rejection or self.merging.conflict:
            return True
        assessment = self.assessment_of(self.head)
        return assessment is not None and bool(assessment.wants_more or self.blockers)

    @property
    def awaits_a_replay(self) -> bool:
        """Whether a finished round's commits were kept, and only have to be pushed."""
        return bool(self.retry and self.retry.task == "replay" and self.rejection)

    @property
    def undo(self) -> Undo | None:
        """The revert to the best code, if one is due."""
        undo = self.oracles.undo
        return undo if undo and undo.head == self.head else None

    @property
    def waiting_for(self) -> str | None:
        """What a person must do before the next turn starts."""
        reasons = {
            "approval": self.phase != "planning" and (self.proposed or not self.approved),
            "setup": self.adopted and self.obstacle,
            "resume": self.paused_by,
            "request": self.head_is_unvetted,
            "author": self.read_only and not self.turn and self.needs_a_builder,
            "quiz": self.planning.quiz,
            "ruling": self.contested,
            "answer": self.open_questions and not self.options.builder_answers,
            "patch": self.awaits_a_push,
            "series": self.part and self.part.waits and not self.turn,
        }
        return None if self.halt else next((reason for reason, applies in reasons.items() if applies), None)

    def latest_notes(self, count: int) -> list[Guidance]:
        """The last `count` notes that came by a command and the last `count` plain comments, so talk displaces none."""
        given = [each for each in self.guidance if not each.comment][-count:]
        talk = [each for each in self.guidance if each.comment][-count:]
        return sorted(given + talk, key=lambda each: each.number)

    def unheard(self, plan: str) -> list[Addition]:
        """The writers' comments that this plan lacks."""
        text, heard = " ".join(plan.split()), self.planning.heard
        return [each for each in self.said if each.id not in heard and " ".join(each.text.split()) not in text]

    def shown_by(self, criterion: str) -> Shown | None:
        """How a criterion is known to be met. None if it is not."""
        if criterion in self.deferred or self.criteria.get(criterion, CriterionState()).status != "MET":
            return None
        proof = self.evidence.replays.get(criterion)
        return proof.evidence if proof else "read"

    @property
    def rests_on_another(self) -> bool:
        """Whether it is a part with nothing to do until one below it moves. Its series wakes it then."""
        if self.part is None or self.part.is_lowest or self.turns:
            return False
        return self.outcome == "complete" or self.part.waits == "below"

    @property
    def broken_proofs(self) -> list[str]:
        """The criteria of earlier parts whose proofs fail on this part."""
        kept = self.evidence.replays
        return [id for id in (self.part.inherited if self.part else []) if id in kept and kept[id].fails]

    def finding(self, id: str) -> Finding | None:
        return next((finding for finding in self.findings if finding.id == id.strip().upper()), None)
