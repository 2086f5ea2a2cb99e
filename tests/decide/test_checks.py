"""What the three checks say: on a loop's head, and on any other commit."""

import pytest

from bot.loop.checks import (
    checks,
    checks_for_commit,
    checks_for_lost,
    concluded,
    hold,
    off_head,
    owns_its_branch,
    without_absorbed,
)
from bot.loop.model.records import Release
from bot.loop.model.series import Part
from tests.decide.test_green import BLOCKER, OTHER, bounded
from tests.harness import GREEN, PLAN, builds, finding, reviews


@pytest.fixture
def table(table):
    return bounded(table)


# A loop's head


def said(found):
    """Each check's conclusion and the key of its words, in the order plan, gates, review."""
    assert [check.name for check in found] == list(GREEN)
    return [f"{check.conclusion} {check.note.key.partition('.')[2]}" for check in found]


def pause_after_the_build(table, act=None, **config):
    table.agents.on("build", builds(act, meanwhile=lambda: table.say("/humanize pause")))
    table.run(**config)


def edit_the_plan(table):
    table.run()
    table.edit(PLAN + "\nAnd more.\n")


def cancel(table):
    pause_after_the_build(table)
    table.say("/humanize cancel")


def release(table):
    pause_after_the_build(table)
    table.say("/humanize release It is urgent")


def break_verify(table, on_the_base_too=False):
    table.verify, table.base_fails = lambda files: False, on_the_base_too
    table.run(max_rounds=1)


def a_fork_has_work_to_do(table):
    table.agents.on("code_review", reviews(finding(1)))
    table.label_a_pull_request({"calc.py": "x = 1\n"}, branch=None)


def a_fork_pushes(table):
    table.label_a_pull_request({"calc.py": "x = 1\n"}, branch=None)
    table.push({"calc.py": "x = 2\n"})


def the_config_is_broken(table):
    table.config = {"max_rounds": "many"}
    table.label_a_pull_request({"calc.py": "x = 1\n"})


APPROVED, NO_PLAN, PASSED = "success plan_approved", "success no_plan", "success gates_passed"
STATES = [
    (lambda table: table.run(), [APPROVED, PASSED, "success review_passed"]),
    (pause_after_the_build, [APPROVED, "None gates_pending", "None review_pending"]),
    (edit_the_plan, ["action_required plan_edited", PASSED, "None review_pending"]),
    (cancel, [APPROVED, "cancelled gates_unfinished", "cancelled review_halted"]),
    (release, ["neutral released"] * 3),
    (break_verify, [APPROVED, "failure gates_failed", "failure review_halted"]),
    (lambda table: break_verify(table, True), [APPROVED, "failure still_failing", "failure review_halted"]),
    (a_fork_has_work_to_do, [NO_PLAN, PASSED, "action_required unreviewed"]),
    (a_fork_pushes, [NO_PLAN, "None gates_pending", "action_required unreviewed"]),
    (the_config_is_broken, [NO_PLAN, "None gates_pending", "action_required unreviewed"]),
]


@pytest.mark.parametrize(("play", "expected"), STATES, ids=range(len(STATES)))
def test_the_three_checks_follow_from_the_state(table, play, expected):
    play(table)

    assert said(checks(table.loop)) == expected
    assert all(table.check_text(name) for name in ("plan", "gates", "review"))


def test_there_are_no_checks_before_the_first_push(table):
    table.automatic = False
    table.run()

    assert table.checks == {}


def test_a_failure_on_an_earlier_head_is_not_this_heads(table):
    break_verify(table, on_the_base_too=True)

    table.push({"calc.py": "mended\n"})

    assert said(checks(table.loop))[1] == "cancelled gates_unfinished"


def test_a_gate_points_at_no_more_lines_than_github_takes(table):
    pause_after_the_build(table, {f"{number:02}.py": "<" * 7 for number in range(60)})
    [verdict] = table.loop.rejection.gates
    verdict.spots = [verdict.spots[0].model_copy(update={"line": number}) for number in range(1, 61)]

    gates = checks(table.loop)[1]

    assert (gates.conclusion, len(gates.annotations)) == ("failure", 50)
    assert gates.annotations[0].model_dump() == {"path": "00.py", "line": 1, "what": verdict.reason}


# Commits that are no loop's head


@pytest.fixture
def loops(table):
    table.pull = {}
    table.run()
    complete = table.loop
    held = complete.model_copy(update={"findings": [BLOCKER]})
    return {
        None: None,
        "complete": complete,
        "held": held,
        "no pull request": held.model_copy(update={"pull": None}),
        "merged": complete.model_copy(update={"merged": True}),
        "merged uncleared": held.model_copy(update={"merged": True}),
        "released": held.model_copy(update={"released": Release(by="maintainer", reason="It is urgent")}),
    }


