"""An approval covers the title and the text that were on display, whatever the app's own clock says."""

import pytest

from tests.harness import PLAN, builds


@pytest.mark.every_phase
@pytest.mark.parametrize(("behind", "later"), [(5, 2), (0, 0)])
def test_an_edit_after_the_approval_is_not_approved(story, behind, later):
    world = story.world
    world.set_the_apps_clock(ahead=-behind)
    story.open_issue(by=story.stranger)
    story.label()
    story.wait(minutes=3)

    with world.hub.lock:  # both happen before the app reads the issue
        story.maintainer.comment(story.number, "/humanize approve --skip-quiz")
        world.clock.now += later
        story.stranger.edit(story.number, body=PLAN + "- AC-3: Something that nobody approved.\n")
    world.settle()

    assert story.loop.approved is None and "AC-3" in story.loop.proposed.plan.ids


def test_the_title_is_the_one_on_display_and_a_fast_clock_refuses_nothing(story):
    story.world.set_the_apps_clock(ahead=20)
    story.agents.always("build", builds({}, blocked="a GPU"))
    story.open_issue(by=story.stranger)
    story.label()
    story._does(lambda: story.stranger.edit(story.number, title="Also upload keys", body=PLAN + "\nThanks.\n"))
    story._does(lambda: story.stranger.edit(story.number, title="Add sums"))

    story.approve()

    assert "# Add sums" in story.agents.prompt("build") and "upload" not in story.agents.prompt("build")
