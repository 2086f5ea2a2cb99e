"""Takes many loops to their ends, in calm or while processes die and webhooks go astray."""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from threading import Event, Lock, Thread, Timer

from bot.sandbox.errors import ApiError
from tests.harness import Story, builds, disks, finding, reviews
from tests.harness.acts import races
from tests.harness.series import part_of, plan_of, step
from tests.harness.served import until

HASTY = {"reconcile_seconds": 8, "takeover_seconds": 3}  # so that what is lost is found in seconds
AT_ONCE = 10


def approve(story, flags=""):
    until(lambda: (loop := story.loop) and loop.waiting_for == "approval" and story.bot_comments, "The plan", 0.3)
    time.sleep(1.1)  # comments are dated to the second, and this one must follow the display
    story.approve(flags)


def ends(story, outcome):
    try:
        until(lambda: (loop := story.loop) and loop.outcome == outcome and not loop.turns, f"The end `{outcome}`", 0.3)
    except AssertionError as error:
        error.add_note(f"{story.status}\n{story.loop.turns}\n{story.journal[-6:]}")
        raise


def is_fixed_and_merged(story):
    story.agents.on("code_review", reviews(finding(1)))
    story.label()
    approve(story)
    ends(story, "complete")
    until(lambda: story.calls and not story.pull["draft"], "The call to merge")  # one who merges sooner is not called
    story.merge()
    until(lambda: story.loop.merged, "The merge", 0.3)


def runs_out_of_rounds(story):
    story.install(max_rounds=1)
    story.agents.on("review", reviews(finding(1), criteria={"AC-1": "MET", "AC-2": "NOT_MET"}))
    story.label()
    approve(story)
    ends(story, "maxiter")


def is_paused_resumed_and_completed(story):
    story.label()
    until(lambda: story.bot_comments, "The status comment")
    story.say("/humanize pause")
    story.say("/humanize resume")
    approve(story)
    ends(story, "complete")


def lacks_hardware(story):
    story.agents.on("build", builds(blocked="a GPU"))
    story.label()
    approve(story)
    ends(story, "blocked")


def is_asked_about_and_cancelled(story):
    story.label()
    until(lambda: story.bot_comments, "The status comment")
    story.say("/humanize status")
    time.sleep(1.1)  # a label from the same second could be a new one
    story.say("/humanize cancel")
    ends(story, "cancel")


def is_raced_for(story):
    story.install({"calc.py": "9\n"}, metric={"run": "cat calc.py", "direction": "lower"}, attempts=3, quick=True)
    story.agents.always("build", races(*(builds({"calc.py": f"{score}\n"}) for score in (5, 3, 7))))
    story.label()
    approve(story)
    ends(story, "complete")


def is_built_in_parts_and_squashed(story):
    story.agents.always("build", step)
    story.label(plan_of(2))
    approve(story, "--quick")
    ends(story, "complete")
    for place in (1, 2):
        part = part_of(story, place)
        until(lambda place=place, part=part: len(story.calls) == place and not part.pull["draft"], "The call", 0.3)
        with story.world.hub.lock:  # as `gh pr merge --squash --delete-branch` does
            story.maintainer.merge(part.pull["number"], squash=True)
            story.maintainer.delete_branch(part.pull["head"]["ref"])
    until(lambda: story.repo.issues[story.number]["state"] == "closed", "The issue's end", 0.3)


PLOTS = [
    runs_out_of_rounds,
    is_asked_about_and_cancelled,
    is_fixed_and_merged,
    lacks_hardware,
    is_paused_resumed_and_completed,
    is_raced_for,
    is_built_in_parts_and_squashed,
]


def end_of(story):
    """All that a maintainer would see, or pay for."""
    repo = story.repo
    return {
        "outcome": story.outcome,
        "paid turns": story.agents.tasks,
        "findings": story.findings,
        "code": story.head and story.file("calc.py"),
        "commits": story.head and repo.git.run("rev-list", "--count", story.head),
        "merged code": story.file("calc.py", "main"),
        "checks": story.head and story.checks,
        "drafts": [pull["draft"] for pull in repo.pulls.values()],
        "status": story.status.partition("\n")[0],
        "comments": len(story.bot_comments),
        "reviews": len(repo.reviews),
        "thread comments": len(repo.review_comments),
        "resolved": len(repo.resolved),
        "issues": len(repo.issues),
    }


