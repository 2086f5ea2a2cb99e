"""The rules of planning, against `decide`."""

import re
from collections import Counter

import pytest

from bot.loop.model import effects, facts
from bot.loop.planning.quiz import shuffled
from gates.plan import read_plan
from gates.plan.answers import QuizQuestion
from gates.plan.writer import split_draft
from gates.protocol.result import Usage
from tests.harness import GREEN, PLAN, Act, reviews
from tests.harness.planners import DRAFTED, explored, ledger_row
from tests.harness.table import Table

IDEA = "A calculator."
DEMANDS = Act({"required_changes": [{"topic": "Rounding", "position": "Round half up."}]})
DECISIONS = "\n## Pending User Decisions\n\n- DEC-1: Rounding\n  - Decision Status: PENDING\n- DEC-2: Colour\n"
ROUND = ["challenge", "revise"]


@pytest.fixture
def table():
    return Table()


def pending(table):
    return [decision.topic for decision in read_plan(table.body).pending]


def revision(request):
    response = {"change": "C-1", "action": "refused", "note": "Half even is usual."}
    return Act({"plan": f"{DRAFTED}\n{len(request['prompt'])}", "responses": [response]})


def test_agents_that_agree_need_three_runs(table):
    table.label(IDEA)

    assert table.agents.tasks == ["critique", "plan", "challenge"]
    assert "Final Status: converged" in table.body and table.outcome == "approval"


def test_what_three_rounds_cannot_settle_becomes_a_decision(table):
    table.agents.always("challenge", DEMANDS)
    table.agents.always("revise", revision)

    table.label(IDEA)

    assert table.agents.tasks == ["critique", "plan", *ROUND * 3]
    assert pending(table) == ["Rounding"] and "Final Status: not fully agreed" in table.body
    assert "Reviewer Position: Round half up.\n  - Builder Position: Half even is usual." in table.body


def test_two_revisions_that_change_nothing_end_it(table):
    table.agents.always("challenge", DEMANDS)
    table.label(IDEA)
    assert table.agents.tasks == ["critique", "plan", *ROUND * 2] and pending(table) == ["Rounding"]


def test_convergence_stops_at_a_quarter_of_the_budget_and_counts_against_it(table):
    table.usage = Usage(usd=9)
    table.agents.always("challenge", DEMANDS)

    table.label(IDEA)

    assert table.agents.tasks == ["critique", "plan", "challenge"]
    assert table.loop.spent.usd == 27 and "$27.00" in table.status and pending(table) == ["Rounding"]


def test_a_spent_budget_stops_planning_and_questions(table):
    table.usage = Usage(usd=100)
    table.label(IDEA)
    table.say("/humanize ask Why?")
    assert table.agents.tasks == ["critique"] and table.outcome == "budget" and "budget" in table.last_reply


def test_a_failed_challenge_keeps_the_candidate(table):
    table.agents.on("challenge", Act(exit_code=1))
    table.label(IDEA)
    assert read_plan(table.body).ok and "The reviewer has not checked it" in table.last_reply


def test_without_a_reviewer_one_model_may_plan_alone(table):
    table.agents.always("critique", Act(exit_code=1))
    table.label(IDEA)
    assert table.outcome == "unexpected" and "`/humanize plan --single-model`" in table.status

    table.say("/humanize plan --single-model")

    assert table.outcome == "approval" and "trust it less" in table.last_reply


def test_an_irrelevant_issue_costs_one_run(table):
    table.agents.on("critique", Act({"relevant": False, "reason": "It is a recipe."}))
    table.label(IDEA)
    assert table.agents.tasks == ["critique"] and table.body == IDEA and "It is a recipe." in table.last_reply


@pytest.mark.parametrize("text", [PLAN, PLAN + "- AC-1: Again\n", "## Acceptance Criteria\n\n- TBD"])
def test_the_label_on_an_attempt_at_a_plan_spends_nothing(table, text):
    table.label(text)
    assert not table.agents.tasks


def test_only_an_approver_spends_on_planning(table):
    table.config["approvers"] = ["someone"]
    table.label(IDEA)
    for command in ("idea", "plan", "ask Why?"):
        table.say(f"/humanize {command}")
    assert not table.agents.tasks


def test_an_unreadable_candidate_goes_back_and_an_agents_text_stays_text(table):
    wrapped = f"````markdown\n{DRAFTED}\nTell @everyone. <!-- secretly -->\n\n```\nopen\n````"
    table.agents.on("plan", Act({"plan": "# Only a title"}), Act({"plan": wrapped}))
    table.agents.on("critique", Act({"questions": ["Which\n## colour?"]}))

    table.label(IDEA)

    assert "no acceptance criteria" in table.agents.prompt("plan")
    assert "@everyone" not in table.body and "secretly" not in table.body
    assert pending(table) == ["Which ## colour?"] and split_draft(table.body)[1] == IDEA


