"""Takes the same loops to their ends in calm, then through a storm on SQLite and on two PostgreSQL replicas.

`HUMANIZE_BENCH_DATABASES` names one of `sqlite` and `postgresql`, to run that storm alone.
"""

import os
import re
import sys
import time
from contextlib import nullcontext, redirect_stderr
from io import StringIO

from tests.bench._report import scratch, table
from tests.harness import disks
from tests.harness.postgres import postgres, programs
from tests.harness.served import Served
from tests.harness.storm import HASTY, Storm, play


def run(loops, seed=None, database_url=None, replicas=1, disk=None):
    with scratch() as root, Served(root, database_url, replicas, **HASTY) as world:
        world.start()
        started, storm = time.monotonic(), Storm(world, seed, disk=disk)
        try:
            with redirect_stderr(StringIO()):  # the jobs' logs
                ends = play(world, loops, nullcontext() if seed is None else storm.raging())
        finally:
            for line in (line for replica in world.replicas for line in replica.lines):
                if line["level"] in ("error", "critical") and not re.search("disk is full|No space left", str(line)):
                    print(line, file=sys.stderr)
        return ends, storm.done, time.monotonic() - started


def main(loops=50, seed=1):
    runs, wanted = {}, os.environ.get("HUMANIZE_BENCH_DATABASES", "sqlite,postgresql")

    def add(name, *arguments, **options):
        """Each takes minutes, so what differs from calm is said at once."""
        runs[name] = ends, _, seconds = run(loops, *arguments, **options)
        wrong = [(a, b) for a, b in zip(runs["Calm"][0], ends, strict=True) if a != b]
        print(f"{name}: {loops - len(wrong)} of {loops}, in {seconds:.0f} s.", file=sys.stderr)
        for calm, storm in wrong:
            print(f"  calm:  {calm}\n  storm: {storm}", file=sys.stderr)

    add("Calm")
    with scratch() as root, disks.small(root / "disk", 256) as disk:
        root.chmod(0o755)  # for PostgreSQL's user
        if disk is None:
            print("No small disk can be mounted without root, so none is filled.\n")
        if "sqlite" in wanted:
            add("SQLite", seed, disk and f"sqlite:///{disk}/app.sqlite", disk=disk)
        if "postgresql" in wanted and programs():
            with postgres(disk) as url:
                add("Two PostgreSQL replicas", seed, url, replicas=2, disk=disk)
        elif "postgresql" in wanted:
            print("PostgreSQL is not installed, so its run is left out.\n")
    calm, results = runs["Calm"][0], runs.values()
    faults = sorted({fault for _, done, _ in results for fault in done})
    rows = [
        ["Same end as in calm", *(f"{sum(map(dict.__eq__, calm, ends))} of {loops}" for ends, _, _ in results)],
        ["Paid turns", *(sum(len(end["paid turns"]) for end in ends) for ends, _, _ in results)],
        *([fault.capitalize(), *(done[fault] for _, done, _ in results)] for fault in faults),
        ["Seconds", *(f"{seconds:.0f}" for _, _, seconds in results)],
    ]
    table(["", *runs], rows)
    if any(ends != calm for ends, _, _ in results):
        sys.exit("Some loops did not end as in calm.")
