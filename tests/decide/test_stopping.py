"""The stop rules, played against `decide`."""

import pytest

from bot.loop.model import effects
from gates.protocol.result import Usage
from tests.harness import GREEN, PLAN, Act, accepts, builds, finding, reviews

UNMET = {"AC-1": "NOT_MET", "AC-2": "NOT_MET"}
HALF = {"AC-1": "MET", "AC-2": "NOT_MET"}


def a_new_finding(priority):
    return lambda request: reviews(finding(priority, f"Fault {request['round']}", path=f"{request['round']}.py"))


def test_a_reviewer_that_always_says_advanced_is_stopped_by_the_state(table):
    table.agents.always("review", reviews(criteria=UNMET))

    table.run()

    assert (table.outcome, table.stalls) == ("stop", {5: "idle", 6: "idle", 7: "idle"})
    assert "no criterion passed its best status" in table.status
    assert [each["round"] for each in table.agents.asked("alignment")] == [5]
    assert ["recovery round" in each["prompt"] for each in table.agents.asked("build")] == [False] * 6 + [True]


def test_a_stall_halt_can_be_resumed(table):
    table.agents.on("review", *[reviews(criteria=UNMET, verdict="STALLED")] * 3)
    table.run()
    assert (table.outcome, table.loop.round) == ("stop", 3)

    table.say("/humanize resume")

    assert table.checks == GREEN


def test_progress_resets_the_count_of_stalls(table):
    stalled = reviews(criteria=UNMET, verdict="STALLED")
    table.agents.on("review", stalled, stalled, reviews(criteria=HALF), stalled, stalled)

    table.run()

    assert table.outcome == "complete" and list(table.stalls) == [1, 2, 4, 5]


@pytest.mark.parametrize(
    ("trees", "stalls"),
    [
        (["a", "a", "a", "a"], {2: "unchanged", 3: "unchanged", 4: "unchanged"}),
        (["a", "b", "a", "b", "a"], {3: "seen", 4: "seen", 5: "seen"}),
    ],
)
def test_an_unchanged_tree_or_one_seen_before_is_a_stall_whatever_the_verdict(table, trees, stalls):
    table.agents.on("build", *(builds({"calc.py": tree}) for tree in trees))
    table.agents.always("review", reviews(criteria=HALF))

    table.run()

    assert (table.outcome, table.stalls) == ("stop", stalls)


def test_a_builder_that_never_commits_halts_in_three_rounds_and_no_reviewer_is_paid(table):
    table.agents.always("build", builds({}))

    table.run()

    assert (table.outcome, table.agents.tasks) == ("stop", ["build"] * 3)


def test_turns_that_gates_or_verify_turn_back_are_stalls_and_call_no_reviewer(table):
    table.agents.on("build", builds({"calc.py": "<" * 7}), builds({"calc.py": "broken"}), builds({".github/x": "y"}))
    table.verify = lambda files: files.get("calc.py") != "broken"

    table.run()

    assert (table.outcome, table.agents.tasks) == ("stop", ["build"] * 3)
    assert [each.turned_back for each in table.loop.rounds] == [["conflict-markers"], ["verify"], ["protected-paths"]]
    assert "A test failed." in table.agents.prompt("build")


@pytest.mark.parametrize(
    "review",
    [
        accepts(criteria={"AC-1": "MET"}),
        accepts(criteria={"AC-1": "MET", "AC-2": "PARTIAL"}),
        accepts(criteria={"AC-1": "MET", "AC-2": "DEFERRED"}),
        accepts(criteria={"AC-1": "MET", "AC-2.1": "MET"}),
        accepts(criteria={"AC-1": "MET", "AC-2": "MET", "AC-2.1": "NOT_MET"}),
        accepts(finding(0)),
        accepts(verdict="REGRESSED"),
    ],
)
def test_complete_is_refused_when_the_same_answer_contradicts_it(table, review):
    table.agents.on("review", review)

    table.run(max_rounds=1)

    assert (table.outcome, table.loop.phase) == ("maxiter", "implementation")
    assert table.loop.refusal and table.checks["humanize/review"] == "failure"


def test_a_code_review_that_finds_a_criterion_lost_starts_a_round(table):
    table.agents.on("code_review", reviews(criteria=HALF))

    table.run()

    assert table.agents.tasks[:5] == ["build", "review", "code_review", "fix", "code_review"]


