"""Self-hosted runners: a label for each role, and the wait for a busy one."""

import pytest

from bot.sandbox.runner.workflow import expand
from gates.config.read import ConfigError, read_config


def labels(runner):
    return [expand(run.workflow.jobs["work"]["runs-on"], {"inputs": run.inputs}) for run in runner.runs.values()]


def test_a_busy_runner_spends_no_retry_and_a_missing_one_is_named_within_a_day(story):
    runner = story.world.runner
    runner.offline = True
    story.run(runner={"builder": "gpu"})

    for _ in range(4):
        story.wait(hours=5)

    assert labels(runner) == ["gpu"] and story.outcome is None
    assert "is waiting for a runner" in story.status

    story.wait(hours=3.5)

    assert story.outcome == "blocked" and "a runner with the label `gpu` is online" in story.status
    assert next(iter(runner.runs.values())).json["conclusion"] == "cancelled"
    assert story.loop.spent.usd == 0

    story.say("/humanize resume")
    story.wait(hours=2)
    runner.start_queued()
    story.world.settle()

    assert story.head and story.loop.round == 1
    assert story.loop.turn.task == "review" and labels(runner)[-1] == "ubuntu-24.04"
    assert not [entry for entry in story.journal if entry.what == "failure" and entry.data["task"] == "build"]


@pytest.mark.parametrize("text", ["runner: gpu", "runner: [gpu]", "runner: {builder: gpu, reviewer: gpu}"])
def test_one_label_serves_both_roles(text):
    assert {read_config(text).runner.label(role) for role in ("builder", "reviewer", "none")} == {"gpu"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("runner: [self-hosted, gpu]", "a label of its own"),
        ("env: [CUDA_HOME=/opt/cuda]", "only the name of a variable"),
        ("env: {CUDA_HOME: /opt/cuda}", "only the name of a variable"),
        ("env: [ANTHROPIC_API_KEY]", "no agent may see it"),
        ("env: ACTIONS_RUNTIME_TOKEN", "no agent may see it"),
    ],
)
def test_a_wrong_runner_or_env_is_explained(text, cause):
    with pytest.raises(ConfigError, match=cause):
        read_config(text)
