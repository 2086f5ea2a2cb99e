"""What a job knows about itself, and how it fails."""

import json
import secrets
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from gates.protocol.result import Failure, FailureKind

_masks: list[Callable[[str], str]] = []  # of the turns under way, for what any of their threads logs


def fresh_seed() -> int:
    """A number for `HUMANIZE_SEED`. It fits a signed 32-bit integer."""
    return 1 + secrets.randbelow(2**31 - 1)


@dataclass(frozen=True)
class Job:
    order_id: str
    ticket: str = field(repr=False)
    app_url: str
    clone_url: str
    artifact: Path
    environ: Mapping[str, str] = field(repr=False)
    seed: int = field(default_factory=fresh_seed, repr=False)

    @classmethod
    def from_environ(cls, environ: Mapping[str, str]) -> "Job":
        # From the event file, because an expression in the workflow would print the ticket in the log.
        event = environ.get("GITHUB_EVENT_PATH")
        inputs = (json.loads(Path(event).read_bytes()).get("inputs") if event else None) or {}
        return cls(
            order_id=inputs.get("order", ""),
            ticket=inputs.get("ticket", ""),
            app_url=environ.get("HUMANIZE_URL", "").rstrip("/"),
            clone_url=f"{environ['GITHUB_SERVER_URL']}/{environ['GITHUB_REPOSITORY']}.git",
            artifact=Path(environ["HUMANIZE_ARTIFACT"]),
            environ=environ,
        )

    @property
    def read_token(self) -> str:
        return self.environ["HUMANIZE_GITHUB_TOKEN"]

    @property
    def isolation(self) -> str:
        return self.environ.get("HUMANIZE_ISOLATION", "").strip().lower() or "user"

    @property
    def is_isolated(self) -> bool:
        return self.isolation != "none"

    @property
    def is_local(self) -> bool:
        """Whether the job runs on a person's own machine, as under `try`. The variable names their project."""
        return bool(self.environ.get("HUMANIZE_LOCAL"))

    @property
    def project(self) -> Path | None:
        """The copy of the repository that was on this machine before the job."""
        folder = self.environ.get("HUMANIZE_LOCAL") or self.environ.get("GITHUB_WORKSPACE")
        return Path(folder).resolve() if folder else None

    @property
    def read_only_setting(self) -> str:
        return "`--read-only`" if self.is_local else "the input `read-only`"

    @property
    def report_file(self) -> Path:
        return self.artifact / "report.json"

    @property
    def bundle_file(self) -> Path:
        return self.artifact / "work.bundle"


class TurnFailed(Exception):
    def __init__(self, kind: FailureKind, detail: str, retry_after: float | None = None) -> None:
        super().__init__(detail)
        self.failure = Failure(kind=kind, detail=detail, retry_after=retry_after)

    @classmethod
    def of(cls, failure: Failure) -> "TurnFailed":
        error = TurnFailed(failure.kind, failure.detail)
        error.failure = failure
        return error


class NotIsolated(TurnFailed):
    def __init__(self, cause: str) -> None:
        super().__init__("isolation", f"Isolation could not be set up, so nothing was run. {cause}")
        self.cause = cause


@contextmanager
def masking_the_log(mask: Callable[[str], str]) -> Iterator[None]:
    _masks.append(mask)
    try:
        yield
    finally:
        _masks.remove(mask)


def log(text: str) -> None:
    """Writes to the job's log.

    The prefix and the split marker keep an agent's words from being read as workflow commands.
    """
    for mask in tuple(_masks):
        text = mask(text)
    for line in text.splitlines():
        plain = "".join(each if each.isprintable() or each == "\t" else " " for each in line)
        print(f"humanize: {plain.replace('##[', '## [')}", file=sys.stderr, flush=True)
