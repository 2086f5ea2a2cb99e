"""`doctor --rehearse` and `--report`."""

import pytest
from typer.testing import CliRunner

from bot.cli.doctor.examination import Examination
from bot.cli.main import app
from bot.github.webhooks import REHEARSAL
from bot.loop.checks import NAMES
from bot.sandbox.state.signatures import is_signed
from bot.stats.all_loops import stats_of
from bot.store import reports
from tests.harness import PLAN, builds
from tests.harness.faults import fail, never_send
from tests.stories.test_doctor import install

pytestmark = pytest.mark.server_only("as the App; test_setup_command rehearses as a person")


def rehearse(story, seconds=300):
    """Its failures. Nothing may be left open."""
    found = list(Examination(story.world.local.settings, story.repo.name).findings(None, seconds))
    story.wait()
    assert list(story.repo.branches) == ["main"]
    assert {issue["state"] for issue in story.repo.issues.values()} == {"closed"}
    return [each.text for each in found if each.level == "FAIL"]


@pytest.mark.every_phase
def test_a_rehearsal_goes_all_the_way_with_no_model_and_passes_no_required_check(story):
    install(story)
    main = story.repo.branches["main"]
    story.repo.rules["main"] = [*story.repo.rules.get("main", []), {"type": "required_signatures"}]

    assert rehearse(story) == []

    assert not story.agents.requests and story.repo.branches["main"] == main
    assert story.repo.resolved and len(story.postmortems) == 1
    assert all(is_signed(story.repo, pull["head"]["sha"]) for pull in story.repo.pulls.values())
    passes = [run for run in story.repo.check_runs if run["conclusion"] in ("success", "neutral")]
    assert passes and not [run for run in passes if run["name"] in NAMES]
    with story.world.local.engine.services.database.begin() as db:
        assert stats_of(reports.histories(db)).loops == 0


def test_a_rehearsal_names_the_step_that_failed_and_why(story, world):
    world.expect_warning("refused")
    install(story)
    fail(world, "POST", "/pulls", 422, "Only collaborators may open pull requests")

    [failure] = rehearse(story)

    assert "`push`" in failure and "Only collaborators" in failure


def test_a_rehearsal_notices_that_no_webhook_arrives(story, world):
    install(story)
    never_send(world)

    [failure] = rehearse(story, seconds=0.3)

    assert "`label`" in failure and "Recent Deliveries" in failure


def test_a_mark_gives_a_bot_no_power_unless_doctor_announced_it(story, world):
    story.install()
    with world.hub.lock:
        story.number = world.hub.open_issue(story.repo, world.hub.bot, "Title", f"{PLAN}\n{REHEARSAL}")["number"]
        world.hub.add_label(story.repo, story.number, world.hub.bot, "humanize")
    story.wait()

    assert story.loop is None


def test_a_report_has_the_loops_states_and_no_secret_or_plan(story, world, tmp_path, monkeypatch):
    install(story)
    story.agents.on("build", builds({}, blocked="a GPU"))
    story.run()
    settings = world.local.settings.model_copy(update={"database_url": "postgresql://app:hunter22@db/app"})
    for name, value in settings.model_dump(exclude_none=True).items():
        monkeypatch.setenv(f"HUMANIZE_{name.upper()}", getattr(value, "get_secret_value", value.__str__)())
    monkeypatch.chdir(tmp_path)

    assert CliRunner().invoke(app, ["doctor", "--repo", story.repo.name, "--report"]).exit_code == 0

    text = (tmp_path / "humanize-report.txt").read_text()
    assert "blocked (halts.missing)" in text and "humanize_events_total" in text and "postgresql" in text
    assert not [each for each in (*settings.secrets, "hunter22", "PRIVATE KEY-", "calculator", "GPU") if each in text]
