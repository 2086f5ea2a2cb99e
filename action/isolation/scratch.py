"""The folder that holds a turn's store and all its accounts."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import accumulate
from pathlib import Path

from action.job import Job

WAITED_FOR = 2000  # files. Removing a large checkout can take longer than all the rest of the job
# Only folders are opened up, since a file may be a hard link to the user's own history.
_REMOVE = 'rm -rf "$0" || { find "$0" -type d ! -perm -700 -exec chmod u+rwx {} \\; ; rm -rf "$0"; }'


@contextmanager
def scratch_folder(job: Job) -> Iterator[Path]:
    """It is removed afterwards, however the turn ends. A large one goes while the next job runs."""
    folder = Path(tempfile.mkdtemp(prefix="humanize-"))
    try:
        yield folder
    finally:
        counts = accumulate(len(files) for _, _, files in os.walk(folder))
        script = f"({_REMOVE}) &" if any(count > WAITED_FOR for count in counts) else _REMOVE
        env, nowhere = {"PATH": job.environ.get("PATH", os.defpath)}, subprocess.DEVNULL
        with suppress(OSError):  # the report matters more
            subprocess.run(
                ["/bin/sh", "-c", script, folder],
                cwd="/",
                env=env,
                stdin=nowhere,
                stdout=nowhere,
                stderr=nowhere,
                start_new_session=True,
            )
