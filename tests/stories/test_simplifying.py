"""The simplifying pass, as a real job measures it."""

import pytest

from tests.harness import GREEN, builds, finding, reviews

LONG_FILE = "".join(f"line_{number} = 1\n" for number in range(1, 101))


def simplify(loop, *later):
    loop.agents.on("build", builds({"calc.py": LONG_FILE}))
    loop.agents.on("finalize", builds({"calc.py": LONG_FILE.replace("line_10 = 1\n", "")}))
    loop.agents.on("code_review", reviews(), *later)
    loop.run()


@pytest.mark.every_phase
def test_a_job_measures_the_lines_that_the_pass_changed(story):
    simplify(story, reviews(finding(0, "Lost a line", line=10), finding(0, "Shell injection", line=80)))

    assert [each["open_findings"] for each in story.agents.asked("fix")] == [["F-2"]] and story.checks == GREEN
