"""What the maintainer sees on GitHub: calls, the status comment, and a pull request that explains itself."""

import pytest

from bot import templates
from bot.store import loops
from gates.config.commits import HouseRules
from tests.harness import GREEN, builds, reviews, scenes

BREAKING = {"title": "Replace sum() with add()", "description": "Breaking: removed old sum(). Fixes #9, @someone."}


def delete_the_status(story):
    hub, repo = story.world.hub, story.repo
    [status] = [each for each in repo.comments if each["body"] == story.status]
    with hub.lock:
        repo.comments.remove(status)
        hub.emit(
            repo, "issue_comment", "deleted", story.maintainer.user, issue=repo.issues[story.number], comment=status
        )
    story.world.settle()


@pytest.mark.every_phase
def test_a_small_job_from_the_question_to_the_merge(story):
    story.install()
    story.open_issue("It crashes.", title="[Bug]: crash")
    story.say("Keep the old name.")
    story.say("Add a miner.", by=story.stranger)
    story.agents.on("build", builds(questions=["Which base?"]), builds(pull_request=BREAKING))
    story.say("/humanize approve --quick")
    assert "crash: It crashes." in story.last_reply and "Keep the old name." in story.status
    story.say("/humanize approve")
    assert (story.pull["title"], story.calls[0].startswith("@maintainer The builder asks")) == ("[Bug]: crash", True)

    delete_the_status(story)
    assert "/humanize answer Q-1" in story.status
    story.say("Two", by=story.stranger)
    story.say("Base twelve.")

    prompt = story.agents.prompt("review")
    assert (story.checks, story.agents.tasks, len(story.calls)) == (GREEN, ["build", "build", "review"], 2)
    assert [words in prompt for words in ("old name", "twelve", "old sum()", "miner")] == [True, True, True, False]
    assert (story.pull["title"], "Breaking: removed old sum()" in story.pull["body"]) == (BREAKING["title"], True)
    assert "Fixes #9" not in story.pull["body"] and "@someone" not in story.pull["body"]


@pytest.mark.every_phase
def test_a_persons_title_stays_and_the_merge_closes_a_postmortem_with_nothing_to_act_on(story):
    story.agents.on("review", reviews(criteria=scenes.HALF))
    story.agents.on("build", builds(), builds(pull_request=BREAKING))
    story.run(flags="--quick --max 1")
    story.maintainer.edit(story.pull["number"], title="Mine")
    story.say("/humanize resume --max 2")
    assert (story.pull["title"], story.postmortems[0]["state"]) == ("Mine", "open")

    story.merge()

    assert story.postmortems[0]["state"] == "closed"


@pytest.mark.every_phase
def test_a_builder_that_is_stopped_for_a_note_goes_on_with_its_work_and_the_next_loop_is_told_the_cost(
    story, no_server
):
    def steer():
        story.maintainer.comment(story.number, "/humanize note --now Use integers.")
        story.world.until(lambda: story.loop.turn.interrupted)

    story.agents.on("build", builds({"half.py": "paid\n"}, meanwhile=steer))
    story.run(flags="--quick")
    assert (story.checks, story.loop.round, story.file("half.py")) == (GREEN, 1, "paid\n")
    assert "Use integers." in story.agents.prompt("build")
    if no_server:  # what follows writes the server's database
        return

    with story.world.local.engine.services.database.begin() as db:  # scripted agents have no price
        saved = loops.load(db, story.loop.id)
        saved.loop.costs[1].usd = 4
        loops.save(db, saved.loop, saved.revision, saved.updated_at)
    story.open_issue()
    story.label()
    assert "Estimated cost: about $4.00" in story.status


@pytest.mark.parametrize("title", ["[Bug]: crash", "<!DOCTYPE html> is missing"])
def test_a_title_is_plain_text(title):
    assert HouseRules().title(templates.title(title), 1) == title


@pytest.mark.parametrize(
    ("title", "fitted"),
    [("[Bug]: Crash", "feat: crash"), ("Let the totals of a month be printed", "feat: let the totals of a")],
)
def test_a_title_that_a_pattern_refuses_keeps_its_subject(title, fitted):
    assert HouseRules(title_pattern="^feat: [a-z].{0,20}$").title(title, 1) == fitted


def test_the_estimate_is_the_median_of_earlier_loops():
    loop = scenes.scene(approve=False).loop

    assert "about $3.00" in templates.page("status", loop, links={}, earlier_costs=[1, 2, 4, 30])
    assert "Estimated" not in templates.page("status", loop, links={}, earlier_costs=[])
