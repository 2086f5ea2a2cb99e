"""What is kept for how long, and moving it all to PostgreSQL."""

import json
from contextlib import closing

import pytest
from sqlalchemy import select

from bot.loop.model.effects import Record
from bot.store import inbox, loops, tables, timers
from bot.store.database import Database, Unusable
from bot.store.migrations.to_postgresql import copy
from tests.harness import Story, builds, finding, reviews
from tests.harness.busy import HELD
from tests.harness.postgres import postgres
from tests.harness.world import World

pytestmark = pytest.mark.server_only("the server's settings")


def rows(database, *names):
    with database.begin() as db:
        wanted = (table for table in tables.metadata.sorted_tables if table.name in names or not names)
        return {
            each.name: sorted((dict(row) for row in db.execute(select(each)).mappings()), key=repr) for each in wanted
        }


@pytest.mark.every_phase
def test_an_ended_loop_is_pruned_only_when_asked_and_is_then_small(story, world):
    database = world.local.engine.services.database
    story.agents.on("code_review", reviews(finding(1)))
    story.run()
    story.merge()
    story.wait(hours=40 * 24)
    before, status = rows(database), story.status
    assert before["orders"]

    world.local.settings.keep_days = 7
    story.wait(hours=25)

    after = rows(database)
    assert not after["orders"] and all(after[name] == before[name] for name in ("loops", "journal", "owners"))
    assert len(json.dumps([list(row.values()) for each in after.values() for row in each])) < 20_000
    checked = {row["name"].split(":")[1] for row in after["links"] if row["name"].startswith("check:")}
    assert checked == {story.loop.head}
    story.say("/humanize status")
    assert story.status == status


def test_a_loop_that_can_resume_is_kept_until_the_app_has_been_gone_for_long(busy, world):
    world.expect_warning("refused|404|401")
    database, settings = world.local.engine.services.database, world.local.settings
    settings.keep_days, settings.keep_uninstalled_days = 0, 2
    busy.agents.on("build", builds(blocked="a GPU"))
    busy.run()
    busy.does(busy.owner.suspend_app)
    for _ in range(2):
        busy.wait(hours=50)
    busy.does(busy.owner.uninstall_app)
    busy.wait(hours=25)
    assert rows(database, "orders")["orders"] and busy.outcome == "blocked"

    busy.wait(hours=50)

    assert not rows(database, "orders")["orders"] and busy.outcome == "cancel"
    busy.does(busy.owner.install_app, 2)
    assert "uninstalled for longer" in busy.status
    assert busy.checks_on(busy.propose("on-top", onto=busy.head)[1]) == HELD


def test_a_copy_to_postgresql_has_every_row_and_queued_event(tmp_path):
    with World(tmp_path, dbos=False) as world:
        story = Story(world)
        story.agents.on("build", builds(blocked="a GPU", summary="A \0 and 漢."))
        story.run()
        with pytest.raises(Unusable, match="Stop it first"):
            copy(tmp_path / "app.sqlite", "postgresql://unused")
        loop, source = story.loop, world.local.engine.services.database
    with source.begin() as db:
        for name in "ba":
            inbox.add_unhandled(db, loop.key, {"key": loop.key, "name": name})

    with postgres() as url, closing(Database(url)) as target, closing(source):
        copy(tmp_path / "app.sqlite", url)

        assert rows(target) | {"timers": []} == rows(source) | {"timers": []}
        with target.begin() as db:
            assert [each.message["name"] for each in timers.due(db, 10)] == ["b", "a"]
            assert len(timers.due(db, 2**40)) == len(rows(source)["timers"]) + 2
            loops.append(db, loop.id, Record(what="resumed"), 0)
            assert loops.entries(db, loop.id)[-1].what == "resumed"
        with pytest.raises(Unusable, match="in use already"):
            copy(tmp_path / "app.sqlite", url)


@pytest.mark.parametrize("url", ["db", "postgres", "postgresql://app@db:port/app", "postgresql+asyncpg://app@db/app"])
def test_a_copy_to_an_unfit_address_says_what_one_looks_like(tmp_path, url):
    with pytest.raises(Unusable, match="must look like"):
        copy(tmp_path / "app.sqlite", url)
