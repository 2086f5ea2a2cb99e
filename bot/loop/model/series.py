"""A series, which builds one plan in parts, and what it and its parts know of each other.

Neither side commands the other. The series derives a `Brief` for each part, and each part's loop a `PartReport`.
"""

from typing import Any, Literal

from bot.loop.model.facts import Facts
from bot.loop.model.ids import LoopId
from bot.loop.model.note import Note
from bot.loop.model.planning import Planning
from bot.loop.model.records import Deferral, Guidance, Options, PlanVersion, Trusted
from bot.loop.model.transitions import HaltKind
from gates.config.keys import Config
from gates.model import Frozen, Model
from gates.protocol.answers import CriterionStatus
from gates.protocol.evidence import Replay
from gates.protocol.result import Usage

# For a part below, for GitHub to show that part's commit, for its pull request to be moved or reopened, for `resume`.
Wait = Literal["below", "base", "retarget", "reopen", "series_paused"]


class Ground(Frozen):
    """What a part is built on, once every part below it is cleared or merged."""

    branch: str
    after: str  # the head of that branch, or for the lowest part a commit that it has. Empty if any will do
    is_lowest: bool
    token: str  # changes with the branch, and with the diff of any part below


class PartReport(Frozen):
    """Where one part's loop stands."""

    who: str
    what: str
    outcome: HaltKind | None = None
    branch: str = ""
    head: str = ""  # empty until it has pushed
    change: str = ""  # names its diff
    pull: int | None = None
    merged: bool = False
    merged_as: str = ""  # the commit that its merge left
    merged_into: str = ""  # the branch, unless that was the series' own base
    released: bool = False
    is_cleared: bool = False  # as it stays while it only merges its base
    is_done: bool = False  # so the next part can be built on it
    criteria: dict[str, CriterionStatus] = {}
    deferred: dict[str, Deferral] = {}
    proofs: dict[str, Replay] = {}
    rounds: int = 0
    spent: Usage = Usage()
    reserved: Usage = Usage()
    news: str = ""  # this and the next two are what it last took from its brief
    token: str = ""
    resumes: int = 0
    awaits_ground: bool = False

    @property
    def is_cancelled(self) -> bool:
        return self.outcome == "cancel" and not (self.merged or self.released)

    def as_stranded(self) -> "PartReport":
        """The report of a part that was merged into a branch from which it will not reach the series' base."""
        return self.replace(
            who="maintainer", what="stranded", outcome="cancel", merged=False, released=False, is_done=False
        )


class Member(Model):
    """One part, as its series keeps it."""

    id: int  # its place changes when the plan is edited, and this does not
    title: str
    number: int | None = None  # of its sub-issue
    report: PartReport | None = None

    @property
    def is_merged(self) -> bool:
        return self.report is not None and self.report.merged


class Series(Model):
    parts: list[Member] = []  # as the approved plan has them
    dropped: list[Member] = []  # taken out of the plan, or started afresh. What they cost still counts
    resumes: int = 0
    resumed_by: str = ""
    urgent_note: int = 0  # the number of the last note that was given with `--now`
    analysed_rounds: int = 0

    @property
    def members(self) -> list[Member]:
        return [*self.parts, *self.dropped]

    @property
    def reports(self) -> list[PartReport]:
        return [each.report for each in self.members if each.report]

    @property
    def spent(self) -> Usage:
        return sum((each.spent for each in self.reports), Usage())

    @property
    def reserved(self) -> Usage:
        return sum((each.reserved for each in self.reports), Usage())

    @property
    def rounds(self) -> int:
        return sum(each.rounds for each in self.reports)

    @property
    def at_hand(self) -> Member:
        """The lowest part that is not done, or else the next to be merged."""
        left = [each for each in self.parts if not each.is_merged] or self.parts[-1:]
        return next((each for each in left if not (each.report and each.report.is_done)), left[0])


class Brief(Frozen):
    """All that a series asks of one part."""

    series: LoopId
    place: int  # from 1
    titles: list[str]  # of every part
    plan: PlanVersion  # the whole text, with the part's own criteria
    edited: PlanVersion | None  # the same of an edit that changes this part, and awaits approval
    ground: Ground | None
    ended: Note | None
    is_paused: bool
    resumes: int
    resumed_by: str
    notes: list[Guidance]
    urgent_note: int
    proofs: dict[str, Replay]  # of the parts below
    elsewhere: Usage  # what the rest of the series has spent or reserved
    config: Config
    options: Options
    trusted: Trusted
    planning: Planning
    signs: bool
    linear: bool
    base_branch: str  # the series' own, with its commit at approval
    base_sha: str
    news: str  # changes with all that the part must hear of at once, but for its ground


class Debt(Frozen):
    """A part's base has been replaced, or has gained a fix, and the part's branch has yet to take that in."""

    base: str
    head: str  # the part's own, when that was found


class Part(Model):
    """What a part's loop remembers of its series."""

    series: LoopId
    place: int = 0
    titles: list[str] = []
    is_lowest: bool = False
    token: str = ""
    rests_on: str = ""  # the commit at which its own change starts
    debt: Debt | None = None
    merged_into: str = ""  # the branch, unless that was the series' own base
    issue_is_closed: bool = False
    waits: Wait | None = "below"
    looks: int = 0  # how often it has looked again, during this wait
    inherited: list[str] = []  # the criteria below it whose proofs it runs
    elsewhere: Usage = Usage()
    settings: dict[str, Any] = {}  # the series' config and flags when they were last taken
    news: str = ""
    resumes: int = 0
    last_note: int = 0


class SeriesFacts(Facts):
    """For a series. Both are by the ids of its members."""

    numbers: dict[int, int] = {}
    reports: dict[int, PartReport] = {}


class PartFacts(Facts):
    """For a part. `base` is the branch of its ground, if it has any."""

    brief: Brief
    base_is_ready: bool = False  # it shows the ground's commit
    has_what_it_owes: bool = False  # the branch has moved, and has the commit of its debt
    pull_base_is_gone: bool = False  # which is why GitHub closed the pull request
