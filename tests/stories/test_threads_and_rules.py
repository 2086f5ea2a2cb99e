"""What a maintainer says in a finding's thread, or decides about a plan, takes effect on GitHub."""

from tests.harness import finding, reviews
from tests.harness.story import PLAN


def test_a_thread_gets_its_answer_and_its_waiver_becomes_a_rule(story):
    story.install(files={"REVIEW.md": "- Money is in cents.\n"}, quick=True)
    story.agents.on("review", reviews(finding(), questions=["Floats too?"]))
    story.run()

    for command in ("ask Can this happen?", "waive Totals are estimates.", "adopt"):
        story.maintainer.reply(story.threads[0], f"/humanize {command}")
        story.wait(seconds=2)

    assert "Money is in cents." in story.agents.prompt("review") and "thread of F-1" in story.agents.prompt("ask")
    assert any("Because." in each["body"] for each in story.repo.review_comments)
    rules = story.repo.git.run("show", f"humanize/adopt-{story.number}-1-f-1:REVIEW.md").splitlines()
    assert rules[0] == "- Money is in cents." and rules[1].endswith("Totals are estimates.")


def test_a_decision_on_a_criterion_is_worked_in(story):
    story.label(f"{PLAN}\n## Pending User Decisions\n\n- DEC-1: Take floats? (AC-1)\n")

    story.say("/humanize answer DEC-1 Yes")
    story.wait(minutes=2)

    assert story.agents.tasks == ["refine"] and "QA ledger" in story.last_reply
    assert "Waiting for approval" in story.status and "written before DEC-1" not in story.status
