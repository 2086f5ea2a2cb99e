"""One run of the conductor: load the state, take the event, catch up, decide, and save before anything is done."""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from bot.conductor import alarm, snapshot, trust
from bot.conductor.branch import PAUSES, Declined, Halted, StateBranch
from bot.conductor.catch_up import CatchUp
from bot.conductor.events import Heard
from bot.conductor.inbox import Refused, Stepwise
from bot.conductor.results import Pusher, Results, push_apart
from bot.conductor.set_aside import set_aside
from bot.engine import retention
from bot.engine.engine import Engine
from bot.engine.jobs import TryAgain
from bot.engine.services import Chore, Envelope
from bot.engine.transaction import label_mark
from bot.github.client import App, Rejected, RepoApi, Unavailable
from bot.github.no_server import conducting
from bot.github.repos import TIMER_FILE
from bot.loop.model.events import Changed, Claimed
from bot.store import loops, orders, timers
from gates.protocol.state_branch import ALARM_FILE, SLEEP_SECONDS, STORE_FILE, Alarm

LINGER_SECONDS = 10  # in all; a job is billed by the minute, so a wait this short is cheaper here than in another
CI_SECONDS = 4  # for a push's CI to show itself
AGAIN_SECONDS = 180  # after a conductor that died, or that GitHub did not answer
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Machine:
    """What a job has around it."""

    environ: Mapping[str, str]
    clock: Callable[[], float] = time.time
    sleep: Callable[[float], None] = time.sleep
    pusher: Pusher = push_apart

    @property
    def run_url(self) -> str:
        return "{GITHUB_SERVER_URL}/{GITHUB_REPOSITORY}/actions/runs/{GITHUB_RUN_ID}".format_map(self.environ)