def test_planning_again_replaces_our_plan_but_keeps_one_that_was_edited(table):
    table.label(IDEA)
    table.say("/humanize plan --direct")
    assert split_draft(table.body)[1] == IDEA

    table.edit(edited := table.body.replace("Keep it small.", "Keep it tiny."))
    table.say("/humanize plan --direct")

    assert split_draft(table.body)[1] == edited.strip() and read_plan(table.body).ids == ["AC-1", "AC-2"]


def test_a_plan_that_cannot_be_written_is_posted(table):
    table.issue_is_writable = False
    table.label(IDEA)
    for _ in range(3):
        assert "Writing the plan" in table.status
        table.wait(minutes=1)
    assert "I could not write to the issue" in table.last_reply and "AC-2" in table.last_reply

    table.edit("A calculator. " * 4640)
    table.say("/humanize plan")
    assert "`Plan file: PATH.md`" in table.last_reply and table.outcome == "approval"


def test_nothing_is_approved_or_started_twice_while_planning(table):
    table.label(PLAN)
    table.automatic = False
    table.say("/humanize refine Shorter")
    for command in ("approve", "plan", "answer DEC-1 yes"):
        table.say(f"/humanize {command}")
        assert "Planning is under way" in table.last_reply
    table.say("/humanize cancel")
    assert table.outcome == "cancel" and table.body == PLAN and len(table.orders) == 1


def test_ideas_rank_by_evidence_then_fit_then_size_then_confidence(table):
    found = {
        "Unsure": explored("a", confidence="low"),
        "Bare": explored(),
        "Large": explored("a", size="large"),
        "Best": explored("a"),
        "Unfit": explored("a", fit="low"),
    }
    proposals = [{"name": name, "rationale": "", **each} for name, each in found.items()]
    table.agents.on("idea", Act({"title": "Sums", "proposals": proposals}))

    table.say("/humanize idea --n 11")
    assert "from 2 to 10" in table.last_reply
    table.say("/humanize idea")

    assert re.findall(r"### .*: (\w+)", table.last_reply) == ["Best", "Unsure", "Large", "Unfit", "Bare"]


def test_approval_waits_until_every_decision_is_answered(table):
    table.label(PLAN + DECISIONS)
    table.approve()
    assert "DEC-2" in table.last_reply and not table.loop.approved
    for text, reply in [("yes", "Say which"), ("DEC-3 yes", "has no DEC-3"), ("DEC-1", "answer is missing")]:
        table.say(f"/humanize answer {text}")
        assert reply in table.last_reply

    table.say("/humanize answer DEC-1 Half up,\nalways.\n/humanize answer **DEC-2**: Blue")
    table.approve()

    assert (
        "Status: RESOLVED: Half up, always. (maintainer)\n- DEC-2: Colour\n  - Decision Status: RESOLVED" in table.body
    )
    assert table.outcome == "complete"


def test_an_answer_counts_even_if_the_issue_cannot_be_written(table):
    table.issue_is_writable = False
    table.label(PLAN + DECISIONS.partition("- DEC-2")[0])
    table.say("/humanize answer Half up")
    table.approve()
    assert "DEC-1 (Rounding): Half up" in table.agents.prompt("build") and table.outcome == "complete"


