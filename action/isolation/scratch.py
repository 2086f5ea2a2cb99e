"""The folder that holds a turn's store and all its accounts."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from action.job import Job

WAITED_FOR = 2000  # files and folders. Removing a large checkout can take longer than all the rest of the job
# Only folders are opened up, since a file may be a hard link to the user's own history.
_REMOVE = 'rm -rf "$0" || { find "$0" -type d ! -perm -700 -exec chmod u+rwx {} \\; ; rm -rf "$0"; }'
# Counted by `find`, since `os.walk` overflows the stack in a deep tree.
_IS_LARGE = '[ $(find "$0" | head -n "$1" | wc -l) -ge "$1" ]'
_SCRIPT = f"if {_IS_LARGE}; then ({_REMOVE}) & else {_REMOVE}; fi"


@contextmanager
def scratch_folder(job: Job) -> Iterator[Path]:
    """Yields a folder that is removed however the turn ends. A large one goes while the next job runs."""
    folder = Path(tempfile.mkdtemp(prefix="humanize-"))
    try:
        yield folder
    finally:
        # With none of the job's variables: a runner ends the processes that carry its tracking id.
        env, nowhere = {"PATH": job.environ.get("PATH", os.defpath)}, subprocess.DEVNULL
        with suppress(OSError):  # the report matters more
            subprocess.run(
                ["/bin/sh", "-c", _SCRIPT, folder, str(WAITED_FOR + 1)],
                cwd="/",
                env=env,
                stdin=nowhere,
                stdout=nowhere,
                stderr=nowhere,
                start_new_session=True,
            )
