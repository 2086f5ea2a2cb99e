"""What benchmarks share."""

import os
import platform
import sqlite3
import tempfile
import time
from contextlib import contextmanager
from itertools import chain
from pathlib import Path


def machine():
    cores, load = len(os.sched_getaffinity(0)), os.getloadavg()[0]
    return f"{cores} cores, load {load:.1f}, Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}."


def table(headings, rows):
    for row in chain([headings, ["---"] * len(headings)], rows):
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def percentile(values, share):
    return sorted(values)[min(int(len(values) * share), len(values) - 1)]


def timed(action):
    """Its wall seconds, and its result."""
    started = time.monotonic()
    result = action()
    return time.monotonic() - started, result


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory(prefix="humanize-bench-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)