class Conductor:
    def __init__(
        self,
        outside: RepoApi,
        branch: StateBranch,
        file: Path,
        machine: Machine,
        refused: Sequence[Refused] | None = None,
    ) -> None:
        """`outside` writes at once. The engine's own way to GitHub saves the state before each write.

        `refused` is None until a save has been. From then on each message is saved alone, to learn whose fault it is.
        """
        self._refused = refused
        self._declined: Declined | None = None
        self.outside, self.branch, self.machine, self.clock = outside, branch, machine, machine.clock
        self._alarm_before = self._load(file)
        self._saved: dict[str, bytes] = {}
        self._unfinished = Alarm(at=self.clock() + AGAIN_SECONDS)
        self._has_backstop = self._must_look_again = False
        self.inbox = Stepwise(self._checkpoint, refused or ())
        self.engine = Engine(outside.app.settings, self.clock, self.inbox)
        self.engine.services.github.close()
        github = App(outside.app.settings, self.clock, pace=lambda installation, weight: self.save())
        self.engine.services = replace(self.engine.services, github=github, start_run=self._start_run)
        self.database, self.api = self.engine.services.database, github.repo(outside.repo)
        self.results = Results(self.engine, self.api, machine.environ, self.inbox.drain, self.save, machine.pusher)

    def run(self, heard: Heard) -> None:
        self.engine.open()
        try:
            with self.database.begin() as db:
                for errand in ("resend", "labels"):  # there are no webhooks, and catching up finds labels
                    timers.cancel(db, Chore(key=errand, errand=errand).name)
            self._set_aside()
            self._work(heard)
            self._finish()
        finally:
            self.engine.stop()

    def save(self) -> None:
        """Saves work that is under way. If we die after this, the timer brings another conductor to finish it."""
        self._turn_on_the_backstop()
        self._save(self._unfinished)

    def _checkpoint(self) -> None:
        if self._refused is not None:
            self.save()

    def _set_aside(self) -> None:
        """Gives up the message that was refused last. If even this save is refused, a rule refuses them all."""
        if self._refused:
            set_aside(self.engine.services, self.outside, self._refused[-1], self.machine.run_url)
        if self._refused is not None:
            self._turn_on_the_backstop()
            self._save(self._unfinished, blames=False)

    def _load(self, file: Path) -> Alarm:
        sha = trust.last_own_state(self.outside, self.branch.head)
        if sha != self.branch.head:
            log.warning("Someone else changed the state branch. Going on from the App's last save, %s.", sha)
        if sha is None:
            return Alarm()
        self.branch.fetch(sha)
        snapshot.restore(self.branch.read(sha, STORE_FILE), file)
        return Alarm.model_validate_json(self.branch.read(sha, ALARM_FILE))

    def _work(self, heard: Heard) -> None:
        catch_up = CatchUp(self.engine, self.api, self.inbox.drain)
        self.results.announced = {heard.ended.id: heard.ended} if heard.ended else {}
        self.inbox.drain()
        self._try(lambda: catch_up.people(heard))
        lingered = 0.0
        while True:
            self._try(self.results.collect)  # before the timers, which would take a run that has ended for a lost one
            if self._fire_timers():
                continue
            self._read_back_the_plans()
            self._try(catch_up.heads)
            self._try(self._label_the_loops)
            if (pause := self._linger(LINGER_SECONDS - lingered)) is None:
                return
            lingered += pause

    def _label_the_loops(self) -> None:
        """The workflows know a loop's events by its label, and a command can start one without it."""
        with self.database.begin() as db:
            marks = {loop.number: label_mark(loop.repo.id, loop.number) for loop in alarm.live_loops(db)}
            unlabelled = [number for number, mark in marks.items() if not loops.noted_at(db, mark)]
        for number in unlabelled:
            with suppress(Rejected):  # the issue is gone, which its loop will find
                conducting.label(self.api, number)
            with self.database.begin() as db:
                loops.note_again(db, marks[number], self.clock())

    def _read_back_the_plans(self) -> None:
        """A plan counts once its issue shows it, and the App's own edit starts no conductor."""
        with self.database.begin() as db:
            writing = [loop for loop in alarm.live_loops(db) if loop.planning.unwritten]
        for loop in writing:
            self.engine.submit(Changed(id=f"{loop.id}-plan-{time.time_ns()}", repo=self.api.repo, number=loop.number))
        self.inbox.drain()

    def _fire_timers(self) -> bool:
        self.engine.tick()
        fired = self.inbox.busy()
        self.inbox.drain()
        return fired

    def _linger(self, at_most: float) -> float | None:
        """Waits for what is about to happen, if anything is, and returns how long that took."""
        now = self.clock()
        with self.database.begin() as db:
            deadline, awaiting = alarm.next_deadline(db), alarm.awaiting_ci(db, now)
        pause = CI_SECONDS if awaiting else None if deadline is None else max(deadline - now, 1)
        if pause is None or pause > at_most:
            return None
        self.machine.sleep(pause)
        for loop in awaiting:
            look = Changed(id=f"{loop.id}-ci-{time.time_ns()}", repo=self.api.repo)
            self.inbox.send(Envelope(key=loop.key, loop_id=loop.id, event=look))
        self.inbox.drain()
        return pause

    def _try(self, part: Callable[[], None]) -> None:
        try:
            part()
        except (Unavailable, TryAgain) as error:
            log.warning("Catching up must wait: %s", error)
            self._must_look_again = True
        except Rejected as error:
            log.warning("GitHub refused a part of catching up: %s", error)

    def _finish(self) -> None:
        now = self.clock()
        retention.prune(self.engine.services)
        with self.database.begin() as db:
            times = [alarm.next_deadline(db), now + AGAIN_SECONDS if self._must_look_again else None]
        at = min(filter(None, times), default=None)
        wanted = Alarm(at=at, armed=at is not None and at <= now + SLEEP_SECONDS)
        if at is not None:
            self._turn_on_the_backstop()
        self._save(wanted)
        if at is None:
            self._insist(lambda: conducting.switch(self.outside, TIMER_FILE, on=False))
        elif wanted.armed and (wanted != self._alarm_before or at <= now):
            self._insist(lambda: conducting.start(self.outside, self.machine.environ["GITHUB_REF"]))

    def _turn_on_the_backstop(self) -> None:
        """Turns on the timer's schedule.

        A refusal must not reach the engine, which would take it for that of the effect under way.
        """
        try:
            if not self._has_backstop:
                self._insist(lambda: conducting.switch(self.outside, TIMER_FILE, on=True))
        except Rejected as error:
            raise Halted(f"{TIMER_FILE} cannot be turned on. Run `humanize-bot setup` in a clone. {error}") from error
        self._has_backstop = True

    def _insist(self, call: Callable[[], None]) -> None:
        """Repeats a call about the timer. That is harmless, and without the timer nothing would try again later."""
        for pause in PAUSES:
            with suppress(Unavailable):
                return call()
            self.machine.sleep(pause)
        return call()

    def _save(self, wanted: Alarm, blames: bool = True) -> None:
        if self._declined:  # nothing may follow it, even on the way out
            raise self._declined
        with self.database.begin() as db:
            files = snapshot.files(db, wanted)
        try:
            if files != self._saved:
                self.branch.save(files)
        except Declined as error:
            message = self.inbox.in_hand if blames and self._refused is not None else None
            self._declined = Refused(error, message, self.results.collecting) if message else error
            raise self._declined from None
        self._saved = files

    def _start_run(self, api: RepoApi, ref: str, inputs: dict[str, str], tried_before: bool) -> None:
        """Dispatches the order's run.

        The dispatch's reply is the claim. Saving it is what lets that run, and no other, begin.
        """
        id = inputs["order"]
        with self.database.begin() as db:
            if (status := orders.status(db, id)) is None or status.run_id:
                return
        run_id = conducting.start_turn(api, ref, inputs, tried_before)
        url = f"{self.machine.environ['GITHUB_SERVER_URL']}/{api.repo.name}/actions/runs/{run_id}"
        with self.database.begin() as db:
            orders.claim(db, id, run_id, 1, url)
        self.engine.submit(Claimed(id=f"{id}-claimed", repo=api.repo, order=id, run_id=run_id, run_url=url))
