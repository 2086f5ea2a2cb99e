"""Everything that can happen to a loop. An event is a hint: the facts are read afresh before deciding."""

from typing import Literal, Self

from bot.loop.model.ids import LoopId
from bot.loop.model.records import Repo
from gates.model import Model


class Event(Model):
    id: str  # an id is applied only once
    repo: Repo
    number: int | None = None  # of the issue or pull request where it happened
    branch: str | None = None
    sha: str | None = None
    order: str | None = None
    sender: str | None = None  # set when the sender must have write access
    on_pull: bool = False
    thread: int | None = None  # the first comment of the review thread where it was written
    withheld: bool = False  # its text was not stored, since its sender was not known to be a writer


class Labelled(Event):
    kind: Literal["labelled"] = "labelled"
    by_template: bool = False  # it came with the issue, so nobody chose to spend
    put_on_at: float | None = None  # by GitHub's clock


class Commanded(Event):
    kind: Literal["commanded"] = "commanded"
    name: str
    rest: str = ""  # what follows the name on its line
    more: str = ""  # the lines after that
    above: str = ""  # the writer's own words before it
    written_at: float
    path: str | None = None  # where its thread is
    line: int | None = None

    @property
    def text(self) -> str:
        """All that follows the name."""
        return f"{self.rest}\n{self.more}".strip()

    def with_above(self, text: str) -> str:
        return f"{self.above}\n\n{text}".strip()


class Commented(Event):
    """A person's comment with no command in it."""

    kind: Literal["commented"] = "commented"
    comment: int
    text: str  # their own words
    written_at: float


class Reviewed(Event):
    """A person's review that does not approve."""

    kind: Literal["reviewed"] = "reviewed"
    review: int
    body: str = ""
    requests_changes: bool = False
    command: Commanded | None = None  # from its body


class HeadSeen(Event):
    """A pull request or a merge group needs the three checks on `sha`. With no `sha`, all on `base` do."""

    kind: Literal["head_seen"] = "head_seen"
    base: str | None = None
    queued: bool = False
    again: bool = False  # someone asked for a re-run
    by_bot: bool = False
    pushed: bool = False  # the pull request had another head before
    from_fork: bool = False
    repeated: bool = False  # we ask again by ourselves, so the pull request may have moved on

    @property
    def key(self) -> str:
        return f"{self.repo.id}-commit-{self.sha}"

    def asked_again(self) -> Self:
        return self.model_copy(update={"again": False, "pushed": False, "repeated": True})


class AccessChanged(Event):
    """The App's installation changed, or repositories in it did. With none named, it concerns them all."""

    kind: Literal["access_changed"] = "access_changed"
    repos: list[Repo] = []
    gained: bool = False


class Changed(Event):
    """The issue, the branch or the pull request is no longer as we last saw it."""

    kind: Literal["changed"] = "changed"
    status_deleted: bool = False
    labelled: bool = False  # so its loop may still be on the way
    moved: bool = False  # the repository's name, owner, default branch or installation
    forced: bool = False  # the branch lost commits
    lost: bool = False  # the pull request had a loop that the database does not have
    recheck: Literal["if_replaced", "anew"] | None = None  # the checks on GitHub may not be the loop's own


class Briefed(Event):
    """A series has news for the part on this sub-issue, whose loop may have yet to start."""

    kind: Literal["briefed"] = "briefed"
    series: LoopId


class Claimed(Event):
    kind: Literal["claimed"] = "claimed"
    run_id: int
    run_url: str


class Delivered(Event):
    kind: Literal["delivered"] = "delivered"


class PushReported(Event):
    kind: Literal["push_reported"] = "push_reported"
    error: str | None = None  # git's words, to be shown and never read
    edits_workflows: bool = False  # GitHub refused it because it changes a workflow
    too_large: bool = False  # or because of its size
    kept: bool = False


class Signed(Event):
    kind: Literal["signed"] = "signed"
    copies: dict[str, str]  # by the commit that each is a copy of


class RunEnded(Event):
    kind: Literal["run_ended"] = "run_ended"
    run_id: int
    run_url: str
    conclusion: str
    attempt: int = 1


class Woke(Event):
    """A timer. It names the order whose deadline it guards, if any."""

    kind: Literal["woke"] = "woke"


class EffectFailed(Event):
    kind: Literal["effect_failed"] = "effect_failed"
    effect: str
    error: str


OutsideEvent = HeadSeen | AccessChanged  # no one loop's; the engine passes on what concerns one
AnyEvent = (
    OutsideEvent
    | Labelled
    | Commanded
    | Commented
    | Reviewed
    | Changed
    | Briefed
    | Claimed
    | Delivered
    | PushReported
    | Signed
    | RunEnded
    | Woke
    | EffectFailed
)
