"""Starts one of the jobs."""

from collections.abc import Mapping
from importlib import import_module

from action.api import Refused
from action.job import Job, log
from gates.git import GitError

MODULES = {
    "work": "action.work",
    "deliver": "action.deliver",
    "timer": "action.no_server.timer",
    "push": "action.no_server.push",
}


def run(step: str, environ: Mapping[str, str]) -> int:
    if step not in MODULES:
        log("The input `step` must be `work` or `deliver`, or with no server `conduct` or `timer`.")
        return 2
    try:  # each job loads only its own code
        getattr(import_module(MODULES[step]), step)(Job.from_environ(environ))
    except Refused as refusal:
        log(str(refusal))
        return 0 if refusal.harmless else 1
    except GitError as error:
        log(str(error))
        return 1
    return 0
