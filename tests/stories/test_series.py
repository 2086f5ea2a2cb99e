"""A plan in parts: one approval, a pull request for each part, and merges from the bottom."""

import pytest

import workflows
from tests.harness import GREEN, Act, accepts, builds, reviews
from tests.harness.series import CI, SeriesStory, plan_of, workflow


@pytest.fixture
def series(world):
    return SeriesStory(world)


def state_of(story):
    return story.repo.issues[story.number]["state"]


@pytest.mark.parametrize(
    "merges",
    [
        [("merge", "deleted"), ("squash", "kept"), ("squash", "deleted")],
        [("rebase", "auto"), ("rebase", "deleted"), ("merge", "kept")],
        [("squash", "deleted"), ("queue squash", "auto"), ("queue", "kept")],
    ],
    ids=["merge", "rebase", "queue"],
)
def test_three_parts_go_from_one_approval_to_their_merges_with_no_further_model_call(series, merges):
    series.start(verify="test -f calc.py")
    series.world.hub.settings[series.repo.id].put_ruleset(series.repo, 1, workflows.ruleset(series.world.hub.app.id))
    parts, paid = series.parts, len(series.agents.requests)
    numbers = [part.pull["number"] for part in parts]

    assert series.outcome == "complete", series.status
    assert series.repo.sub_issues == {series.number: [part.number for part in parts]}
    assert [part.checks for part in parts] == [GREEN] * 3
    assert [part.pull["base"]["ref"] for part in parts] == ["main", parts[0].loop.branch, parts[1].loop.branch]
    assert [part.pull["draft"] for part in parts] == [False, True, True]
    assert all(f"| #{part.number} | #{part.pull['number']} | unknown |" in series.status for part in parts)
    assert len(series.calls) == len(series.postmortems) == 1

    for place, (part, how) in enumerate(zip(parts, merges, strict=True), 1):
        assert state_of(series) == "open"
        assert (part.pull["base"]["ref"], part.pull["draft"], part.checks) == ("main", False, GREEN), part.status
        assert series.changed_by(part.pull) == ["calc.py", f"step{place}.py"]
        assert f"Your move: read #{part.pull['number']}, and merge it." in series.status
        series.land(place, *how)
        assert state_of(part) == "closed"
        assert how[1] == "kept" or part.head is None
        series.push({f"other{place}.py": "x = 1\n"}, branch="main")

    assert len(series.agents.requests) == paid and list(series.repo.pulls) == numbers
    assert state_of(series) == "closed" and "Every part is merged." in series.status
    assert series.file("calc.py", "main") == "total = 3\n" and series.file("step1.py", "main")
    assert len(series.postmortems) == 1


def test_a_fix_in_a_lower_part_reaches_those_above_unpaid(series):
    series.start()
    first, _, last = series.parts

    first.say("/humanize fix Count the rounds.")

    assert series.built == ["AC-1", "AC-2", "AC-3", "AC-1"] and series.agents.tasks[6:] == ["fix", "code_review"]
    assert last.file("fix1.py") and series.changed_by(last.pull) == ["calc.py", "step3.py"]
    assert [part.checks for part in series.parts] == [GREEN] * 3 and series.outcome == "complete"


def test_a_fix_below_that_conflicts_costs_the_part_above_one_round(series):
    series.start(2)
    first, second = series.parts
    series.agents.on("fix", builds({"calc.py": "total = 10\n"}), builds(shell="echo 'total = 20' >calc.py; git add -A"))

    first.say("/humanize fix Count in tens.")

    assert series.agents.tasks[4:] == ["fix", "code_review"] * 2
    assert second.file("calc.py") == "total = 20\n" and second.checks == GREEN


def test_a_halt_leaves_the_part_below_ready_and_the_series_goes_on_after_that_is_squashed(series):
    series.agents.on("build", builds({"calc.py": "total = 1\n"}), builds({"calc.py": "total = 2\n"}, blocked="a GPU"))
    series.start(postmortem_analysis=True, flags="")
    first, second, third = series.parts

    assert (series.outcome, first.checks, first.pull["draft"], third.head) == ("blocked", GREEN, False, None)
    assert f"Part 2 has halted, and #{second.number} says why." in series.status
    assert "a GPU" in series.postmortems[0]["body"] and "a GPU" in series.agents.prompt("postmortem")

    series.land(1, "squash", "deleted")
    series.say("/humanize resume --quick")

    assert [part.checks for part in (second, third)] == [GREEN] * 2, series.status
    assert series.changed_by(second.pull) == ["calc.py"] and len(series.postmortems) == 1


def test_each_agent_sees_the_whole_plan_its_own_part_and_an_earlier_proof_that_fails(series):
    proved = [{"id": "AC-1", "status": "MET", "proved_by": 1}]
    series.agents.on("review", Act({"criteria": proved}, shell="humanize-run grep -q 1 calc.py"))
    series.start(2)

    for prompt in (series.agents.prompt("build", 1), series.agents.prompt("review")):
        assert "`step1.py` exists" in prompt and 'part 2, "Step 2", and only its criteria count here: AC-2.' in prompt
    assert all("grep -q 1 calc.py" in series.agents.prompt(task) for task in ("build", "review"))
    assert "The proof of AC-1, from an earlier part, fails on this code." in series.part(2).pull["body"]
    assert series.loop.shown_by("AC-1") == "proved"


