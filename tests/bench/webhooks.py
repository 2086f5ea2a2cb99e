"""How fast webhooks are dropped, and whether stored ones are acknowledged in time and all decided."""

import sys
import time
from itertools import cycle, islice
from statistics import median

from sqlalchemy import select

from bot.store.tables import applied_events
from tests.bench._load import Hook, edit, flood, steadily
from tests.bench._report import percentile, scratch, table
from tests.harness import Story
from tests.harness.postgres import reserved_port
from tests.harness.served import Replica, Served, until

LOOPS = 20


def dropped(world, story, seconds):
    [app] = world.replicas
    check = {"name": "tests", "head_sha": "1" * 40, "status": "completed", "conclusion": "success", "app": {"id": 15}}
    hooks = {
        "an issue is opened": Hook(story, "issues", action="opened", issue=story.repo.issues[story.number]),
        "a check ends on no loop's commit": Hook(story, "check_run", action="completed", check_run=check),
    }
    with reserved_port() as port:
        bare = Replica(app.env, port, app.log.with_name("bare.log"), program=["-m", "tests.bench._bare"])
        world.cleanup.callback(bare.kill)
        bare.start()
        until(bare.is_ready)
        for name, hook in hooks.items():
            pairs = [(flood(app.port, hook, seconds), flood(port, hook, seconds)) for _ in range(3)]
            ours, theirs = (median(side) for side in zip(*pairs, strict=True))
            yield [f"Dropped: {name}", f"{ours / theirs:.2f} of bare ({ours:,.0f} and {theirs:,.0f} a second)", "0.7"]


def stored(world, stories, seconds):
    hooks = list(islice(cycle([edit(story) for story in stories]), 100 * seconds))
    waits = steadily(world.replicas[0].port, hooks, per_second=100)
    sent = time.monotonic()
    until(world.is_quiet, "The drain", pause=2)
    drain = time.monotonic() - sent
    with world.database.begin() as db:
        lost = waits.keys() - set(db.scalars(select(applied_events.c.id)))
    p50, p99 = (percentile(waits.values(), share) for share in (0.5, 0.99))
    yield [f"Stored, 100 a second for {seconds} s: acknowledged", f"p50 {p50:.3f} s, p99 {p99:.3f} s", "p99 1 s"]
    yield ["Lost", f"{len(lost)} of {len(waits):,}", "0"]
    yield ["Time to drain after the last", f"{drain:.0f} s", "30 s"]
    if lost:
        sys.exit("Acknowledged webhooks were lost.")


def main(seconds=60):
    with scratch() as root, Served(root, log_level="warning") as world:
        world.start()
        stories = [Story(world, f"example/project-{n}") for n in range(LOOPS)]
        for story in stories:
            story.label()
        until(world.is_quiet)
        rows = (
            row for part in (dropped(world, stories[0], seconds / 30), stored(world, stories, seconds)) for row in part
        )
        table(["Measure", "Result", "Target"], rows)
