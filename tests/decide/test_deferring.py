"""`/humanize defer`, and which merges close the issue."""

import pytest

from bot import templates
from bot.loop import clearance
from bot.loop.model.records import Deferral, Finding
from bot.loop.model.step import Step
from tests.harness import GREEN, PLAN, accepts, finding, reviews
from tests.harness.scenes import step

HALF = {"AC-1": "MET", "AC-2": "NOT_MET"}
STUCK = {"AC-1": "MET", "AC-2": "BLOCKED"}
DEFER = "/humanize defer AC-2 It needs a GPU."


def description(table):
    return templates.page("pull", table.loop, links={})


def test_a_blocked_criterion_is_taken_out_and_that_is_said_wherever_green_is_shown(table):
    table.agents.on("review", reviews(criteria=STUCK, decision="BLOCKED"))
    table.agents.always("code_review", reviews(criteria=STUCK, decision=None))
    table.run(flags="--quick")
    assert table.outcome == "blocked" and "/humanize defer AC-2" in table.calls[-1]

    table.say(DEFER)

    assert (table.agents.tasks, table.checks) == (["build", "review", "code_review"], GREEN)
    assert "has deferred this" in table.agents.prompt("code_review")
    assert "with AC-2 deferred" in table.check_text("review").splitlines()[0]
    assert all("It needs a GPU" in text for text in (table.check_text("review"), table.status, description(table)))
    assert "except the deferred AC-2" in table.calls[-1] and "Closes" not in description(table)
    table.merge()
    assert "stays open, since AC-2 is deferred" in table.status


def missed_in_code_review(table, review):
    table.agents.on("code_review", review)
    table.run(max_rounds=1)
    assert table.outcome != "complete"


def test_a_code_review_that_missed_only_that_criterion_is_not_bought_again(table):
    missed_in_code_review(table, reviews(criteria=HALF, decision=None))

    table.say(DEFER)
    table.say("/humanize resume")

    assert (table.agents.tasks, table.checks) == (["build", "review", "code_review"], GREEN)


@pytest.mark.parametrize(
    ("review", "meanwhile"),
    [
        (reviews(criteria=HALF, decision=None, concern="It leaks."), lambda table: None),
        (reviews(criteria=STUCK, decision="BLOCKED"), lambda table: None),
        (reviews(criteria={"AC-1": "MET"}, decision=None), lambda table: None),
        (reviews(finding(1), criteria=HALF, decision=None), lambda table: table.say("/humanize waive F-1 Rare.")),
        (reviews(criteria=HALF, decision=None), lambda table: table.push({"calc.py": "other\n"})),
        (reviews(criteria=HALF, decision=None, questions=["Why?"]), lambda table: table.say("/humanize answer So.")),
    ],
    ids=["doubtful", "gave up", "silent", "found a fault", "other code", "new answer"],
)
def test_any_other_code_review_clears_nothing(table, review, meanwhile):
    missed_in_code_review(table, review)
    meanwhile(table)
    table.automatic = False

    table.say(DEFER)

    assert table.loop.cleared is None


BLOCKER = Finding(id="F-1", priority=1, lane="blocking", title="Wrong", status="open", round=1)


@pytest.mark.parametrize(
    ("change", "clears"),
    [
        (lambda loop: None, True),
        (lambda loop: loop.deferred.clear(), False),
        (lambda loop: loop.findings.append(BLOCKER), False),
        (lambda loop: setattr(loop, "tip", loop.tip.replace(sha="other")), False),
        (lambda loop: loop.config.verify.append("make lint"), False),
        (clearance.void, False),
    ],
)
def test_the_verdict_that_was_set_aside_holds_only_for_what_it_saw(table, change, clears):
    table.metric, table.config["metric"] = lambda files: 5, {"run": "bench", "direction": "lower"}
    missed_in_code_review(table, reviews(criteria=HALF, decision=None))
    loop = table.loop
    loop.deferred["AC-2"] = Deferral(by="maintainer", reason="Later.")
    change(loop)

    assert clearance.take_deferral(Step(loop, table.last_event, None)) is clears
    assert (clearance.why_not_green(loop) is None) == clears and not (clears and loop.review.but_for_criteria)


def test_a_second_unmet_criterion_still_bars_green(table):
    table.agents.on("code_review", reviews(criteria=HALF | {"AC-3": "NOT_MET"}, decision=None))
    table.run(PLAN + "- AC-3: It is quick.\n", max_rounds=1)

    table.say(DEFER)
    assert table.loop.cleared is None and "still halted" in table.last_reply
    table.say("/humanize defer ac3: Later.")
    assert table.loop.cleared.met == ["AC-1"]


def test_a_review_that_was_under_way_costs_no_round_and_is_no_code_review(table):
    table.automatic = False
    table.agents.on("review", reviews(criteria=HALF))
    table.run(flags="--quick")
    step(table)

    table.say(DEFER)
    step(table)

    assert table.loop.turn.task == "code_review" and table.checks != GREEN


def test_a_code_reviewer_that_stays_blocked_is_not_asked_for_ever(table):
    table.agents.always("code_review", reviews(criteria=STUCK, decision="BLOCKED"))
    table.run()

    table.say(DEFER)

    assert (table.outcome, table.agents.tasks.count("code_review")) == ("blocked", 2)


@pytest.mark.parametrize(("edit", "deferred"), [(PLAN + "\nBe quick.\n", ["AC-2"]), (PLAN.replace("text", "None"), [])])
def test_a_deferral_lasts_until_its_criterion_is_reworded(table, edit, deferred):
    table.run()
    table.say(DEFER)

    table.edit(edit)
    table.approve()

    assert list(table.loop.deferred) == deferred


@pytest.mark.parametrize(
    ("words", "reply"),
    [
        ("AC-2", "Say why"),
        ("AC-9 Later.", "The plan has AC-1, AC-2"),
        ("AC-2.1 Later.", "whole criterion"),
        ("AC-2a Later.", "whole criterion"),
        ("AC-1 to AC-2 Later.", "whole criterion"),
        ("the second one", "whole criterion"),
        ("AC-1, AC-2 Later.", "no criterion to meet"),
    ],
)
def test_what_is_not_clear_defers_nothing(table, words, reply):
    table.run()

    table.say(f"/humanize defer {words}")

    assert reply in table.last_reply and not table.loop.deferred


@pytest.mark.parametrize(("review", "closes"), [(accepts(), True), (reviews(criteria=HALF), False)])
def test_the_description_closes_the_issue_only_once_every_criterion_is_met(table, review, closes):
    table.agents.on("review", review)

    table.run(max_rounds=1)

    assert description(table).startswith("Closes #1" if closes else "Part of #1")
