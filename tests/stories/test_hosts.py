"""What goes wrong on the app's own machine, and what one loop or repository must not do to the others."""

import subprocess
import time
from contextlib import ExitStack, closing
from threading import Event
from types import SimpleNamespace

import httpx
import pytest
import yaml
from sqlalchemy import func, select

from bot.engine import write_pace
from bot.engine.inbox import queue
from bot.loop.model.events import Changed
from bot.store import loops, ownership, paces, tables
from bot.store.database import Database, Unusable
from bot.store.replicas import Alone
from tests.harness import PLAN, Story, builds, disks
from tests.harness.agents import Agents
from tests.harness.busy import FREE
from tests.harness.faults import jobs_die, never_send
from tests.harness.postgres import postgres
from tests.harness.world import World

pytestmark = pytest.mark.server_only("the server's address")


@pytest.fixture
def disk(tmp_path):
    with disks.small(tmp_path / "disk", 8) as disk:
        yield disk or pytest.skip("needs root, for a small disk")


@pytest.fixture
def paced(world, monkeypatch):
    services = world.local.engine.services
    monkeypatch.setattr(write_pace, "time", SimpleNamespace(sleep=lambda seconds: None))
    pacer = write_pace.Pacer(services.database, world.clock, gap=1)
    return lambda: monkeypatch.setattr(services.github._manners, "pace", pacer)


def test_a_full_disk_is_not_ready(tmp_path, disk):
    with World(tmp_path, f"sqlite:///{disk}/app.sqlite", dbos=False) as world:
        world.settle()
        with disks.full(disk, world.local.engine.services.database):
            full = httpx.get(f"{world.local.url}/readyz").status_code

        assert (full, httpx.get(f"{world.local.url}/readyz").status_code) == (503, 200)


def test_try_ends_with_one_line_when_its_disk_fills(shell, disk):
    agents, filling = Agents(), shell.cleanup.enter_context(ExitStack())
    shell.cleanup.callback(agents.stop)
    shell.commit({"README.md": "# Project\n"})
    config = {"builder": agents.config("one"), "reviewer": agents.config("other")}
    shell.write({"../plan.md": PLAN, ".github/humanize.yml": yaml.safe_dump(config)})
    agents.on("build", builds(meanwhile=lambda: filling.enter_context(disks.full(disk))))
    env = shell.env | {"XDG_STATE_HOME": str(disk)}

    done = subprocess.run(
        ["humanize-bot", "try", "../plan.md"], cwd=shell.folder, env=env, input=b"", capture_output=True
    )

    said = (done.stdout + done.stderr).decode()
    assert (
        done.returncode and "Traceback" not in said and "No space left on device). Make room" in " ".join(said.split())
    )


@pytest.mark.dbos
def test_an_event_that_a_failed_write_left_pending_holds_up_no_other(story, world, monkeypatch):
    world.expect_warning("left pending")
    monkeypatch.setattr(queue, "STRANDED_SECONDS", 0.2)
    story.label()
    with world.local.engine.services.database.begin() as db:
        db.exec_driver_sql("UPDATE workflow_status SET status = 'PENDING' WHERE status = 'SUCCESS'")

    story.say("/humanize status")

    assert len(story.bot_comments) == 2


@pytest.mark.dbos
def test_an_event_that_is_slow_to_start_and_is_rescued_never_runs_beside_itself(story, world, monkeypatch):
    world.expect_warning("left pending")
    monkeypatch.setattr(queue, "STRANDED_SECONDS", 0.1)
    story.label()
    turn_of, handle, slow, again, inside, most = queue._turn_of, queue._handle, [True], Event(), [], []

    def start_late(key, id):
        if slow and slow.pop():
            again.wait(120)
        return turn_of(key, id)

    def linger(message):
        inside.append(message)
        again.set()
        time.sleep(0.3)
        most.append(len(inside))
        handle(message)
        inside.pop()

    monkeypatch.setattr(queue, "_turn_of", start_late)
    monkeypatch.setattr(queue, "_handle", linger)
    story.say("/humanize status")

    assert world.complaints.seen and max(most) == 1 and len(story.bot_comments) == 2


