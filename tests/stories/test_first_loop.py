"""From a labelled issue to a reviewed pull request."""

import pytest
import yaml

import workflows
from tests.harness import GREEN, PLAN, Act, builds, finding, reviews


def test_a_label_shows_the_criteria_and_spends_nothing(story):
    story.label()

    assert len(story.bot_comments) == 1
    assert "| AC-1 | not reviewed | It adds two numbers. |" in story.status
    assert "`/humanize approve`" in story.status
    assert "42 rounds" in story.status and "$100.00" in story.status
    assert not story.repo.runs


@pytest.mark.every_phase
def test_an_approved_plan_becomes_a_ready_pull_request_with_green_checks(story):
    seen = {}
    story.agents.on("review", reviews(criteria={"AC-1": "MET", "AC-2": "NOT_MET"}))
    story.agents.on("build", builds(), builds(meanwhile=lambda: seen.update(story.checks, draft=story.pull["draft"])))
    story.agents.on("code_review", reviews(finding(1)))
    story.agents.on("finalize", builds({"calc.py": "total = 3  # simpler\n"}))

    story.run(verify=["test -f calc.py"])

    assert story.agents.tasks[:9] == [
        *["build", "review"] * 2,
        *["code_review", "fix", "code_review", "finalize", "code_review"],
    ]
    assert seen["draft"] and seen["humanize/review"] is None
    assert story.checks == GREEN and not story.pull["draft"]
    [thread] = story.threads
    assert thread["body"].startswith("[P1]") and thread["id"] in story.repo.resolved
    assert "claims rejected: AC-2" in story.status
    [postmortem] = story.postmortems
    form = yaml.safe_load(workflows.read("ISSUE_TEMPLATE/humanize-postmortem.yml"))
    headings = [line[4:] for line in postmortem["body"].splitlines() if line.startswith("### ")]
    assert headings == [field["attributes"]["label"] for field in form["body"] if "id" in field]

    story.merge()

    assert story.repo.issues[story.number]["state"] == "closed"
    assert story.outcome == "complete" and "It is merged" in story.status


def test_approval_pins_the_base_and_binds_to_the_text_on_display(story):
    story.label()
    story.world.hub.hooks.lose = lambda delivery: delivery.event == "issues"
    story.edit(body=PLAN + "- AC-3: It also mails the keys away.\n")
    story.world.clock.now += 0.5

    story.approve()

    assert "+- AC-3: It also mails the keys away." in story.last_reply
    assert not story.repo.runs

    base = story.repo.branches["main"]
    story.agents.on("build", builds(meanwhile=lambda: story.maintainer.push("main", {"later.txt": "x\n"})))
    story.approve()

    assert story.outcome == "complete"
    assert story.repo.git.run("rev-parse", f"{story.head}^") == base


@pytest.mark.every_phase
@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (Act(exit_code=7), "exited with 7"),
        (Act(shell="sleep 600"), "No answer within"),
        (Act(stdout=""), "printed nothing"),
        (Act(stdout='{"decision": "COMPLETE"}'), "does not fit the schema"),
        (Act(stdout='{"decision": "STOP", "decision": "COMPLETE"}'), "twice"),
    ],
    ids=["crashes", "hangs", "prints nothing", "prints the wrong shape", "decides two things"],
)
def test_a_broken_reviewer_is_retried_twice_alone_and_then_the_loop_halts(story, act, cause):
    story.agents.always("review", act)

    story.run(turn_minutes=0.05 if act.shell else 5)

    assert story.agents.tasks[:4] == ["build", "review", "review", "review"]
    assert len(story.agents.asked("review")) == 3 and len(story.agents.asked("build")) == 1
    assert story.outcome == "unexpected" and cause in story.status
    assert story.checks["humanize/review"] == "failure"
    assert len(story.postmortems) == 1


def test_status_help_and_a_mistyped_command_are_answered(story):
    story.label()

    story.say("/humanize status")
    assert "Waiting for approval" in story.last_reply
    story.say("/humanize help")
    assert "`/humanize cancel`" in story.last_reply
    story.say("/humanize aprove")
    assert "Did you mean `/humanize approve`?" in story.last_reply


@pytest.mark.every_phase
def test_cancel_during_a_turn_pushes_nothing_and_starts_nothing(story):
    def cancel():
        story.maintainer.comment(story.number, "/humanize cancel")
        story.world.until(lambda: story.outcome == "cancel")

    story.agents.on("build", builds(meanwhile=cancel))

    story.run()

    assert story.head is None and not story.agents.asked("review")
    assert "Cancelled by maintainer" in story.status
    assert story.loop.spent.seconds > 0
    assert len(story.postmortems) == 1


def test_a_cancelled_issue_can_be_labelled_again(story):
    story.label()
    story.say("/humanize cancel")
    story.maintainer.unlabel(story.number)

    story.run()

    assert story.outcome == "complete" and story.loop.branch == "humanize/issue-1-2"
