"""The ledger of findings, played against `decide`."""

import pytest

from bot import templates
from bot.loop.model import effects
from tests.harness import GREEN, accepts, builds, finding, reviews

LONG_FILE = "".join(f"line {number}\n" for number in range(60))


def disputes():
    return builds({}, responses=[{"finding": "F-1", "action": "disputed", "note": "It cannot be negative."}])


def insists(*findings):
    return reviews(*findings, earlier=[{"id": "F-1", "status": "open", "note": "Refunds make it negative."}])


def threads(table):
    return [id for review in table.of(effects.PostReview) for id in review.inline + review.in_body]


def test_eight_findings_make_one_review_and_one_fix_round(table):
    table.agents.on("code_review", reviews(*(finding(1, f"Case {number} is wrong") for number in range(8))))

    table.run()

    assert [len(review.inline) for review in table.of(effects.PostReview)] == [0, 8, 0]
    assert table.agents.asked("fix")[0]["open_findings"] == [f"F-{number}" for number in range(1, 9)]
    assert table.loop.fix_rounds == 1 and table.checks == GREEN


def test_the_builders_word_closes_nothing_and_neither_does_the_reviewers_silence(table):
    table.agents.on("code_review", reviews(finding(1)), reviews(earlier=[]))

    table.run(max_rounds=2)

    assert table.findings == {"F-1": "open"} and table.checks["humanize/review"] == "failure"


def test_lesser_findings_start_no_round_and_are_gathered_in_the_description(table):
    table.agents.on("code_review", reviews(finding(3, "Odd name"), finding(2, "Out of scope", lane="queued")))

    table.run()

    assert table.checks == GREEN and table.loop.fix_rounds == 0
    description = templates.page("pull", loop=table.loop, links={})
    assert "Odd name" in description and "Out of scope" in description


def test_a_queued_finding_reworded_on_a_shifted_line_opens_no_thread_and_no_round(table):
    first = finding(2, "The logger is not thread safe", lane="queued", line=10)
    again = finding(2, "Logger lacks thread safety", line=14)
    table.agents.on("review", reviews(first, criteria={}))
    table.agents.on("code_review", reviews(again))

    table.run()

    assert threads(table) == ["F-1"] and table.loop.fix_rounds == 0 and table.checks == GREEN


def test_a_repeat_that_is_worse_than_before_blocks(table):
    table.agents.on("review", reviews(finding(4), criteria={}))
    table.agents.on("code_review", reviews(finding(0, "It loses money", repeats="f-1")))

    table.run()

    assert threads(table) == ["F-1"] and table.loop.fix_rounds == 1 and table.loop.findings[0].priority == 0


def test_an_open_or_regressed_blocker_keeps_its_thread_and_always_gets_a_round(table):
    other = finding(1, "Division by zero")
    table.agents.on("code_review", reviews(finding(2)), reviews(finding(2)), reviews(other), reviews(finding(2)))

    table.run()

    assert [each["open_findings"] for each in table.agents.asked("fix")] == [["F-1"], ["F-1"], ["F-2"], ["F-1"]]
    assert threads(table) == ["F-1", "F-2"] and table.checks == GREEN


@pytest.mark.parametrize(
    ("priority", "line", "config", "status"),
    [
        (2, 50, {}, "queued"),
        (2, 1, {}, "fixed"),
        (1, 50, {}, "fixed"),
        (8, 50, {"block_at": "P9"}, "fixed"),
        (1, 1, {"block_at": "p0"}, "queued"),
    ],
)
def test_after_the_first_code_review_unchanged_code_blocks_only_at_p0_and_p1(table, priority, line, config, status):
    table.agents.on("build", builds({"calc.py": LONG_FILE}))
    table.agents.on("fix", builds({"calc.py": LONG_FILE.replace("line 0", "mended")}))
    table.agents.on("code_review", reviews(finding(0)), reviews(finding(priority, "An afterthought", line=line)))

    table.run(**config)

    assert table.findings["F-2"] == status and table.checks == GREEN


@pytest.fixture
def disputed_twice(table):
    table.agents.on("code_review", reviews(finding(1)), insists(), insists())
    table.agents.on("fix", disputes(), disputes())
    table.run()
    return table


def test_a_finding_disputed_twice_goes_to_a_person_with_both_sides(disputed_twice):
    table = disputed_twice

    assert (table.outcome, table.findings, table.stalls) == ("ruling", {"F-1": "contested"}, {})
    assert "It cannot be negative." in table.status and "Refunds make it negative." in table.status


