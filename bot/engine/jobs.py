"""What a job may ask of the app, and who may ask it. Every call is safe to repeat."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import jwt

from bot.engine import tickets
from bot.engine.services import Services
from bot.github import runs
from bot.github.client import Rejected, Unavailable, settled
from bot.github.errors import is_about_size, is_about_workflows
from bot.github.repos import WORKFLOW_PATH
from bot.loop.model.events import AnyEvent, Claimed, Delivered, EffectFailed, PushReported
from bot.loop.model.note import note
from bot.loop.model.state import Loop
from bot.store import loops, orders, repositories
from bot.templates import say
from gates.limits import LOG_CHARS
from gates.model import Model
from gates.protocol.order import PROTOCOL, Instruction, Order
from gates.protocol.result import PushReport, Result
from gates.text.safe import tail


class JobError(Exception):
    """A refusal, whose text is for the job's log."""


class WrongProtocol(JobError):
    """The action and the app speak different protocols."""


class BadCredential(JobError):
    """The ticket or the token proves nothing."""


class NotAllowed(JobError):
    """The caller is not the run that it must be, or GitHub refuses the App."""


class NoSuchOrder(JobError):
    """The id names no order."""


class NothingToDo(JobError):
    """The order is closed, is another run's, or does not ask for this."""


class TryAgain(JobError):
    """GitHub is unavailable."""


class ClaimRequest(Model):
    run_id: int
    run_attempt: int
    protocol: int


@dataclass(frozen=True)
class Caller:
    order_id: str
    status: orders.OrderStatus
    loop: Loop

    @property
    def branch(self) -> str:
        """The default branch as it was at the dispatch, so that changing it loses no turn under way."""
        turn = self.loop.turns.get(self.order_id)
        return turn.ref if turn and turn.ref else self.loop.default_branch


