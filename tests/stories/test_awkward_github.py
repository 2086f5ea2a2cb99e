"""Where GitHub is late, refuses, or says less than one would hope."""

from tests.harness import GREEN, builds


def test_new_tokens_and_stale_reads_cost_no_turn(story, world):
    world.sandbox.lag.new_token = [404, 403]

    story.run()

    assert world.sandbox.lag.done["stale reads"] and world.sandbox.lag.done["new tokens refused"] >= 4
    assert story.checks == GREEN and story.agents.tasks == ["build", "review", "code_review", "finalize"]
    assert "foreign_push" not in [entry.what for entry in story.journal]


def test_a_workflow_edited_during_the_first_round_costs_no_second_build(story):
    story.install()
    edit = {".github/workflows/humanize.yml": story.world.local.workflow + "# a toolchain\n"}
    story.agents.on("build", builds(meanwhile=lambda: story.maintainer.push("main", edit)))

    story.run()

    assert story.checks == GREEN and story.agents.tasks.count("build") == 1
    assert story.file(".github/workflows/humanize.yml").endswith("# a toolchain\n")


def test_a_loop_that_waited_for_a_mended_workflow_goes_on_from_the_bases_tip(story):
    story.agents.on("build", builds({}, blocked="a compiler"))
    story.run()
    story.push({".github/workflows/humanize.yml": story.world.local.workflow + "# a compiler\n"}, branch="main")

    story.say("/humanize resume")

    assert story.checks == GREEN
    assert "replay" not in [entry.data["task"] for entry in story.journal if entry.what == "dispatch"]
