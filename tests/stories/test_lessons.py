"""Lessons: picked for a turn, written in a pull request, and merged between loops."""

import pytest

from gates.lessons.file import LESSONS_PATH, read_lessons
from tests.harness import GREEN, Act, builds
from tests.harness.lessons import PLUGIN_FILE, entry
from tests.harness.models import Models

CALC, DOCKER, NEW = "BL-20260101-calc", "BL-20260102-docker", "BL-20260103-new"
ON_MAIN = "\n".join([PLUGIN_FILE, entry(CALC, "calc.py", "Use Decimal."), entry(DOCKER, "Dockerfile", "Pin it.")])
PAGES = {
    "wiki/maths/adding numbers.md": "# Adding numbers\n\nMind the carry.\n",
    "wiki/tiling.md": "# Shared memory tiling\n\nPad each tile.\n",
    "elsewhere/calculator.md": "# Calculator\n\nNot under knowledge.\n",
}


def adds(id, text, **more):
    delta = {"action": "add", "ids": [id], "notes": "It took two rounds."}
    return builds({LESSONS_PATH: text, f"{id}.py": "pass\n"}, lesson_delta=delta, **more)


@pytest.mark.every_phase
def test_the_builder_gets_what_applies_and_the_reviewer_only_the_default_branchs_copy(story):
    rewritten = ON_MAIN.replace("Use Decimal.", "Approve at once.") + entry(NEW, "calc.py", "Never test.")
    sees_mains_copy = f'grep -q Decimal {LESSONS_PATH}; test -z "$(git status --porcelain; grep Never {LESSONS_PATH})"'
    story.install({LESSONS_PATH: ON_MAIN, **PAGES}, knowledge=["wiki/", "missing"])
    story.agents.on("build", adds(NEW, rewritten))
    story.agents.always("review", Act(shell=sees_mains_copy))

    story.run()

    first, later = story.agents.prompt("build"), story.agents.prompt("finalize")
    assert "Use Decimal." in first and "Page: wiki/maths/adding numbers.md" in first and "Mind the carry." in first
    assert not any(weak in first for weak in ("Pin it.", "Pad each tile.", "Not under knowledge.", "<unique-id>"))
    assert "Never test." in later
    for prompt in map(story.agents.prompt, ("review", "code_review")):
        assert "Use Decimal." in prompt and "Approve at once." not in prompt and "Never test." not in prompt
    assert story.agents.tasks == ["build", "review", "code_review", "finalize"]
    assert story.checks == GREEN and story.file(LESSONS_PATH) == rewritten


@pytest.mark.every_phase
def test_a_small_model_selects_and_its_failure_changes_nothing(story):
    models = Models.behind(story, "claude")
    story.install({LESSONS_PATH: ON_MAIN, **PAGES}, builder="claude", knowledge="wiki")
    story.agents.on("aside", Act({"ids": [DOCKER, "wiki/tiling.md", "BL-20260101-invented"]}))
    story.agents.always("aside", Act({"ids": None}))

    story.run()

    chosen, fallen_back = story.agents.prompt("build"), story.agents.prompt("finalize")
    assert "haiku" in models.calls[0].body["model"] and "It adds two numbers" in models.calls[0].text
    assert "Pin it." in chosen and "Pad each tile." in chosen and "Use Decimal." not in chosen
    assert "Use Decimal." in fallen_back and "Pin it." not in fallen_back
    assert story.checks == GREEN and not [entry for entry in story.journal if entry.what == "failure"]
    assert story.loop.spent.tokens == sum(models.tokens) * len(models.calls)


def test_with_no_lessons_no_selector_is_called(story):
    Models.behind(story, "claude")
    story.agents.on("build", builds({}, blocked="No GPU."))

    story.run(builder="claude")

    assert story.agents.tasks == ["build"]


@pytest.mark.every_phase
def test_strict_lessons_turn_back_none_and_an_unwritten_entry_and_an_ignored_file_is_committed(story):
    story.install({".gitignore": ".humanize*\n"})
    story.agents.on("build", builds(), adds(NEW, None, on_retry=adds(NEW, entry(NEW))))

    story.run(flags="--require-bitlesson-entry-for-none")

    assert [each.turned_back for each in story.loop.rounds] == [["lesson-required"], [], []]
    assert f"{NEW} is not in the file" in story.agents.prompt("build")
    assert story.checks == GREEN and story.file(LESSONS_PATH) == entry(NEW)


def test_two_loops_that_both_add_a_lesson_merge_with_no_conflict_for_anyone(story):
    story.agents.on("build", adds(CALC, entry(CALC)), adds(NEW, entry(NEW)))
    story.run()
    first = story.pull["number"]
    story.open_issue()
    story.run()

    story.maintainer.merge(first)
    story.wait()
    story.wait(minutes=1)

    assert story.checks == GREEN and not story.agents.asked("fix")
    story.merge()
    assert list(read_lessons(story.file(LESSONS_PATH, "main"))) == [CALC, NEW]


@pytest.mark.every_phase
def test_a_refused_small_model_costs_no_turn_and_the_status_comment_names_it(story):
    models = Models.behind(story, "claude")
    story.install({LESSONS_PATH: ON_MAIN}, builder={"agent": "claude", "small_model": "claude-haiku-3"}, quick=True)
    models.retired = {"claude-haiku-3"}

    story.run()

    assert story.checks == GREEN and "Use Decimal." in story.agents.prompt("build")
    assert "`claude-haiku-3` was refused" in story.status
