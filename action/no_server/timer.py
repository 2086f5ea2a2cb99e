"""The timer's job, when there is no server: it sleeps through a short wait, and then starts the conductor."""

import time
from collections.abc import Callable
from contextlib import suppress

from action.api import Refused
from action.job import Job, log
from action.no_server.client import call, read
from gates.protocol.state_branch import ALARM_FILE, CONDUCTOR_FILE, SLEEP_SECONDS, TIMER_FILE, Alarm

LOOK_SECONDS = 10  # an event may make the wait needless, and each minute is billed
OVERDUE_SECONDS = 86400


def timer(job: Job, clock: Callable[[], float] = time.time, sleep: Callable[[float], None] = time.sleep) -> None:
    started = clock()
    if job.environ["GITHUB_EVENT_NAME"] == "schedule" and (_alarm(job) or 0) < started - OVERDUE_SECONDS:
        # Nothing is due, or no conductor can run. One that can turns the schedule on again, if it is needed.
        with suppress(Refused):  # it is off already
            call(job, f"/actions/workflows/{TIMER_FILE}/disable", "PUT")
        _start_the_conductor(job)
        return
    while (at := _alarm(job)) and at <= clock() + SLEEP_SECONDS:
        if at <= clock() or clock() > started + SLEEP_SECONDS:
            _start_the_conductor(job)
            return
        sleep(min(at - clock(), LOOK_SECONDS))
    log("Nothing is due soon.")


def _alarm(job: Job) -> float | None:
    return Alarm.model_validate_json(read(job, ALARM_FILE) or "{}").at


def _start_the_conductor(job: Job) -> None:
    call(job, f"/actions/workflows/{CONDUCTOR_FILE}/dispatches", "POST", json={"ref": job.environ["GITHUB_REF"]})
    log("Started the conductor.")
