"""What a job tells the app."""

from typing import Any, Literal

from pydantic import Field

from gates.model import Model, Text
from gates.protocol.diff import DiffFacts, ProposedPatch, Spot
from gates.protocol.evidence import Replay
from gates.protocol.order import Learned
from gates.protocol.samples import Samples

REFUSALS_KEPT = 20
FailureKind = Literal[
    "crash",
    "timeout",
    "malformed",
    "allowance",
    "auth",
    "rate_limit",
    "quota",
    "setup",
    "isolation",
    "network",
    "environment",
    "lost",
    "expired",
    "too_large",
]


class Failure(Model):
    kind: FailureKind
    detail: str = ""
    retry_after: float | None = None  # seconds, if the vendor said
    lasting: bool = False  # waiting will not mend it, as with no credit


class Usage(Model):
    tokens: int = Field(0, ge=0)
    unpriced_tokens: int = Field(0, ge=0)
    usd: float = Field(0, ge=0)
    seconds: float = Field(0, ge=0)  # of Actions time

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: getattr(self, name) + getattr(other, name) for name in Usage.model_fields})


class CommandRun(Model):
    command: str
    exit_code: int
    log: str = ""  # the tail
    fails_on_base: bool = False  # and has not passed in this loop yet
    seconds: float = Field(0, exclude=True)  # only the job needs it
    base_print: str = ""  # the fingerprint of that failure, if this job ran the base


class OldCode(Model):
    """How `verify` fared with a round's tests, on the code as it was at `sha`."""

    sha: str
    tests: list[Text]
    more: int = 0  # tests that are not named
    runs: list[CommandRun]


Why = Literal["ignored", "environment", "worktree", "refused", "large", "stashed", "elsewhere", "submodule"]


class LeftOut(Model):
    """Something in the builder's checkout that is not in its commits."""

    path: Text
    why: Why


class Report(Model):
    """Written by `work`. To `deliver` it is untrusted data."""

    answer: dict[str, Any] | None = None
    failure: Failure | None = None
    usage: Usage | None = None  # None if the job died before it could count
    verify: list[CommandRun] | None = None  # None if it never ran
    verify_seconds: float = 0
    verified_before: bool = False  # so this job ran no oracle
    samples: dict[str, Samples] = {}  # of the metric, for each commit that was compared
    entrants: dict[int, list[CommandRun]] = {}  # for each attempt that a race ran, the commands that failed
    feedback: list[CommandRun] = []
    conflicts: list[str] = []  # paths that git could not merge, or that the builder left unmerged
    secrets: list[Spot] = []  # found before upload; the commits that held them never left the job
    left_out: list[LeftOut] = []
    patch: ProposedPatch | None = None
    ran: list[CommandRun] = []  # for the reviewer, as the supervisor logged it
    replayed: dict[str, Replay] = {}  # the order's proofs and probes, as they fare on this head
    cited: dict[int, Replay] = {}  # the runs that the answer cites, by number
    not_fixed: list[str] = []  # of the order's `claimed_fixed`, those whose probes still fail
    old_code: OldCode | None = None
    small_model_refused: bool = False  # so keywords chose the lessons
    refused: list[str] = []  # what the gate refused, each as the entry under `network` that would allow it
    learned: Learned | None = None  # if this job learned the list

    @property
    def failed_commands(self) -> list[CommandRun]:
        return [run for run in self.verify or [] if run.exit_code != 0]

    @property
    def unfit_for_review(self) -> bool:
        """Whether a command newly fails, or a fix is none. What the base fails too blocks only completion."""
        return bool(self.not_fixed) or any(not run.fails_on_base for run in self.failed_commands)


class Result(Report):
    facts: DiffFacts | None = None


class PushReport(Model):
    error: str | None = None  # git's words, if the push was refused
    kept: bool = False  # the app holds the bundle


class Probe(Model):
    user: str = ""  # who repository code runs as
    isolated: bool = False
    version: str = ""  # of the agent's CLI
    answered: bool = False  # the model answered, or a `command` agent's program is there