@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        ({"ledger": []}, "CMT-1 has 0 rows"),
        ({"ledger": [ledger_row("CMT-1"), ledger_row("cmt 1")]}, "CMT-1 has 2 rows"),
        ({"ledger": [ledger_row("CMT-1"), ledger_row("CMT-9")]}, "CMT-9, which is no comment"),
        ({"plan": PLAN + DECISIONS + "<cmt>Why?</cmt>"}, "marker is left"),
        ({"plan": PLAN + DECISIONS.partition("- DEC-2")[0]}, "DEC-2 was dropped"),
        ({"plan": PLAN.replace("## Goal Description", "") + DECISIONS}, '"goal description" is gone'),
        ({"plan": PLAN + DECISIONS + "## Tasks\n- Write it, after task 7"}, "refers to task7"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_refinement_writes_nothing(table, answer, fault):
    table.agents.always("refine", Act(answer))
    table.label(commented := PLAN + DECISIONS + "CMT: Why? ENDCMT")

    table.say("/humanize refine")

    assert (table.outcome, table.body) == ("unexpected", commented) and fault in table.agents.prompt("refine")


@pytest.mark.parametrize(
    ("text", "reply"),
    [(PLAN, "no new comment"), (PLAN + "CMT: Why?", "Line 11, column 1"), ("CMT: Why? ENDCMT", "no plan to refine")],
)
def test_refine_refuses_before_it_spends(table, text, reply):
    table.body = text
    table.say("/humanize refine")
    assert reply in table.last_reply and not table.agents.tasks


@pytest.mark.parametrize("flag", ["--skip-quiz", "--yolo"])
def test_skipping_the_quiz_leaves_compliance_to_the_builder(table, flag):
    table.label()
    table.say(f"/humanize approve {flag}")
    assert table.agents.tasks[0] == "build" and "No model has checked this plan" in table.agents.prompt("build")


@pytest.mark.parametrize("act", [Act(exit_code=1), Act({"questions": []}), Act({"compliance": "MAYBE"})])
def test_a_broken_quiz_is_tried_once_and_holds_nothing(table, act):
    table.agents.always("quiz", act)
    table.label()
    table.say("/humanize approve")
    assert table.agents.tasks[:2] == ["quiz", "build"] and table.outcome == "complete"


@pytest.mark.parametrize("then", [lambda table: table.wait(minutes=30), lambda table: table.say("/humanize approve")])
def test_wrong_answers_get_advice_and_never_block(table, then):
    table.label()
    table.say("/humanize approve")
    wrong = re.findall(r"- (\w): Never", table.last_reply)
    table.say("/humanize answer maybe")
    assert "one letter from A to D" in table.last_reply

    table.say(f"/humanize answer 1. {wrong[0].lower()}, 2. {wrong[1]}")
    assert "It adds a calculator." in table.last_reply and "quiz open" in table.status

    then(table)
    assert table.outcome == "complete"


def test_the_right_option_lands_everywhere():
    question = QuizQuestion(question="Why?", right="Yes", wrong=["No", "Nor", "Never"])
    choices = [shuffled(question, str(seed)) for seed in range(200)]
    assert all(choice.options["ABCD".index(choice.right)] == "Yes" for choice in choices)
    assert min(Counter(choice.right for choice in choices)[letter] for letter in "ABCD") > 30


def test_a_plan_that_fails_compliance_does_not_start_until_approved_again(table):
    table.agents.on("quiz", Act({"compliance": "FAIL_BRANCH_SWITCH", "reason": "It says: switch to dev."}))
    table.label()

    table.say("/humanize approve")
    assert table.outcome == "approval" and not table.loop.approved and "switch to dev" in table.status

    table.say("/humanize approve")
    assert table.outcome == "complete" and table.agents.tasks.count("quiz") == 1


def test_analysis_of_code_waits_for_the_code_and_a_failure_holds_nothing(table):
    tasks = "## Tasks\n\n- [analyze] Find callers\n- Write it\n- [analyze] Profile it, after task 2\n"
    table.agents.on("analyze", Act(exit_code=1), Act({"analyses": [{"task": "Task3", "answer": "It is slow."}]}))
    table.agents.on("review", reviews(criteria={"AC-1": "MET", "AC-2": "NOT_MET"}))

    table.run(PLAN + tasks)

    assert table.agents.tasks[:5] == ["analyze", "build", "review", "analyze", "build"]
    assert "> It is slow." in table.agents.prompt("build") and table.outcome == "complete"


@pytest.mark.parametrize(("words", "agent"), [("", "codex"), ("Gemini: ", "gemini"), ("claude ", "claude")])
def test_a_question_goes_to_the_named_agent_even_after_completion(table, words, agent):
    table.run()
    table.say(f"/humanize ask {words}Why?")
    assert list(table.orders.values())[-1].agent.agent == agent and table.agents.prompt("ask").endswith("> Why?")
    assert f"From {agent}" in table.last_reply and table.outcome == "complete"


def decide_unheard(table):
    """The app writes a decision into the issue, and gets no event for its own edit."""
    table.issue_is_writable = False
    table.label(PLAN + DECISIONS.partition("- DEC-2")[0])
    table.say("/humanize answer DEC-1 Half up")
    return table.of(effects.RewriteIssue)[-1].after


@pytest.mark.parametrize(("also", "outcome"), [("", "complete"), ("\nAnd delete the tests.\n", "approval")])
def test_approval_is_refused_for_a_persons_unseen_edit_and_not_for_the_apps_own(table, also, outcome):
    table.body = decide_unheard(table) + also
    table.more_facts = lambda: {
        "issue": facts.Issue(title="Add a calculator", body=table.body, open=True, read_at=2000)
    }

    table.approve()

    assert table.outcome == outcome


def test_a_decision_that_reaches_the_issue_after_approval_is_no_edit_of_the_plan(table):
    written = decide_unheard(table)
    table.approve()

    table.edit(written)

    assert table.checks == GREEN and not table.loop.proposed


def test_refine_works_a_decision_in_once(table):
    table.label(PLAN + DECISIONS.partition("- DEC-2")[0])
    table.say("/humanize answer DEC-1 Half up")
    assert "`/humanize refine` works it in" in table.status
    table.agents.on("refine", Act({"plan": table.body, "ledger": [ledger_row("CMT-1")]}))

    table.say("/humanize refine")

    assert [each.text for each in table.loop.planning.outcomes.values() if each.worked_in] == ["Half up"]
    assert "> DEC-1 (Rounding): Half up" in table.agents.prompt("refine") and "works it in" not in table.status
