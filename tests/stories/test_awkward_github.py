"""Where GitHub is late, refuses, or says less than one would hope."""

import time
from types import SimpleNamespace

import pytest

from bot.github import tokens
from bot.sandbox import sandbox
from bot.sandbox.errors import ApiError
from tests.harness import GREEN, accepts, builds, finding, reviews
from tests.harness.faults import fail, storage_is_full, wait_until


@pytest.mark.every_phase
def test_new_tokens_and_stale_reads_cost_no_turn(story, world):
    world.sandbox.lag.new_token = [404, 403]

    story.run()

    assert world.sandbox.lag.done["stale reads"] and world.sandbox.lag.done["new tokens refused"] >= 4
    assert story.checks == GREEN and story.agents.tasks == ["build", "review", "code_review", "finalize"]
    assert "foreign_push" not in [entry.what for entry in story.journal]


def test_a_host_whose_clock_is_not_githubs_is_still_let_in(story, world, monkeypatch):
    world.expect_warning("clock is")
    story.install()
    for hours in (6, -6, 0):
        monkeypatch.setattr(tokens, "time", SimpleNamespace(time=lambda: time.time() + hours * 3600, sleep=time.sleep))  # noqa: B023
        story.number = None
        story.wait(hours=1)  # so that it needs a new token

        story.label()

        assert "approve" in story.status


def test_a_workflow_edited_during_the_first_round_costs_no_second_build(story):
    story.install()
    edit = {".github/workflows/humanize.yml": story.world.local.workflow + "# a toolchain\n"}
    story.agents.on("build", builds(meanwhile=lambda: story.maintainer.push("main", edit)))

    story.run()

    assert story.checks == GREEN and story.agents.tasks.count("build") == 1
    assert story.file(".github/workflows/humanize.yml").endswith("# a toolchain\n")


def test_a_loop_that_waited_for_a_mended_workflow_goes_on_from_the_bases_tip(story):
    story.agents.on("build", builds({}, blocked="a compiler"))
    story.run()
    story.push({".github/workflows/humanize.yml": story.world.local.workflow + "# a compiler\n"}, branch="main")

    story.say("/humanize resume")

    assert story.checks == GREEN
    assert "replay" not in [entry.data["task"] for entry in story.journal if entry.what == "dispatch"]


def test_a_full_storage_quota_is_paid_for_once_and_named(story, world):
    storage_is_full(world)

    story.run()

    assert (story.outcome, story.agents.tasks) == ("blocked", ["build"])
    assert "Artifact storage quota has been hit" in story.status


def test_a_run_that_a_policy_forbids_is_explained_and_not_tried_again(story, world):
    world.runner.forbidden = ["stranger/toolchain@"]
    own_step = world.local.workflow.replace("    steps:\n", "    steps:\n      - uses: stranger/toolchain@v1\n", 1)
    story.install({".github/workflows/humanize.yml": own_step})

    story.run()

    assert (story.outcome, len(story.repo.runs), story.loop.spent.usd) == ("blocked", 1, 0)
    assert "allow-list" in story.status


def test_a_run_that_github_holds_for_approval_halts_at_once_and_costs_nothing(story, world):
    world.runner.suspicious = ["secrets.OPENAI_API_KEY"]
    story.run()
    [held] = story.repo.runs.values()
    assert (story.outcome, story.loop.spent.usd) == ("blocked", 0)
    assert "Approve and run" in story.status and held["html_url"] in story.status

    world.runner.suspicious = []
    world.runner.rerun(held["id"], ["work", "deliver"])
    story.say("/humanize resume")

    assert story.checks == GREEN and story.agents.tasks == ["build", "review"]


