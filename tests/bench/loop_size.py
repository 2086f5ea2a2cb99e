"""How much of SQLite a small merged loop takes, before and after it is pruned."""

from sqlalchemy import text

from bot.store import upkeep
from tests.bench._report import scratch, table
from tests.harness import Story, finding, reviews
from tests.harness.world import World


def kilobytes(world):
    with world.local.engine.services.database.begin() as db:
        upkeep.prune(db, world.clock(), real_now=world.clock())  # jobs' tokens expire by the real clock
        used = db.scalar(text("select sum(pgsize - unused) from dbstat where name != 'sqlite_schema'"))
    return f"{used / 1000:.1f} kB"


def main():
    with scratch() as root, World(root, dbos=False) as world:
        story = Story(world)
        story.agents.on("code_review", reviews(finding(1)))
        story.run()
        story.merge()
        rows = [[f"Merged after {len(story.agents.tasks)} turns", kilobytes(world)]]
        world.local.settings.keep_days = 7
        for name, days in ("Pruned", 9), ("Pruned, once the ids of its events have expired", 25):
            story.wait(hours=24 * days)
            rows.append([name, kilobytes(world)])
    table(["The loop", "Size"], rows)
