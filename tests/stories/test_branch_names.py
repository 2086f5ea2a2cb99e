"""Any name that git allows works, and a branch that cannot be made costs nothing."""

import pytest


@pytest.mark.every_phase
def test_a_pull_request_from_a_branch_with_an_odd_name_is_reviewed(story):
    name = 'fix/#12-100%25+é&x="y"'
    story.install()
    story.push({"calc.py": "x = 1\n"}, branch=name)
    story.number = story.maintainer.open_pull(name, "Mend the total")

    story.label()

    assert story.agents.tasks == ["code_review"] and story.outcome == "complete"


@pytest.mark.parametrize("other", ["humanize", "humanize/issue-1/notes"])
def test_a_branch_in_the_way_of_ours_is_named_before_anyone_is_paid(story, other):
    story.install()
    story.push({"notes.txt": "x\n"}, branch=other)

    story.run()

    assert story.agents.tasks == [] and f"there is one named `{other}`" in story.last_reply
