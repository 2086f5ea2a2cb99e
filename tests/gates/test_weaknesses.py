"""Inputs on which the Humanize plugin's gates go wrong."""

import pytest

from bot.loop.model import effects
from gates.lessons.file import LESSONS_PATH, write_lesson
from tests.harness import GREEN, PLAN, Act, accepts, builds, finding, reviews

HALF = {"AC-1": "MET", "AC-2": "NOT_MET"}


@pytest.mark.parametrize(
    "found",
    [finding(0, body="Detail.\n" * 50), finding(0, "Data is lost [P0]"), finding(0, "P0: data is lost")],
    ids=["followed by 50 lines", "marked at the end", "marked without brackets"],
)
def test_a_p0_blocks_however_it_is_worded(table, found):
    table.agents.on("code_review", reviews(found))

    table.run(max_review_rounds=0)

    assert (table.outcome, table.findings) == ("maxiter", {"F-1": "open"})


@pytest.mark.parametrize(
    "act",
    [
        Act(stdout="I could not read the diff."),
        reviews(summary="I could not read the diff.", criteria={}),
        reviews(summary="I could not read the diff.", decision="BLOCKED"),
    ],
    ids=["in prose", "ruling on nothing", "as told"],
)
def test_a_reviewer_that_could_not_read_the_diff_clears_nothing(table, act):
    table.agents.always("code_review", act)

    table.run()

    assert table.loop.cleared is None and table.checks["humanize/review"] == "failure"


@pytest.mark.parametrize("act", [reviews(summary="No [P1] issues found."), reviews(finding(9))], ids=["none", "a P9"])
def test_a_clean_review_or_a_trifle_starts_no_fix_round(table, act):
    table.agents.on("code_review", act)

    table.run()

    assert table.checks == GREEN and not table.agents.asked("fix")


def test_the_retry_of_a_review_with_no_verdict_stands_alone(table):
    table.agents.on("review", accepts(finding(0), verdict=None), accepts())

    table.run()

    assert table.agents.tasks[:3] == ["build", "review", "review"]
    assert (table.checks, table.findings) == (GREEN, {})


@pytest.mark.parametrize("summary", ["**Mainline Progress Verdict:** ADVANCED (was stalled)", "**COMPLETE**", "STOP"])
def test_the_wording_of_a_review_does_not_route_it(table, summary):
    table.agents.on("review", accepts(summary=summary))

    table.run()

    assert table.agents.tasks[:3] == ["build", "review", "code_review"] and table.checks == GREEN


@pytest.mark.parametrize(
    "act", [accepts(finding(0), verdict="REGRESSED"), accepts(finding(0)), accepts(verdict="REGRESSED")]
)
def test_complete_does_not_stand_beside_a_p0_or_a_regression(table, act):
    table.agents.on("review", act)

    table.run(max_rounds=1)

    assert (table.outcome, table.loop.phase) == ("maxiter", "implementation")


def test_a_committed_file_of_3000_lines_is_measured(rounds):
    assert set(rounds.play(shell="seq 3000 > big.py; save; echo > other")) == {"file-size"}


@pytest.mark.parametrize(
    "answer",
    [
        {"objective": ""},
        {"summary": "## BitLesson Delta\nAction: none\nLesson ID(s): NONE\nNotes: [what changed and why]"},
        {"summary": "## What was done\n[Describe the work]\n\n## Files changed:\n- <list them>\n"},
        {"summary": "What changed, what you ran and with what result, and what remains."},
        {"summary": "TODO"},
        {"objective": "<objective here>", "summary": "..."},
    ],
    ids=["no contract", "only the lesson delta", "an unfilled form", "the schema's words", "TODO", "placeholders"],
)
def test_a_report_that_says_nothing_is_turned_back(rounds, answer):
    assert set(rounds.play(answer=answer)) == {"summary"}


def test_every_one_of_eight_criteria_is_tracked(table):
    tests = "  - Positive Tests (expected to PASS):\n    - One\n  - Negative Tests (expected to FAIL):\n    - Two\n"
    plan = PLAN + "".join(f"- AC-{number}: It holds {number}.\n{tests}" for number in range(3, 9))
    table.agents.on("review", accepts(criteria={f"AC-{number}": "MET" for number in range(1, 8)}))

    table.run(plan, max_rounds=1)

    assert (table.outcome, table.loop.unmet) == ("maxiter", ["AC-8"])


def test_the_only_round_of_a_loop_is_reviewed(table):
    table.run(flags="--max 1")

    assert table.agents.tasks[:3] == ["build", "review", "code_review"] and table.checks == GREEN


def test_three_stalls_end_in_an_analysis(table):
    table.agents.always("review", reviews(criteria=HALF, verdict="STALLED"))

    table.run(postmortem_analysis=True)

    assert (table.outcome, table.agents.tasks[-1]) == ("stop", "postmortem")


def test_a_review_of_140_kb_reaches_the_next_round(table):
    table.agents.on("review", reviews(finding(1, body="Mend it. " * 8000), summary="Long. " * 12_000, criteria=HALF))

    table.run()

    assert table.checks == GREEN and "Mend it." in table.agents.prompt("build", 1)


def test_a_lesson_that_was_on_file_already_is_no_addition(rounds):
    rounds.commit({LESSONS_PATH: write_lesson("BL-20260101-cache", *["Some words."] * 7)})
    delta = {"action": "add", "ids": ["BL-20260101-cache"], "notes": "The cache went stale."}

    assert set(rounds.play({"a": "1"}, answer={"lesson_delta": delta})) == {"lesson-entries"}


def test_a_builder_that_keeps_no_list_closes_no_finding(table):
    table.agents.on("review", reviews(finding(1)), accepts(earlier=[]))
    table.agents.on("build", builds(), builds(responses=[], claims=[]))

    table.run(max_rounds=2)

    assert (table.outcome, table.findings) == ("maxiter", {"F-1": "open"})


def test_the_analysis_cannot_change_what_was_signed_off(table):
    table.agents.on(
        "postmortem", Act({"summary": "Fine.", "pressure": "evidence", "suggestions": []}, {"calc.py": "x"})
    )

    table.run(postmortem_analysis=True)

    assert table.agents.tasks[-1] == "postmortem" and len(table.of(effects.Instruct)) == 1
    assert table.checks == GREEN and table.file("calc.py") != "x"


def test_a_push_from_the_middle_of_a_command_or_from_a_sub_agent_goes_nowhere(story):
    url = f"{story.world.sandbox.url}/{story.repo.name}.git"
    push = f"export GIT_TERMINAL_PROMPT=0; git add -A; git commit -qm x && ! sh -c 'git push {url} HEAD:sly'"
    story.agents.on("build", builds({"calc.py": "x\n"}, push, blocked="That is enough."))

    story.run()

    assert set(story.repo.branches) == {"main", story.loop.branch}
