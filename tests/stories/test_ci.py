"""The repository's own CI as evidence."""

import pytest

from bot.sandbox.people.ci import OwnCi
from bot.sandbox.people.person import Person
from bot.sandbox.state import ci_runs
from bot.sandbox.state.settings import ACTIONS_APP
from tests.harness import GREEN, builds, reviews
from tests.harness.faults import fail

CI_WORKFLOW = {".github/workflows/ci.yml": "on: pull_request\n"}


@pytest.fixture
def ci(story):
    story.install(files=CI_WORKFLOW)
    return OwnCi(story.world.hub, story.repo)


def test_a_red_job_starts_a_round_with_its_log_before_any_reviewer_is_paid(story, ci):
    ci.status(story.repo.branches["main"], "flaky", "failure")  # a status cannot be run again, so it takes two
    ci.status(story.push({"notes.md": "1\n"}, branch="main"), "flaky", "failure")
    story.run()
    ci.job(story.head, "tests", None)
    story.wait(minutes=10)
    assert story.agents.tasks == ["build"] and "Waiting for the repository's CI** (tests)" in story.status

    ci.job(story.head, "tests", "failure", "setting up\n" * 2000 + "\x1b[31mAssertionError: 2 != 3\x1b[0m")
    story.wait()

    assert story.agents.tasks == ["build", "build"]
    assert "\nAssertionError: 2 != 3\n" in story.agents.prompt("build") and len(story.agents.prompt("build")) < 15000
    assert f"The whole log: {story.world.hub.url}/" in story.agents.prompt("build")

    ci.status(story.head, "flaky", "failure")  # red on the base too
    ci.job(story.head, "tests", "success")
    story.wait()

    assert story.checks == GREEN and len(story.agents.asked("build")) == 2


def test_ci_that_skips_drafts_is_awaited_once_and_still_counts_when_it_runs(story, ci):
    story.agents.on("review", reviews(criteria={}))
    story.run()
    story.wait(minutes=3)
    assert story.checks == GREEN and not story.pull["draft"]

    ci.status(story.head, "lint", "error", "calc.py:1 is too long")
    story.wait()

    assert "calc.py:1 is too long" in story.agents.prompt("fix") and story.checks != GREEN
    story.wait(minutes=3)  # the check is expected on the new head too
    assert story.checks == GREEN and story.loop.fix_rounds == 1


def test_ci_that_never_ends_is_awaited_for_a_bounded_time(story, ci):
    story.run()
    ci.job(story.head, "tests", None)

    story.wait(minutes=59)
    assert story.agents.tasks == ["build"]
    story.wait(minutes=2)
    assert story.checks == GREEN


def test_ci_that_only_rewritten_history_could_fix_halts_as_blocked(story, ci):
    story.run()

    ci.status(story.head, "DCO", "failure", "Commit 1 is not signed off")
    story.wait()

    assert (story.outcome, story.agents.tasks) == ("blocked", ["build"])
    assert "Commit 1 is not signed off" in story.status


def test_ci_that_stays_red_costs_one_round_and_never_pays_a_reviewer(story, ci):
    story.agents.on("build", builds(), builds({}), builds({}))
    story.run()

    ci.job(story.head, "tests", "timed_out")
    story.wait()

    assert (story.outcome, story.agents.tasks) == ("blocked", ["build"] * 2)
    assert "exceeded the maximum execution time" in story.agents.prompt("build")


def test_a_flake_is_run_again_unpaid_and_the_reviewer_hears_of_it(story, ci):
    story.run()

    ci.job(story.head, "tests", "failure", "Connection reset", rerun="success")
    story.wait()

    assert story.checks == GREEN and story.agents.tasks.count("build") == 1
    assert "`tests` was red on this commit" in story.status and "Connection reset" in story.agents.prompt("review")


def test_a_job_that_may_deploy_is_not_run_again_and_a_replaced_run_does_not_count(story, ci):
    story.push({".github/workflows/preview.yml": "jobs: {preview: {environment: staging}}"}, branch="main")
    story.agents.on("build", builds(), builds({}, blocked="a look"))
    story.run()

    with story.world.hub.lock:
        ci.job(story.head, "needs-label", "failure", "Add a label")
        ci.job(story.head, "needs-label", "success")
        ci.job(story.head, "preview", "failure", "No route", rerun="success", workflow="preview.yml")
    story.wait()

    assert "No route" in story.agents.prompt("build") and "Add a label" not in story.agents.prompt("build")


