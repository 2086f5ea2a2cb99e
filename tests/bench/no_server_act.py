"""Takes a loop from its label to green with the shipped workflows under act, and times the conductor's jobs.

Needs root, sudo and act. Each job installs its libraries afresh, as on a hosted runner.
"""

import sys
import time
from contextlib import redirect_stdout
from io import StringIO

from tests.bench._report import percentile, scratch, table
from tests.harness import GREEN, Story
from tests.harness.isolated import isolate
from tests.harness.nektos import UnderAct
from tests.harness.world import World


def main():
    with scratch() as root, World(root, no_server=True) as world, redirect_stdout(StringIO()):
        story = Story(world)
        agents = isolate(story)
        story.install(**agents)
        world.runner.env["PATH"] = "/usr/bin:/bin"
        act = world.runner.launcher = world.runner.launchers["conduct"] = UnderAct(world)
        for verb in (story.label, lambda: story.approve("--ci-wait 0")):
            world.clock.now = time.time()  # which the jobs read
            verb()
        checks = story.loop and story.head and story.checks
    if checks != GREEN:
        sys.exit("\n".join([*act.logs, f"The checks are {checks}."]))
    seconds = [each for name, each in act.seconds if name == "conduct"]
    rows = [
        ["Turns to green", len(story.agents.tasks)],
        ["Conductor jobs", len(seconds)],
        ["Seconds of one, install included: median", f"{percentile(seconds, 0.5):.1f}"],
        ["Seconds of one, install included: longest", f"{max(seconds):.1f}"],
    ]
    table(["", "Under act"], rows)