@pytest.mark.parametrize(
    ("owner", "carried", "with_its_head", "queued", "expected", "about"),
    [
        (None, [], False, False, "neutral outside", {"queued": False}),
        (None, [], False, True, "neutral outside", {"queued": True}),
        (None, ["complete"], True, False, "neutral outside", {"queued": False}),
        (None, ["released"], False, False, "neutral outside", {"queued": False}),
        (None, ["merged"], True, False, "neutral outside", {"queued": False}),
        (None, ["merged"], False, False, "action_required carries", {"number": 2, "queued": False}),
        (None, ["merged uncleared"], True, False, "action_required carries", {"number": 2, "queued": False}),
        (None, ["complete"], False, False, "action_required carries", {"number": 2, "queued": False}),
        (None, ["released", "held"], True, True, "failure carries", {"number": 2, "queued": True}),
        (None, ["no pull request"], True, False, "action_required carries", {"number": 1, "queued": False}),
        ("complete", [], True, False, "action_required owned", {"number": 2}),
        ("no pull request", [], True, False, "action_required owned", {"number": 1}),
        ("released", [], True, False, "neutral released", {"release": {"by": "maintainer", "reason": "It is urgent"}}),
        ("released", ["held"], True, False, "action_required carries", {"number": 2, "queued": False}),
    ],
)
def test_a_commit_passes_only_if_no_loop_holds_what_it_brings(
    loops, owner, carried, with_its_head, queued, expected, about
):
    commits = [OTHER, loops["complete"].head] if with_its_head else [OTHER]

    found = checks_for_commit(loops[owner], [loops[each] for each in carried], commits, queued)

    assert said(found) == [expected] * 3 and found[0].note.data == about


def test_a_cleared_head_speaks_only_for_the_commits_that_lead_to_it(loops):
    ours = loops["complete"]
    other = ours.model_copy(update={"number": 7, "tip": ours.tip.replace(sha="side")})
    history = {"top": [ours.head, "dropped"], ours.head: ["middle", "side"], "middle": ["first"], "side": ["first"]}

    assert off_head(history, {"first": ours, "middle": ours, ours.head: ours, "side": other}) == set()
    assert off_head(history, {"dropped": ours, ours.head: ours, "side": other}) == {ours.id}
    assert said(checks_for_commit(None, [ours], history, False, {ours.id})) == ["action_required carries"] * 3
    assert said(checks_for_commit(None, [loops["released"]], history, False, {ours.id})) == ["neutral outside"] * 3


def test_a_cleared_part_absorbs_only_its_own_series_commits_above_its_base(loops):
    def part(number, like="held", series="1-9-1", **more):
        return loops[like].model_copy(update={"number": number, "part": series and Part(series=series), **more})

    top, below = part(2, "complete", tip=loops["complete"].tip.replace(merge_base="base")), part(3)
    history = {top.head: ["own", "left", "alien", "plain", "nobodys"], "left": ["base"], "base": ["merged"]}
    others = {"own": top, "alien": part(4, series="1-8-1"), "plain": part(5, series=None), "merged": below}
    others |= {"aside": below}

    def absorbed(head):
        owners = others | {"left": below, "own": head, head.head: head}
        return owners.keys() - without_absorbed(history, owners).keys()

    assert absorbed(top) == {"left"}
    assert absorbed(top.model_copy(update={"part": None})) == set()
    assert absorbed(top.model_copy(update={"proposed": top.approved})) == set()
    assert absorbed(top.model_copy(update={"tip": top.tip.replace(merge_base="")})) == set()
    twin = top.model_copy(update={"number": 6})
    assert "left" not in without_absorbed(history, {"left": below, top.head: top, "aside": twin})


def test_a_loops_own_head_does_not_pass_with_what_another_holds(loops):
    found = checks(loops["complete"], holder=loops["no pull request"])

    assert said(found) == [APPROVED, PASSED, "action_required carries"]
    assert found[-1].note.data == {"number": 1, "queued": False}
    assert hold(loops["released"]) == "released"


def test_a_pull_request_whose_loop_is_lost_does_not_pass():
    assert said(checks_for_lost()) == ["action_required no_pass"] * 3


def test_a_branchs_name_is_free_once_its_loop_is_merged_or_released(loops):
    assert [owns_its_branch(loops[each]) for each in ("held", "merged", "released")] == [True, False, False]
    assert owns_its_branch(loops["held"].model_copy(update={"gone": ["branch"]}))


def test_the_name_of_someones_deleted_branch_is_free(table):
    table.label_a_pull_request({"calc.py": "x = 1\n"})

    assert owns_its_branch(table.loop) and not owns_its_branch(table.loop.model_copy(update={"gone": ["branch"]}))


def test_a_rehearsal_lets_no_commit_go(table):
    table.run()
    rehearsed = table.loop.model_copy(update={"rehearsal": True})

    on_top = [
        checks_for_commit(None, [loop], [loop.head], queued=False)[0].conclusion for loop in (table.loop, rehearsed)
    ]

    assert on_top == ["neutral", "action_required"]


def test_a_check_that_cannot_be_pending_again_asks_for_action():
    [check, *_] = checks_for_lost()
    pending, failed = (check.model_copy(update={"conclusion": each}) for each in (None, "failure"))

    assert (concluded(pending), concluded(failed)) == (check, failed)
