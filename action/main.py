"""Starts one of the two jobs."""

from collections.abc import Mapping

from action.api import Refused
from action.deliver import deliver
from action.git.bare import GitError
from action.job import Job, log
from action.work import work


def run(step: str, environ: Mapping[str, str]) -> int:
    steps = {"work": work, "deliver": deliver}
    if step not in steps:
        log("The input `step` must be `work` or `deliver`.")
        return 2
    try:
        steps[step](Job.from_environ(environ))
    except Refused as refusal:
        log(str(refusal))
        return 0 if refusal.harmless else 1
    except GitError as error:
        log(str(error))
        return 1
    return 0
