"""Counts the jobs besides `work` and `deliver` that the shipped workflows start, with one CI workflow."""

import zlib
from collections import Counter
from contextlib import redirect_stderr
from io import StringIO

from bot.sandbox.people.ci import OwnCi
from gates.protocol.state_branch import STORE_FILE
from tests.bench._report import scratch, table
from tests.harness import GREEN, Story, reviews
from tests.harness.no_server import state_file
from tests.harness.world import World

CI_SECONDS = 300


def main():
    with scratch() as root, World(root, no_server=True) as world, redirect_stderr(StringIO()):
        rows = list(measures(Story(world)))
    table(["What happens", "Jobs"], rows)


def measures(story):
    world, ci, counted = story.world, OwnCi(story.world.hub, story.repo), Counter()

    def jobs():
        """Since the last call."""
        counted.update(new := Counter(name for name, _ in world.local.jobs) - counted)
        return ", ".join(f"{count} {name}" for name, count in new.items()) or 0

    def start_ci(repo, event, payload):
        if event == "push" and payload["ref"].startswith("refs/heads/humanize/"):
            ci.job(payload["after"], "test", None)

    def end_ci():
        world.clock.now += CI_SECONDS
        ci.job(story.head, "test", "success")
        world.settle()

    world.clock.now += -world.clock.now % 3600 + 18 * 60  # so that no schedule falls in these minutes
    world.local.triggers.tick()
    world.hub.listeners.append(start_ci)
    story.agents.on("review", reviews(criteria={"AC-1": "MET", "AC-2": "NOT_MET"}))
    story.install({".github/workflows/ci.yml": "on: push"})
    yield "A push to the default branch", jobs()
    story.label()
    yield "The label", jobs()
    story.approve()
    yield "The approval, and the first build", jobs()
    end_ci()
    assert story.agents.tasks == ["build", "review", "build"]
    yield "A round: its CI, its review and the next build", jobs()
    for _ in range(3):
        if story.outcome != "complete":
            end_ci()
    assert story.checks == GREEN
    story.merge()
    assert story.loop.merged
    yield f"The whole loop, of {len(story.agents.tasks)} turns, to its merge", jobs() and counted.total() - 1

    store = state_file(story, STORE_FILE).encode()
    story.push({"other.txt": "x"}, branch="other")
    story.maintainer.open_pull("other", "Other")
    world.settle()
    jobs()
    ci.job(story.push({"other.txt": "y"}, branch="other"), "test", "success")
    world.settle()
    yield "A person's push to a pull request, and its CI", jobs()
    for _ in range(30):
        story.wait(hours=24)
    yield "An idle month", jobs()
    yield "The state after that loop", f"{len(store) // 1000} kB, or {len(zlib.compress(store)) // 1000} kB compressed"