def test_an_edit_pauses_only_the_part_that_it_changes_and_one_of_a_sub_issue_changes_nothing(series):
    series.start()
    first, second, third = series.parts
    second.edit(body="## Acceptance Criteria\n- AC-2: Nothing is needed.\n")
    second.say("/humanize approve")

    assert second.checks == GREEN and f"takes its plan from #{series.number}" in series.last_reply

    series.edit(body=plan_of(3).replace("`step2.py` exists", "`step2.py` is short"))

    assert [part.checks["humanize/plan"] for part in series.parts] == ["success", "action_required", "success"]
    assert "no new turn starts in part 2." in series.status and first.checks == third.checks == GREEN

    series.say("/humanize approve")

    assert series.agents.tasks[6:] == ["review"] and "is short" in series.agents.prompt("review")
    assert [part.checks for part in series.parts] == [GREEN] * 3 and series.outcome == "complete"


def test_a_series_and_one_part_are_paused_and_given_notes(series):
    def steer():
        series.maintainer.comment(series.number, "/humanize pause Use tabs.")
        series.maintainer.comment(series.number + 3, "/humanize pause Be brief.")

    series.agents.on("review", accepts(meanwhile=steer))
    series.start()
    _, second, third = series.parts

    assert series.outcome == "resume" and series.built == ["AC-1"]

    series.say("/humanize note Mind the gap.")
    series.say("/humanize resume")

    assert series.outcome == "complete"
    for index, is_its_own in ((1, False), (2, True)):
        prompt = series.agents.prompt("build", index)
        assert "Use tabs." in prompt and "Mind the gap." in prompt and ("Be brief." in prompt) == is_its_own


def test_a_cancelled_part_is_built_afresh_and_the_one_above_loses_its_code(series):
    series.agents.on(
        "build", builds({"old.py": "x = 1\n"}), builds({"top.py": "x = 1\n"}), builds({"new.py": "x = 1\n"})
    )
    series.start(2)
    old, second = series.parts

    old.say("/humanize cancel")

    assert series.outcome == "stop" and "Part 1 (#2) was cancelled." in series.status

    series.say("/humanize resume")
    new = series.part(1)

    assert state_of(old) == "closed" and new.number != old.number and series.agents.tasks[4:] == ["build", "review"]
    assert (second.pull["base"]["ref"], second.checks) == (new.loop.branch, GREEN)
    assert second.file("new.py") and not second.file("old.py")


def test_cancelling_the_series_cancels_what_is_not_merged(series):
    series.agents.on("review", accepts(), reviews(decision="STOP"))
    series.start()
    series.land(1)

    series.say("/humanize cancel")

    assert [part.outcome for part in series.parts] == ["complete", "cancel", "cancel"]
    assert state_of(series) == "open" and all(state_of(part) == "closed" for part in series.parts)


def test_a_part_is_not_green_on_another_base_and_is_put_back(series):
    series.start(2)
    first, second = series.parts

    series.does(series.colleague.retarget, second.pull["number"], "main")

    assert (second.pull["base"]["ref"], second.checks) == (first.loop.branch, GREEN)
    assert len(series.agents.tasks) == 4


def merge_by_mistake(series, place):
    pull = series.part(place).pull["number"]
    series.repo.pulls[pull]["draft"] = False
    series.does(series.maintainer.merge, pull)


def test_a_part_that_is_merged_into_the_one_below_is_reviewed_there_and_lands_with_it(series):
    series.start(2)
    first, second = series.parts

    merge_by_mistake(series, 2)

    assert series.agents.tasks[4:] == ["code_review"] and "that work stays" in series.agents.prompt("code_review")
    assert (first.checks, state_of(series)) == (GREEN, "open"), series.status

    series.land(1, "squash", "deleted")

    assert series.file("step2.py", "main") and state_of(series) == state_of(second) == "closed"


def test_a_part_whose_mistaken_merge_is_undone_does_not_count_as_merged(series):
    series.start(2)
    first = series.part(1)
    before = first.head
    merge_by_mistake(series, 2)
    series.does(series._point, first.loop.branch, before)
    series.land(1)

    assert state_of(series) == "open" and "from where it will not reach `main`" in series.status
    assert any("will not reach" in call for call in series.calls)

    series.say("/humanize resume")
    series.land(2)

    assert series.file("step2.py", "main") and state_of(series) == "closed"


def test_closing_the_sub_issue_of_a_cleared_part_does_not_throw_it_away(series):
    series.start(2)
    second = series.part(2)
    second.edit(state="closed")

    series.land(1, "squash", "deleted")

    assert (second.checks, second.pull["base"]["ref"], len(series.agents.tasks)) == (GREEN, "main", 4), series.status


def test_a_part_that_gets_a_new_one_below_it_is_a_draft_again_until_that_is_merged(series):
    series.agents.on("build", builds({"old.py": "x = 1\n"}), builds({}, blocked="a GPU"))
    series.start(2)
    old = series.part(1)

    series.edit(body=plan_of(2).replace("### Part 1", "### Part 0: First\n- AC-9: `step9.py` exists.\n\n### Part 1"))
    series.say("/humanize approve")

    assert (old.pull["base"]["ref"], old.pull["draft"], old.checks) == (series.part(1).loop.branch, True, GREEN)

    series.land(1)

    assert (old.pull["base"]["ref"], old.pull["draft"], old.checks) == ("main", False, GREEN)


def test_a_maintainers_workflow_changes_in_two_parts_survive_a_squash(series):
    series.install({CI: workflow("make")}, ci_wait_minutes=0)
    series.start(2)
    for part in series.parts:
        part.push({CI: workflow(f"make {part.number}")})
    paid, second = len(series.agents.tasks), series.part(2)

    series.land(1, "squash", "deleted")

    assert second.checks == GREEN and len(series.agents.tasks) == paid, second.status
    assert second.file(CI) == workflow(f"make {second.number}")
