"""What a decision asks for. The status comment, checks, pull request and postmortem are not here: they follow
from the state, and `bot/engine/mirror/` brings them up to date after every decision."""

from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter

from bot.loop.model.note import Note
from gates.model import Model
from gates.protocol.order import Instruction


class Record(Model):
    """A line in the journal."""

    kind: Literal["record"] = "record"
    what: str
    round: int = 0
    data: dict[str, Any] = {}


class Timer(Model):
    kind: Literal["timer"] = "timer"
    at: float
    order: str | None = None


class Instruct(Model):
    """Tells `deliver` what to do with its commits. A push also makes them the loop's."""

    kind: Literal["instruct"] = "instruct"
    order: str
    instruction: Instruction
    commits: list[str] = []


class CloseOrder(Model):
    """Closes an order: no run may claim it from now on, and it pushes nothing."""

    kind: Literal["close_order"] = "close_order"
    order: str


class Dispatch(Model):
    kind: Literal["dispatch"] = "dispatch"
    order: str


class CancelRun(Model):
    kind: Literal["cancel_run"] = "cancel_run"
    run_id: int


class Redeliver(Model):
    """Runs the `deliver` job again, alone."""

    kind: Literal["redeliver"] = "redeliver"
    order: str
    run_id: int
    attempt: int  # the one that ended


class Sign(Model):
    """Has GitHub make signed copies of the commits that a job pushed to `ref`."""

    kind: Literal["sign"] = "sign"
    order: str
    ref: str
    head: str
    commits: list[str]


class MoveBranch(Model):
    """Fast-forwards the loop's branch to signed copies, and deletes `ref`."""

    kind: Literal["move_branch"] = "move_branch"
    order: str
    ref: str
    sha: str


class RerunCi(Model):
    """Runs the failed jobs of one of the repository's own workflow runs again."""

    kind: Literal["rerun_ci"] = "rerun_ci"
    run_id: int


class Retarget(Model):
    """Gives a part's pull request another base."""

    kind: Literal["retarget"] = "retarget"
    pull: int
    base: str
    deleted_base: str | None = None  # the branch whose deletion has closed it


class Reply(Model):
    kind: Literal["reply"] = "reply"
    number: int
    note: Note
    thread: int | None = None


class Recheck(Model):
    """Has the loop's checks written again, where others have replaced them or a re-run was asked for."""

    kind: Literal["recheck"] = "recheck"
    anew: bool


class PostReview(Model):
    kind: Literal["post_review"] = "post_review"
    sha: str
    note: Note
    inline: list[str] = []  # ids of findings that get a thread
    in_body: list[str] = []


class ReplyInThread(Model):
    kind: Literal["reply_in_thread"] = "reply_in_thread"
    finding: str
    note: Note


class Adopt(Model):
    """Opens a pull request with a postmortem's suggestion, and replies on `number`."""

    kind: Literal["adopt"] = "adopt"
    number: int
    suggestion: str  # its id, or that of a waived finding
    rule: str = ""  # for a finding, the line for `REVIEW.md`


class RewriteIssue(Model):
    """Does nothing if the issue's text is no longer `before`."""

    kind: Literal["rewrite_issue"] = "rewrite_issue"
    before: str
    after: str


Stored = Record | Timer | Instruct | CloseOrder  # done in the transaction that saves the state
Outgoing = (
    Sign
    | MoveBranch
    | Dispatch
    | CancelRun
    | Redeliver
    | RerunCi
    | Retarget
    | Adopt
    | RewriteIssue
    | Reply
    | PostReview
    | ReplyInThread
    | Recheck
)  # done on GitHub, in order
Effect = Stored | Outgoing
OUTGOING: TypeAdapter[Outgoing] = TypeAdapter(Annotated[Outgoing, Field(discriminator="kind")])
