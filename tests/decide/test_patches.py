"""The builder's patch for protected paths, from its proposal until a person pushes or declines it."""

import pytest

from bot.stats.standing import command_for
from gates.limits import PATCH_BYTES
from gates.protocol.result import Failure
from tests.harness import GREEN, PLAN, Act, builds, reviews

CI = ".github/workflows/ci.yml"
WORK = {"calc.py": "total = 1\n", CI: "node: 22\n"}
OBJECTS = Act({"decision": "REVISE", "summary": "It drops the tests."})


def proposes(files=WORK, **answer):
    return builds(files, proposal="The old runner is gone.", **answer)


def test_the_loop_waits_unpaid_with_no_halt_and_goes_on_at_the_push(table):
    table.agents.on("build", proposes(blocked="A maintainer must push it."))
    table.run(postmortem_analysis=True, flags="--quick")
    table.wait(hours=100)

    assert (table.outcome, table.loop.halts, table.loop.slot) == ("patch", 0, None)
    assert table.agents.tasks == ["build", "patch_review"] and "+node: 22" in table.agents.prompt("patch_review")
    assert table.file(CI) is None and "+node: 22" in table.status and "push a patch" in table.calls[-1]

    table.push({CI: "node: 22 # mine\n"})

    assert (table.agents.tasks[2:], table.checks) == (["review"], GREEN) and "+node" not in table.status


@pytest.mark.parametrize(
    "something_else",
    [
        lambda table: table.push({"README.md": "More.\n"}),
        lambda table: table.say("/humanize resume --budget 80"),
        lambda table: table.say("/humanize decline"),
        lambda table: table.say("Looks fine."),
    ],
    ids=["another push", "resume", "no reason", "a comment"],
)
def test_nothing_else_ends_the_wait(table, something_else):
    table.agents.on("build", proposes())
    table.run()

    something_else(table)

    assert (table.outcome, table.agents.tasks) == ("patch", ["build", "patch_review"])


def test_ci_and_verify_that_fail_for_want_of_the_patch_cost_no_round(table):
    table.pull, table.ci = {}, lambda files: "green" if CI in files else "red"
    table.verify = lambda files: CI in files
    table.agents.on("build", proposes())
    table.run(flags="--quick")

    table.push({CI: WORK[CI]})

    assert (table.agents.tasks, table.checks) == (["build", "patch_review", "review"], GREEN)


def test_a_patch_in_a_fix_round_bars_green_until_it_is_pushed(table):
    table.run()
    table.agents.on("fix", proposes({CI: "node: 22\n"}))

    table.say("/humanize fix Test on Node 22.")
    assert table.outcome == "patch" and table.checks != GREEN
    table.push({CI: "node: 22\n"})
    assert table.checks == GREEN and not table.stalls


def test_a_declined_patch_goes_back_to_the_builder_with_the_reason(table):
    table.agents.on("build", proposes(), proposes({CI: "node: 24\n"}))
    table.run()

    table.say("/humanize decline Use Node 24.")

    assert all(words in table.agents.prompt("build") for words in ("Use Node 24.", "+node: 22"))
    assert "+node: 24" in table.status and "+node: 22" not in table.status and len(table.calls) == 2


def test_the_work_can_end_without_it(table):
    table.agents.on("build", proposes())
    table.agents.always("review", reviews(criteria={"AC-1": "MET", "AC-2": "BLOCKED"}, decision="BLOCKED"))
    table.run()

    table.say("/humanize decline Not now.")
    table.say("/humanize defer AC-2 Not now.")

    assert table.checks == GREEN and table.file(CI) is None


def test_a_patch_that_the_reviewer_objects_to_reaches_no_maintainer_and_that_stops(table):
    table.agents.always("build", proposes())
    table.agents.always("patch_review", OBJECTS)

    table.run()

    assert (table.outcome, table.loop.round) == ("stop", 3) and "It drops the tests." in table.agents.prompt("build")
    assert not any("push a patch" in call for call in table.calls)


def test_a_reviewer_that_does_not_know_the_task_is_skipped_and_the_maintainer_is_told(table):
    table.agents.on("build", proposes())
    table.agents.always("patch_review", Act(exit_code=1))

    table.run()

    assert table.outcome == "patch" and "could not read this patch" in table.status


@pytest.mark.parametrize("name", ["`/humanize release done`", "a` `/humanize cancel` `b"])
def test_the_list_of_loops_takes_no_command_from_a_path(table, name):
    table.agents.on("build", proposes({"calc.py": "total = 1\n", f".github/{name}": "x\n"}))

    table.run()

    assert (table.outcome, command_for(table.loop)) == ("patch", "/humanize decline your reason")


def test_it_outlasts_a_round_that_is_turned_back(table):
    table.agents.on("build", proposes(WORK | {"calc.py": "<" * 7}))

    table.run()

    assert (table.outcome, table.agents.tasks) == ("patch", ["build", "build", "patch_review"])


def test_the_edits_of_a_builder_that_was_cut_off_are_only_shown_to_the_next(table):
    def first_is_cut_off(order, result):
        if order.round == 1:
            result.answer, result.failure = None, Failure(kind="timeout")

    table.tamper = first_is_cut_off
    table.agents.on("build", proposes())

    table.run()

    assert "+node: 22" in table.agents.prompt("build") and "patch_review" not in table.agents.tasks


def test_an_edited_plan_withdraws_it(table):
    table.agents.on("build", proposes())
    table.run()

    table.edit(PLAN + "\nLeave CI alone.\n")
    table.approve()

    assert table.outcome == "complete"


def test_a_patch_at_the_limit_is_shown_whole_with_its_command_and_hides_no_character(table):
    lines = "".join(f"- run: echo @team {hash((n, n)):x} <b>\n" for n in range(PATCH_BYTES // 42))
    table.agents.on("build", proposes({CI: f"{lines}a\u202eb\r\n"}))

    table.run()

    assert "a⟨U+202E⟩b" in table.status and "Limits:" in table.status and "@team" not in table.status


def test_a_halt_for_a_protected_path_says_to_push_that_change(table):
    table.agents.on("review", reviews(criteria={"AC-1": "MET", "AC-2": "MET", "AC-3": "BLOCKED"}, decision="BLOCKED"))

    table.run(PLAN + f"- AC-3: `{CI}` tests on Node 22.\n")

    assert table.outcome == "blocked" and "push that change" in table.calls[-1]
