"""Matching a finding with an earlier one never hides a blocker."""

import pytest

from tests.harness import GREEN, builds, finding, reviews

LONG_FILE = "".join(f"line {number}\n" for number in range(1, 501))
TITLE = "Input is not validated"


def waive_then(table, *later):
    table.agents.on("build", builds({"calc.py": LONG_FILE}))
    first = reviews(finding(2, TITLE, line=10), meanwhile=lambda: table.say("/humanize pause"))
    table.agents.on("code_review", first, *later)
    table.run()
    table.say("/humanize waive F-1 Only a debug flag.")
    table.say("/humanize resume")


def test_a_waiver_does_not_cover_the_same_title_far_away(table):
    waive_then(table, reviews(finding(0, TITLE, line=400)))

    assert table.findings == {"F-1": "waived", "F-2": "fixed"} and table.loop.fix_rounds == 1


@pytest.mark.parametrize(("command", "status"), [("waive F-1 Still fine.", "waived"), ("fix F-1", "fixed")])
def test_a_waived_finding_that_proves_worse_goes_back_to_a_person_once(table, command, status):
    worse = reviews(finding(0, TITLE, line=12, body="It reaches a shell."))
    waive_then(table, worse, worse)
    assert (table.outcome, table.loop.fix_rounds) == ("ruling", 0) and "It reaches a shell." in table.status

    table.say(f"/humanize {command}")

    assert table.findings == {"F-1": status} and table.checks == GREEN


@pytest.mark.parametrize(
    ("again", "fix_rounds"),
    [
        (finding(2, "parse_config leaks the file handle", line=20), 2),
        (finding(2, "parse_config leaks the file handle", line=20, repeats="F-2"), 2),
        (finding(2, "parse_config could cache the file", line=20, lane="queued"), 1),
        (finding(2, "parse_config could cache the file", line=5), 1),
    ],
    ids=["similar", "pointed", "still outside the plan", "unchanged line"],
)
def test_a_queued_finding_blocks_once_it_is_raised_as_a_blocker_on_a_changed_line(table, again, fix_rounds):
    queued = finding(2, "parse_config could cache the file", line=5, lane="queued")
    table.agents.on("build", builds({"calc.py": LONG_FILE}))
    table.agents.on("fix", builds({"calc.py": LONG_FILE.replace("line 20\n", "mended\n")}))
    table.agents.on("code_review", reviews(finding(1, line=20), queued), reviews(again))

    table.run()

    assert (table.loop.fix_rounds, len(table.findings), table.checks) == (fix_rounds, 2, GREEN)
    assert fix_rounds == 1 or again["title"] in table.agents.prompt("fix")
