"""No loop runs while the repository's own CI would give the builder's code a secret or a write token."""

import pytest

from bot.sandbox.state.settings import Environment
from tests.harness import GREEN, builds, finding, reviews

CI = ".github/workflows/ci.yml"
PLAIN = "on: [push, pull_request]\njobs:\n  test:\n    steps: [{uses: actions/checkout@v5}, {run: make test}]\n"
LEAKING = PLAIN + "    env:\n      TOKEN: ${{ secrets.NPM_TOKEN }}\n"
NO_WAIT = {"ci_wait_minutes": 0}


def settings_of(story):
    return story.world.hub.settings[story.repo.id]


def is_stopped(story):
    return story.outcome == "blocked" and "`trusted_workflows: [ci.yml]`" in story.status


def test_nothing_is_paid_for_until_the_workflow_is_trusted(story):
    story.install({CI: LEAKING}, **NO_WAIT)
    story.label()
    assert "Cannot start yet" in story.status and "job `test`, on `push`: the secret `NPM_TOKEN`" in story.status

    story.say("/humanize ask What does it do?")
    story.approve()
    story.say("/humanize resume")
    assert is_stopped(story) and "NPM_TOKEN" in story.last_reply and not story.loop.orders and not story.head

    story.install({CI: LEAKING}, trusted_workflows=CI, **NO_WAIT)
    story.say("/humanize resume")

    assert story.checks == GREEN


@pytest.mark.every_phase
def test_a_workflow_that_gains_a_secret_while_the_builder_works_gets_none_of_its_code(story):
    story.install({CI: PLAIN}, postmortem_analysis=True, **NO_WAIT)
    story.agents.on("build", builds(meanwhile=lambda: story.maintainer.push("main", {CI: LEAKING})))

    story.run()
    assert is_stopped(story) and not story.head and story.agents.tasks == ["build"]

    story.push({CI: PLAIN}, branch="main")
    story.say("/humanize resume")

    assert story.checks == GREEN and len(story.agents.asked("build")) == 1


def test_a_default_token_that_writes_stops_a_plain_workflow_until_it_is_made_read_only(story):
    settings_of(story).default_token = "write"
    story.run(files={CI: PLAIN}, **NO_WAIT)
    assert is_stopped(story) and "default token, which can write" in story.status

    settings_of(story).default_token = "read"
    story.say("/humanize resume")

    assert story.checks == GREEN


def test_an_app_that_may_not_see_the_default_token_asks_for_permissions_in_the_workflow(story):
    del story.world.hub.app.permissions["administration"]
    story.run(files={CI: PLAIN}, **NO_WAIT)
    assert is_stopped(story) and "Administration: read" in story.status

    story.push({CI: PLAIN + "permissions: {contents: read}\n"}, branch="main")
    story.say("/humanize resume")

    assert story.checks == GREEN


@pytest.mark.parametrize("way_out", ["environment", "disabled"])
def test_a_setting_that_keeps_the_job_from_running_lifts_the_stop(story, way_out):
    settings_of(story).environments["live"] = Environment()
    story.run(files={CI: LEAKING + "    environment: live\n"}, **NO_WAIT)
    assert is_stopped(story)

    if way_out == "environment":
        settings_of(story).environments["live"].branches = ["main"]
    else:
        settings_of(story).disabled.add(CI)
    story.say("/humanize resume")

    assert story.checks == GREEN


def test_another_base_is_judged_by_its_own_workflows(story):
    story.install({CI: PLAIN}, **NO_WAIT)
    story.push({CI: LEAKING}, branch="release")

    story.run(flags="--base-branch release")

    assert is_stopped(story) and not story.loop.orders


@pytest.mark.every_phase
def test_a_persons_pull_request_is_reviewed_and_no_builder_pushes_to_it(story):
    story.install({CI: PLAIN}, **NO_WAIT)
    theirs = story.push({CI: LEAKING, "calc.py": "x = 1\n"}, branch="feature")
    story.number = story.maintainer.open_pull("feature", "A feature")
    story.agents.on("code_review", reviews(finding(1, path="calc.py")))

    story.label()

    assert is_stopped(story) and story.agents.tasks == ["code_review"] and story.head == theirs
    assert "mend the file there" in story.status


@pytest.mark.server_only("what one process remembers")
def test_a_commits_workflows_are_read_once_however_many_they_are(story):
    queries = []
    story.world.sandbox.after.append(lambda call: queries.append((call.body or {}).get("variables", {}).get("folder")))

    story.run(files={f".github/workflows/{index}.yml": PLAIN for index in range(30)}, **NO_WAIT)

    folders = list(filter(None, queries))
    assert story.checks == GREEN and 0 < len(folders) == len(set(folders)) <= 1 + story.loop.round
