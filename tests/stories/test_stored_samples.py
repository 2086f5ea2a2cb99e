"""What earlier versions stored opens in the dashboard, `status` and `stats`, and goes on from where it was."""

import json
from contextlib import ExitStack

import httpx
import pytest
from pydantic import SecretStr
from typer.testing import CliRunner

from bot.cli.main import app
from bot.conductor import snapshot
from bot.conductor.branch import SavedFiles
from bot.sandbox.people.owner import Administrator
from bot.store.versions import read_loop
from gates.git import Git
from gates.protocol.state_branch import BRANCH
from tests.harness import GREEN, builds, finding, reviews, stored, stored_runs

pytestmark = pytest.mark.server_only("a released server's database")

# For each sample: words of its row in the lists, words of its own page, and its outcome, rounds and claims.
SHOWN = {
    ".": ("waiting for a runner", "The total is wrong", ("live", 2, 2)),
    "planning": ("waiting for a runner", "The reviewer is checking the plan", ("live", 0, 0)),
    "approval": ("approve the plan", "/humanize approve", ("live", 0, 0)),
    "halted": ("halted at a round cap", "The total is wrong", ("maxiter", 1, 2)),
    "simplifying": ("waiting for a runner", "It refuses text.", ("live", 2, 2)),
    "complete": ("merge the pull request", "read the pull request", ("complete", 2, 2)),
    "base_merge": ("waiting for a runner", "It refuses text.", ("live", 2, 2)),
    "merged": ("merged", "It is merged", ("complete", 2, 2)),
    "pull_request": ("waiting for a runner", "The total is wrong", ("live", 1, 0)),
}


@pytest.fixture(params=stored.VERSIONS, ids=lambda folder: folder.name)
def version(request):
    return request.param


@pytest.fixture
def upgraded(version, tmp_path):
    """Starts this app on a sample's database. Nothing has happened to its loop yet."""
    with ExitStack() as cleanup:

        def start(name):
            world = cleanup.enter_context(stored.stopped_world(version / name, tmp_path))
            return stored.put_back(world, version / name)

        yield start


def goes_on(story):
    stored.give_a_runner(story.world)
    return story


