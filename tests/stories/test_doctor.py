"""`doctor`, on installations that are right and that are wrong."""

import pytest
from pydantic import SecretStr
from sqlalchemy.exc import OperationalError

import workflows
from action.agents.cli import PINS
from bot.cli.doctor.examination import Examination
from bot.cli.project import repo_name
from bot.engine import tickets
from bot.sandbox import keys
from bot.store import upkeep
from tests.harness import Act
from tests.harness.models import Models

pytestmark = pytest.mark.server_only("the server's settings")

WORKFLOW, CONFIG = ".github/workflows/humanize.yml", ".github/humanize.yml"


def install(story, **config):
    pinned = workflows.workflow("example/humanize-bot@" + "a" * 40, story.world.local.url)
    story.install({WORKFLOW: pinned}, **{"verify": "true"} | config)
    story.repo.labels.add("humanize")
    story.repo.rules["main"] = workflows.ruleset(story.world.hub.app.id)["rules"]
    return pinned


def doctor(story, run_seconds=None, name="example/project", **settings):
    """What it says, by level."""
    examination = Examination(story.world.local.settings.model_copy(update=settings), name)
    said = dict.fromkeys(("ok", "warn", "FAIL"), "")
    for finding in examination.findings(run_seconds):
        said[finding.level] += finding.text + "\n"
    return said


def test_each_thing_that_is_wrong_is_named_with_its_fix(story):
    workflow, app = install(story), story.world.hub.app
    healthy = doctor(story)
    assert (healthy["FAIL"], healthy["warn"].count("\n")) == ("", 2)
    assert "Add --run" in healthy["warn"]

    assert "not installed on example/other" in doctor(story, name="example/other")["FAIL"]
    assert "HUMANIZE_PRIVATE_KEY holds the whole text" in doctor(story, private_key=SecretStr("app.pem"))["FAIL"]
    other_key = doctor(story, private_key=SecretStr(keys.pem("oidc")))["FAIL"]
    assert ("another private key" in other_key, "Check HUMANIZE_APP_ID" in other_key) == (True, True)
    moved = doctor(story, public_url=story.world.sandbox.url)["FAIL"]
    for fix in ("Start `humanize-bot serve`", "Set the webhook's URL", "Set both `url:` lines"):
        assert fix in moved

    story.push({WORKFLOW: workflow.replace("ticket:", "tocket:"), CONFIG: "max_round: 3"}, branch="main")
    story.repo.rules["main"] = workflows.ruleset(app.id + 1)["rules"]
    story.repo.labels.clear()
    app.permissions["checks"] = "read"
    app.events.remove("issues")
    broken = doctor(story)
    for cause in ("checks: write", "subscribed to: issues", "lacks: ticket", "`max_rounds`?", "does not tie"):
        assert cause in broken["FAIL"]
    assert "gh label create" in broken["warn"]

    story.push({WORKFLOW: None}, branch="main")
    story.repo.rules.clear()
    for fix in ("Run `humanize-bot init`", "Import .github/humanize-ruleset.json"):
        assert fix in doctor(story)["FAIL"]


def test_a_workflow_that_would_stop_a_loop_fails_until_it_is_trusted(story):
    install(story)
    story.push({".github/workflows/ci.yml": "on: push\njobs: {test: {permissions: write-all}}"}, branch="main")
    assert "`trusted_workflows: [ci.yml]`" in doctor(story)["FAIL"]

    install(story, trusted_workflows="ci.yml")

    assert doctor(story)["FAIL"] == ""


def test_a_database_that_cannot_be_written_fails(story, monkeypatch):
    def full(database):
        raise OperationalError("INSERT", None, OSError("database or disk is full"))

    install(story)
    monkeypatch.setattr(upkeep, "prove_a_write", full)

    assert "The database cannot be written to" in doctor(story)["FAIL"]


def test_where_the_plan_has_no_required_checks_doctor_and_the_loop_say_the_same(story):
    install(story)
    story.repo.free_and_private = True

    said = doctor(story)
    story.label()

    [sentence] = [line for line in said["warn"].splitlines() if "only advise" in line]
    assert (said["FAIL"], sentence in story.status) == ("", True)


def test_a_run_for_each_role_tries_setup_verify_and_the_agent(story):
    missing = {"agent": "command", "vendor": "other", "run": ["no-such-reviewer"]}
    install(story, setup="touch made", verify=["test -f made", "echo 2 tests failed; false"], reviewer=missing)

    said = doctor(story, run_seconds=400)

    assert "builder: `test -f made` passes." in said["ok"]
    assert "builder: the program" in said["ok"]
    assert "exits with 1 on the default branch.\n2 tests failed\nMend it" in said["FAIL"]
    assert "reviewer: `no-such-reviewer` is not on this runner." in said["FAIL"]
    assert "isolation is off" in said["warn"]
    story.world.settle()
    assert (story.agents.requests, story.repo.comments, list(story.repo.branches)) == ([], [], ["main"])


def test_a_run_proves_each_clis_version_and_key(story):
    models = Models.behind(story, "claude", "codex")
    models.open_orders = list
    story.agents.always("aside", Act({"ready": True}))
    story.world.runner.secrets["OPENAI_API_KEY"] = "dummy-revoked"
    install(story, builder="claude", reviewer="codex")

    said = doctor(story, run_seconds=400)

    assert f"builder: claude {PINS['anthropic'].rpartition('@')[2]} runs, the key works" in said["ok"], said
    assert "reviewer: `OPENAI_API_KEY` was refused" in said["FAIL"]


def test_a_run_that_no_runner_takes_is_given_up(story):
    install(story)
    story.world.runner.offline = True

    said = doctor(story, run_seconds=0)

    assert "builder: the run did not start in time" in said["FAIL"]
    assert [run["conclusion"] for run in story.repo.runs.values()] == ["cancelled", "cancelled"]


def test_a_jobs_ticket_cannot_place_a_probe(world):
    with Examination(world.local.settings, "").server as server:
        ticket = tickets.issue(world.local.settings, "1000-1-1-1")
        assert server.get("/probes").status_code == 204
        assert server.post("/probes", headers={"Authorization": f"Bearer {ticket}"}).status_code == 401


@pytest.mark.parametrize(
    "typed", ["a-b/c.d", "git@github.com:a-b/c.d.git", "https://github.com/a-b/c.d/", "ssh://git@host:22/a-b/c.d.git"]
)
def test_a_repository_is_named_by_any_of_its_addresses(typed):
    assert repo_name(typed) == "a-b/c.d"