def play(world, loops, weather):
    """The end of each loop. `weather` is a context that lasts until the last of them has halted."""
    stories = [Story(world, f"example/project-{n}", installation=1 + n % 3) for n in range(loops)]
    with weather, ThreadPoolExecutor(AT_ONCE) as people:
        list(people.map(lambda n: PLOTS[n % len(PLOTS)](stories[n]), range(loops)))
    world.await_start()
    until(world.is_quiet, "The quiet", 0.3)
    return [end_of(story) for story in stories]


class Storm:
    """The seed fixes the odds. What each fault hits still depends on the scheduler.

    Besides `kills` at random, the app is killed between the first POST to each of `kill_after` and its reply.
    `disk` is a small file system that holds the database, and is filled now and then.
    """

    def __init__(self, world, seed, kill_every=(2, 10), kills=10**6, kill_after=(), disk=None):
        self.world, self.dice, self.kill_every, self.kills = world, random.Random(seed), kill_every, kills
        self.done, self._over, self._aims = Counter(), Event(), list(kill_after)
        self.disk, self._room = disk, Lock()  # an app cannot start on a full disk

    @contextmanager
    def raging(self):
        hooks, runner, sandbox = self.world.hub.hooks, self.world.runner, self.world.sandbox
        self._send, self._launch = hooks.send, runner.launcher
        hooks.send, runner.launcher = self._send_badly, self._launch_badly
        hooks.lose = lambda delivery: self._strikes("webhooks failed", 0.08)
        sandbox.after.append(self._kill_if_aimed_at)
        sandbox.before.append(lambda call: self._fail(call, "502s before the call", 0.01))
        sandbox.after.append(lambda call: self._fail(call, "502s after a write", 0.05 * (call.route.method != "GET")))
        sandbox.before.append(self._lag_at_random)
        threads = [Thread(target=each, daemon=True) for each in (self._keep_killing, self._keep_filling)]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            self._over.set()
            for thread in threads:
                thread.join()
            self.done += sandbox.lag.done

    def _lag_at_random(self, call):
        """Beyond the sandbox's own habits: any refusal for a new token, and any of the first reads stale."""
        lag = self.world.sandbox.lag
        lag.new_token = self.dice.choices([401, 403, 404], k=self.dice.randrange(6))
        lag.stale_reads = {kind: self.dice.randint(1, 3) for kind in ("pull", "ref")}

    def _keep_filling(self):
        while self.disk and not self._over.wait(self.dice.uniform(10, 25)):
            with self._room:
                self.world.await_start()
                with disks.full(self.disk, self.world.database):
                    time.sleep(6)
                self.done["full disks"] += 1

    def _strikes(self, fault, odds):
        hit = not self._over.is_set() and self.dice.random() < odds
        self.done[fault] += hit
        return hit

    def _send_badly(self, delivery):
        if self._strikes("webhooks never sent", 0.05):
            return
        if self._strikes("webhooks doubled", 0.15):
            Timer(self.dice.uniform(0, 2), self._send, [replace(delivery)]).start()
        if self._strikes("webhooks reordered", 0.15):
            Timer(self.dice.uniform(0.1, 2), self._send, [delivery]).start()
        else:
            self._send(delivery)

    def _launch_badly(self, launch):
        first_delivery = launch.name == "deliver" and launch.run.json["run_attempt"] == 1
        return 1 if first_delivery and self._strikes("deliver jobs failed", 0.08) else self._launch(launch)

    def _fail(self, call, fault, odds):
        if self._strikes(fault, odds):
            raise ApiError(502, "Bad Gateway")

    def _kill_if_aimed_at(self, call):
        for aim in self._aims:
            if call.route.method == "POST" and call.route.template.endswith(aim):
                self._aims.remove(aim)
                self._kill(self.world.replicas)

    def _keep_killing(self):
        for _ in range(self.kills):
            if self._over.wait(self.dice.uniform(*self.kill_every)):
                return
            with self._room:
                self._kill([self.dice.choice(self.world.replicas)])
                self.world.await_start()

    def _kill(self, victims):
        for victim in victims:
            victim.restart()
            self.done["kills"] += 1
