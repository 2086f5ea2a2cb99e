"""A story whose plan has parts. Each part rewrites a line that the one below wrote, so a squash below it conflicts."""

from bot.sandbox.state import merge_queue
from tests.harness.acts import builds
from tests.harness.busy import BusyStory
from tests.harness.no_server import Conducted, nudge
from tests.harness.story import Story

CI = ".github/workflows/ci.yml"


def workflow(command):
    return f"on: pull_request\npermissions: {{}}\njobs: {{test: {{runs-on: linux, steps: [{{run: {command}}}]}}}}\n"


def plan_of(count):
    parts = (f"### Part {n}: Step {n}\n- AC-{n}: `step{n}.py` exists.\n" for n in range(1, count + 1))
    return "# Climb\n\n## Goal Description\nGo up step by step.\n\n## Acceptance Criteria\n\n" + "\n".join(parts)


def step(request):
    """The usual work of a part's builder."""
    n = request["criteria"][0].removeprefix("AC-")
    if request["task"] == "fix":
        return builds({f"fix{n}.py": f"round = {request['round']}\n"})
    return builds({f"step{n}.py": f"step = {n}\n", "calc.py": f"total = {n}\n"})


def part_of(story, place):
    """The same story, with that part's sub-issue as its issue."""
    part = object.__new__(Story)
    vars(part).update(vars(story), number=story.loop.series.parts[place - 1].number)
    return part


class SeriesStory(BusyStory):
    def __init__(self, world, **where):
        super().__init__(world, **where)
        self.agents.always("build", step)
        self.agents.always("fix", step)

    def start(self, parts=3, flags="--quick", **config):
        self.run(plan_of(parts), flags, **config)

    def part(self, place):
        return part_of(self, place)

    @property
    def parts(self):
        return [self.part(place) for place in range(1, len(self.loop.series.parts) + 1)]

    @property
    def built(self):
        """The criterion of each round so far, which names its part."""
        return [each["criteria"][0] for each in self.agents.requests if each["task"] in ("build", "fix")]

    def land(self, place, method="merge", branch="kept"):
        """Merges a part. Its branch is "kept", "deleted" afterwards, or deleted by the merge, which is "auto"."""
        part = self.part(place)
        number, name = part.pull["number"], part.loop.branch
        how = {"squash": method.endswith("squash"), "rebase": method.endswith("rebase")}
        self.repo.deletes_merged_branches = branch == "auto"
        group = self.enqueue(number, **how) if method.startswith("queue") else None
        if group:
            self.look()

        def merge():
            with self.world.hub.lock:
                if group:
                    merge_queue.land(self.world.hub, self.repo, number, group)
                else:
                    self.maintainer.merge(number, **how)
                if branch == "deleted":
                    self.maintainer.delete_branch(name)

        self.does(merge)

    def look(self):
        """With no server, what starts no conductor waits for the next event."""
        if isinstance(self.world.local, Conducted):
            nudge(self)

    def changed_by(self, pull):
        """The files that GitHub shows in the pull request."""
        return self.repo.git.run("diff", "--name-only", f"{pull['base']['ref']}...{pull['head']['sha']}").split()