@pytest.mark.parametrize("rescued", [False, True], ids=["while the app is still starting", "rescued"])
def test_an_event_is_handled_once(monkeypatch, rescued):
    """A late first start that ran after the second would no longer hold its key against other replicas."""
    rescue, handled = queue._Rescue(), []
    rescue._resumed.update(["id"] * rescued)
    monkeypatch.setattr(rescue, "_pending", lambda: {"id"})

    for _ in range(1 + rescued):
        rescue.once("id", lambda: handled.append("id"))

    assert handled == ["id"]


@pytest.mark.dbos
def test_a_run_of_the_same_hint_costs_one_look_and_all_of_it_is_settled(story, world):
    story.label()
    engine, looks = world.local.engine, []
    world.sandbox.after.append(lambda call: call.route.template.endswith("{issue_number}") and looks.append(call))

    with world.hub.lock:  # GitHub is slow, so they queue
        for number in range(30):
            engine.submit(Changed(id=f"hint-{number}", repo=story.loop.repo, number=story.number))
    world.settle()

    with engine.services.database.begin() as db:
        settled = db.scalar(select(func.count()).where(tables.applied_events.c.id.startswith("hint-")))
    assert settled == 30 and len(looks) <= 3


def test_a_loop_that_halts_with_undelivered_work_keeps_no_other_waiting(story):
    story.install(max_loops=1)
    story.agents.always("build", builds({}, blocked="a GPU"))
    mend = jobs_die(story.world, lambda job: job.name == "deliver")
    story.run()
    assert story.outcome == "unexpected"
    mend()

    story.number = None
    story.run()

    assert story.outcome == "blocked" and story.loop.rounds


def test_free_passes_wait_for_loops_and_do_not_poll(busy, world, paced):
    quiet, reads = Story(world, "example/quiet"), []
    busy.install()
    quiet.open_issue()
    paced()
    with world.local.engine.services.database.begin() as db:
        paces.save(db, 1, paces.Pace(0, world.clock() + write_pace.BURST * write_pace.COST))
    heads = [busy.propose(f"topic-{number}")[1] for number in range(3)]
    quiet.label()
    world.sandbox.after.append(lambda call: "/commits/" in call.route.template and reads.append(call))

    for _ in range(6):
        world.wait(seconds=5)
    assert quiet.bot_comments and not reads

    for _ in range(8):
        world.wait(minutes=1)
    assert [busy.checks_on(head) for head in heads] == [FREE] * 3


def test_writes_go_on_once_a_fast_clock_is_put_right(story, world, paced):
    story.install()
    paced()
    world.clock.now += 6 * 3600
    story.label()
    world.clock.now -= 6 * 3600

    story.number = None
    story.label()
    for _ in range(2):
        story.wait(seconds=20)

    assert len(story.bot_comments) == 2


def test_a_nul_in_one_loop_hides_no_other_on_postgresql(table):
    table.agents.on("build", builds({}, blocked="a GPU", summary='It fails on \0 and "cut_off": true.'))
    table.run()
    cut_off = table.loop.model_copy(update={"number": 2, "cut_off": True})
    elsewhere = cut_off.model_copy(update={"repo": cut_off.repo.model_copy(update={"id": 2, "installation": 11})})
    with postgres() as url, closing(Database(url)) as database:
        database.migrate()
        with database.begin() as db:
            for loop in (table.loop, cut_off, elsewhere):
                loops.save(db, loop, None, 0)

            assert ownership.touched_by_access(db, 1, []) == [cut_off.id]


def test_a_second_server_is_refused_through_a_link_too(tmp_path):
    (tmp_path / "link.sqlite").symlink_to(tmp_path / "app.sqlite")

    with closing(Alone(Database(f"sqlite:///{tmp_path}/app.sqlite"))), pytest.raises(Unusable):
        Alone(Database(f"sqlite:///{tmp_path}/link.sqlite"))


def test_a_label_whose_webhook_comes_after_the_first_cancel_starts_nothing(story):
    story.open_issue()
    late = []
    end = never_send(story.world, lambda each: each.payload.get("action") == "labeled" and not late.append(each))
    story.label()
    story.say("/humanize cancel")
    end()

    story.world.hub.hooks.send(late[0])
    story.wait()

    assert story.loop is None
