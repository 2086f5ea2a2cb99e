"""After a backup is restored, GitHub knows more than the database. Nothing passes or is spent unasked."""

import sqlite3
from contextlib import closing

import pytest

from tests.harness import builds
from tests.harness.branchings import Branchings
from tests.harness.busy import FREE
from tests.stories.test_what_a_merge_brings import reviewed

pytestmark = pytest.mark.server_only("the server's database")

PASSING = ("success", "neutral")


def copy(world, source, target):
    with closing(sqlite3.connect(world.root / source)) as old, closing(sqlite3.connect(world.root / target)) as new:
        old.backup(new)


def back_up(world):
    copy(world, "app.sqlite", "backup")


def restore(world):
    copy(world, "backup", "app.sqlite")
    world.local.engine.services.compared.clear()  # as the restart does


@pytest.mark.parametrize("known", [True, False], ids=["backed up at approval", "not in the backup"])
def test_an_old_approval_buys_no_second_build_and_its_commits_stay_held(busy, known):
    busy.agents.on("build", builds(blocked="A GPU."))
    busy.open_issue()
    back_up(busy.world)
    busy.label()
    if known:
        back_up(busy.world)
    busy.approve()
    branch, built, runs = busy.loop.branch, busy.head, len(busy.repo.runs)

    restore(busy.world)
    pushed = busy.push({"more.py": "x = 1\n"}, branch=branch)
    busy.wait(minutes=31)
    _, stacked = busy.propose("stacked", onto=built)

    assert not {*busy.conclusions_on(stacked), busy.checks_on(pushed)["humanize/review"]} & set(PASSING)
    assert len(busy.repo.runs) == runs and "backup was probably restored" in busy.status

    busy.say("/humanize release We read it.", on=2)
    assert busy.checks_on(pushed) == busy.checks_on(stacked) == FREE


def test_a_verdict_that_was_overturned_since_passes_nothing_until_it_is_given_again(world):
    repo = Branchings(world, seed=0)
    _, head = reviewed(repo, "feature", clears=True)
    back_up(world)
    repo.say("/humanize review")
    repo._judge(clears=False)
    repo.say("/humanize resume")
    runs = len(repo.repo.runs)

    restore(world)
    group = repo.enqueue(repo.number, squash=True)
    repo.wait(minutes=11)
    assert "neutral" not in repo.conclusions_on(group) and repo.checks_on(head)["humanize/review"] == "failure"
    assert len(repo.repo.runs) == runs and "started nothing" in repo.last_reply

    repo.say("/humanize resume")
    repo._judge(clears=True)
    assert repo.checks_on(head)["humanize/review"] == "success"
    assert len({run["display_title"] for run in repo.repo.runs.values()}) == runs + 1


def test_a_review_that_the_backup_lacks_still_holds_its_pull_request(world):
    repo = Branchings(world, seed=0)
    back_up(world)
    reviewed(repo, "feature")

    restore(world)
    pushed = repo._commit("feature")

    assert repo.checks_on(pushed)["humanize/review"] == "failure" and len(repo.repo.runs) == 1


@pytest.mark.parametrize("way", ["reopened", "run again", "built on", "released before"])
def test_no_free_pass_replaces_the_checks_of_a_review_that_the_backup_lacks(busy, way):
    busy.install()
    busy.world.runner.offline = True
    busy.number, head = busy.propose("feature")
    if way == "released before":
        busy.say("/humanize review")
        busy.say("/humanize release Not now.")
    back_up(busy.world)
    busy.label() if way == "built on" else busy.say("/humanize review")

    restore(busy.world)
    if way == "built on":
        _, head = busy.propose("stacked", onto=head)
    elif way == "run again":
        busy.does(busy.colleague.rerun, head, "humanize/review")
    else:
        busy.edit(state="closed")
        busy.edit(state="open")

    assert busy.checks_on(head)["humanize/review"] not in PASSING and "backup was probably restored" in busy.status
    assert way != "built on" or busy.conclusions_on(head) == {"action_required"}
