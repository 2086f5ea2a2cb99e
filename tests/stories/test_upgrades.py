"""Data and jobs from other versions."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic import op
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import inspect

from action import api
from action.no_server import client
from bot.loop.model.state import STATE_VERSION
from bot.store import versions
from bot.store.database import Database
from bot.store.tables import metadata
from tests.harness import GREEN, stored
from tests.harness.postgres import postgres
from tests.harness.released import FIRST, SECOND, PinnedAction

pytestmark = [pytest.mark.dbos, pytest.mark.server_only("a released server's database")]


@pytest.fixture(params=["SQLite", "PostgreSQL"])
def database(request, tmp_path):
    if request.param == "SQLite":
        with closing(Database(f"sqlite:///{tmp_path}/app.sqlite")) as database:
            yield database
    else:
        with postgres() as url, closing(Database(url)) as database:
            yield database


def test_migrations_are_all_or_nothing_take_turns_make_the_tables_and_refuse_a_newer_database(database, monkeypatch):
    create = op.create_table
    monkeypatch.setattr(op, "create_table", lambda name, *more: 1 / 0 if name == "journal" else create(name, *more))
    with pytest.raises(ZeroDivisionError):
        database.migrate()
    assert inspect(database.engine).get_table_names() == []

    monkeypatch.undo()
    with ThreadPoolExecutor(3) as starts:
        assert sorted(starts.map(lambda _: database.migrate(), range(3))) == [False, True, True]

    with database.begin() as db:
        assert compare_metadata(MigrationContext.configure(db), metadata) == []
        db.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(versions.TooNew, match="revision 9999.*newer humanize-bot"):
        database.migrate()


@pytest.mark.parametrize("folder", stored.VERSIONS, ids=lambda folder: folder.name)
def test_a_loop_that_a_version_stored_in_mid_round_is_finished(folder, tmp_path):
    with stored.stopped_world(folder, tmp_path) as world:
        story = stored.go_on(world, folder)

        assert story.outcome == "complete" and story.checks == GREEN and not story.pull["draft"]
        assert story.agents.tasks[:2] == ["review", "code_review"] and story.agents.asked("review")[0]["round"] == 2
        assert story.findings == {"F-1": "fixed"} and len(story.calls) == len(story.repo.pulls) == 1
        assert len(story.bot_comments) == 2


def test_older_state_is_upgraded_step_by_step_and_newer_state_is_refused(table, monkeypatch):
    table.label()
    state, later = table.loop.model_dump(mode="json"), STATE_VERSION + 2
    monkeypatch.setitem(versions.UPGRADES, later - 2, lambda old: old | {"started_by": old["started_by"].upper()})
    monkeypatch.setitem(versions.UPGRADES, later - 1, lambda old: old | {"started_by": old["started_by"] + "-two"})

    upgraded = versions.read_loop(state, later)

    assert (upgraded.version, upgraded.started_by) == (later, "MAINTAINER-two")
    assert set(versions.UPGRADES) >= set(range(1, STATE_VERSION))
    with pytest.raises(versions.TooNew, match="example/project#1"):
        versions.read_loop(upgraded.model_dump(mode="json"))


def test_an_action_that_is_newer_than_the_app_is_refused_unpaid(story, monkeypatch):
    monkeypatch.setattr(api, "PROTOCOL", api.PROTOCOL + 1)

    story.run()

    assert story.outcome == "blocked" and "Upgrade the app" in story.status and not story.agents.tasks


@pytest.mark.no_server
def test_an_action_that_is_newer_than_the_conductor_is_refused_unpaid(story, monkeypatch):
    monkeypatch.setattr(client, "PROTOCOL", client.PROTOCOL + 1)

    story.run()

    assert story.outcome == "blocked" and "is newer than the app" in story.status
    assert not story.agents.tasks and story.loop.spent.usd == 0


@pytest.mark.needs_history
@pytest.mark.parametrize(("commit", "no_server"), [(FIRST, False), (SECOND, False), (SECOND, True)])
def test_a_released_action_is_refused_unpaid_and_the_loop_goes_on_once_the_pin_is_updated(story, tmp_path, commit):
    runner = story.world.runner
    todays, runner.launcher = runner.launcher, PinnedAction(tmp_path / "release", commit)

    story.run()

    assert story.outcome == "blocked" and "Update its pin" in story.status
    assert not story.agents.tasks and story.loop.spent.usd == 0

    runner.launcher = todays
    story.say("/humanize resume")

    assert story.checks == GREEN


@pytest.mark.needs_history
@pytest.mark.parametrize("old_steps", [["work", "deliver"], ["work"]], ids=" and ".join)
def test_a_turn_that_the_released_action_took_before_the_conductors_upgrade_is_not_paid_again(tmp_path, old_steps):
    folder = stored.STORED / "0.1.0-7169b0f/no_server"
    released, left = PinnedAction(tmp_path / "release", SECOND), list(old_steps)
    with stored.stopped_world(folder, tmp_path) as world:
        todays = world.runner.launcher
        world.runner.launcher = lambda launch: (released if left and left.pop() else todays)(launch)

        story = stored.go_on(world, folder)
        story.wait(minutes=5)

        assert story.checks == GREEN and story.agents.tasks[:2] == ["review", "code_review"]
        assert not [entry for entry in story.journal if entry.what == "failure"]
