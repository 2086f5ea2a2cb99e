"""Takes the same loops to their ends with no server: in calm, and while conductors die and runs go astray."""

import random
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr
from functools import cache, partial
from io import StringIO
from threading import Event, Thread

from bot.sandbox.runner.expressions import holds
from gates.protocol.state_branch import BRANCH, posting_file
from tests.bench._report import scratch, table
from tests.harness import Story
from tests.harness.no_server import start_the_conductor, timer_is_on
from tests.harness.served import until
from tests.harness.storm import PLOTS, end_of
from tests.harness.world import World

AT_ONCE = 2  # processes, since Alembic migrates only one database at a time in each


class Weather:
    """With a seed, it does harm. Either way it moves the clock whenever nothing else would happen."""

    def __init__(self, story, seed):
        self.story, self.world, self.dice = story, story.world, seed is not None and random.Random(seed)
        self.done, self.late, self.lost, self.over = Counter(), [], False, Event()
        local, runner = self.world.local, self.world.runner
        local.dies, local.triggers.fate = self._dies, self._fate
        asleep, self._is_named = runner.asleep, cache(self._is_named)
        runner.asleep = lambda: asleep() + self._unnamed_runs()

    def keep_going(self):
        while not self.over.wait(0.2):
            if self.world.local.idle and self.story.repo.branches:
                self._go_on()

    @property
    def is_quiet(self):
        return self.world.local.idle and not (self.late or self.lost or timer_is_on(self.story))

    def _go_on(self):
        if self.late:
            self.world.local.triggers.start(self.late.pop(self.dice.randrange(len(self.late))))
        elif timer_is_on(self.story):
            self.world.clock.now += 600
            self.world.local.tick()
        elif self.lost:  # an idle repository runs nothing
            self.lost = False
            self.done["waits for the next event"] += 1
            start_the_conductor(self.story)

    def _strikes(self, fault, odds):
        hit = bool(self.dice) and self.dice.random() < odds
        self.done[fault] += hit
        return hit

    def _dies(self, moment):
        hit = self._strikes("conductors killed", 0.001 if " GET " in moment else 0.012)
        self.lost |= hit
        return hit

    def _fate(self, start):
        """Only runs that their `if:` would not skip are worth harming."""
        begin, contexts = (
            self.world.local.triggers.start,
            {"github": {"event_name": start.event, "event": start.payload}},
        )
        if not any(holds(job.get("if", "true"), contexts) for job in start.workflow.jobs.values()):
            return
        if self._strikes("runs dropped", 0.1):
            self.lost = True
            return
        if self._strikes("runs doubled", 0.15):
            self.late.append(start)
        self.late.append(start) if self._strikes("runs reordered", 0.15) else begin(start)

    def _unnamed_runs(self):
        """A turn whose conductor died before naming it waits for the next one."""
        live = [run for run in list(self.world.runner.runs.values()) if run.json.get("status") != "completed"]
        return sum(not self._is_named(self.story.repo.branches.get(BRANCH), run.inputs["order"]) for run in live)

    def _is_named(self, sha, order):
        return self.story.file(posting_file(order), sha) is not None


def one(number, seed):
    with scratch() as root, World(root, no_server=True) as world:
        story = Story(world)
        weather = Weather(story, seed if seed is None else f"{seed}-{number}")
        (clockwork := Thread(target=weather.keep_going, daemon=True)).start()
        try:
            PLOTS[number % len(PLOTS)](story)
            until(lambda: weather.is_quiet and (time.sleep(0.5) or weather.is_quiet), "The quiet", 0.3)
        finally:
            weather.over.set()
            clockwork.join()
        return end_of(story), weather.done


def main(loops=50, seed=1):
    """A plot ends the same way each time in calm, so each is played there once."""
    started = time.monotonic()
    with redirect_stderr(StringIO()), ProcessPoolExecutor(AT_ONCE) as pool:  # the jobs' logs
        calm = [end for end, _ in pool.map(partial(one, seed=None), range(min(loops, len(PLOTS))))]
        storm = list(pool.map(partial(one, seed=seed), range(loops)))
    pairs = [(calm[n % len(PLOTS)], end) for n, (end, _) in enumerate(storm)]
    done = sum((faults for _, faults in storm), Counter())
    rows = [
        ["Same end as in calm", f"{sum(a == b for a, b in pairs)} of {loops}"],
        ["Paid turns in calm", sum(len(a["paid turns"]) for a, _ in pairs)],
        ["Paid turns in the storm", sum(len(b["paid turns"]) for _, b in pairs)],
        *([fault.capitalize(), done[fault]] for fault in sorted(done)),
        ["Seconds", f"{time.monotonic() - started:.0f}"],
    ]
    table(["", "No server"], rows)
    if wrong := [(a, b) for a, b in pairs if a != b]:
        sys.exit("\n".join(f"calm:  {a}\nstorm: {b}" for a, b in wrong))