@pytest.mark.parametrize(
    ("config", "rounds", "key"), [({}, 6, "max_review_rounds"), ({"max_rounds": 3}, 3, "max_rounds")]
)
def test_caps_hold_in_code_review_and_the_last_round_is_reviewed(table, config, rounds, key):
    table.agents.always("code_review", a_new_finding(1))

    table.run(**config)

    assert (table.outcome, table.loop.round, table.agents.tasks[-1]) == ("maxiter", rounds, "code_review")
    assert f"`{key}`" in table.status and table.checks["humanize/review"] == "failure"


def test_a_loop_cleared_in_its_last_round_completes_without_the_simplifying_pass(table):
    table.run(max_rounds=1)

    assert table.checks == GREEN and "finalize" not in table.agents.tasks


def test_resume_needs_a_higher_limit_and_then_goes_on(table):
    table.agents.on("review", reviews(criteria=HALF))
    table.run(max_rounds=1)

    table.say("/humanize resume")
    assert table.outcome == "maxiter" and "/humanize resume --max 6" in table.last_reply

    table.say("/humanize resume --max 6")
    assert table.checks == GREEN


def test_a_model_with_no_known_price_gets_a_token_cap(table):
    table.usage = Usage(tokens=400, unpriced_tokens=400)
    table.agents.always("review", reviews(criteria=UNMET))

    table.run(reviewer={"agent": "codex", "model": "a-model-nobody-priced"}, max_tokens=1500)

    assert table.outcome == "budget" and "has no known price" in table.status
    assert [order.allowance_tokens for order in table.orders.values()][:2] == [None, 375]


def test_a_job_that_never_reports_is_charged_its_whole_allowance(table):
    table.automatic = False
    table.run()
    table.work(table.waiting[0])
    assert "[is running](https://example.invalid/run)" in table.status

    for _ in range(6):
        table.wait(hours=12)
        if table.loop.spent.usd:
            break

    assert table.loop.spent.usd == 25


@pytest.mark.parametrize(
    ("task", "act", "outcome", "words"),
    [
        ("review", reviews(criteria=HALF, decision="BLOCKED", summary="No GPU here."), "blocked", "No GPU here."),
        ("review", reviews(criteria={"AC-1": "MET", "AC-2": "BLOCKED"}), "blocked", "AC-2: seen"),
        ("review", reviews(criteria=HALF, decision="STOP", summary="A false premise."), "stop", "A false premise."),
        ("code_review", reviews(decision="STOP", summary="Going in circles."), "stop", "Going in circles."),
        ("build", builds(blocked="No licence server."), "blocked", "No licence server."),
    ],
)
def test_stop_and_blocked_name_their_cause_in_any_round_and_can_be_resumed(table, task, act, outcome, words):
    table.agents.on(task, act)

    table.run()
    assert (table.outcome, table.loop.round) == (outcome, 1) and words in table.status
    assert table.checks["humanize/review"] == "failure"

    table.say("/humanize resume")
    assert table.checks == GREEN


def test_an_open_question_waits_for_an_answer_that_both_agents_then_see(table):
    table.agents.on("review", reviews(criteria=HALF, questions=["Round half up?"]))
    table.run()
    assert (table.outcome, table.loop.round) == ("answer", 1)

    table.say("/humanize answer q1: To even.")

    assert all("maintainer answered: To even." in table.agents.prompt(task) for task in ("build", "review"))
    assert table.checks == GREEN


def test_with_yolo_the_builder_answers_for_itself(table):
    table.agents.on("review", reviews(criteria=HALF, questions=["Round half up?"]))

    table.run(flags="--yolo")

    assert table.checks == GREEN and "The builder decides" in table.agents.prompt("build")


def test_pause_lets_the_turn_finish_and_starts_no_other(table):
    table.agents.on("build", builds(meanwhile=lambda: table.say("/humanize pause")))
    table.run()
    assert (table.outcome, table.agents.tasks, table.file("calc.py")) == ("resume", ["build"], "total = 1\n")

    table.say("/humanize resume")

    assert table.checks == GREEN


def test_an_edited_plan_pauses_shows_the_difference_and_keeps_history_and_spend(table):
    amended = PLAN.replace("refuses text", "parses text")
    table.usage = Usage(usd=1)
    table.agents.on("review", reviews(criteria=HALF, meanwhile=lambda: table.edit(amended)))
    table.run()
    assert (table.outcome, table.checks["humanize/plan"]) == ("approval", "action_required")
    assert "-- AC-2: It refuses text.\n+- AC-2: It parses text." in table.status

    table.approve()

    assert "It parses text." in table.agents.prompt("review")
    assert table.checks == GREEN and table.loop.spent.usd == len(table.agents.tasks)


