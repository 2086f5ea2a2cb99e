"""`--quick`: two paid turns, and no plan needed."""

import pytest

from tests.harness import GREEN, PLAN, accepts, finding, scenes

REPORT = "`add(2, 2)` gives 5."


@pytest.mark.parametrize(("flags", "config"), [("--quick", {}), ("", {"quick": True})])
def test_one_review_is_both_acceptance_and_code_review(table, flags, config):
    table.config |= config | {"postmortem_analysis": True}
    table.label(PLAN + "\n## Tasks\n\n- [analyze] Find the callers\n")
    table.say(f"/humanize approve {flags}")

    assert (table.agents.tasks, table.checks) == (["build", "review"], GREEN)
    assert "the code review too" in table.agents.prompt("review")


@pytest.mark.parametrize("review", [accepts(finding(2)), accepts(criteria=scenes.HALF)])
def test_it_clears_nothing_that_a_full_loop_would_not(table, review):
    table.agents.on("review", review)
    table.run(flags="--quick --max 1")

    assert (table.outcome, table.loop.cleared) == ("maxiter", None)


def test_a_review_that_began_before_quick_was_asked_for_is_not_the_only_one():
    table = scenes.step(scenes.scene(automatic=False))
    table.automatic = True
    table.say("/humanize resume --quick")

    assert (table.agents.tasks, table.checks) == (["build", "review", "code_review"], GREEN)


def test_a_report_becomes_the_one_criterion_and_is_shown_before_anything_is_spent(table):
    table.body = f"### What happened\n\n{REPORT}\n\n### Logs\n\n_No response_\n"
    table.say("/humanize approve --quick")

    assert (table.agents.tasks, table.outcome) == ([], "approval")
    assert REPORT in table.last_reply and "| AC-1 |" in table.status and "Logs" not in table.status
    table.say("/humanize approve")
    assert (table.agents.tasks, table.checks) == (["build", "review"], GREEN)


def test_it_calls_off_the_planning_that_the_label_began():
    table = scenes.scene(REPORT, approve=False, automatic=False)
    table.automatic = True
    scenes.saying(table, "approve --quick", "approve --quick")

    assert (table.agents.tasks, table.checks) == (["build", "review"], GREEN)


def test_with_the_key_set_a_title_alone_is_enough_and_nothing_is_planned():
    table = scenes.scene("", approve=False, config={"quick": True})

    assert (table.agents.tasks, table.loop.proposed.plan.criteria[0].text) == ([], "Add a calculator")


def test_words_that_the_title_has_already_are_not_repeated():
    table = scenes.scene("a calculator", approve=False, config={"quick": True})

    assert table.loop.proposed.plan.criteria[0].text == "Add a calculator"
