"""Takes in what ended runs delivered, and pushes their commits once the gates have judged the facts."""

import logging
import os
import site
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from bot.conductor import calls
from bot.conductor.snapshot import taken_orders
from bot.engine.engine import Engine
from bot.engine.jobs import Caller
from bot.github import runs
from bot.github.client import RepoApi
from bot.github.models import WorkflowRun
from bot.loop.model.events import RunEnded
from bot.loop.model.ids import OrderId
from bot.loop.model.note import note
from bot.store import loops, orders
from bot.templates import say
from gates.git import PASSED_VARIABLES
from gates.protocol.order import PROTOCOL, Instruction
from gates.protocol.result import Failure, PushReport, Result, Usage
from gates.protocol.state_branch import BUNDLE_FILE, RESULT_FILE, DeliveredResult, Pushed, PushRequest, unzipped

_FOR_THE_PUSH = (*PASSED_VARIABLES, "GITHUB_API_URL", "GITHUB_SERVER_URL", "GITHUB_REPOSITORY", "HUMANIZE_ISOLATION")
Pusher = Callable[[Mapping[str, str]], Pushed]
log = logging.getLogger(__name__)


def push_apart(environ: Mapping[str, str]) -> Pushed:
    """Pushes in a process that is given no key, and that changes user before git sees the bundle."""
    apart = "-P" if site.ENABLE_USER_SITE else "-I"  # `-I` would hide a `pip install --user`
    argv = [sys.executable, apart, "-m", "action", "push"]
    done = subprocess.run(argv, cwd=os.sep, env=environ, stdin=subprocess.DEVNULL, capture_output=True)
    try:
        return Pushed.model_validate_json(done.stdout)
    except ValidationError:
        return Pushed(error=done.stderr.decode(errors="replace"), outage=True)


@dataclass
class Results:
    engine: Engine
    api: RepoApi
    environ: Mapping[str, str]
    drain: Callable[[], None]
    save: Callable[[], None]
    pusher: Pusher
    announced: dict[int, WorkflowRun] = field(default_factory=dict)  # by the event, which the API can lag behind
    collecting: str | None = None  # the mark that the run in hand gets once it is taken in

    def collect(self) -> None:
        with self.engine.services.database.begin() as db:
            taken = taken_orders(db)
        for order, run_id in taken.items():
            run = self.announced.get(run_id) or runs.by_id(self.api, run_id)
            if run and run.status == "completed":
                self._collect(order, run)
                self.collecting = None

    def _collect(self, order: str, run: WorkflowRun) -> None:
        """Takes in a run's result.

        Each attempt of a run is taken in once. One that brought nothing is the loop's to recover from.
        """
        services, id = self.engine.services, f"{order}-ended-{run.run_attempt}"
        with services.database.begin() as db:
            self.collecting = f"{id}-collected"
            if loops.was_applied(db, self.collecting):
                return
            status, saved = orders.status(db, order), loops.load(db, OrderId(order).loop)
        assert status and saved
        caller, archive, reported = Caller(order, status, saved.loop), calls.delivered(self.api, run.id), False
        if run.conclusion != "success" and calls.never_began(run, calls.jobs_of(self.api, run.id)):
            reported = self._spent_nothing(caller, run)
        elif archive and (result := result_in(archive)):
            if not caller.status.has_result:
                self.engine.jobs.take_result(caller, result)
                self.drain()
            if (instruction := self.engine.jobs.instruction(caller)) is None:
                return  # the decision is held up, and has a timer
            reported = self._obey(caller, instruction, unzipped(archive, BUNDLE_FILE))
        if not reported:
            about = {"run_id": run.id, "attempt": run.run_attempt, "run_url": run.html_url, "order": order}
            self.engine.submit(RunEnded(id=id, repo=self.api.repo, conclusion=run.conclusion or "", **about))
        loops.note_once(services.database, self.collecting, services.clock())
        self.drain()

    def _spent_nothing(self, caller: Caller, run: WorkflowRun) -> bool:
        """Reports that the run spent nothing. Otherwise its claim would cost the whole allowance."""
        if not caller.status.has_result:
            cause = facts.cause if (facts := runs.facts(self.api, caller.order_id, run.id)) else ""
            detail = f"Its run ended as `{run.conclusion}` before it took the order. {cause}".strip()
            self.engine.jobs.take_result(caller, Result(failure=Failure(kind="lost", detail=detail), usage=Usage()))
        return True

    def _obey(self, caller: Caller, instruction: Instruction, bundle: bytes | None) -> bool:
        """Pushes or keeps the commits, and reports that.

        False if there was nothing to report. Commits that are kept stay where they are, in the artifact.
        """
        if instruction.action == "done" or bundle is None:
            return False
        pushed = self._push(caller, instruction, bundle) if instruction.action == "push" else Pushed()
        if pushed.outage:
            log.warning("The push of order %s must wait: %s", caller.order_id, pushed.error)
            return False
        kept = instruction.action == "keep" or instruction.ref is not None or pushed.error is not None
        self.engine.jobs.take_push_report(caller, PushReport(error=pushed.error or instruction.refusal, kept=kept))
        return True

    def _push(self, caller: Caller, instruction: Instruction, bundle: bytes) -> Pushed:
        assert instruction.head and instruction.token
        self.save()  # the commits are the loop's before they exist on GitHub
        order = self.engine.jobs.order(caller)
        known = [sha for sha in (order.sha, order.base_sha, order.merge) if sha]
        with tempfile.TemporaryDirectory(prefix="humanize-") as folder:
            (Path(folder) / BUNDLE_FILE).write_bytes(bundle)
            environ = {name: self.environ[name] for name in _FOR_THE_PUSH if name in self.environ} | {
                "HUMANIZE_ARTIFACT": folder,
                "HUMANIZE_GITHUB_TOKEN": instruction.token,
                "HUMANIZE_PUSH": PushRequest(
                    head=instruction.head, branch=instruction.ref or order.branch, known=known
                ).model_dump_json(),
            }
            pushed = self.pusher(environ)
        calls.revoke(self.api, instruction.token)
        return pushed


def result_in(archive: bytes) -> Result | None:
    """The artifact's result. If an action of another protocol could not take the order, it says what to update."""
    try:
        result = DeliveredResult.model_validate_json(unzipped(archive, RESULT_FILE) or "")
    except ValidationError:
        return None
    if result.protocol != PROTOCOL and result.failure and result.failure.kind == "lost":
        why = say(note("recovery.protocol", action=result.protocol, app=PROTOCOL), None)
        result.failure = Failure(kind="environment", detail=why)
    return Result(**dict(result))
