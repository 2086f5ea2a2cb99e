"""What the engine's parts share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Protocol, Self

from pydantic import Field, field_validator

from bot.github import runs
from bot.github.client import App, RepoApi
from bot.github.rate_limits import Throttle
from bot.loop.model.events import AnyEvent
from bot.loop.model.records import EarlierReview, Repo
from bot.loop.model.state import Loop
from bot.settings import Settings
from bot.store.archive import Files
from bot.store.database import Database
from bot.store.masking import masked
from gates.model import Model


class Message(Model):
    """What the queue carries. Messages with one key run one at a time."""

    key: str
    loop_id: str | None = None  # None: the newest loop under the key, if there is one by then

    @property
    def message(self) -> dict[str, Any]:
        """As every inbox keeps it. DBOS has its own tables, which the store does not mask."""
        return dict(masked(self.model_dump(mode="json")))


class Envelope(Message):
    """An event on its way to a loop."""

    event: Annotated[AnyEvent, Field(discriminator="kind")]
    delivery: str | None = None  # GitHub's id of the webhook, for the log
    caught_up: bool = False  # we have looked for lost events that belong before it
    repeats: list[str] = []  # ids of the same hint, queued behind it, which its decision settles too

    def caught(self) -> Self:
        return self.model_copy(update={"caught_up": True})


ChoreName = Literal["retry", "mirror", "reconcile", "resend", "sweep", "prune"]


class Chore(Message):
    """Work that the engine gives itself."""

    errand: ChoreName  # which chore; stored messages and timers have this key
    repo: Repo | None = None
    installation: int | None = None
    all_again: bool = False  # of a sweep: even the heads that have not changed
    tries: int = 0

    @field_validator("errand", mode="before")
    @classmethod
    def _upgraded(cls, name: str) -> str:
        """The chore's name today. A queue that 0.1.0 left may hold the two that became the sweep."""
        return "sweep" if name in ("labels", "pulls") else name

    @property
    def name(self) -> str:
        return f"{self.errand}:{self.loop_id or self.key}"


Handler = Callable[[dict[str, Any]], None]


class Inbox(Protocol):
    """Keeps each message until it is handled, across restarts. Those of one key run in order, one at a time.

    It has two forms: the module `inbox.queue`, on DBOS, and `inbox.in_process.InProcess`.
    """

    def start(self, database: Database, handler: Handler, replica: str) -> None: ...

    def stop(self) -> None:
        """Stops the inbox. Messages under way may finish. The rest wait for the next start."""

    def enqueue(self, key: str, event_id: str, message: dict[str, Any]) -> None:
        """Returns once the message is stored."""

    def send(self, envelope: Envelope) -> None:
        """`enqueue`, for an event."""

    def busy(self) -> bool: ...

    def backlog(self) -> int: ...

    def prune(self, before: float) -> None:
        """Forgets the messages that were handled before that real time."""


@dataclass(frozen=True)
class Mode:
    """All that the engine does otherwise with no server. The defaults are those of `serve`."""

    has_webhooks: bool = True  # so failed ones are resent, and the sweep runs on a timer
    start_run: Callable[[RepoApi, str, dict[str, str], bool], int | None] = runs.start
    before_write: Throttle | None = None  # in place of the pace of writes
    archive: Files | None = None


@dataclass(frozen=True)
class Services:
    settings: Settings
    database: Database
    github: App
    clock: Callable[[], float]
    inbox: Inbox
    mode: Mode
    compared: set[str] = field(default_factory=set)  # what `mirror.restored` has found to be in step with GitHub
    earlier_review: EarlierReview | None = None  # only under `review`
    has_ci: bool = True  # False where the repository's own workflows never run, as under `try`

    def assign(self, chore: Chore) -> None:
        self.inbox.enqueue(chore.key, chore.name, chore.message)

    def tell(self, loop: Loop, event: AnyEvent) -> None:
        self.inbox.send(Envelope(key=loop.key, loop_id=loop.id, event=event))
