"""The inbox of `serve`: one short DBOS workflow per event, serial per key. Nothing else imports DBOS.

DBOS is one per process, so this module is itself the `Inbox`.
"""

import logging
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import Context
from datetime import UTC, datetime
from threading import Condition, Event, Thread, Timer
from typing import Any

from dbos import DBOS, DBOSClient, DBOSConfig, DBOSPortableJSONSerializer, SetEnqueueOptions, SetWorkflowID
from sqlalchemy.exc import SQLAlchemyError

from bot import metrics
from bot.engine.inbox import hints
from bot.engine.inbox.retry import until_stored
from bot.engine.services import Envelope, Handler
from bot.store import inbox
from bot.store.database import Database
from bot.store.replicas import Replica

NAME, QUEUE = "humanize-bot", "events"
WORKERS = 16
STOP_SECONDS = 20
STRANDED_SECONDS = 3  # between two looks for workflows that nothing runs
LOST_ITS_LOCK = 75  # the exit code
log = logging.getLogger(__name__)
_handlers: list[Handler] = []  # the one engine's, while it runs
_databases: list[Database] = []  # the same
_running: set[str] = set()  # keys
_begun: list[str] = []  # ids of the workflows that they run, or that wait for them
_turns = Condition()  # guards both


def start(database: Database, handler: Handler, replica: str) -> None:
    config: DBOSConfig = {
        "name": NAME,
        "system_database_url": database.url,
        "application_version": "1",  # the default is a hash of the source, which strands work at every upgrade
        "executor_id": replica,
        "enable_otlp": False,
        "log_level": "WARNING",
        "serializer": DBOSPortableJSONSerializer(),
        "sys_db_pool_size": 1 if database.is_sqlite else 10,  # SQLite's own way to wait for a lock is to sleep
        "notification_listener_polling_interval_sec": 0.1,  # stopping waits this long
        "run_migrations": False,
    }
    DBOS(config=config)
    DBOS.migrate(database.url)
    _register(database)
    _handlers[:], _databases[:] = [handler], [database]
    DBOS.launch()
    _rescue.start(replica)


def stop() -> None:
    """Stops DBOS. Events under way may finish. The rest stay queued for the next start, or for another replica."""
    _rescue.stop()
    DBOS.destroy(workflow_completion_timeout_sec=STOP_SECONDS if _running or _some("PENDING", "ENQUEUED") else 0)
    _handlers.clear()


def enqueue(key: str, event_id: str, message: dict[str, Any]) -> None:
    # The time comes first because SQLite before 3.42 orders a second's workflows by their ids.
    with _intake, SetWorkflowID(f"{time.time_ns()}-{event_id}"), SetEnqueueOptions(queue_partition_key=key):
        DBOS.enqueue_workflow(QUEUE, _run, message)
    if key not in _running:
        _wake()


def send(envelope: Envelope) -> None:
    enqueue(envelope.key, envelope.event.id, envelope.message)


def busy() -> bool:
    return bool(_running) or _some("ENQUEUED", "PENDING")


def backlog(at_most: int = 10_000) -> int:
    return len(_list(["ENQUEUED", "PENDING"], limit=at_most))


