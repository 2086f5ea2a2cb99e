"""What the loop does with the commands that a reviewer cites."""

import pytest

from bot import templates
from tests.harness import GREEN, PLAN, accepts, builds, finding, reviews

ADDS, MENDED = "grep -q add calc.py", "grep -q mended calc.py"


def citing(*numbers):
    ruled = [{"id": f"AC-{index}", "status": "MET", "proved_by": number} for index, number in enumerate(numbers, 1)]
    act = accepts()
    act.answer["criteria"] = ruled
    return act


def writes(text, **answer):
    return builds({"calc.py": text}, **answer)


def pull_request(table):
    return templates.page("pull", loop=table.loop, links={})


@pytest.fixture(autouse=True)
def commands(table):
    table.commands = {
        ADDS: lambda files: "add" in files.get("calc.py", "") and "broken" not in files,
        MENDED: lambda files: "mended" in files.get("calc.py", ""),
        "true": lambda files: True,
    }
    table.agents.on("build", writes("add"))


@pytest.mark.parametrize(("number", "shown"), [(1, "proved"), (3, "kept"), (None, "read"), (99, "read")])
def test_a_criterion_is_shown_as_what_its_command_showed(table, number, shown):
    table.agents.on("review", citing(number, None))

    table.run()  # the code review cites nothing, and the proof stands

    assert table.checks == GREEN and [table.loop.shown_by(id) for id in ("AC-1", "AC-2")] == [shown, "read"]
    for text in (pull_request(table), table.check_text("review")):
        assert (f"```sh\n{ADDS}\n```" in text) == (shown == "proved") and "Only read" in text


def test_a_criterion_whose_proof_fails_in_a_clean_copy_is_not_met(table):
    table.agents.on("review", citing(1, 2))

    table.run(max_rounds=2)

    assert table.agents.tasks[:3] == ["build", "review", "build"] and MENDED in table.agents.prompt("build")
    assert table.loop.rounds[0].criteria == {"AC-1": "MET", "AC-2": "NOT_MET"}


def test_a_passing_proof_meets_no_criterion_and_a_passing_probe_closes_no_finding(table):
    table.agents.on("review", citing(1, 1))
    table.agents.on("code_review", reviews(finding(reproduced_by=2)))
    table.agents.always("code_review", reviews(criteria={"AC-1": "NOT_MET", "AC-2": "MET"}, earlier=[]))
    table.agents.always("fix", writes("add mended"))

    table.run(max_review_rounds=1)

    assert (table.loop.unmet, table.findings, table.loop.shown_by("AC-1")) == (["AC-1"], {"F-1": "open"}, None)


def test_three_tries_at_one_finding_cost_two_reviews(table):
    table.agents.on("review", reviews(finding(reproduced_by=2)))
    table.agents.on("build", writes("add 1"), writes("add 2"), writes("add mended"))

    table.run(flags="--quick")

    assert table.agents.tasks == ["build", "review", "build", "build", "build", "review"] and table.checks == GREEN
    assert "its probe still fails" in table.agents.prompt("build")
    assert "Its probe failed before, and passes now" in pull_request(table) and MENDED in pull_request(table)


def test_a_probe_that_never_passes_goes_to_the_reviewer_after_two_rounds_and_is_shown_as_failing(table):
    table.agents.on("review", reviews(finding(reproduced_by=2)))
    table.agents.on("build", writes("add 1"), writes("add 2"), writes("add 3"))

    table.run(flags="--quick")

    assert table.agents.tasks == ["build", "review", "build", "build", "build", "review"]
    assert "Its probe still fails" in table.check_text("review")


def test_a_dispute_goes_to_the_reviewer_at_once(table):
    table.agents.on("review", reviews(finding(reproduced_by=2)))
    table.agents.on("build", writes("add 1", responses=[{"finding": "F-1", "action": "disputed", "note": "No."}]))

    table.run(flags="--quick")

    assert table.agents.tasks == ["build", "review", "build", "review"]


def test_a_run_that_passes_is_no_probe(table):
    table.agents.on("review", reviews(finding(reproduced_by=3)))

    table.run(flags="--quick")

    assert (table.loop.finding("F-1").seen_in, table.loop.evidence.replays) == ("true", {})


@pytest.mark.parametrize("by_a_person", [False, True])
@pytest.mark.parametrize(("file", "reviews_after"), [("other", 0), ("broken", 1)])
def test_a_clean_merge_that_breaks_a_proof_is_reviewed(table, by_a_person, file, reviews_after):
    table.pull, table.must_be_current = {}, not by_a_person
    table.agents.on("review", citing(1, None))
    table.run(flags="--quick")

    table.push_to_base({file: ""})
    if by_a_person:
        table.update_branch()

    assert table.agents.tasks.count("code_review") == reviews_after
    assert table.loop.shown_by("AC-1") == ("read" if reviews_after else "proved")


def test_an_edited_plan_drops_the_proofs(table):
    table.agents.on("review", citing(1, None))
    table.run(flags="--quick")

    table.edit(PLAN.replace("adds two", "adds three"))
    table.approve("--quick")

    assert table.loop.shown_by("AC-1") == "read"


def test_verify_runs_once_on_a_tree_unless_its_commands_change(table):
    table.agents.on("code_review", reviews(decision="BLOCKED"))
    table.run()
    assert (table.agents.tasks, table.verify_runs) == (["build", "review", "code_review"], 1)

    table.config["verify"] = ["make more"]
    table.say("/humanize resume")

    assert table.verify_runs == 2
