"""What a maintainer sees of the closed network."""

import pytest

from tests.harness import builds
from tests.harness.isolated import isolate
from tests.harness.registry import Registry


def fetch(host):
    return f"""/usr/bin/python3 -c 'import urllib.request as r; r.urlopen("http://{host}/")'\n"""


@pytest.fixture
def registry(story, tmp_path):
    registry = Registry(tmp_path)
    story.world.runner.env |= registry.environ
    yield registry
    registry.stop()


@pytest.fixture
def config(story, registry):
    config = isolate(story) | {"setup": "sh install.sh", "verify": "true", "test_old_code": False, "quick": True}
    story.install({"install.sh": fetch("known.test")}, **config)
    return config


def test_the_list_is_learned_once_and_a_refusal_is_shown_with_the_line_to_add(story, registry, config):
    story.agents.on("build", builds({"calc.py": ""}, shell=f"{fetch('docs.test').strip()} || true"))

    story.run()

    assert story.outcome == "complete"
    assert registry.asked == ["known.test"] * 3  # to learn, to build, and to review
    assert f'network: ["{config["network"][0]}", "docs.test"]' in story.status


@pytest.mark.every_phase
@pytest.mark.parametrize("allowed", [True, False])
def test_a_host_that_stops_setup_halts_the_loop_unpaid_until_a_maintainer_decides(story, registry, config, allowed):
    undo = builds({"install.sh": fetch("known.test")})
    story.agents.on("build", builds({"install.sh": fetch("new.test")}), builds() if allowed else undo)

    story.run()

    assert story.outcome == "blocked" and "no model was called" in story.status and '"new.test"]' in story.status
    assert [task for task in story.agents.tasks if task != "postmortem"] == ["build"]
    assert "new.test" not in registry.asked

    if allowed:
        story.install(**config | {"network": [*config["network"], "new.test"]})
    story.say("/humanize resume")

    assert story.outcome == "complete" and ("new.test" in registry.asked) == allowed
    assert ("network refused: new.test" in story.agents.prompt("build")) or allowed