def prune(before: float) -> None:
    """Deletes the workflows that have ended. `before` is real time, as DBOS records it."""
    end = datetime.fromtimestamp(before, UTC).isoformat()
    while old := _list(["SUCCESS", "ERROR", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"], end_time=end, limit=500):
        DBOS.delete_workflows([each.workflow_id for each in old])


def replicas_at_work() -> set[str]:
    return {each.executor_id for each in _list(["PENDING"]) if each.executor_id}


def take_over(replica: str) -> None:
    DBOS.recover_workflows([replica])
    _wake()


class Watch:
    """Takes over the events of replicas that died.

    `grace` lets the dead one's last request to GitHub finish, so that we find what it created.
    """

    def __init__(self, replica: Replica, grace: float) -> None:
        self.replica, self.grace = replica, grace
        self._dead_since: dict[str, float] = {}

    def look(self) -> None:
        alive, now = self._alive(), time.monotonic()
        self._dead_since = {name: self._dead_since.get(name, now) for name in replicas_at_work() - alive}
        for name, since in self._dead_since.items():
            if now > since + self.grace:
                log.info("Taking over the events of %s, which is gone.", name)
                metrics.RECOVERED.labels("replica").inc()
                take_over(name)

    def _alive(self) -> set[str]:
        try:
            return self.replica.alive()
        except SQLAlchemyError:
            # The others now take this replica for dead. If it went on, both would post the same things.
            log.critical("This replica lost its connection to PostgreSQL, and exits. Start it again.")
            os._exit(LOST_ITS_LOCK)


class _Rescue:
    """If DBOS cannot write a workflow's start or end, as on a full disk, it stays pending and its key never moves.

    One that is only slow to start looks the same, so it may come twice.
    """

    def __init__(self) -> None:
        self._resumed: set[str] = set()  # not in `start`: DBOS runs the events that it finds as soon as it is launched
        self._handled: set[str] = set()  # of those

    def start(self, replica: str) -> None:
        self._stopped, self._replica = Event(), replica
        self._thread = Thread(target=self._keep_looking, name="rescue", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join(STOP_SECONDS)

    def once(self, id: str, handle: Callable[[], None]) -> None:
        """Handles a workflow. A rescued one may be another replica's by now, or its other start may have done it."""
        if id not in self._resumed:
            handle()
        elif id not in self._handled and id in self._pending():
            handle()
            self._handled.add(id)

    def _pending(self) -> set[str]:
        return {each.workflow_id for each in _list(["PENDING"], executor_id=self._replica)}

    def _keep_looking(self) -> None:
        idle: set[str] = set()
        while not self._stopped.wait(STRANDED_SECONDS):
            try:
                pending = self._pending()
                with _turns:  # so that none begins meanwhile
                    before, idle = idle, pending - set(_begun)
                    if stranded := sorted(idle & before):
                        self._resumed.update(stranded)
                        DBOS.resume_workflows(stranded)
                        log.warning("%d events were left pending, as by a failed write, and run again.", len(stranded))
                        metrics.RECOVERED.labels("pending").inc(len(stranded))
                        idle.clear()
            except Exception as error:
                log.warning("Pending events cannot be recovered yet: %s", error)


_rescue = _Rescue()


class _Intake:
    """Storing goes before deciding, since GitHub gives up on a webhook after ten seconds and an event can wait."""

    def __init__(self) -> None:
        self._storing, self._eased = 0, Condition()

    def __enter__(self) -> None:
        with self._eased:
            self._storing += 1

    def __exit__(self, *exception: object) -> None:
        with self._eased:
            self._storing -= 1
            self._eased.notify()

    def give_way(self) -> None:
        with self._eased:
            self._eased.wait_for(lambda: self._storing < 2, timeout=2)


_intake = _Intake()


@DBOS.workflow(name="event")
def _run(message: dict[str, Any]) -> None:
    """The workflow for one message.

    No steps: the handler is idempotent, so after a crash it simply runs again, and upgrades cannot strand it.
    """
    id = DBOS.workflow_id or ""
    with _turn_of(message["key"], id):
        _intake.give_way()
        # Out of DBOS's sight. It would record an enqueue as a step, and skip whichever comes first in a rerun.
        Context().run(_rescue.once, id, lambda: until_stored(lambda: _handle(message), lambda: bool(_handlers)))


@contextmanager
def _turn_of(key: str, id: str) -> Iterator[None]:
    """DBOS runs one workflow of a key at a time, but does not count the first start of one that was rescued."""
    with _turns:
        _begun.append(id)
        _turns.wait_for(lambda: key not in _running)
        _running.add(key)
    try:
        yield
    finally:
        with _turns:
            _running.remove(key)
            _begun.remove(id)
            _turns.notify_all()
        for delay in (0.005, 0.04):  # the key's next event is free only once DBOS has recorded this one's end
            Timer(delay, _wake).start()


def _handle(message: dict[str, Any]) -> None:
    """Handles the message, and drops its repeats. None of them can start while this one runs."""
    repeats = _repeats_of(message) if hints.is_hint(message) else []
    _handlers[0](hints.with_repeats(message, repeats))
    if repeats:
        DBOS.delete_workflows([id for id, _ in repeats])


def _repeats_of(hint: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    """The hint's repeats, each with its workflow's id."""
    with _databases[0].begin() as db:
        behind = inbox.queued_in_dbos(db, QUEUE, hint["key"])
    return hints.repeats_of(hint, behind)


def _wake() -> None:
    if _handlers:
        DBOS.wake_queue(QUEUE)


def _register(database: Database) -> None:
    """Registers the queue. Before the launch, since DBOS notices a new queue only once a second."""
    client = DBOSClient(system_database_url=database.url, application_name=NAME)
    try:
        client.register_queue(QUEUE, partition_concurrency=1, worker_concurrency=WORKERS, polling_interval_sec=0.25)
    finally:
        client.destroy()


def _some(*statuses: str) -> bool:
    return bool(_list(list(statuses), limit=1))


def _list(statuses: list[str], **filters: Any) -> list[Any]:
    return DBOS.list_workflows(status=statuses, load_input=False, load_output=False, **filters)
