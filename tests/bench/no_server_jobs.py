"""Counts the jobs, saves, runs and requests of the mode with no server, and times a job against its history."""

import os
import sqlite3
import subprocess
import sys
import zlib
from collections import Counter
from contextlib import closing, redirect_stderr
from io import StringIO

from sqlalchemy import insert, select

from bot.conductor import snapshot
from bot.sandbox.people.ci import OwnCi
from bot.store.database import Database
from gates.protocol.state_branch import BRANCH, REF, STORE_FILE
from tests.bench._report import scratch, table
from tests.bench.many_loops import COPIED, _copy
from tests.harness import GREEN, Story, reviews
from tests.harness.no_server import drop, nudge, state_file
from tests.harness.world import World

CI_SECONDS = 300


def main():
    with scratch() as root, World(root, no_server=True) as world, redirect_stderr(StringIO()):
        rows = list(measures(Story(world)))
    table(["What happens", "Jobs"], rows)
    table(["Cost", "Measured", "Target"], [played(each) for each in (long_discussion, many_pulls, long_history)])


def played(scene):
    with scratch() as root, World(root, no_server=True) as world, redirect_stderr(StringIO()):
        return scene(Story(world))


def requests_of(story, act):
    calls = []
    story.world.sandbox.before.append(calls.append)
    act()
    return len(calls)


def long_discussion(story, comments=500):
    story.open_issue()
    for number in range(comments):
        story.repo.comments.append(_comment(story, f"Thought number {number}."))
    story.wait(hours=1)
    count = requests_of(story, story.label)
    assert story.outcome == "approval"
    return f"Requests to label an issue with {comments} comments", count, 60


def _comment(story, text):
    url = f"{story.world.hub.url}/{story.repo.name}/issues/{story.number}#issuecomment"
    fields = {"body": text, "issue_number": story.number, "html_url": url, "author_association": "OWNER"}
    return story.world.hub.stamp("IC", story.maintainer.user) | fields


def many_pulls(story, pulls=200):
    story.install()
    hear_again, head = drop(story.world), story.maintainer.push("work", {"work.txt": "x"})
    for number in range(pulls):
        with story.world.hub.lock:
            story.world.hub.set_branch(story.repo, f"work-{number}", head, story.maintainer.user)
        story.maintainer.open_pull(f"work-{number}", "Work")
    hear_again()
    for hours in (1, 24 * 31):
        story.wait(hours=hours)
        nudge(story)
    return (
        f"Requests of an idle job with {pulls} open pull requests, a month on",
        requests_of(story, lambda: nudge(story)),
        40,
    )


def long_history(story, loops=3000):
    story.run(quick=True)
    story.merge()
    few = cpu_of_a_job(story)
    add_finished_loops(story, loops - 1)
    nudge(story)  # which puts them away
    many = cpu_of_a_job(story)
    return f"A job's CPU at {loops:,} finished loops, against 1", f"{many / few:.2f} ({many:.2f} s, {few:.2f} s)", 1.3


def add_finished_loops(story, count):
    """Saves a state that has copies of the story's loop in its one file, as 0.1.0 kept them."""
    loop, source, file = story.loop, story.world.store_of(story.repo), story.world.root / "history.sqlite"
    with source.begin() as db:
        rows = {each: [row._asdict() for row in db.execute(select(each))] for each in COPIED}
    snapshot.restore(state_file(story, STORE_FILE).encode(), file)
    with closing(Database(f"sqlite:///{file}")) as database, database.begin() as db:
        for each, originals in rows.items():
            own = [row for row in originals if row.get("loop_id", row.get("id")).startswith(loop.key)]
            if own:
                db.execute(insert(each), [_copy(row, loop, 1000 + n) for n in range(count) for row in own])
    with closing(sqlite3.connect(file)) as link, story.world.hub.lock:
        sha = story.repo.git.commit(
            [story.repo.git.run("rev-parse", REF)], {STORE_FILE: "\n".join(link.iterdump())}, "State", "the App"
        )
        story.world.hub.set_branch(story.repo, BRANCH, sha, story.world.hub.bot)


def cpu_of_a_job(story, jobs=2):
    """The least CPU time of the job for a push to the default branch, as a process of its own with its children."""
    seconds = []

    def conduct(launch):
        child = subprocess.Popen([sys.executable, "-m", "bot.conductor"], env=launch.env, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        seconds.append(usage.ru_utime + usage.ru_stime if status == 0 else None)
        return status

    launchers = story.world.runner.launchers
    usual, launchers["conduct"] = launchers["conduct"], conduct
    for number in range(jobs):
        story.push({"other.txt": f"{story.world.clock()} {number}"}, branch="main")
    launchers["conduct"] = usual
    return min(seconds)


def measures(story):
    world, ci, counted = story.world, OwnCi(story.world.hub, story.repo), Counter()

    def jobs():
        """Since the last call."""
        counted.update(new := Counter(name for name, _ in world.local.jobs) - counted)
        return ", ".join(f"{count} {name}" for name, count in new.items()) or 0

    def saves_and_runs():
        pushes = world.hub.settings[story.repo.id].activity
        return sum(each["ref"] == REF for each in pushes), len(world.runner.runs) + len(world.runner.runs.others)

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
    saves, runs = saves_and_runs()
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

    now = saves_and_runs()
    yield "Its saves (target 25)", now[0] - saves
    yield "Its workflow runs, with turns and skipped ones (target 40)", now[1] - runs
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
