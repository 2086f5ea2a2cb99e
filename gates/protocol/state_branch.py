"""With no server, the conductor and the jobs speak through a branch that only the App can write, and artifacts."""

import io
import zipfile
from collections.abc import Iterable
from typing import Any, Literal

from gates.limits import BUNDLE_BYTES, RESULT_BYTES
from gates.model import Model
from gates.protocol.order import Order
from gates.protocol.result import Result

BRANCH = "humanize-state"
REF = f"refs/heads/{BRANCH}"
STORE_FILE, ALARM_FILE, POSTINGS_FOLDER = "store.sql", "alarm.json", "orders"
CONDUCTOR_FILE, TIMER_FILE = "humanize-conductor.yml", "humanize-timer.yml"
LOCKS = ("creation", "update", "deletion")  # the rules that must be in force on the branch
RESULT_ARTIFACT, RESULT_FILE, BUNDLE_FILE = "humanize-result", "result.json", "commits.bundle"
SLEEP_SECONDS = 11 * 60  # the longest that the timer's job waits; its runner is ended at 15 minutes


class Posting(Model):
    """An order under way, and the one run that may take it."""

    order: Order
    run_id: int
    wanted: bool  # once it is not, the run may only report what it has spent
    open: Literal[False] = False  # turns away an action of protocol 1, which compares no protocols
    carry_runs: dict[str, int] = {}  # by earlier order, the run whose artifact holds commits that this one needs


class DeliveredResult(Result):
    """The result in a run's artifact."""

    protocol: int = 1  # of the action that delivered it; the first named none


class Alarm(Model):
    at: float | None = None  # when the conductor must run next, if no event comes first
    armed: bool = False  # a job was started to sleep until then


class PushRequest(Model):
    """What the conductor asks of the process that pushes a bundle's commits."""

    head: str
    branch: str
    known: list[str]  # the commits that the bundle grows from


class Pushed(Model):
    error: str | None = None
    outage: bool = False  # the error is no refusal, so it is worth trying again


def posting_file(order_id: str) -> str:
    return f"{POSTINGS_FOLDER}/{order_id}.json"


def is_locked(rule_types: Iterable[str]) -> bool:
    return set(LOCKS) <= set(rule_types)


def newest_result(artifacts: list[dict[str, Any]]) -> int | None:
    """The id of what a run's last `deliver` uploaded."""
    return max(
        (each["id"] for each in artifacts if each["name"] == RESULT_ARTIFACT and not each["expired"]), default=None
    )


def unzipped(archive: bytes, name: str) -> bytes | None:
    """One file of that artifact, unless it is missing or larger than `deliver` would have made it."""
    limit = RESULT_BYTES if name == RESULT_FILE else BUNDLE_BYTES
    try:
        with zipfile.ZipFile(io.BytesIO(archive)) as files:
            return files.read(name) if files.getinfo(name).file_size <= limit else None
    except (KeyError, zipfile.BadZipFile):
        return None
