"""One job of the conductor: load the state, take the event, sweep, decide, act and save.

Effects and pushes are saved before they happen. What is only drawn from the state, such as a check or the status
comment, may run ahead of the last save, since a conductor that follows a dead one draws it all again.
"""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bot.conductor import alarm, calls, probes, snapshot, trust
from bot.conductor.branch import Declined, MustStop, SavedFiles, StateBranch, retrying
from bot.conductor.declined import MessageDeclined, SavingInbox, set_aside
from bot.conductor.events import Heard, announce_if_marked
from bot.conductor.results import Pusher, Results, push_apart
from bot.engine import retention
from bot.engine.engine import Engine
from bot.engine.inbox.in_process import InProcess
from bot.engine.jobs import TryAgain
from bot.engine.services import Mode
from bot.engine.sweep import Sweep
from bot.github import issues
from bot.github.client import Rejected, RepoApi, Unavailable
from bot.github.repos import TIMER_FILE
from bot.loop.model.events import AnyEvent, Changed, Claimed, Labelled
from bot.loop.model.state import Loop
from bot.store import cursors, loops, orders, outbox, upkeep
from bot.store.published import Published
from gates.protocol.state_branch import ALARM_FILE, SLEEP_SECONDS, STORE_FILE, Alarm

LINGER_SECONDS = 10  # in all; a job is billed by the minute, so a wait this short is cheaper here than in another
CI_SECONDS = 4  # for a push's CI to show itself
AGAIN_SECONDS = 180  # after a conductor that died, or that GitHub did not answer
UNSAVED_SECONDS = 30  # of a job with much to do, so that a dispatched run need not wait long to be named
MEMORY_SECONDS = 86400  # before the last sweep. An event that is older has been dealt with, and its id may be forgotten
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
        refused: Sequence[MessageDeclined] | None = None,
    ) -> None:
        """`outside` writes at once. The engine's own way to GitHub first saves what the write depends on.

        `refused` is None until a save has been. From then on each message is saved alone, to learn whose fault it is.
        """
        self.outside, self.branch, self.machine, self.clock = outside, branch, machine, machine.clock
        self._refused = refused
        self._declined: Declined | None = None
        self._saved: Mapping[str, bytes | None] = {}
        self._saved_work: set[str] = set()
        self._saved_at: float | None = None
        self._unfinished = Alarm(at=self.clock() + AGAIN_SECONDS)
        self._has_backstop = self._must_look_again = self.lacks_the_timer = False
        saved = self._load(file)
        self._alarm_before = Alarm.model_validate_json(saved.read([ALARM_FILE]).get(ALARM_FILE, "{}"))
        self.inbox = InProcess(threaded=False) if refused is None else SavingInbox(self.save, refused)
        mode = Mode(has_webhooks=False, start_run=self._start_run, before_write=self._before_write, archive=saved)
        self.engine = Engine(outside.app.settings, self.clock, self.inbox, mode)
        self.database, self.api = self.engine.services.database, self.engine.services.github.repo(outside.repo)
        self.results = Results(self.engine, self.api, machine.environ, self.inbox.drain, self.save, machine.pusher)

    def run(self, heard: Heard) -> None:
        self.engine.open()
        try:
            was_interrupted = self._notice_interruption()
            self._set_aside()
            self.inbox.drain()
            if was_interrupted:
                self._look_at(lambda loop: True)
            self._work(heard)
            self._finish()
        finally:
            self.engine.stop()

    # Loading

    def _load(self, file: Path) -> SavedFiles:
        sha = trust.last_own_state(self.outside, self.branch.head)
        if sha != self.branch.head:
            log.warning("Someone else changed the state branch. Going on from the App's last save, %s.", sha)
        saved = self.branch.load(sha)
        if sha:
            snapshot.restore(saved.read(saved.live)[STORE_FILE], file)
        return saved

    def _notice_interruption(self) -> bool:
        """Whether the last conductor died. If so, whatever it may have posted is looked for first."""
        if cursors.read(self.database, cursors.UNDER_WAY) is None:
            cursors.move(self.database, cursors.UNDER_WAY, self.clock())
            return False
        cursors.move(self.database, cursors.INTERRUPTED, self.clock())
        outbox.mark_all_attempted(self.database)
        for saved in loops.everything(self.database):
            Published(self.database, saved.loop.id).distrust()
        return True

    def _set_aside(self) -> None:
        """Gives up the message that was refused last. If even this save is refused, a rule refuses them all."""
        if not isinstance(self.inbox, SavingInbox):
            return
        self.inbox.drop_refused()
        if self._refused:
            set_aside(self.engine.services, self.outside, self._refused[-1], self.machine.run_url)
        self._turn_on_the_backstop()
        self._save(self._unfinished, blames=False)

    # Working

    def _work(self, heard: Heard) -> None:
        cursors.note_name(self.database, self.api.repo.name)
        sweep = Sweep(self.engine.services, self._submit, self.api)
        self.results.announced = {heard.ended.id: heard.ended} if heard.ended else {}
        self._try(lambda: self._hear(sweep, heard))
        self._look_at(lambda loop: not (loop.over or loop.turn or loop.rests_on_another))
        lingered = 0.0
        while True:
            self._try(self.results.collect)  # before the timers, which would take a run that has ended for a lost one
            if self._fire_timers():
                continue
            self._look_at(lambda loop: loop.planning.unwritten and not loop.halt)  # our own edit starts no conductor
            self._try(sweep.heads)
            if (pause := self._linger(LINGER_SECONDS - lingered)) is None:
                break
            lingered += pause
        self._try(self._label_the_loops)
        self._try(lambda: probes.forget_ended(self.database, self.outside))
        if asked := heard.probe:  # last, since its runs wait for the final save
            self._try(lambda: probes.start(self.database, self.outside, asked, self.clock()))

    def _hear(self, sweep: Sweep, heard: Heard) -> None:
        """Takes the job's own event, and all that people did since the last sweep."""
        happening = heard.happening
        if heard.event and not happening and not loops.was_applied(self.database, heard.event.id):
            self._submit(heard.event)
        is_old = happening and happening.at < self._swept_at() - MEMORY_SECONDS  # as when an old run is started again
        sweep.people(None if is_old else happening, heard.reviewed)

    def _swept_at(self) -> float:
        return cursors.read(self.database, cursors.swept(self.api.repo.id)) or 0

    def _submit(self, event: AnyEvent) -> None:
        if isinstance(event, Labelled):
            announce_if_marked(self.database, self.api, event)
        self.engine.submit(event)
        self.inbox.drain()

    def _look_at(self, is_wanted: Callable[[Loop], object]) -> None:
        """Has each of those loops read its issue, its pull request and its CI afresh."""
        for loop in (saved.loop for saved in loops.everything(self.database) if is_wanted(saved.loop)):
            self.engine.services.tell(loop, Changed(id=f"look-{time.time_ns()}", repo=self.api.repo))
        self.inbox.drain()

    def _label_the_loops(self) -> None:
        """Keeps the label on the loops, since the workflows know a loop's events by it.

        Where putting it on again asks for something, a person may leave it off, unless the loop waits for an answer.
        """
        for loop in (saved.loop for saved in loops.everything(self.database) if not saved.loop.over):
            labelled = cursors.labelled(loop.repo.id, loop.number)
            never_had_it = cursors.read(self.database, labelled) is None
            if never_had_it or loop.open_questions or not (loop.adopted or loop.obstacle or loop.part):
                with suppress(Rejected):  # the issue is gone, which its loop will find
                    issues.keep_labelled(self.api, loop.number)
            if never_had_it:
                cursors.move(self.database, labelled, self.clock())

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
        self._look_at(lambda loop: loop in awaiting)
        return pause

    def _try(self, part: Callable[[], None]) -> None:
        try:
            part()
        except (Unavailable, TryAgain) as error:
            log.warning("Catching up must wait: %s", error)
            self._must_look_again = True
        except Rejected as error:
            log.warning("GitHub refused a part of catching up: %s", error)

    def _start_run(self, api: RepoApi, ref: str, inputs: dict[str, str], tried_before: bool) -> None:
        """Dispatches the order's run.

        The dispatch's reply is the claim. Saving it is what lets that run, and no other, begin.
        """
        id = inputs["order"]
        if (status := orders.status(self.database, id)) is None or status.run_id:
            return
        run_id = calls.start_turn(api, ref, inputs, tried_before)
        url = f"{self.machine.environ['GITHUB_SERVER_URL']}/{api.repo.name}/actions/runs/{run_id}"
        orders.claim(self.database, id, run_id, 1, url)
        self.engine.submit(Claimed(id=f"{id}-claimed", repo=api.repo, order=id, run_id=run_id, run_url=url))

    # Saving

    def save(self) -> None:
        """Saves work that is under way. If we die after this, the timer brings another conductor to finish it."""
        self._turn_on_the_backstop()
        self._save(self._unfinished)

    def _before_write(self, installation: int, weight: str) -> None:
        """Saves before the job's first write, and before a later one if a loop or an effect has come since."""
        is_recent = self._saved_at is not None and self.clock() < self._saved_at + UNSAVED_SECONDS
        if self._refused is not None or not (is_recent and self._work_in_hand() <= self._saved_work):
            self.save()

    def _work_in_hand(self) -> set[str]:
        with self.database.begin() as db:
            return outbox.marks(db) | loops.ids(db)

    def _finish(self) -> None:
        now = self.clock()
        retention.prune(self.engine.services)
        upkeep.forget_events(self.database, self.api.repo.id, before=self._swept_at() - 2 * MEMORY_SECONDS)
        with self.database.begin() as db:
            times = [alarm.next_deadline(db), now + AGAIN_SECONDS if self._must_look_again else None]
            cursors.clear(db, cursors.UNDER_WAY)
            if not (self._must_look_again or upkeep.has_retries(db)):
                cursors.clear(db, cursors.INTERRUPTED)
            archived = snapshot.shrink(db, now)
        at = min(filter(None, times), default=None)
        wanted = Alarm(at=at, armed=at is not None and at <= now + SLEEP_SECONDS)
        if at is not None:
            self._turn_on_the_backstop()
        self._save(wanted, archived)
        if at is None:
            self._about_the_timer(lambda: calls.switch(self.outside, TIMER_FILE, on=False))
        elif wanted.armed and (wanted != self._alarm_before or at <= now):
            self._about_the_timer(lambda: calls.start(self.outside, self.machine.environ["GITHUB_REF"]))

    def _save(self, wanted: Alarm, archived: Mapping[str, bytes | None] = {}, blames: bool = True) -> None:
        if self._declined:  # nothing may follow it, even on the way out
            raise self._declined
        with self.database.begin() as db:
            files = {**snapshot.files(db, wanted), **archived}
        try:
            if files != self._saved:
                self.branch.save(files)
        except Declined as error:
            if blames and self._refused is not None and self.inbox.line:
                self._declined = MessageDeclined(error, self.inbox.line[0].message, self.results.collecting)
            self._declined = self._declined or error
            raise self._declined from None
        self._saved, self._saved_work, self._saved_at = files, self._work_in_hand(), self.clock()

    def _turn_on_the_backstop(self) -> None:
        """Turns on the timer's schedule.

        A refusal must not reach the engine, which would take it for that of the effect under way.
        """
        try:
            if not self._has_backstop:
                self._about_the_timer(lambda: calls.switch(self.outside, TIMER_FILE, on=True))
        except Rejected as error:
            raise MustStop(f"{TIMER_FILE} cannot be turned on. Run `humanize-bot setup` in a clone. {error}") from error
        self._has_backstop = True

    def _about_the_timer(self, call: Callable[[], None]) -> None:
        """Makes a call, and repeats it through an outage. Without the timer, nothing would try again later.

        GitHub can take hours to notice a new workflow. Until then the work goes on, and waits end with the next event.
        """
        try:
            retrying(lambda error: isinstance(error, Unavailable), self.machine.sleep)(call)
        except Rejected as error:
            if error.status != 404:
                raise
            self.lacks_the_timer = True
