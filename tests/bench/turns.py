"""What a turn costs besides its agent: the wait for the next dispatch, time in jobs, and things made on GitHub."""

import re
import time
from collections import Counter, defaultdict
from statistics import median

from bot.github.rate_limits import weigh
from bot.sandbox.runner.runner import as_subprocess
from gates.protocol.tasks import TASKS
from tests.bench._report import scratch, table
from tests.harness import Story, builds, finding, reviews
from tests.harness.served import Served, until
from tests.harness.storm import approve, ends


class Stopwatch:
    def __init__(self, world):
        self.results, self.dispatches, self.jobs, self.calls = {}, [], defaultdict(list), Counter()
        world.balancer.watch, world.runner.launcher = self._request, self._job
        world.sandbox.after.append(self._call)

    def _request(self, data):
        if match := re.match(rb"POST /jobs/([\d-]+)/result ", data):
            self.results[match[1].decode()] = time.monotonic()

    def _call(self, call):
        path = call.route.template
        if path.endswith("/dispatches"):
            self.dispatches.append(time.monotonic())
        if path.startswith(("/repos/", "/graphql")):
            self.calls["all"] += 1
            if weigh(call.route.method, path, call.body) == "create" and not path.endswith("/replies"):
                self.calls["made"] += 1 + len(call.body.get("comments", []))

    def _job(self, launch):
        started = time.monotonic()
        code = as_subprocess(launch)
        self.jobs[launch.name].append(time.monotonic() - started)
        return code

    def waits(self, orders):
        return [min(at for at in self.dispatches if at > self.results[id]) - self.results[id] for id in orders]


def main(rounds=12):
    with scratch() as root, Served(root) as world:
        world.start()
        story, watch = Story(world), Stopwatch(world)
        ids = [f"AC-{n}" for n in range(1, rounds + 1)]
        plan = "# Count\n\n## Goal Description\n\nCount up.\n\n## Acceptance Criteria\n\n"
        story.agents.always("build", lambda request: builds({f"step{request['round']}.py": "done = True\n"}))
        for done in range(1, rounds):
            progress = {id: "MET" if n < done else "NOT_MET" for n, id in enumerate(ids)}
            story.agents.on("review", reviews(finding(1, f"Step {done}", f"step{done}.py"), criteria=progress))
        story.label(plan + "".join(f"- {id}: Step {id[3:]} works.\n" for id in ids))
        approve(story)
        ends(story, "complete")
        until(world.is_quiet)
        started = [entry.data for entry in story.journal if entry.what == "dispatch"]
        waits = watch.waits(each["order"] for each in started[:-1] if TASKS[each["task"]].role == "reviewer")
        rounds = story.loop.round

    def spread(seconds):
        return f"median {median(seconds):.2f} s, worst {max(seconds):.2f} s, of {len(seconds)}"

    rows = [
        ["Review delivered to next dispatch", spread(waits), "0.2 s"],
        *([f"Whole `{name}` job", spread(seconds), "2 s"] for name, seconds in watch.jobs.items()),
        ["Things created per round", f"{watch.calls['made'] / rounds:.1f}, over {rounds} rounds", "6"],
        ["Requests to GitHub per round", f"{watch.calls['all'] / rounds:.0f}", ""],
        ["Of those, counted against its limit", f"{world.sandbox.counted / rounds:.1f}", "25"],
    ]
    table(["Measure", "Result", "Target"], rows)