@dataclass(frozen=True)
class Jobs:
    services: Services
    submit: Callable[[AnyEvent], bool]
    _delivering: deque[str] = field(default_factory=lambda: deque(maxlen=500))  # ids of jobs that GitHub vouched for

    def ticket_holder(self, order_id: str, ticket: str) -> Caller:
        try:
            tickets.check(self.services.settings, ticket, order_id)
        except jwt.PyJWTError as error:
            raise BadCredential(f"The ticket is not valid: {error}.") from error
        caller = self._caller(order_id)
        if not caller.status.open:
            raise NothingToDo("The order is closed. There is nothing to do.")
        return caller

    def owning_run(self, order_id: str, token: dict[str, Any]) -> Caller:
        """The caller, if its run may have the order.

        `token` holds the claims of an OIDC token whose signature is verified.
        """
        caller = self._caller(order_id)
        ref, status = f"refs/heads/{caller.branch}", caller.status
        expected = {
            "repository_id": str(caller.loop.repo.id),
            "event_name": "workflow_dispatch",
            "ref": ref,
            "workflow_ref": f"{token['repository']}/{WORKFLOW_PATH}@{ref}",
        }
        for name, value in expected.items():
            if token[name] != value:
                raise NotAllowed(f"The token's `{name}` must be `{value}`.")
        if token["run_id"] != str(status.run_id) or int(token["run_attempt"]) < (status.run_attempt or 0):
            raise NothingToDo("This run does not own the order. There is nothing to deliver.")
        self._check_the_job(caller, int(token["run_id"]), token["check_run_id"])
        with self.services.database.begin() as db:
            if not orders.use_token(db, token["jti"], token["exp"]):
                raise BadCredential("The OIDC token was used before. Ask for a new one for each call.")
        return caller

    def _check_the_job(self, caller: Caller, run_id: int, job_id: str) -> None:
        """Refuses `work`, which may have an OIDC token too."""
        if job_id in self._delivering:
            return
        # Where GitHub refuses the App, no token for a push can be had either, and paid work must still be kept.
        with _asking_github(), suppress(Rejected):
            if not runs.is_the_delivering_job(self.services.github.repo(caller.loop.repo), run_id, job_id):
                raise NotAllowed("Only the job `deliver` may deliver.")
            self._delivering.append(job_id)

    def claim(self, caller: Caller, claim: ClaimRequest) -> Order:
        self._check_protocol(caller, claim)
        id, url = caller.order_id, self._live_run_url(caller, claim)
        with self.services.database.begin() as db:
            if not orders.claim(db, id, claim.run_id, claim.run_attempt, url):
                raise NothingToDo("Another run, or an earlier attempt, owns the order. There is nothing to do.")
            order = orders.body(db, id)
        self.submit(Claimed(id=f"{id}-claimed", repo=caller.loop.repo, order=id, run_id=claim.run_id, run_url=url))
        return order

    def order(self, caller: Caller) -> Order:
        return orders.body(self.services.database, caller.order_id)

    def kept_bundle(self, order_id: str) -> bytes | None:
        return orders.kept(self.services.database, order_id)

    def take_result(self, caller: Caller, result: Result) -> None:
        if result.learned:
            repositories.keep_hosts(self.services.database, caller.loop.repo.id, result.learned)
        orders.submit(self.services.database, caller.order_id, result)
        self.submit(Delivered(id=f"{caller.order_id}-delivered", repo=caller.loop.repo, order=caller.order_id))

    def instruction(self, caller: Caller) -> Instruction | None:
        """What the job is to do with its commits.

        None until the result is decided. A closed order pushes nothing, even if it was told to before.
        """
        status = orders.status(self.services.database, caller.order_id)
        assert status
        decided = status.instruction
        if not (status.open or (decided and decided.action == "keep")):
            return Instruction(action="done")
        if decided and decided.action == "push":
            with _asking_github():
                try:
                    decided.token = self.services.github.push_token(caller.loop.repo)
                except Rejected as error:
                    if error.status != 422:  # any other means that the App has lost its access
                        raise
                    return Instruction(action="keep", head=decided.head, refusal=str(error))
        return decided

    def expect_bundle(self, caller: Caller) -> None:
        if caller.status.instruction is None:
            raise NothingToDo("The app did not ask for a bundle.")

    def keep_bundle(self, caller: Caller, content: bytes) -> None:
        orders.keep(self.services.database, caller.order_id, content)

    def take_push_report(self, caller: Caller, report: PushReport) -> None:
        error = report.error and tail(report.error, LOG_CHARS)
        id = f"{caller.order_id}-pushed-{time.time_ns()}"
        about = {"error": error, "kept": report.kept, "edits_workflows": is_about_workflows(error or "")}
        about["too_large"] = is_about_size(error or "")
        self.submit(PushReported(id=id, repo=caller.loop.repo, order=caller.order_id, **about))

    def _caller(self, order_id: str) -> Caller:
        with self.services.database.begin() as db:
            status = orders.status(db, order_id)
            saved = loops.load(db, status.loop_id) if status else None
            loop = saved.loop if saved else status and orders.stand_in(db, status.loop_id)
        if not (status and loop):
            raise NoSuchOrder("There is no such order.")
        return Caller(order_id, status, loop)

    def _check_protocol(self, caller: Caller, claim: ClaimRequest) -> None:
        """Refuses an action that is too old or too new.

        Nobody reads a job's log unprompted, so the loop is told too.
        """
        if claim.protocol == PROTOCOL:
            return
        why = say(note("recovery.protocol", action=claim.protocol, app=PROTOCOL), None)
        about = {"order": caller.order_id, "effect": "claim", "error": why}
        self.submit(EffectFailed(id=f"{caller.order_id}-protocol", repo=caller.loop.repo, **about))
        raise WrongProtocol(why)

    def _live_run_url(self, caller: Caller, claim: ClaimRequest) -> str:
        with _asking_github():
            run = settled(
                lambda: runs.by_id(self.services.github.repo(caller.loop.repo), claim.run_id),
                lambda found: found is None or found.run_attempt < claim.run_attempt,
            )
        live = run and run.run_attempt == claim.run_attempt and run.status != "completed"
        if not (run and live and runs.order_of(run) == caller.order_id and run.head_branch == caller.branch):
            raise NotAllowed("GitHub knows no such live run of our workflow, on the default branch, for this order.")
        return run.html_url


@contextmanager
def _asking_github() -> Iterator[None]:
    try:
        yield
    except Unavailable as error:
        raise TryAgain(f"GitHub is unavailable: {error}. Try again.") from error
    except Rejected as error:
        raise NotAllowed(f"{error}. Check the App's installation and permissions.") from error
