"""The state machine itself: its transitions and its invariants."""

import pytest

from bot.loop.invariants import check_invariants
from bot.loop.model.ids import LoopId, OrderId
from bot.loop.model.note import note
from bot.loop.model.records import AdoptedPull, Base, ReviewState
from bot.loop.model.transitions import Halt, NoSuchTransition, Status
from bot.loop.model.turn import PendingTurn
from bot.store.versions import read_loop
from tests.harness.table import REPO


def halt(kind):
    return Halt(kind=kind, why=note("halts.complete"), at=0)


@pytest.mark.parametrize(
    "move",
    [
        lambda: Status(phase="approval").after("accept"),
        lambda: Status(phase="finalize").after("simplify"),
        lambda: Status(phase="implementation").halted(halt("complete")),
        lambda: Status().halted(halt("cancel")).lifted(),
    ],
)
def test_a_move_that_is_not_in_the_table_is_refused(move):
    with pytest.raises(NoSuchTransition):
        move()


def test_a_task_takes_only_its_own_data():
    for wrong in ({"task": "finish"}, {"task": "merge"}, {"task": "idea", "data": {"count": "many"}}):
        with pytest.raises(ValueError):
            PendingTurn(**wrong)


def test_an_id_knows_its_parts():
    order = LoopId.of(10, 2, 3).order(4)

    assert (order, OrderId("10-2-3-4").loop, order.loop.key, order.loop.number) == ("10-2-3-4", "10-2-3", "10-2", 2)
    assert order.is_in(10) and not order.is_in(1)


def in_phase(phase):
    return lambda loop: {"status": loop.status.replace(phase=phase)}


IMPOSSIBLE = {
    "approved, in a phase before approval": in_phase("approval"),
    "has code, in a phase before approval": in_phase("planning"),
    "past approval, with no approved plan": lambda loop: {"approved": None},
    "past approval, with no base or no head": lambda loop: {"base": Base()},
    "on someone's pull request, outside code review": lambda loop: {"source": AdoptedPull(author="a", branch="b")},
    "in the simplifying pass, with no clearance to go back to": lambda loop: {"review": ReviewState()},
    "has a clearance before code review": in_phase("implementation"),
    "carries a clearance that it does not have": lambda loop: {"review": ReviewState(carries=[loop.cleared])},
    "complete before code review": in_phase("planning"),
    "complete, and not green": lambda loop: {"criteria": {}},
    "complete, and paused": lambda loop: {"paused_by": "maintainer"},
    "complete, and still at work": lambda loop: {"retry": PendingTurn(task="fix")},
    "over, and still at work": lambda loop: {"retry": PendingTurn(task="fix"), "merged": True},
    "over, and neither complete nor cancelled": lambda loop: {"merged": True, "status": loop.status.lifted()},
    "merged, with no pull request": lambda loop: {"merged": True},
    "halted, with no halt counted": lambda loop: {"status": loop.status.replace(halts=0)},
    "waits for a slot, with nothing to do": lambda loop: {"slot": "wanted", "merged": True},
    "keeps a retry that is not next": lambda loop: {"retry": PendingTurn(task="fix")},
}


@pytest.mark.parametrize("name", IMPOSSIBLE)
def test_a_combination_that_cannot_be_is_named(table, name):
    table.run()

    assert name in check_invariants(table.loop.model_copy(update=IMPOSSIBLE[name](table.loop)))


def test_turns_that_cannot_be_are_named(table):
    table.automatic = False
    table.run()

    table.loop.turns["other"] = table.loop.turn.model_copy(update={"stage": "pushing"})

    assert check_invariants(table.loop) == ["waits for two turns at once", "a turn's stage and its commits disagree"]


def test_a_release_that_sent_a_plan_back_during_a_review_left_no_work_behind():
    turn = {"id": "1-1-1-2", "task": "review", "round": 0, "sha": "abc", "allowance": {}, "deadline": 0}
    about = {"version": 1, "repo": REPO.model_dump(), "number": 1, "started_by": "maintainer", "started_at": 0}

    loop = read_loop(about | {"phase": "approval", "pushed": True, "turns": {turn["id"]: turn}})

    assert loop.turn is None and loop.waiting_for == "approval" and not check_invariants(loop)
