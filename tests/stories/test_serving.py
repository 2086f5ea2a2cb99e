"""`humanize-bot serve` as real processes: killed, replicated, watched and stopped."""

import logging
import sys
from contextlib import nullcontext

import psycopg
import pytest
from sqlalchemy import func, select, update

from bot import logs
from bot.engine import chores
from bot.engine.inbox import queue
from bot.engine.inbox.queue import LOST_ITS_LOCK
from bot.store import tables
from tests.harness import Story, builds
from tests.harness.faults import fail
from tests.harness.postgres import postgres
from tests.harness.served import Replica, Served, until
from tests.harness.storm import HASTY, Storm, play

pytestmark = [pytest.mark.dbos, pytest.mark.server_only("the server's process")]
LOOPS = 3


@pytest.fixture(scope="module")
def calm(tmp_path_factory):
    with Served(tmp_path_factory.mktemp("calm")) as world:
        world.start()
        return play(world, LOOPS, nullcontext())


def test_on_sqlite_loops_reach_their_calm_ends_through_kills_and_bad_webhooks(calm, tmp_path):
    with Served(tmp_path, **HASTY) as world:
        world.start()
        storm = Storm(world, seed=1, kills=1, kill_after=["/dispatches", "/reviews", "/issues"])

        assert play(world, LOOPS, storm.raging()) == calm
        assert [end["outcome"] for end in calm] == ["maxiter", "cancel", "complete"] and storm.done["kills"] >= 3


def test_on_postgresql_a_replica_takes_over_from_a_dead_one_and_two_weather_a_storm(calm, tmp_path):
    with postgres() as url, Served(tmp_path, url, replicas=2, **HASTY) as world:
        world.start()  # both at once, on an empty database
        story, dead = Story(world, "example/first"), []

        def kill_the_poster(call):
            if call.route.method == "POST" and call.route.template.endswith("/comments") and not dead:
                dead.extend(each for each in world.replicas if "humanize_events_total:labelled:decided" in each.metrics)
                dead[0].kill()

        world.sandbox.after.append(kill_the_poster)
        story.label()
        until(lambda: dead and dead[0].process.poll())
        story.say("/humanize status")
        until(lambda: len(story.bot_comments) > 1)
        [alive] = set(world.replicas) - set(dead)
        assert alive.metrics["humanize_recovered_total:replica"] == 1
        assert story.status and "Waiting for approval" in story.last_reply

        dead[0].start()
        until(dead[0].is_ready)
        assert play(world, LOOPS, Storm(world, seed=2, kills=1).raging()) == calm

        with psycopg.connect(url) as db:
            db.execute("SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 2")
        assert [each.process.wait(120) for each in world.replicas] == [LOST_ITS_LOCK] * 2


def test_it_starts_while_github_is_down_reports_on_itself_and_stops_cleanly(tmp_path):
    with Served(tmp_path) as world:
        [app], story = world.replicas, Story(world)
        mend = fail(world, "POST", "/access_tokens", 503)
        world.start()
        story.label()
        until(lambda: app.metrics["humanize_held_events"] == 1)
        assert app.client.get("/healthz").is_success and app.is_ready()

        second = Replica(app.env, app.port, tmp_path / "second.log")
        second.start()
        assert second.process.wait() == 2 and "Another humanize-bot is serving" in second.log.read_text()

        mend()
        until(lambda: story.bot_comments)
        assert app.client.post("/webhook", content=b"{}").status_code == 401
        expected = {"live_loops": 1, "webhooks_total:stored": 1, "webhooks_total:bad_signature": 1}
        assert {name: app.metrics[f"humanize_{name}"] for name in expected} == expected

        app.process.terminate()
        assert app.process.wait() == 0 and app.lines[-1]["message"] == "Stopped."
        [label] = [each for each in world.hub.hooks.deliveries if each.payload.get("action") == "labeled"]
        assert (story.loop.id, label.guid) in [(line.get("loop"), line.get("delivery")) for line in app.lines]


@pytest.mark.parametrize(
    "secret",
    [
        "the-webhook-secret",
        "ghs_1_" + "x" * 40,
        "eyJhbGciOi.eyJzdWIiOi.c2lnbmF0dXJl",
        "-----BEGIN RSA " + "PRIVATE KEY-----\nnot-a-key\n-----END RSA " + "PRIVATE KEY-----",
        "postgresql://app:hunter2@database/app",
    ],
    ids=["setting", "token", "jwt", "key", "password"],
)
def test_no_secret_reaches_a_log_line_or_its_traceback(secret):
    try:
        raise ValueError(secret)
    except ValueError:
        record = logging.LogRecord("bot", logging.ERROR, "", 0, "It failed: %s", (secret,), sys.exc_info())

    line = logs.JsonLines(["the-webhook-secret"]).format(record)

    assert line.count("[secret]") == 2 and "\n" not in line
    assert not any(part in line for part in ("the-webhook", "xxxx", "c2lnbmF0", "not-a-key", "hunter2"))


def test_old_history_is_pruned_but_not_the_work_of_a_loop_that_can_resume(story, monkeypatch):
    monkeypatch.setattr(chores, "HISTORY_SECONDS", 0)
    database = story.world.local.engine.services.database

    def count(column, *where):
        with database.begin() as db:
            return db.scalar(select(func.count(column)).where(*where))

    story.agents.on("build", builds({}, blocked="a GPU"))
    story.run()
    with database.begin() as db:
        db.execute(update(tables.orders).values(bundle=b"kept work"))
    history, then = {each.workflow_id for each in queue._list(["SUCCESS"])}, story.world.clock.now

    story.wait(hours=31 * 24)
    assert history and not history & {each.workflow_id for each in queue._list(["SUCCESS"])}
    assert count(tables.applied_events.c.id, tables.applied_events.c.at <= then) == 0
    assert count(tables.orders.c.bundle) == 1 and story.journal

    story.say("/humanize cancel")
    story.wait(minutes=10)
    story.wait(hours=31 * 24)
    assert count(tables.orders.c.bundle) == 0 and story.outcome == "cancel"