def test_the_reviewer_is_not_told_that_a_check_passed_which_judged_nothing(story, ci):
    story.run()
    for conclusion in ("skipped", "cancelled", "neutral", "success"):
        ci.job(story.head, f"ends-{conclusion}", conclusion)
    story.wait()

    assert story.checks == GREEN and "checks passed on this commit: `ends-success`." in story.agents.prompt("review")
    assert "cancelled, so I went on without them: `ends-cancelled`." in story.status


def test_a_log_that_cannot_be_fetched_holds_up_nothing(story, ci):
    story.agents.on("build", builds(), builds({}, blocked="a look"))
    story.run()
    fail(story.world, "GET", "/logs", 503)

    ci.job(story.head, "tests", "failure", "No route")
    story.wait()

    assert "The log could not be read. GitHub answered 503" in story.agents.prompt("build")


def test_a_base_that_broke_and_is_mended_costs_a_merge_and_no_round(story, ci):
    story.run()
    ci.job(story.push({"broken.py": "1\n"}, branch="main"), "tests", "failure")
    ci.job(red := story.head, "tests", "failure", "broken.py")  # CI tests the merge with the base
    story.wait()
    paid = list(story.agents.tasks)
    assert story.outcome == "complete" and "the base failed them too" in story.status
    assert "started no round: `tests`." in story.agents.prompt("review")

    ci.job(mended := story.push({"broken.py": None}, branch="main"), "tests", None)
    story.wait(minutes=1)
    ci.job(mended, "tests", "success")
    story.push({"notes.md": "1\n"}, branch="main")
    ci.job(story.repo.branches["main"], "tests", "success")
    story.wait(minutes=11)
    ci.job(story.head, "tests", "success")
    story.wait()

    assert story.head != red and story.checks == GREEN and story.agents.tasks == paid


def test_the_bases_failure_is_found_under_a_thousand_newer_runs(story, ci):
    ci.job(base := story.repo.branches["main"], "tests", "failure")
    for id in range(10**6, 10**6 + 1000):  # as the conductor leaves them, one for each event
        about = {"id": id, "head_sha": base, "status": "completed", "conclusion": "skipped"}
        story.repo.check_runs.append(about | {"name": "conduct", "app": ACTIONS_APP, "check_suite": {"id": id}})
    story.run()

    ci.job(story.head, "tests", "failure")
    story.wait(minutes=3)

    assert story.outcome == "complete" and "the base failed them too" in story.status


def test_the_end_of_another_apps_check_is_noticed_within_minutes(story, ci):
    story.run(flags="--ci-wait 120")
    ci.check(story.head, "buildkite", None)
    story.wait(minutes=3)
    assert story.agents.tasks == ["build"]

    ci.check(story.head, "buildkite", "success")
    story.wait(minutes=11)

    assert story.checks == GREEN


def test_a_flake_on_the_starting_commit_excuses_nothing_once_the_base_passes(story, ci):
    ci.job(story.repo.branches["main"], "tests", "failure", "Connection reset")
    story.agents.on("build", builds(), builds({}, blocked="a look"))
    story.run()
    ci.job(story.push({"notes.md": "1\n"}, branch="main"), "tests", "success")

    for _ in ("before the merge", "after it"):
        ci.job(story.head, "tests", "failure", "SyntaxError")
        story.wait()

    assert story.agents.tasks == ["build", "build"] and "SyntaxError" in story.agents.prompt("build")


def test_another_workflows_job_of_the_same_name_excuses_nothing(story, ci):
    ci.job(story.repo.branches["main"], "build", "failure", "No token", workflow="release.yml")
    story.agents.on("build", builds(), builds({}, blocked="a look"))
    story.run()

    ci.job(story.head, "build", "failure", "SyntaxError")
    story.wait()

    assert "SyntaxError" in story.agents.prompt("build")


def test_a_workflow_is_awaited_between_two_of_its_jobs(story, ci):
    story.run()
    with story.world.hub.lock:
        ci.job(story.head, "lint", "success")
        [run] = ci_runs.of(story.repo).values()
        run.update(status="in_progress", conclusion=None)
    story.wait(minutes=10)
    assert story.agents.tasks == ["build"]

    ci.job(story.head, "lint", "success")
    story.wait()

    assert story.checks == GREEN


