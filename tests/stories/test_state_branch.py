"""With no server, the state stays small, a dead conductor's posts are not doubled, and the sweep misses nothing."""

from contextlib import closing

import pytest

from bot.conductor import snapshot
from bot.conductor.branch import SavedFiles
from bot.sandbox.people.ci import OwnCi
from bot.sandbox.people.owner import Administrator
from bot.stats.overview import Overview
from bot.store.database import Database
from gates.git import Git
from gates.protocol.state_branch import BRANCH, REF
from tests.harness import GREEN, PLAN, builds, finding, reviews
from tests.harness.no_server import drop, nudge, start_the_conductor, state_file

pytestmark = [pytest.mark.no_server, pytest.mark.slow]


def whole_state(story):
    return "".join(state_file(story, name) for name in story.repo.git.run("ls-tree", "-r", "--name-only", REF).split())


@pytest.mark.every_phase
def test_a_merged_loop_is_put_away_without_its_answers_and_still_replies(story):
    story.agents.on("build", builds(memo="A memo for my next round."))
    story.run(quick=True)

    story.merge()
    assert 'INSERT INTO "loops"' not in state_file(story, "store.sql") and story.loop.merged and story.journal
    assert "A memo for my next round." not in whole_state(story)

    story.say("/humanize resume", on=story.pull["number"])
    assert "This loop is over" in story.last_reply


def test_a_long_halted_loop_is_put_away_and_still_holds_its_commits_and_resumes(busy):
    busy.agents.on("review", reviews(finding(1)))
    busy.run(flags="--privacy", max_rounds=1)
    busy.wait(hours=24 * 8)
    nudge(busy)
    assert 'INSERT INTO "loops"' not in state_file(busy, "store.sql")

    _, stacked = busy.propose("stacked", onto=busy.head)
    assert set(busy.checks_on(stacked).values()) == {"action_required"}

    busy.say("/humanize resume --max 3")
    assert busy.checks == GREEN


@pytest.mark.every_phase
@pytest.mark.parametrize("moment", ["after POST /pulls", "after POST /issues/1/comments"])
def test_what_a_dead_conductor_posted_after_its_last_save_is_not_posted_again(story, moment):
    story.install(quick=True)
    story.world.local.dies = lambda now: now == moment and not story.world.local.kills

    story.run()
    story.wait(minutes=31)

    assert story.world.local.kills == 1 and story.checks == GREEN and story.status
    assert len(story.repo.pulls) == 1 and story.agents.tasks.count("build") == 1


@pytest.mark.every_phase
def test_a_dropped_edit_of_a_green_loops_plan_is_found_by_the_next_job(story):
    story.run(quick=True)
    hear_again = drop(story.world)
    story.edit(body=f"{PLAN}- AC-3: It logs each sum.\n")
    hear_again()

    nudge(story)

    assert story.checks["humanize/plan"] == "action_required"


def test_ci_that_fails_on_someones_pull_request_after_completion_is_heard(busy):
    busy.install()
    busy.agents.always("fix", builds({}, blocked="a ruling"))
    busy.number, head = busy.propose("mine")
    busy.label()
    assert busy.checks_on(head) == GREEN

    busy.does(OwnCi(busy.world.hub, busy.repo).job, head, "tests", "failure", "FAILED test_total")

    assert busy.checks_on(head) != GREEN


def test_the_label_is_put_back_so_that_a_plain_answer_is_heard(busy):
    busy.agents.on("build", builds(questions=["Which name?"]))
    busy.run(quick=True, max_rounds=2)
    busy.does(busy.maintainer.unlabel, busy.number)

    busy.say("Call it calc.")

    assert busy.loop.questions[0].answer


def test_a_label_is_found_though_the_very_first_conductor_died_before_it_saved(story):
    story.world.local.dies = lambda moment: True
    story.label()
    story.world.local.dies = lambda moment: False
    story.world.clock.now += 3600

    start_the_conductor(story)
    story.world.settle()

    assert "Waiting for approval" in story.status


def test_comments_from_before_the_label_are_no_events(story):
    story.open_issue()
    for number in range(10):
        story.maintainer.comment(story.number, f"Thought number {number}.")
    edits = []
    story.world.sandbox.before.append(lambda call: call.route.method == "PATCH" and edits.append(call))

    story.label()
    nudge(story)

    assert len(story.loop.said) == 10 and not edits


def test_a_reader_sees_the_new_name_of_a_repository_whose_loops_are_all_put_away(story, tmp_path):
    story.label()
    story.say("/humanize cancel")

    Administrator(story.world.hub, story.repo).rename("example/renamed")
    story.push({"more.txt": "More.\n"}, branch="main")

    snapshot.restore_whole(SavedFiles(Git(story.repo.git.path), story.repo.branches[BRANCH]), tmp_path / "copy")
    with closing(Database(f"sqlite:///{tmp_path}/copy")) as database, database.begin() as db:
        assert [row.name for row in Overview().lines(db)] == ["example/renamed#1"]
