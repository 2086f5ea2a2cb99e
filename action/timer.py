"""The timer's job, when there is no server: it sleeps through a short wait, and then starts the conductor."""

import time
from collections.abc import Callable

from action.job import Job, log
from action.state_branch import call, read
from gates.protocol.state_branch import ALARM_FILE, CONDUCTOR_FILE, SLEEP_SECONDS, Alarm

LOOK_SECONDS = 10  # an event may make the wait needless, and each minute is billed


def timer(job: Job, clock: Callable[[], float] = time.time, sleep: Callable[[float], None] = time.sleep) -> None:
    started = clock()
    while (at := _alarm(job)) and at <= clock() + SLEEP_SECONDS:
        if at <= clock() or clock() > started + SLEEP_SECONDS:
            _start_the_conductor(job)
            return
        sleep(min(at - clock(), LOOK_SECONDS))
    if at is None and job.environ["GITHUB_EVENT_NAME"] == "schedule":
        _start_the_conductor(job)  # which turns the schedule off; we could race with one that is turning it on
    else:
        log("Nothing is due soon.")


def _alarm(job: Job) -> float | None:
    return Alarm.model_validate_json(read(job, ALARM_FILE) or "{}").at


def _start_the_conductor(job: Job) -> None:
    call(job, f"/actions/workflows/{CONDUCTOR_FILE}/dispatches", "POST", json={"ref": job.environ["GITHUB_REF"]})
    log("Started the conductor.")