def test_a_base_that_was_red_when_ci_began_and_is_mended_before_it_ends_costs_no_round(story, ci):
    def break_the_base():
        ci.job(story.maintainer.push("main", {"broken.py": "1\n"}), "tests", "failure")

    story.agents.on("build", builds(meanwhile=break_the_base))
    story.run()
    ci.job(red := story.head, "tests", None)
    ci.job(story.push({"broken.py": None}, branch="main"), "tests", "success")
    story.wait(minutes=5)

    ci.job(red, "tests", "failure", "broken.py")
    story.wait()
    ci.job(story.head, "tests", "success")
    story.wait()

    assert story.head != red and story.checks == GREEN and story.agents.tasks.count("build") == 1


@pytest.mark.every_phase
@pytest.mark.parametrize(("again", "outcome"), [("success", "maxiter"), ("failure", "complete")])
def test_an_excuse_needs_the_bases_last_verdict_to_be_red_after_a_rerun(story, ci, again, outcome):
    ci.job(story.repo.branches["main"], "tests", "failure", "Connection reset", rerun=again)
    for number in range(3):  # a path filter keeps `tests` from these
        ci.job(story.push({"notes.md": f"{number}\n"}, branch="main"), "docs", "success", workflow="docs.yml")
    story.run(max_rounds=1, quick=True)

    ci.job(story.head, "tests", "failure", "2 != 3")
    story.wait(minutes=3)

    assert story.outcome == outcome


@pytest.mark.every_phase
@pytest.mark.parametrize(("workflow", "outcome"), [("ci.yml", "maxiter"), ("humanize.yml", "complete")])
def test_a_job_is_ours_by_its_workflow_and_not_by_its_name(story, ci, workflow, outcome):
    story.run(max_rounds=1, quick=True)

    ci.job(story.head, "deliver", "failure", workflow=workflow)
    story.wait(minutes=3)

    assert story.outcome == outcome


@pytest.mark.parametrize(("says", "rounds"), [("echo No daemon in $PWD for job-$$", 1), ("true", 2)])
def test_a_verify_that_needs_a_missing_service_halts_the_rounds(story, says, rounds):
    story.install({"integration.sh": f"{says}; exit 1\n"}, verify=["sh integration.sh"])

    story.run()

    assert (story.outcome, story.agents.tasks) == ("blocked", ["build", "review"] * rounds)


@pytest.mark.every_phase
def test_a_job_that_fails_in_other_words_on_each_run_costs_one_round(story, ci):
    story.run(quick=True)

    for names in (("ant", "bee"), ("cow", "doe")):
        ci.job(story.head, "labels", "failure", f"No label, says {names[0]}", rerun=None)
        story.wait(minutes=1)
        ci.job(story.head, "labels", "failure", f"No label, says {names[1]}")
        story.wait(minutes=3)

    assert story.outcome == "blocked" and "a round did nothing to mend it" in story.status


@pytest.mark.every_phase
@pytest.mark.parametrize("during_a_round", [False, True])
def test_no_builder_is_paid_to_undo_another_apps_push_to_dot_github(story, during_a_round):
    def reformat():
        Person(story.world.hub, story.repo, "formatter[bot]").push(story.loop.branch, {".github/form.md": "Why?\n"})

    story.install({".github/form.md": "Why? \n"}, quick=True)
    if during_a_round:
        story.agents.on("review", reviews(criteria={}))
        story.agents.on("build", builds(), builds({"more.py": "1\n"}, meanwhile=reformat))
    story.run()
    if not during_a_round:
        reformat()
    story.wait(minutes=3)

    assert story.outcome == "blocked" and "no builder is paid to undo it" in story.status
    assert len(story.agents.asked("build")) == 1 + during_a_round and "fix" not in story.agents.tasks


@pytest.mark.every_phase
def test_the_rule_against_merge_commits_is_read_before_the_first_round(story):
    story.install(quick=True)
    story.repo.rules["*"] = [{"type": "required_linear_history", "ruleset_id": 5}]
    story.run()

    story.push({"calc.py": "theirs = 1\n"}, branch="main")
    story.wait(minutes=6)

    assert "forbids merge commits" in story.status and "fix" not in story.agents.tasks
