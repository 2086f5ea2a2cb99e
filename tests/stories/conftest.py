import pytest
from typer.testing import CliRunner

from bot.cli.main import app
from bot.sandbox.people.person import Person
from tests.harness import Story


@pytest.fixture
def story(world, request):
    """Its loops are quick, of two turns and not four, unless the test is marked `every_phase`."""
    return Story(world, quick=not request.node.get_closest_marker("every_phase"))


@pytest.fixture
def admin(story):
    return Person(story.world.hub, story.repo, "admin", "admin")


@pytest.fixture
def bot(shell, monkeypatch):
    """The command line in this process, which spares the seconds that it takes to start."""
    monkeypatch.chdir(shell.folder)
    return lambda *args: CliRunner().invoke(app, args, env=shell.env, catch_exceptions=False)