def printed(database, *command):
    done = CliRunner().invoke(app, [*command, "--database", database], env={"COLUMNS": "200"}, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def page(world, path):
    world.local.settings.dashboard_password = SecretStr("password")
    url = f"{world.local.url}/dashboard/{path}"
    return httpx.get(url, auth=("me", "password"), verify=False).raise_for_status().text


@pytest.mark.parametrize("name", stored.SCENES)
def test_a_stored_loop_opens_in_the_dashboard_status_and_stats(upgraded, name):
    world, (row, words, figures) = upgraded(name).world, SHOWN[name]
    database = world.local.settings.database_url

    status, stats = printed(database, "status"), json.loads(printed(database, "stats", "--json"))

    assert "example/project#1" in status and row in status
    assert "loop-1000-1-1" in page(world, "") and row in page(world, "")
    assert words in page(world, "loop-1000-1-1") and "Trends" in page(world, "trends")
    assert (*stats["outcomes"], stats["rounds"], stats["claims"]) == figures


def test_a_plan_that_was_being_written_is_finished_and_built(upgraded):
    story = goes_on(upgraded("planning"))
    assert story.agents.tasks[0] == "challenge" and "Keep it small." in story.agents.prompt("challenge")
    assert "AC-2: It refuses text." in story.repo.issues[1]["body"]

    story.approve()

    assert story.checks == GREEN and "plan" not in story.agents.tasks


def test_a_plan_that_waited_for_approval_is_approved_and_built(upgraded):
    story = goes_on(upgraded("approval"))
    assert not story.agents.tasks

    story.approve()

    assert story.checks == GREEN and story.agents.asked("build")[0]["criteria"] == ["AC-1", "AC-2"]
    assert len(story.agents.asked("build")) == 1 and not story.pull["draft"]


def test_a_halted_loop_stays_halted_and_resumes_with_its_finding(upgraded):
    story = goes_on(upgraded("halted"))
    story.wait(hours=1)
    assert not story.agents.tasks and story.checks["humanize/review"] != "success"

    story.say("/humanize resume --max 3")

    [build] = story.agents.asked("build")
    assert (build["round"], build["open_findings"], story.checks) == (2, ["F-1"], GREEN)


def test_a_simplifying_pass_that_fails_verify_is_reverted_to_the_code_that_was_cleared(upgraded):
    story = upgraded("simplifying")
    story.agents.on("finalize", builds({"broken": ""}))

    goes_on(story)

    assert story.agents.tasks == ["finalize"] and story.checks == GREEN
    assert story.file("broken") is None and not story.pull["draft"]


def test_a_complete_loop_stays_green_and_is_merged_with_no_model_call(upgraded):
    story = goes_on(upgraded("complete"))

    story.wait(hours=1)
    story.does(story.maintainer.rerun, story.head, "humanize/review")
    assert story.checks == GREEN and "read the pull request" in story.status
    story.merge()

    assert "It is merged" in story.status and not story.agents.tasks


def test_a_complete_loop_is_reviewed_again_after_a_push(upgraded):
    story, seen = goes_on(upgraded("complete")), []
    story.agents.on("code_review", reviews(finding(1), meanwhile=lambda: seen.append(story.checks)))

    story.push({"calc.py": "total = 'theirs'\n"})

    assert seen[0].get("humanize/review") is None
    assert story.agents.tasks[:3] == ["code_review", "fix", "code_review"] and story.checks == GREEN


def test_a_merge_of_the_base_that_was_under_way_keeps_the_verdict_with_no_model_call(upgraded):
    story = goes_on(upgraded("base_merge"))

    assert story.file("later.txt") == "later\n" and story.checks == GREEN and not story.agents.tasks
    story.merge()


def test_a_merged_loop_stays_over(upgraded):
    story = goes_on(upgraded("merged"))

    story.wait(hours=1)
    story.say("/humanize resume")

    assert "It is merged" in story.status and "This loop is over" in story.last_reply and not story.repo.runs


def test_a_loop_on_someones_pull_request_fixes_its_finding(upgraded):
    story = goes_on(upgraded("pull_request"))

    assert story.agents.tasks == ["fix", "code_review"] and story.agents.asked("fix")[0]["open_findings"] == ["F-1"]
    assert story.checks_on(story.repo.branches["feature"]) == GREEN
    assert (story.repo.issues[1]["body"], len(story.repo.pulls), len(story.threads)) == ("My own words.", 1, 1)


def test_an_unfinished_try_opens_in_the_dashboard_status_and_stats(version, tmp_path):
    world = stored.stopped_world(version / "try", tmp_path)
    world.clock.now = 0  # so that none of its timers is due, with no repository to ask
    with world:
        database = world.local.settings.database_url

        assert "resume the pause" in printed(database, "status") and "resume the pause" in page(world, "")
        assert json.loads(printed(database, "stats", "--json"))["rounds"] == 1
        assert "It refuses text." in page(world, "loop-1001-1-1")


def test_an_unfinished_try_goes_on_without_paying_again(version, shell):
    agents, trial = stored_runs.put_back_trial(shell, version / "try")

    done = shell.bot("try", "../plan.md", "--json", "--read-only", str(agents.socket.parent))

    assert (done.returncode, agents.tasks[:1]) == (0, ["review"]), done.stderr
    summary = json.loads(done.stdout)
    assert (summary["checks"], summary["branch"]) == (GREEN, "humanize/issue-1")
    assert shell.git("show", "humanize/issue-1:calc.py") == "paid = 1" and not trial.exists()


def test_a_stored_loop_hears_that_the_app_was_suspended(upgraded):
    story = upgraded(".")

    Administrator(story.world.hub, story.repo).suspend_app()
    story.world.settle()

    assert story.loop.cut_off


def by_version(name):
    return pytest.mark.parametrize("folder", stored.samples(name), ids=lambda folder: folder.parent.name)


@by_version("eval")
def test_an_unfinished_eval_goes_on_without_paying_again(folder, shell):
    agents, root = stored_runs.put_back_eval(shell, folder)

    done = shell.bot("eval", "--direct", "--yes", "--json", "--read-only", str(agents.socket.parent))

    assert (done.returncode, agents.tasks[:1]) == (0, ["review"]), done.stderr
    assert {name: arm["solved"] for name, arm in json.loads(done.stdout)["arms"].items()} == {"alone": 0, "loop": 1}
    assert "build" not in agents.tasks and not root.exists()


@by_version("queue")
def test_events_that_waited_in_the_queue_of_serve_are_handled_once_and_in_order(folder, tmp_path):
    world = stored.stopped_world(folder, tmp_path)
    story = stored.put_back(world, folder)
    before = len(story.bot_comments)

    with world:
        goes_on(story)

        assert "/humanize approve" in story.bot_comments[before]  # the answer to `status`, from before the approval
        assert story.checks == GREEN and len(story.agents.asked("build")) == 1


@by_version("no_server")
def test_a_loop_on_a_state_branch_is_finished(folder, tmp_path):
    with stored.stopped_world(folder, tmp_path) as world:
        story = stored.go_on(world, folder)

        assert story.outcome == "complete" and story.checks == GREEN and story.findings == {"F-1": "fixed"}
        assert story.agents.tasks[:2] == ["review", "code_review"] and story.agents.asked("review")[0]["round"] == 2


@by_version("archived")
def test_an_archived_loop_is_shown_holds_its_commits_and_resumes(folder, tmp_path):
    assert 'INSERT INTO "loops"' not in (folder / BRANCH / "store.sql").read_text()
    with stored.stopped_world(folder, tmp_path) as world:
        story, file = stored.go_on(world, folder), tmp_path / "whole.sqlite"
        snapshot.restore_whole(SavedFiles(Git(story.repo.git.path), story.repo.branches[BRANCH]), file)
        assert "halted at a round cap" in printed(f"sqlite:///{file}", "status")
        assert json.loads(printed(f"sqlite:///{file}", "stats", "--json"))["rounds"] == 1

        _, stacked = story.propose("stacked", onto=story.head)
        assert set(story.checks_on(stacked).values()) == {"action_required"}

        story.say("/humanize resume --max 3")
        assert story.checks == GREEN and story.findings == {"F-1": "fixed"}


@by_version("loop.json")
def test_a_stored_state_keeps_its_rounds_findings_and_costs(folder):
    state = json.loads(folder.read_text())

    loop = read_loop(json.loads(folder.read_text()))

    assert [each.head for each in loop.rounds] == [each["head"] for each in state["rounds"]]
    assert [each.id for each in loop.findings] == ["F-1"] and list(loop.turns) == list(state["turns"])
    assert loop.model_dump(mode="json")["costs"] == state["costs"]
