"""What earlier versions stored in another shape is rewritten once."""

import json
from contextlib import closing

import pytest
from sqlalchemy import select

from bot.loop.next_task import next_task
from bot.store import loops, orders, ownership, tables
from bot.store.database import Database
from bot.store.versions import read_loop
from bot.templates import job_wording
from gates.protocol.order import PROTOCOL
from tests.harness import stored

FIRST, SECOND, LOOP = stored.STORED / "0.1.0", stored.STORED / "0.1.0-7169b0f", "1000-1-1"
MOVED = {"key": "busy.merge_refused", "data": {"base": "main", "branch": "work"}}


@pytest.fixture
def database(tmp_path):
    """A loop in mid-round as the first release stored it, before any migration."""
    stored.restore(FIRST, tmp_path)
    with closing(Database(f"sqlite:///{tmp_path}/app.sqlite")) as database:
        yield database


def test_a_loop_is_found_by_its_installation_and_links_to_its_runs(database):
    database.migrate()

    with database.begin() as db:
        assert ownership.touched_by_access(db, 1, []) == [LOOP]
        runs = loops.load(db, LOOP).loop.runs
    assert [(run.task, run.round) for run in runs.values()] == [("build", 1), ("review", 1), ("build", 2)]


def test_orders_get_todays_protocol_and_words_and_their_results_open(database):
    with database.begin() as db:
        db.exec_driver_sql("UPDATE orders SET result = json_set(result, '$.facts.guarded', NULL)")

    database.migrate()

    with database.begin() as db:
        order, result = orders.body(db, f"{LOOP}-1"), orders.result(db, f"{LOOP}-1")
    assert (order.protocol, order.wording, order.pushes) == (PROTOCOL, job_wording(), [])
    assert result.facts.touched == ["calc.py"] and not result.facts.guarded.breached


def test_a_moved_note_gets_its_new_key_in_the_journal_and_the_outbox(database):
    with database.begin() as db:
        db.execute(tables.journal.insert().values(loop_id="old", at=0, what="halt", round=1, data={"why": MOVED}))
        unsent = {"key": "old", "mark": "", "attempted": False, "tries": 0, "retry_at": 0}
        db.execute(tables.outbox.insert().values(effect={"notes": [MOVED]}, **unsent))

    database.migrate()

    with database.begin() as db:
        assert loops.entries(db, "old")[0].data["why"] == MOVED | {"key": "merge.refused"}
        assert db.scalar(select(tables.outbox.c.effect))["notes"] == [MOVED | {"key": "merge.refused"}]


def test_a_moved_note_gets_its_new_key_in_the_state():
    state = json.loads((SECOND / "loop.json").read_text())

    assert read_loop(state | {"obstacle": MOVED}).obstacle.key == "merge.refused"


@pytest.mark.parametrize(
    ("pushes", "pushed", "is_asked"), [(None, True, True), (None, False, False), ([], True, False)]
)
def test_github_is_asked_who_pushed_only_to_a_branch_with_no_record(pushes, pushed, is_asked):
    state = json.loads((SECOND / "loop.json").read_text())

    loop = read_loop(state | {"pushes": pushes, "tip": state["tip"] | {"pushed": pushed}})

    assert loop.pushes == [] and (loop.unattributed is not None) == is_asked


@pytest.mark.parametrize("more", [{}, {"margin": 0.0, "target": None}, {"margin": "5%", "target": 3.0}])
def test_a_verdict_of_the_first_release_rests_on_the_basis_that_today_gives_it(database, more):
    with database.begin() as db:
        state = db.scalar(select(tables.loops.c.state))
    state["config"] |= {"metric": {"run": "./time", "direction": "lower"} | more, "protected": ["spec/"]}
    state["questions"] = [{"id": "Q-1", "text": "Which?", "asked_by": "builder", "answer": "This."}]

    loop = read_loop(state)

    assert loop.turn.basis == loop.basis


@pytest.mark.parametrize(
    ("key", "ends_on_push", "lifts_when"),
    [("ci.for_a_person", False, "ci_mended"), ("merge.refused", True, "pushed"), ("halts.missing", False, None)],
)
def test_a_halt_still_lifts_itself_and_each_check_gets_a_record(key, ends_on_push, lifts_when):
    state = json.loads((SECOND / "loop.json").read_text())
    state["status"]["halt"] = {
        "kind": "blocked",
        "why": {"key": key, "data": {}},
        "at": 0,
        "ends_on_push": ends_on_push,
    }
    wait = {"head": "a", "since": 5, "until": 9, "passed": ["lint"], "endless": ["jenkins"], "pending": ["tests"]}
    wait |= {"was_red": [{"name": "tests", "state": "red"}], "reruns": [7]}

    loop = read_loop(state | {"ci": wait, "ci_names": ["lint", "docs"]})

    states = {name: each.state for name, each in loop.ci.checks.items()}
    assert states == {"lint": "green", "docs": "absent", "jenkins": "endless", "tests": "pending"}
    assert loop.halt.lifts_when == lifts_when and loop.ci.known and loop.ci.checks["tests"].reruns == {7: 9}


@pytest.mark.parametrize(
    ("phase", "pending", "is_retry"),
    [
        ("implementation", {"task": "build"}, False),
        ("implementation", {"task": "review"}, False),
        ("implementation", {"task": "review", "counted": True, "attempt": 2, "not_before": 9}, True),
        ("code_review", {"task": "fix", "counted": True, "attempt": 1}, True),
        ("code_review", {"task": "merge", "data": {"base": "abc", "then": "fix"}}, False),
        ("finalize", {"task": "finalize"}, False),
        ("finalize", {"task": "revert"}, False),
    ],
)
def test_the_turn_that_was_scheduled_is_still_the_next(phase, pending, is_retry):
    state = json.loads((SECOND / "loop.json").read_text())

    task = next_task(read_loop(state | {"status": {"phase": phase}, "turns": {}, "pending": pending}))

    assert (task.task, task.is_retry) == (pending["task"], is_retry)
    assert (task.attempt, task.not_before) == (pending.get("attempt", 0), pending.get("not_before", 0))


def test_a_slot_a_check_and_the_notes_on_the_diff_get_their_new_names():
    state = json.loads((SECOND / "loop.json").read_text())
    old = {"slot": "held", "suspects": {"said_generated": ["a"]}, "rejection": {"ci": [{"name": "b", "state": "held"}]}}

    loop = read_loop(state | old | {"turns": {}, "pending": {"task": "build"}})

    assert (loop.slot, loop.diff_notes.said_generated, loop.rejection.ci[0].state) == ("taken", ["a"], "asks")
