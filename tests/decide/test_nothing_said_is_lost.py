"""Notes, disputes, decisions and advice reach whoever must act on them."""

import pytest

from bot import templates
from bot.loop.model import effects
from tests.harness import GREEN, Act, accepts, builds, finding, reviews
from tests.harness.planners import ledger_row
from tests.harness.story import PLAN

SCOPE = "\n## Pending User Decisions\n\n- DEC-1: Take floats? (new criterion)\n- DEC-2: Colour\n"


def with_notes(table, *notes):
    table.label()
    for text in notes:
        table.say(f"/humanize note {text}")
    table.approve("--quick")


def in_threads(table):
    return [templates.say(each.note, table.loop) for each in table.of(effects.ReplyInThread)]


def test_completion_names_the_notes_that_were_not_followed_or_not_ruled_on(table):
    rulings = [{"id": "N-1", "status": "followed"}, {"id": "n2", "status": "not_followed", "evidence": "It is gone."}]
    table.agents.on("review", accepts(notes=[*rulings, {"id": "N-2", "status": "followed"}]))

    with_notes(table, "Use tabs.", "Keep the alias.", "Be brief.")

    objected, passed_over = table.calls[-1].split("did not say")
    assert table.checks == GREEN and "Use tabs." not in table.calls[-1]
    assert "N-2, by maintainer: Keep the alias. The reviewer: It is gone." in objected and "Be brief." in passed_over
    assert "N-2, by maintainer" in table.agents.prompt("review") and "(followed): Use tabs." in table.status


@pytest.mark.parametrize(("status", "left"), [("followed", None), ("not_followed", "not_followed")])
def test_silence_on_a_note_ends_its_approval_but_not_an_objection(table, status, left):
    table.agents.on("review", reviews(finding(), notes=[{"id": "N-1", "status": status}]))

    with_notes(table, "Use tabs.")

    assert (table.outcome, table.loop.guidance[0].status) == ("complete", left)


def test_a_ruling_on_a_note_that_nobody_gave_cannot_pass(table):
    table.agents.always("review", accepts(notes=[{"id": "N-2", "status": "not_followed"}]))

    with_notes(table, "Use tabs.")

    assert table.outcome == "unexpected"


def test_talk_neither_pushes_out_a_note_nor_shortens_it(table):
    table.agents.on("build", builds(blocked="a database"))
    table.run()
    table.say(f"/humanize note {'Take care. ' * 200}Never touch the schema.")
    for number in range(41):
        table.say(f"Who has a database? Try {number}.")

    table.say("/humanize resume")

    prompt = table.agents.prompt("review")
    assert "Never touch the schema." in prompt and "Try 1." in prompt and "Try 0." not in prompt


def test_a_note_that_newer_notes_push_out_is_named(table):
    table.label()
    for number in range(41):
        table.say(f"/humanize note Rule {number}.")

    assert "> Rule 0." in templates.say(table.of(effects.Reply)[-2].note, table.loop)


def test_a_ruling_and_its_thread_show_all_that_the_reviewer_said(table):
    disputes = builds({}, responses=[{"finding": "F-1", "action": "disputed", "note": "It cannot happen."}])
    keeps = [reviews(earlier=[{"id": "F-1", "status": "open", "note": why}]) for why in ("It did.", "Twice.")]
    table.agents.on("build", builds(), disputes, disputes)
    table.agents.on("review", reviews(finding()), *keeps)

    table.run()

    assert all(words in table.status for words in ("How it fails.", "It cannot happen.", "It did.", "Twice."))
    assert "It did." in in_threads(table)[1] and "Twice." in in_threads(table)[3]
    assert ["/humanize waive F-1" in each for each in in_threads(table)] == [False, False, False, True]


def test_only_a_waived_finding_becomes_a_rule(table):
    table.agents.on("review", reviews(finding(), decision="STOP"))
    table.run()

    table.say("/humanize adopt F-1")
    assert "there is none for F-1" in table.last_reply and not table.of(effects.Adopt)

    table.say("/humanize waive F-1 Totals are estimates.")
    table.say("/humanize adopt F-1")
    assert table.of(effects.Adopt)[0].rule.endswith("Totals are estimates.")


@pytest.mark.parametrize("start", ["/humanize answer ", ""], ids=["command", "reply"])
def test_a_decision_on_the_scope_is_worked_into_the_criteria_before_approval(table, start):
    settled = SCOPE.replace("- DEC", "- [x] DEC")
    refined = {"plan": f"{PLAN}- AC-3: It adds floats.\n{settled}", "ledger": [*map(ledger_row, ("CMT-1", "CMT-2"))]}
    table.agents.on("refine", Act(refined))
    table.label(PLAN + SCOPE)

    table.say(f"{start}DEC-1: Yes")
    assert table.agents.tasks == []
    table.say(f"{start}DEC-2: Blue")
    table.approve()

    assert (table.outcome, table.loop.approved.plan.ids) == ("complete", ["AC-1", "AC-2", "AC-3"])


def test_the_plan_reviewers_advice_reaches_the_approver(table):
    table.agents.on("challenge", Act({"required_changes": [], "improvements": ["Say what an empty sum is."]}))

    table.label("A calculator would be nice.")

    assert any("an empty sum" in templates.say(each.note, table.loop) for each in table.of(effects.Reply))
