"""Who may spend on a pull request, and what a writer's words become."""

import pytest

from bot.loop.commands.obey import COMMANDS
from bot.loop.model import events
from bot.loop.model.effects import Dispatch
from bot.loop.model.facts import Remark
from bot.loop.next_task import is_next
from bot.loop.turns.preflight import FREE_COMMANDS
from tests.harness import builds, finding, reviews


def review(table, body="", remarks=(), **fields):
    table.more_facts = lambda: {"remarks": list(remarks)}
    table.send(events.Reviewed, **{"number": 2, "sender": "maintainer", "review": 1, "body": body} | fields)


@pytest.mark.parametrize("body", ["## Acceptance Criteria\n\n- AC-1: It adds.\n", "Please add a calculator."])
def test_a_writer_who_is_no_approver_can_start_nothing(table, body):
    table.config["approvers"] = ["owner"]
    table.label(body)
    assert "Only owner may start paid work" in table.status

    for name in COMMANDS.keys() - set(FREE_COMMANDS):
        table.say(f"/humanize {name} something")
    table.edit(body + "\nMore.\n")

    assert not table.of(Dispatch) and table.loop.approved is None


def test_a_writer_who_is_no_approver_can_stop_a_loop_but_not_reopen_it(table):
    table.run(approvers=["MAINTAINER"])
    assert table.outcome == "complete"
    paid = len(table.of(Dispatch))

    review(table, "Rename it.", sender="colleague")
    assert "colleague is not among them" in table.last_reply
    for name in COMMANDS.keys() - set(FREE_COMMANDS):
        table.send(events.Commanded, number=1, sender="colleague", written_at=table.now, name=name, rest="something")
    assert len(table.of(Dispatch)) == paid and not table.findings

    table.send(events.Commanded, number=1, sender="colleague", written_at=table.now, name="cancel")
    assert table.outcome == "cancel"


def test_a_persons_finding_comes_first_and_the_reviewer_cannot_withdraw_it(table):
    table.agents.on(
        "code_review",
        reviews(finding(0), meanwhile=lambda: table.say("/humanize pause")),
        reviews(earlier=[{"id": "F-1", "status": "fixed"}, {"id": "F-2", "status": "withdrawn"}]),
    )
    table.run(block_at="P0")

    table.say("/humanize fix Use integers.\nFloats lose cents.")
    table.say("/humanize resume")

    assert [request["open_findings"] for request in table.agents.asked("fix")] == [["F-2", "F-1"], ["F-2"]]
    assert "Floats lose cents." in table.agents.prompt("fix") and table.outcome == "complete"


def test_a_request_made_while_a_review_is_owed_gets_its_round_first(table):
    table.agents.on("build", builds(meanwhile=lambda: table.say("/humanize pause")))
    table.run()

    table.say("/humanize fix Use integers.")
    table.say("/humanize resume")

    assert table.agents.tasks[:3] == ["build", "build", "review"]


def test_people_cannot_ask_their_way_past_max_rounds(table):
    table.run(max_rounds=2)

    table.say("/humanize fix Use integers.")

    assert table.outcome == "maxiter" and table.checks["humanize/review"] == "failure"


@pytest.mark.parametrize(("requests_changes", "entered"), [(False, 0), (True, 1)])
def test_a_reply_in_a_thread_counts_only_in_a_review_that_requests_changes(table, requests_changes, entered):
    table.run()

    review(table, remarks=[Remark(text="Still wrong.", thread=7, is_reply=True)], requests_changes=requests_changes)

    assert len(table.findings) == entered


def test_review_cannot_wave_through_what_a_gate_turned_back(table):
    table.agents.on("build", builds({"calc.py": "<" * 7 + "\n"}, meanwhile=lambda: table.say("/humanize pause")))
    table.run()

    table.say("/humanize review")

    assert "cannot start now" in table.last_reply and is_next(table.loop, "build")


@pytest.mark.parametrize(
    ("command", "answer"), [("fix Use integers.", "edit the plan"), ("release Mine.", "nothing to release")]
)
def test_commands_about_code_are_refused_before_there_is_any(table, command, answer):
    table.label()

    table.say(f"/humanize {command}")

    assert answer in table.last_reply and table.outcome == "approval"
