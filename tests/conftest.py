import os
import signal
from contextlib import ExitStack

import pytest
from hypothesis import settings

from tests.harness import Story
from tests.harness.busy import BusyStory
from tests.harness.rounds import Rounds
from tests.harness.table import Table
from tests.harness.terminal import Shell
from tests.harness.world import World

# The main paths. Other stories are marked slow: they play rarer faults, or start processes and real tools.
QUICK_STORIES = {
    *("init", "doctor", "planning", "approval", "first_loop", "lifecycle", "maintainer", "pull_request_loops"),
    *("ci", "gates", "secrets", "strangers", "job_api", "kept_work", "patches", "search", "simplifying"),
    *("postmortems", "threads_and_rules", "like_github"),
}

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and the programs that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        is_slow = item.path.parent.name == "stories" and item.path.stem.removeprefix("test_") not in QUICK_STORIES
        if is_slow or item.get_closest_marker("no_server"):
            item.add_marker("slow")


def pytest_generate_tests(metafunc):
    """Every story runs in both modes, unless a marker names its own. With no server it is slow."""
    own_mode = any(metafunc.definition.get_closest_marker(name) for name in ("no_server", "server_only"))
    if "world" in metafunc.fixturenames and not own_mode:
        modes = [pytest.param(False, id="server"), pytest.param(True, id="no_server", marks=pytest.mark.slow)]
        metafunc.parametrize("no_server", modes)


@pytest.fixture(autouse=True)
def no_server(request):
    return bool(request.node.get_closest_marker("no_server"))


@pytest.fixture
def world(tmp_path, request):
    """It asks for no fixture of ours, so that another suite can import it alone."""
    marker = request.node.get_closest_marker
    no_server = request.getfixturevalue("no_server") if "no_server" in request.fixturenames else marker("no_server")
    with World(tmp_path, dbos=bool(marker("dbos")), no_server=bool(no_server)) as world:
        yield world


@pytest.fixture
def story(world):
    return Story(world)


@pytest.fixture
def table():
    return Table()


@pytest.fixture
def shell(tmp_path):
    with ExitStack() as cleanup:
        yield Shell(tmp_path, cleanup)


@pytest.fixture
def busy(world):
    return BusyStory(world)


@pytest.fixture
def rounds(tmp_path):
    return Rounds(tmp_path)


@pytest.fixture(params=[False, True], ids=["passes", "fires"])
def breach(request):
    """A gate's test runs twice: within the rule, and against it."""
    return request.param


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and os.environ.get("HUMANIZE_TEST_NO_SKIPS") and not item.get_closest_marker("needs_history"):
        report.outcome, report.longrepr = "failed", f"No test may skip here: {report.longrepr}"
    return report
