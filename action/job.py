"""What a job knows about itself, and how it fails."""

import json
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from gates.protocol.result import Failure, FailureKind


@dataclass(frozen=True)
class Job:
    order_id: str
    ticket: str = field(repr=False)
    app_url: str
    clone_url: str
    artifact: Path
    environ: Mapping[str, str] = field(repr=False)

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
    def is_isolated(self) -> bool:
        return self.environ.get("HUMANIZE_ISOLATION", "").strip().lower() != "none"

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


def log(text: str) -> None:
    """Writes to the job's log.

    The prefix and the split marker keep an agent's words from being read as workflow commands.
    """
    for line in text.splitlines():
        plain = "".join(each if each.isprintable() or each == "\t" else " " for each in line)
        print(f"humanize: {plain.replace('##[', '## [')}", file=sys.stderr, flush=True)
