"""GitHub fails, loses replies, or tells us to slow down."""

import json
import re

import pytest

from bot.engine.inbox import retry
from bot.engine.write_pace import Pacer
from bot.sandbox.errors import ApiError
from tests.harness import GREEN, Story, builds, finding, reviews
from tests.harness.faults import fail, wait_until

pytestmark = pytest.mark.dbos


@pytest.mark.every_phase
def test_when_the_reply_to_every_write_is_lost_nothing_is_made_twice(story):
    writes = []

    def lose_each_reply_once(call):
        if call.route.method != "GET" and call.route.template.startswith("/repos/"):
            writes.append(write := (call.route.method, call.path, json.dumps(call.body)))
            if writes.count(write) == 1:
                raise ApiError(502, "Bad Gateway")

    story.world.sandbox.after.append(lose_each_reply_once)
    story.world.expect_warning("must wait .* 502")
    story.agents.on("code_review", reviews(finding(1)))

    story.run()
    story.say("/humanize status")
    wait_until(story, lambda: story.outcome == "complete" and "complete" in story.status.lower(), seconds=20)
    story.wait(minutes=5)

    harmless = re.compile("assignees|humanize-(timer|conductor).yml")
    posts = [write for write in writes if write[0] == "POST" and not harmless.search(str(write))]
    assert [write for write in posts if posts.count(write) > 1] == []
    assert len(story.repo.runs) == len(story.agents.tasks) and story.checks == GREEN
    assert (len(story.bot_comments), len(story.threads), len(story.postmortems), len(story.repo.pulls)) == (3, 1, 1, 1)


def test_events_wait_out_an_outage_and_keep_their_order(story):
    story.label()
    story.world.expect_warning("must wait")
    mend = fail(story.world, "GET", "/permission", 503)
    story.say("/humanize pause")
    story.wait(hours=1)
    mend()

    story.say("/humanize resume")
    story.wait(seconds=10)

    assert [entry.what for entry in story.journal if entry.what in ("pause", "resume")] == ["pause", "resume"]


def test_a_write_that_always_fails_holds_up_no_turn_and_no_later_reply_and_is_dropped(story, monkeypatch):
    monkeypatch.setattr(retry, "OUTAGE_TRIES", 8)
    tries = []

    def chokes_on_help(call):
        if call.route.method == "POST" and "/humanize waive" in (call.body or {}).get("body", ""):
            tries.append(call)
            raise ApiError(500, "Server Error")

    story.label()
    story.world.sandbox.before.append(chokes_on_help)
    story.world.expect_warning("A reply")
    story.agents.on("build", builds({}, blocked="a GPU"))
    story.say("/humanize help")
    story.say("/humanize aprove")

    story.approve()
    assert story.outcome == "blocked" and len(story.bot_comments) == 2

    wait_until(story, lambda: len(story.bot_comments) == 3, seconds=60)
    assert len(tries) == 5
    for _ in range(5):
        story.wait(minutes=5)
    assert len(tries) == 8


@pytest.mark.server_only("several installations")
def test_a_rate_limited_installation_is_left_alone_until_the_reset_while_another_goes_on(world):
    limited, other = Story(world), Story(world, "example/other", installation=2)
    reset, calls = int(world.clock.now) + 200, []

    def out_of_requests(call):
        if call.token and call.token.installation == 1 and world.clock.now < reset:
            calls.append(call)
            raise ApiError(403, "API rate limit exceeded", x_ratelimit_remaining="0", x_ratelimit_reset=str(reset))

    world.sandbox.before.append(out_of_requests)
    world.expect_warning("primary rate limit")
    limited.label()
    limited.say("/humanize status")
    other.label()
    world.wait(seconds=100)
    assert len(calls) == 1 and other.outcome == "approval" and not limited.bot_comments

    world.wait(seconds=100)

    assert "Waiting for approval" in limited.last_reply


@pytest.mark.server_only("several installations")
def test_writes_are_paced_for_each_installation_by_itself(world, monkeypatch):
    services = world.local.engine.services
    monkeypatch.setattr(services.github._manners, "pace", Pacer(services.database, world.clock, gap=0.05))
    busy, other = Story(world), Story(world, "example/other", installation=2)
    busy.label()
    other.open_issue()
    world.clock.now += 1

    for _ in range(8):
        busy.maintainer.comment(busy.number, "/humanize status")
    other.maintainer.label(other.number)
    world.settle()
    assert len(busy.bot_comments) in (1 + 2, 1 + 3) and other.status

    wait_until(busy, lambda: len(busy.bot_comments) == 1 + 8, seconds=1)
