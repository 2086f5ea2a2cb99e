"""No secret leaves a job or enters the store, and a save that GitHub refuses stops one event only."""

import json

import pytest

from bot.sandbox.people.ci import OwnCi
from tests.harness import GREEN, PLAN, accepts, builds
from tests.harness.faults import fail
from tests.harness.no_server import nudge, state_file

PASSWORD = "dummy-registry-password-7730"
TOKEN = "ghp_" + "R7dK2mQ9xV4bN8cL1zT6wY3hJ5fS0aPuEgOi"  # made up
UNKNOWN = "acme_" + "Zk3Vq8Lm2Xw7Rt5Y"  # of a shape that only the repository's push protection knows


def stored(story):
    """Every byte of the database, with the queue, or of the state branch."""
    if "humanize-state" in story.repo.branches:
        return story.repo.git.raw("cat-file", "--batch-all-objects", "--batch").decode(errors="replace")
    text = b"".join(file.read_bytes() for file in story.world.root.glob("*.sqlite*")).decode(errors="replace")
    assert text
    return text


def posted(story):
    checks = [run for run in story.repo.check_runs if run["name"] in GREEN]
    pulls = [(issue["title"], issue["body"]) for issue in story.repo.issues.values() if "bot" in issue["user"]["login"]]
    return json.dumps([story.bot_comments, pulls, story.repo.reviews, story.repo.review_comments, checks])


def artifacts(story):
    files = story.world.root.glob("github/runs/*/artifact/*")
    return b"".join(file.read_bytes() for file in files).decode(errors="replace")


def protect_pushes(story):
    story.world.hub.settings[story.repo.id].protect_pushes("acme_[A-Za-z0-9]{16}")


# What leaves a job


def test_a_password_that_agents_repeat_is_masked_everywhere_and_costs_no_second_try(story, capsys):
    story.world.runner.env["INDEX"] = f"https://ci:{PASSWORD}@packages.invalid/simple"
    said = f"I logged in with {PASSWORD}."
    story.agents.on("build", builds(objective=said, summary=said, pull_request={"title": said, "description": said}))
    story.agents.on("review", accepts(summary=said))

    story.run(env=["INDEX"], verify=['echo "$INDEX"'])

    log = story.repo.git.run("log", "--all", "--format=%B")
    assert story.checks == GREEN and story.agents.tasks.count("build") == 1
    assert "I logged in with ***." in story.pull["body"]
    assert PASSWORD not in posted(story) + stored(story) + artifacts(story) + log + capsys.readouterr().err


@pytest.mark.parametrize(
    "slip",
    [
        'echo "password = $LOGIN" > settings.ini',
        'printf "ci:$LOGIN" | base64 > auth',
        'touch "$LOGIN.log"',
        'git commit -q --allow-empty -m "Use $LOGIN"',
    ],
    ids=["file", "encoded", "name", "message"],
)
def test_a_commit_with_a_password_never_leaves_the_job(story, slip):
    story.world.runner.env["LOGIN"] = PASSWORD
    story.agents.on("build", builds(shell=slip))

    story.run(env=["LOGIN"], max_rounds=1)

    assert story.head is None and not list(story.world.root.glob("github/runs/*/artifact/work.bundle"))
    assert "The value of LOGIN" in stored(story) and PASSWORD not in posted(story) + stored(story) + artifacts(story)


def test_ordinary_values_and_those_that_the_repository_holds_change_nothing(story):
    values = {"A": "true", "B": "1", "C": "AC-1", "D": "COMPLETE", "E": "production", "DB_PASSWORD": "local-only-42"}
    used = [*values.values(), "pull_request", "shop_front"]
    values |= {"F": "PULL_REQUEST", "G": "Shop_Front"}  # which are public in lower case
    story.world.runner.env |= values
    story.agents.on("build", builds({"calc.py": f"USED = {used}\n"}, summary="Uses local-only-42."))
    story.install({"compose.yml": "name: shop_front\npassword: local-only-42\n"}, env=list(values), verify=["true"])

    story.run()

    assert story.checks == GREEN and story.agents.tasks.count("build") == 1
    assert "production" in story.file("calc.py") and "Uses local-only-42." in story.agents.prompt("review")


# What enters the store


@pytest.mark.dbos
def test_a_token_in_a_plan_its_title_and_comments_is_stored_masked_and_is_no_edit(story):
    protect_pushes(story)
    story.open_issue(f"{PLAN}- AC-3: It refuses {TOKEN}.\n", title=f"Stop {TOKEN}")
    story.label()
    story.say(f"Mine is {TOKEN}.")

    story.approve()
    story.say(f"/humanize note Never print {TOKEN}.")

    assert story.checks == GREEN and story.loop.proposed is None
    assert "It refuses [GitHub Token removed]" in story.agents.prompt("build")
    assert TOKEN not in stored(story) + posted(story)