def test_a_waived_finding_never_gets_a_round_and_later_reviews_see_why(disputed_twice):
    table = disputed_twice
    table.agents.on("code_review", insists(finding(1)))

    table.say("/humanize waive F-1")
    assert "Say why" in table.last_reply
    table.say("/humanize waive f1 We take no refunds.")

    assert table.checks == GREEN and table.loop.fix_rounds == 2 and threads(table) == ["F-1"]
    assert "We take no refunds." in table.agents.prompt("code_review")


def test_a_finding_ruled_to_be_fixed_cannot_be_disputed_or_withdrawn_away(disputed_twice):
    table = disputed_twice
    table.agents.on("fix", disputes())
    table.agents.on("code_review", reviews(earlier=[{"id": "F-1", "status": "withdrawn"}]))

    table.say("/humanize fix F-1")

    assert table.stalls == {4: "unchanged"} and table.findings == {"F-1": "fixed"} and table.loop.fix_rounds == 4
    assert "ruled that it must be fixed" in table.agents.prompt("fix")


def test_a_reviewer_who_is_persuaded_withdraws_and_no_person_is_asked(table):
    table.agents.on("code_review", reviews(finding(1)), reviews(earlier=[{"id": "F-1", "status": "withdrawn"}]))
    table.agents.on("fix", disputes())

    table.run()

    assert table.findings == {"F-1": "withdrawn"} and table.checks == GREEN


def test_a_tree_that_goes_a_b_a_shows_both_findings_and_the_ruling_reaches_later_reviews(table):
    wants_float, wants_int = finding(1, "Use a float"), finding(1, "Go back to an integer")
    table.agents.on("build", builds({"calc.py": "int\n"}))
    table.agents.on("fix", *(builds({"calc.py": text}) for text in ("float\n", "int\n", "float\n")))
    table.agents.on("code_review", reviews(wants_float), reviews(wants_int), reviews(wants_float), reviews(wants_int))
    table.run()
    assert table.outcome == "ruling" and "Use a float" in table.status and "Go back to an integer" in table.status

    table.say("/humanize fix F-1 Cents matter.")

    assert table.checks == GREEN and table.findings == {"F-1": "fixed", "F-2": "waived"}
    assert "Cents matter." in table.agents.prompt("code_review")


@pytest.mark.parametrize(
    "later",
    [
        [reviews(finding(1, "Undo that", reverses="F-1"))],
        [reviews(finding(1, "Other"), earlier=[{"id": "F-1", "status": "withdrawn"}]), reviews(finding(1))],
    ],
    ids=["says so", "raises what it withdrew"],
)
def test_a_reviewer_that_reverses_itself_goes_to_a_person(table, later):
    table.agents.on("code_review", reviews(finding(1)), *later)

    table.run()

    assert table.outcome == "ruling" and len(table.loop.contested) == 1


def test_different_findings_that_keep_hitting_one_hunk_are_stalls(table):
    table.agents.always("code_review", lambda request: reviews(finding(1, f"Objection {request['round']}")))

    table.run(max_review_rounds=20)

    assert (table.outcome, table.stalls[4], table.loop.round) == ("stop", "churn", 6)


def test_a_queued_finding_can_be_ordered_fixed_after_completion(table):
    table.agents.on("code_review", reviews(finding(5)))
    table.run()

    table.say("/humanize fix F-1")

    assert table.agents.tasks[-2:] == ["fix", "code_review"]
    assert table.findings == {"F-1": "fixed"} and table.checks == GREEN


def test_a_builder_that_keeps_no_list_closes_no_finding(table):
    table.agents.on("review", reviews(finding(1)), accepts(earlier=[]))
    table.agents.on("build", builds(), builds(responses=[], claims=[]))

    table.run(max_rounds=2)

    assert (table.outcome, table.findings) == ("maxiter", {"F-1": "open"})


@pytest.mark.parametrize(
    ("path", "kept", "status"),
    [
        ("./calc.py", "calc.py", "fixed"),
        (" src/..//calc.py ", "calc.py", "fixed"),
        ("/home/runner/work/calc.py", "/home/runner/work/calc.py", "fixed"),
        ("../project/calc.py", "../project/calc.py", "fixed"),
        ("", None, "fixed"),
        (".", None, "fixed"),
        ("./README.md", "README.md", "queued"),
    ],
)
def test_only_a_path_in_the_repository_can_count_as_unchanged_code(table, path, kept, status):
    table.agents.on("code_review", reviews(finding(1)), reviews(finding(2, "The fix leaks a handle", path=path)))

    table.run()

    assert (table.loop.finding("F-2").path, table.findings["F-2"]) == (kept, status)
