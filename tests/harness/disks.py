"""A small disk of the test's own, which it can fill."""

import os
import shutil
import subprocess
from contextlib import contextmanager, suppress


@contextmanager
def small(folder, megabytes):
    """Yields None where nothing can be mounted, as without root."""
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", folder]
    if os.geteuid() or subprocess.run(mount, capture_output=True).returncode:
        yield None
        return
    try:
        yield folder
    finally:
        subprocess.run(["umount", "-l", folder])


@contextmanager
def full(disk, database=None):
    """A SQLite log that has grown before would have room of its own, so it is emptied first."""
    if database and database.is_sqlite:
        with database.engine.connect() as db:
            db.exec_driver_sql("PRAGMA wal_checkpoint(truncate)")
    with (disk / "filler").open("wb") as filler:
        for size in (2**20, 4096):
            with suppress(OSError):
                while shutil.disk_usage(disk).free:
                    os.posix_fallocate(filler.fileno(), os.fstat(filler.fileno()).st_size, size)
    try:
        yield
    finally:
        (disk / "filler").unlink(missing_ok=True)
