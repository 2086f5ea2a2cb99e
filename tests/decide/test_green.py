"""Promise 1, one comparison at a time: what a clearance rests on, and what may carry it."""

import pytest

from bot.loop import clearance
from bot.loop.checks import hold
from bot.loop.model import effects
from bot.loop.model.records import CriterionState, Finding, Question
from bot.loop.model.series import Debt, Part
from gates.config.metric import Metric
from tests.harness import GREEN, PLAN, Act, finding, reviews

METRIC = {"run": "make bench", "direction": "lower"}
OTHER = "0" * 40
BLOCKER = Finding(id="F-1", priority=0, lane="blocking", title="It is wrong", status="open", round=1)


def bounded(table):
    """A mutant that is never green has the same tree reviewed for ever. This ends it before `scripts/mutate` must."""
    send = table.apply

    def apply(event):
        assert len(table.orders) < 40, "It never stops."
        send(event)

    table.apply = apply
    return table


@pytest.fixture
def table(table):
    return bounded(table)


def cleared_with(loop, **changes):
    return {"review": loop.review.replace(clearance=loop.review.clearance.replace(**changes))}


def configured(**keys):
    return lambda loop: {"config": loop.config.model_copy(update=keys)}


CHANGES = [
    ("uncleared", lambda loop: {"review": loop.review.replace(clearance=None)}),
    ("uncleared", lambda loop: {"approved": None}),
    ("other_plan", lambda loop: {"approved": loop.approved.model_copy(update={"digest": "other"})}),
    ("other_rules", configured(setup=["make"])),
    ("other_rules", configured(verify=["make"])),
    ("other_rules", configured(protected=["tests/"])),
    ("other_rules", configured(block_at="P3")),
    ("other_rules", configured(metric=Metric(**METRIC, target=1))),
    (None, configured(budget_usd=7)),
    ("new_answer", lambda loop: {"questions": [Question(id="Q-1", text="Why?", asked_by="reviewer", answer="No")]}),
    (None, lambda loop: {"questions": [Question(id="Q-1", text="Why?", asked_by="reviewer")]}),
    ("blockers", lambda loop: {"findings": [BLOCKER]}),
    ("other_diff", lambda loop: {"tip": loop.tip.replace(tree=OTHER)}),
    ("other_diff", lambda loop: {"tip": loop.tip.replace(patch_id=OTHER)}),
    ("unmet", lambda loop: {"criteria": loop.criteria | {"AC-2": CriterionState(status="PARTIAL")}}),
    ("unmet", lambda loop: cleared_with(loop, met=["AC-1"])),
    ("unverified", lambda loop: {"review": loop.review.replace(verified=OTHER)}),
    ("unverified", lambda loop: {"review": loop.review.replace(verified_by="other rules")}),
    ("oracles", lambda loop: cleared_with(loop, metric=None)),
    ("oracles", lambda loop: {"oracles": loop.oracles.model_copy(update={"short": True})}),
    (None, lambda loop: {"oracles": loop.oracles.model_copy(update={"short": True, "head": OTHER})}),
    ("plan_edited", lambda loop: {"proposed": loop.approved}),
    ("other_base", lambda loop: {"part": Part(series=loop.id, debt=Debt(base=OTHER, head=loop.head))}),
]


@pytest.mark.parametrize(("reason", "change"), CHANGES, ids=[reason or "harmless" for reason, _ in CHANGES])
def test_a_complete_loop_is_green_only_while_all_that_it_rests_on_holds(table, reason, change):
    table.metric = lambda files: 5
    table.run(metric=METRIC)
    assert table.checks == GREEN and table.loop.cleared.metric == 5

    table.loop = table.loop.model_copy(update=change(table.loop))

    assert clearance.why_not_green(table.loop) == reason
    assert clearance.is_cleared(table.loop) == (reason in (None, "plan_edited", "other_base"))
    assert (table.checks.get("humanize/review") == "success") == (reason is None)
    assert hold(table.loop) == ("held" if reason else table.head)


def complete_with_a_pull_request(table, **config):
    table.pull = {}
    table.run(**config)
    assert table.checks == GREEN
    table.agents.requests.clear()
    return table.loop.review.clearance


def merge_the_base(table, by, also=None):
    table.must_be_current = by == "the app"
    table.push_to_base({"theirs.py": f"x = {len(table.history.bases)}\n"})
    if by == "a person":
        table.update_branch(also)


@pytest.mark.parametrize("by", ["a person", "the app"])
def test_a_clean_merge_of_the_base_adds_a_record_and_calls_no_reviewer(table, by):
    made, heads = complete_with_a_pull_request(table), []

    for _ in range(2):
        merge_the_base(table, by)
        heads.append(table.head)

    assert table.checks == GREEN and not table.agents.tasks and table.file("theirs.py") == "x = 2\n"
    assert table.loop.review.clearance == made and [each.head for each in table.loop.review.carries] == heads
    assert table.loop.cleared.merge_base == table.history.base
    assert [each.data["head"] for each in table.of(effects.Record) if each.what == "verdict_kept"] == heads