def test_editing_the_plan_after_completion_takes_the_pass_back_until_the_edit_is_undone(table):
    table.run()

    table.edit(PLAN + "- AC-3: It divides.\n")
    assert table.checks["humanize/review"] is None and "the plan was edited" in table.status

    table.edit(PLAN.replace("\n", "\r\n"))
    assert table.checks == GREEN


@pytest.mark.parametrize("fault", ["verify", "finding", "gate"])
def test_a_simplifying_pass_that_goes_wrong_is_reverted_and_is_no_stall(table, fault):
    table.agents.on("finalize", builds({"calc.py": "<" * 7 if fault == "gate" else "simpler\n"}))
    table.verify = lambda files: fault != "verify" or files.get("calc.py") != "simpler\n"
    table.agents.on("code_review", reviews(), reviews(finding(1), criteria=HALF))

    table.run()

    assert table.checks == GREEN and table.file("calc.py") == "total = 1\n"
    assert (table.loop.round, table.stalls) == (2, {})
    assert len(table.agents.asked("code_review")) == (3 if fault == "finding" else 1)


@pytest.mark.parametrize(("priority", "status", "fix_rounds"), [(1, "fixed", 1), (0, "fixed", 1)])
def test_a_revert_does_not_pretend_to_mend_a_file_that_the_pass_never_touched(table, priority, status, fix_rounds):
    table.agents.on("finalize", builds({"other.py": "simpler\n"}))
    table.agents.on("code_review", reviews(), reviews(finding(priority)))

    table.run()

    assert (table.findings["F-1"], table.loop.fix_rounds, table.file("other.py")) == (status, fix_rounds, None)
    assert table.checks == GREEN


def test_a_branch_forced_back_to_the_base_is_built_again_and_the_base_gets_no_checks(table):
    table.run()
    table.automatic, table.head = False, table.history.base

    table.edit(PLAN)

    assert (table.checks, table.loop.turn.task) == ({}, "fix")


def test_a_result_from_a_cancelled_order_records_its_cost_and_nothing_else(table):
    table.usage = Usage(usd=3)
    table.agents.on("review", accepts(finding(1), meanwhile=lambda: table.say("/humanize cancel")))

    table.run()

    assert (table.outcome, table.loop.spent.usd, table.findings, table.loop.criteria) == ("cancel", 6, {}, {})
    assert table.of(effects.CancelRun) and not table.of(effects.PostReview)


def test_a_review_of_a_head_that_a_person_has_replaced_clears_nothing(table):
    table.agents.on("code_review", reviews(meanwhile=lambda: table.push({"calc.py": "theirs\n"})), reviews(finding(1)))

    table.run(max_rounds=1)

    assert (table.outcome, table.loop.cleared) == ("maxiter", None)


def test_a_malformed_review_reruns_only_the_reviewer_and_a_finished_loop_stays_quiet(table):
    table.agents.on("review", Act(stdout=""), Act(answer={"decision": "**COMPLETE**"}))
    table.run()
    tasks = table.agents.tasks
    assert tasks[:4] == ["build", "review", "review", "review"] and table.checks == GREEN

    table.wait(hours=100)
    table.say("/humanize resume")

    assert table.agents.tasks == tasks and table.checks == GREEN


def test_a_reviewer_is_told_that_its_own_limits_block_nothing(table):
    table.run()

    assert "no reason to say BLOCKED" in table.agents.prompt("review")


def test_the_only_round_of_a_loop_is_reviewed(table):
    table.run(flags="--max 1")

    assert table.agents.tasks[:3] == ["build", "review", "code_review"] and table.checks == GREEN


def test_three_stalls_end_in_an_analysis(table):
    table.agents.always("review", reviews(criteria=HALF, verdict="STALLED"))

    table.run(postmortem_analysis=True)

    assert (table.outcome, table.agents.tasks[-1]) == ("stop", "postmortem")


def test_runs_that_are_cancelled_during_a_pause_do_not_add_up_to_a_halt(table):
    table.automatic = False
    table.run()
    for _ in range(3):
        table.work(order := table.waiting[0], Act(exit_code=1))
        table.say("/humanize pause")
        table.deliver(order), table.obey(order)
        assert table.outcome == "resume"
        table.say("/humanize resume")