def test_a_refused_pull_request_halts_in_githubs_words_and_loses_no_review(story, world):
    world.expect_warning("refused")
    mend = fail(world, "POST", "/pulls", 422, "Only collaborators may open pull requests")
    story.agents.on("review", accepts(finding(4, "A remark")))
    story.run()
    story.say("/humanize resume")
    assert story.outcome == "blocked" and "Only collaborators may" in story.status

    mend()
    story.say("/humanize resume")

    assert story.checks == GREEN and "A remark" in story.threads[0]["body"] and "refused" not in story.status


@pytest.mark.every_phase
def test_a_refused_assignment_is_told_and_leaves_no_draft(story, world):
    world.expect_warning("refused")
    fail(world, "POST", "/assignees", 422, "Assigning is off")

    story.run(flags="--quick")

    assert not story.pull["draft"] and "Assigning is off" in story.status


@pytest.mark.every_phase
def test_a_refused_read_is_told_and_the_loop_goes_on_once_it_is_allowed(story, world):
    world.expect_warning("failed|given up")
    mend = fail(world, "GET", "/status", 403, "Resource not accessible by integration")
    story.run(flags="--quick")
    wait_until(story, lambda: "not accessible" in story.status, seconds=20, at_most=6)

    mend()
    wait_until(story, lambda: story.outcome, seconds=600, at_most=3)

    assert story.checks == GREEN and "refused" not in story.status and story.agents.tasks.count("build") == 1


def test_a_plan_that_github_keeps_out_of_the_issue_is_written_once_it_can_be(story, world):
    world.expect_warning("refused")
    story.label("We need a calculator.")
    mend = fail(world, "PATCH", "/issues/{issue_number}", 422, "This issue is frozen")
    story.say("/humanize plan --direct")
    assert "This issue is frozen" in story.status

    mend()
    story.wait(minutes=2)

    assert "AC-1" in story.repo.issues[story.number]["body"] and "refused" not in story.status


@pytest.mark.every_phase
def test_a_refused_postmortem_is_told_and_filed_once_it_can_be(story, world):
    world.expect_warning("refused")
    mend = fail(world, "POST", "/issues", 403, "Resource not accessible by integration")
    story.agents.on("build", builds({}, blocked="a GPU"))
    story.run()
    story.say("/humanize cancel")
    assert "refused the postmortem" in story.status and "not accessible" in story.status

    mend()
    story.wait(hours=24)

    assert len(story.postmortems) == 1 and "refused" not in story.status


def test_findings_that_one_review_cannot_hold_go_into_more(story):
    found = [finding(1, f"Fault {n}", path=f"old{n}.py", body=f"mark{n}x " + "w " * 1000) for n in range(40)]
    story.agents.on("review", reviews(*found, decision="STOP"))

    story.run()

    shown = str(story.repo.reviews)
    assert [shown.count(f"mark{n}x") for n in range(40)] == [1] * 40


def test_a_push_outwaits_a_git_server_that_does_not_know_its_token_yet(story, world, monkeypatch):
    statuses, serve = [404, 401], sandbox.serve_git

    def lagging(hub, request, body):
        if statuses and request.query_params.get("service") == "git-receive-pack":
            raise ApiError(statuses.pop(0), "Not Found")
        return serve(hub, request, body)

    monkeypatch.setattr(sandbox, "serve_git", lagging)
    story.agents.on("build", builds(blocked="a GPU"))

    story.run()

    assert story.head and not statuses and "a GPU" in story.status


@pytest.mark.server_only("without such a token the conductor cannot even load its state")
def test_a_refused_token_for_the_push_is_quoted_and_the_work_is_kept(story):
    def refuse(call):
        if call.route.template.endswith("/access_tokens") and "permissions" in (call.body or {}):
            raise ApiError(422, "The permissions requested are not granted to this installation.")

    story.world.sandbox.before.append(refuse)
    story.run()
    assert story.outcome == "blocked" and "not granted to this installation" in story.status

    story.world.sandbox.before.remove(refuse)
    story.say("/humanize resume")

    assert story.checks == GREEN and story.agents.tasks.count("build") == 1
