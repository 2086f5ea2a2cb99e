"""Runs that fail to start, die or overstay. Work that was paid for is delivered, and not done again."""

import shutil
from threading import Event

import pytest

from bot.engine import transaction
from bot.loop.model.events import Claimed, Delivered
from gates.protocol.result import Usage
from tests.harness import builds
from tests.harness.faults import jobs_die, never_send, wait_until
from tests.harness.world import in_process

pytestmark = pytest.mark.dbos
NO_GPU = builds(blocked="a GPU")  # ends a loop after one paid turn


def delivered_once(story):
    return story.outcome == "blocked" and story.file("calc.py") == "total = 1\n" and story.agents.tasks == ["build"]


def attempts(story):
    return [run["run_attempt"] for run in story.repo.runs.values()]


def test_a_run_that_cannot_start_is_tried_three_times_and_its_cause_is_shown_without_secrets(story):
    token = "ghs_" + "a1" * 18
    jobs_die(story.world, lambda job: True, note=f"Unable to resolve action, with {token}")

    story.run()

    assert story.outcome == "unexpected" and attempts(story) == [1, 1, 1]
    assert "work: Unable to resolve action" in story.status and token not in story.status
    assert list(story.repo.runs.values())[-1]["html_url"] in story.status
    assert story.loop.spent == Usage()


@pytest.mark.server_only("a job claims its order; here the dispatch does, and the whole time limit applies")
def test_a_run_that_vanishes_is_replaced_when_its_time_is_up(story):
    story.world.runner.offline = True
    story.agents.on("build", NO_GPU)
    story.run()
    story.repo.runs.clear()
    story.wait(minutes=29)
    assert not story.repo.runs

    story.wait(minutes=2)
    story.world.runner.start_queued()
    story.wait()

    assert delivered_once(story)


@pytest.mark.server_only("the push is `deliver`'s")
def test_a_push_that_meets_an_outage_is_repeated_from_the_artifact_with_a_fresh_token(story):
    def an_hour_passes():
        story.world.clock.now += 61 * 60

    story.agents.on("build", builds(meanwhile=an_hour_passes, blocked="a GPU"))
    story.install()
    story.repo.failing_pushes = 1

    story.run()

    assert delivered_once(story) and attempts(story) == [2]


@pytest.mark.server_only("no webhooks")
def test_work_is_delivered_though_its_runs_ending_was_lost_and_its_deadline_is_long_past(story):
    never_send(story.world, lambda delivery: delivery.event == "workflow_run")
    jobs_die(story.world, lambda job: job.name == "deliver" and job.run.json["run_attempt"] == 1)
    story.agents.on("build", NO_GPU)
    story.run()
    assert story.head is None

    story.wait(hours=23)

    assert delivered_once(story) and attempts(story) == [2]


@pytest.mark.server_only("the job API dies between two writes")
def test_a_result_that_was_stored_but_never_queued_is_found(story, monkeypatch):
    engine = story.world.local.engine
    submit = engine.submit
    monkeypatch.setattr(engine, "submit", lambda e, *more: isinstance(e, Claimed | Delivered) or submit(e, *more))
    story.agents.on("build", builds({}, blocked="a GPU"))

    story.run()

    assert story.outcome == "blocked" and story.agents.tasks == ["build"] and attempts(story) == [1]


def test_work_that_cannot_be_delivered_is_kept_for_resume_until_its_artifact_is_deleted(story):
    mend = jobs_die(story.world, lambda job: job.name == "deliver", note="The runner has received a shutdown signal.")
    story.agents.always("build", NO_GPU)
    story.run()
    story.wait(hours=5)
    assert story.outcome == "unexpected" and attempts(story) == [3]
    assert "will not be paid for again" in story.status and "shutdown signal" in story.status

    mend()
    story.say("/humanize resume")
    story.wait()
    assert delivered_once(story) and attempts(story) == [4]

    mend = jobs_die(story.world, lambda job: job.name == "deliver")
    story.say("/humanize resume")
    second = list(story.world.runner.runs.values())[-1]
    shutil.rmtree(second.folder / "artifact")
    mend()
    story.agents.always("review", builds(decision="BLOCKED"))
    story.say("/humanize resume")
    story.wait()
    assert len(story.repo.runs) == 3 and story.agents.tasks[1] == story.agents.tasks[2]


@pytest.mark.every_phase
def test_a_run_that_overstays_is_cancelled_and_what_it_uploaded_is_still_delivered(story):
    uploaded = Event()

    def hangs_at_the_end(job):
        code = in_process(job)
        if job.name == "work":
            uploaded.set()
            job.cancelled.wait()
        return code

    story.world.runner.launcher = hangs_at_the_end
    story.agents.on("build", NO_GPU)
    story.label()
    story.world.clock.now += 1
    story.maintainer.comment(story.number, "/humanize approve --skip-quiz")
    story.world.until(uploaded.is_set)

    story.wait(hours=12)

    assert delivered_once(story) and [run["conclusion"] for run in story.repo.runs.values()] == ["cancelled"]


def test_a_runner_that_is_lost_before_the_upload_costs_one_more_turn(story):
    def loses_the_first(job):
        code = in_process(job)
        if job.name == "work" and len(story.repo.runs) == 1:
            shutil.rmtree(job.run.folder / "artifact")
        return code

    story.world.runner.launcher = loses_the_first
    story.agents.always("build", NO_GPU)

    story.run()

    assert story.outcome == "blocked" and story.agents.tasks == ["build", "build"] and story.loop.round == 1


def test_a_result_that_the_app_fails_on_halts_the_loop_and_is_taken_once_the_app_is_mended(story, monkeypatch):
    decide = transaction.decide

    def buggy(loop, event, facts):
        if event.kind in ("delivered", "commanded") and loop.approved:
            raise ZeroDivisionError
        return decide(loop, event, facts)

    monkeypatch.setattr(transaction, "decide", buggy)
    story.world.expect_warning("ZeroDivisionError")
    story.agents.on("build", builds({}, blocked="a GPU"))
    story.run()
    wait_until(story, lambda: story.outcome == "unexpected", seconds=20)
    story.say("/humanize cancel")
    wait_until(story, lambda: len(story.bot_comments) - len(story.calls) == 2, seconds=20)
    assert "Please send it again" in story.last_reply

    monkeypatch.undo()
    story.say("/humanize resume")
    story.wait(minutes=10)

    assert story.outcome == "blocked" and story.agents.tasks == ["build"]