def test_a_token_in_a_review_or_a_branchs_name_is_stored_masked(story):
    protect_pushes(story)
    story.run()

    story.maintainer.review(story.pull["number"], f"Do not log {TOKEN}.", event="REQUEST_CHANGES")
    story.wait(seconds=1)
    story.maintainer.push(f"try-{TOKEN}", {"other.py": ""})
    story.maintainer.open_pull(f"try-{TOKEN}", f"Try {TOKEN}")
    story.wait(seconds=1)

    assert "Do not log [GitHub Token removed]" in stored(story) and TOKEN not in stored(story)


def test_a_token_in_a_ci_log_is_stored_masked(story):
    protect_pushes(story)
    story.install({".github/workflows/ci.yml": "on: pull_request\n"})
    story.run()

    OwnCi(story.world.hub, story.repo).job(story.head, "tests", "failure", f"Refused: {TOKEN}")
    story.wait(minutes=1)

    assert "Refused: [GitHub Token removed]" in story.agents.prompt("build")
    assert TOKEN not in stored(story) + posted(story)


def test_a_plan_is_written_into_an_issue_that_holds_a_token(story):
    protect_pushes(story)
    story.open_issue(f"Add a calculator. It fails with {TOKEN}.")

    story.say("/humanize plan")

    body = story.repo.issues[story.number]["body"]
    assert story.loop.proposed.plan.ok and "It fails with [GitHub Token removed]" in body and TOKEN not in stored(story)


def test_the_configs_own_commands_run_as_they_were_written(story):
    story.run(verify=[f"test $(printf {TOKEN} | wc -c) = 40"])

    assert story.checks == GREEN


@pytest.mark.dbos
def test_nothing_that_a_stranger_writes_is_stored(story):
    story.run()

    story.say("/humanize note Their-words-1\n\nTheir-words-2", by=story.stranger)
    assert "stranger" in story.last_reply
    story.say("Their-words-3", by=story.stranger)
    story.say("Their-words-4\n/humanize their-words-5", by=story.stranger)
    story.stranger.review(story.pull["number"], "Their-words-6\n/humanize fix Their-words-7")
    story.wait(hours=2)

    assert "their-words" not in stored(story).lower()


def test_a_writer_whose_access_could_not_be_checked_at_first_is_obeyed_in_full(story):
    story.label()
    story.world.expect_warning("must wait")
    mend = fail(story.world, "GET", "/permission")

    story.approve("--max-rounds 7")
    assert "--max-rounds 7" not in stored(story)
    mend()
    story.wait(minutes=5)

    assert story.checks == GREEN and story.loop.config.max_rounds == 7


# A save that is refused


@pytest.fixture
def protected(story):
    story.world.expect_warning("so it is set aside")
    story.install()
    protect_pushes(story)
    return story


@pytest.mark.no_server
def test_a_command_that_cannot_be_saved_is_answered_once_and_its_loop_goes_on(protected):
    story = protected
    story.label()

    story.say(f"/humanize note Use {UNKNOWN}.")
    assert "it was not acted on" in story.last_reply and "/actions/runs/" in story.last_reply
    story.world.hub.reword(next(each for each in story.repo.comments if UNKNOWN in each["body"]), "Never mind.")
    story.approve()
    nudge(story)

    assert story.checks == GREEN and sum("it was not acted on" in each for each in story.bot_comments) == 1


@pytest.mark.no_server
def test_a_plan_that_cannot_be_saved_stops_no_other_loop_and_starts_once_it_is_mended(protected):
    story = protected
    story.label(f"{PLAN}\nUse {UNKNOWN}.")
    first = story.number
    assert "it was not acted on" in story.last_reply

    story.open_issue()
    story.run()
    assert story.checks == GREEN

    story.number = first
    story.edit(body=PLAN)
    story.say("/humanize plan")
    assert story.loop and UNKNOWN not in state_file(story, "store.sql")


@pytest.mark.no_server
def test_a_result_that_cannot_be_saved_is_kept_and_delivered_unpaid_once_it_is_allowed(protected):
    story = protected
    story.agents.on("build", builds(summary=f"It takes keys such as {UNKNOWN}."))

    story.run()
    assert story.outcome == "unexpected" and "set aside" in story.last_reply

    story.world.hub.settings[story.repo.id].protect_pushes()
    story.say("/humanize resume")
    story.wait(minutes=30)
    assert story.checks == GREEN and story.agents.tasks.count("build") == 1


@pytest.mark.no_server
def test_a_rule_that_refuses_every_save_sets_nothing_aside(story):
    story.world.expect_warning("The conductor stops here")
    story.label()
    story.world.hub.settings[story.repo.id].protect_pushes('"armed"')  # a word of every state

    story.approve()
    assert "nothing more can be done yet" in story.last_reply and not story.agents.tasks

    story.world.hub.settings[story.repo.id].protect_pushes()
    nudge(story)
    assert story.checks == GREEN