@pytest.mark.parametrize("by", ["a person", "the app"])
@pytest.mark.parametrize("fact", [{"patch_id": OTHER}, {"clean_merge_of": None}, {"clean_merge_of": OTHER}], ids=str)
def test_a_merge_that_is_not_gits_own_or_changes_the_diff_carries_nothing(table, by, fact):
    complete_with_a_pull_request(table)
    table.tamper = lambda order, result: setattr(result, "facts", result.facts.model_copy(update=fact))
    table.agents.always("code_review", reviews(decision="STOP"))

    merge_the_base(table, by)

    assert table.checks["humanize/review"] != "success" and not table.loop.review.carries


def test_a_merge_that_slips_in_more_is_reviewed_and_the_new_clearance_stands_alone(table):
    complete_with_a_pull_request(table)
    merge_the_base(table, "a person")

    merge_the_base(table, "a person", also={"calc.py": "total = 'more'\n"})

    assert table.agents.tasks == ["code_review"] and table.checks == GREEN
    assert table.loop.review.clearance.head == table.head and not table.loop.review.carries


def test_a_finding_that_comes_during_a_spared_review_is_fixed_and_is_no_failure(table):
    complete_with_a_pull_request(table)
    table.automatic = False
    merge_the_base(table, "a person")
    table.work(order := table.waiting[0])
    table.say("/humanize fix Rename it")

    table.deliver(order)

    assert table.loop.turn.task == "fix" and "failure" not in [each.what for each in table.of(effects.Record)]


def test_a_complete_loop_that_is_not_green_is_judged_again_unless_its_pull_request_is_closed(table):
    complete_with_a_pull_request(table)
    table.loop.criteria, table.pull = {}, {"open": False}
    table.say("/humanize status")
    assert table.outcome == "complete" and not table.agents.tasks

    table.pull = {}
    table.say("/humanize status")

    assert table.agents.tasks == ["code_review"] and table.checks == GREEN


def test_another_threshold_does_not_unsay_that_verify_passed(table):
    table.agents.on("code_review", reviews(decision="STOP"))
    table.run()
    table.automatic = False

    table.say("/humanize resume --block-at P3")
    assert table.checks["humanize/gates"] == "success"
    table.config["verify"] = ["make lint"]
    table.say("/humanize resume --max 9")

    assert table.checks["humanize/gates"] is None


def test_nothing_is_carried_past_a_blocker_or_a_change_of_rules(table):
    complete_with_a_pull_request(table)
    assert clearance.carriable(table.loop).head == table.head

    for changed in ({"findings": [BLOCKER]}, configured(verify=["make"])(table.loop)):
        assert clearance.carriable(table.loop.model_copy(update=changed)) is None


@pytest.mark.parametrize("by", ["a person", "the app"])
def test_a_clean_merge_that_breaks_verify_is_not_green(table, by):
    complete_with_a_pull_request(table, max_rounds=2)
    table.verify = lambda files: "theirs.py" not in files

    merge_the_base(table, by)

    assert table.checks["humanize/gates"] == table.checks["humanize/review"] == "failure"
    assert table.loop.review.verified is None or table.loop.review.verified != table.head


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (lambda result: setattr(result.facts, "head", OTHER), "another commit"),
        (lambda result: setattr(result, "verify", None), "did not run `verify`"),
        (lambda result: setattr(result, "facts", None), "measured no diff"),
    ],
)
def test_a_review_of_another_commit_or_without_its_facts_is_a_failed_turn(table, fault, said):
    table.tamper = lambda order, result: order.task == "code_review" and fault(result)

    table.run()

    assert table.outcome == "unexpected" and said in table.status and table.loop.cleared is None


def test_rules_that_change_during_a_review_are_not_the_rules_that_it_passed(table):
    def stricter():
        table.config["verify"] = ["make lint"]
        table.say("/humanize resume --max 9")

    table.agents.on("code_review", Act(meanwhile=stricter))

    table.run()

    last = [order for order in table.orders.values() if order.task == "code_review"][-1]
    assert table.checks == GREEN and last.config.verify == ["make lint"] and last.cleared is None


def test_an_answer_that_is_changed_after_completion_goes_to_the_reviewer(table):
    table.agents.on("review", reviews(questions=["May it drop the table?"]))
    table.run()
    table.say("/humanize answer Q-1 Yes")
    assert table.checks == GREEN
    table.agents.on("code_review", reviews(decision="STOP"))

    table.say("/humanize answer Q-1 No, it must stay")

    assert "must stay" in table.agents.prompt("code_review") and table.checks["humanize/review"] == "failure"


def test_a_new_plan_forgets_the_first_review_and_a_new_request_does_not(table):
    table.agents.on("code_review", reviews(finding(1)))
    table.run()
    first = table.loop.review.first
    assert first not in (None, table.head)
    table.automatic = False

    table.say("/humanize review")
    assert (table.loop.cleared, table.loop.review.first, table.checks["humanize/gates"]) == (None, first, "success")
    table.edit(PLAN + "- AC-3: It is quick.\n")
    table.approve()

    assert table.loop.review.first is None and table.loop.phase == "implementation"


def test_a_clearance_holds_only_the_criteria_that_were_met(table):
    table.agents.always("code_review", reviews(criteria={"AC-1": "MET", "AC-2": "MET", "AC-3": "NOT_MET"}))

    table.run(PLAN + "- AC-3 (optional): It is quick.\n")

    assert table.checks == GREEN and table.loop.cleared.met == ["AC-1", "AC-2"]
    assert [each.data for each in table.of(effects.Record) if each.what == "cleared"] == [{"head": table.head}]
