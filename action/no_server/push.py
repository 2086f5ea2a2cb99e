"""Pushes a bundle's commits for the conductor. git reads them as a user that cannot reach the App's key."""

import os
import pwd
import tempfile
from pathlib import Path

from action.git.bare import Store
from action.job import Job
from gates.git import GitError
from gates.protocol.state_branch import BUNDLE_FILE, Pushed, PushRequest

NO_ROOT = "The conductor's runner has no passwordless sudo, so git cannot run as another user. Use one that has."


def push(job: Job) -> None:
    """Prints the outcome, for the conductor."""
    print(outcome(job).model_dump_json(), flush=True)


def outcome(job: Job) -> Pushed:
    asked, bundle = (
        PushRequest.model_validate_json(job.environ["HUMANIZE_PUSH"]),
        (job.artifact / BUNDLE_FILE).read_bytes(),
    )
    if job.is_isolated:
        if os.geteuid() != 0:
            return Pushed(error=NO_ROOT)
        _become_nobody()
    with tempfile.TemporaryDirectory(prefix="humanize-") as folder:
        try:
            store = Store(job, Path(folder) / "store", recent=True)  # every other event waits for this job
            (readable := Path(folder) / BUNDLE_FILE).write_bytes(bundle)
            store.fetch(*asked.known)
            store.fetch_below(readable)
            store.unbundle(bundle)
            store.push(asked.head, asked.branch, job.read_token)
        except GitError as error:
            return Pushed(error=str(error), outage=error.is_outage)
    return Pushed()


def _become_nobody() -> None:
    nobody = pwd.getpwnam("nobody")
    os.chdir("/")
    os.setgroups([])
    os.setgid(nobody.pw_gid)
    os.setuid(nobody.pw_uid)
