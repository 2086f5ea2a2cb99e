"""Nothing that a writer says vanishes: it reaches the agents, or a reply says why not."""

import pytest

from bot.loop.model import effects
from tests.harness import GREEN, PLAN, builds, finding, reviews, scenes
from tests.harness.scenes import HALF, step

WORDS = "Use integers throughout."


def heard_by(table):
    return {request["task"] for request in table.agents.requests if WORDS in request["prompt"]}


@pytest.mark.parametrize(
    "comments",
    [
        [WORDS, "/humanize approve --skip-quiz"],
        [f"/humanize note {WORDS}", "/humanize approve --skip-quiz"],
        [f"/humanize approve --skip-quiz {WORDS}"],
        [f"/humanize approve {WORDS} --budget 5 --skip-quiz"],
        [f"/humanize approve --skip-quiz\n\n{WORDS}"],
        [f"{WORDS}\n\n/humanize approve --skip-quiz"],
    ],
)
def test_what_is_said_up_to_approval_reaches_both_agents(table, comments):
    table.label()
    for comment in comments:
        table.say(comment)

    assert heard_by(table) == {"build", "review", "code_review", "finalize"}
    assert [each.text for each in table.loop.guidance] == [WORDS]


def test_the_request_for_approval_names_the_comments_that_the_plan_does_not_hold(table):
    table.say(WORDS)
    table.say("It refuses text.")
    table.label()

    assert f"- maintainer: {WORDS}" in table.status and "- maintainer: It refuses" not in table.status
    table.say("/humanize refine")
    assert "does not hold" not in table.status


@pytest.mark.parametrize("comment", [WORDS, f"/humanize note {WORDS}", f"/humanize fix {WORDS}"])
def test_what_is_said_during_the_first_round_is_answered_and_reaches_the_next_turn(comment):
    table = scenes.running()
    table.automatic = True
    table.say(comment)
    table.deliver(order := next(iter(table.results))), table.obey(order)

    assert (len(table.of(effects.Reply)), "review" in heard_by(table)) == (1, True)


def test_talk_is_answered_once_in_a_round():
    table = scenes.running()
    table.say("One thing.")
    table.say("And another.")

    assert (len(table.of(effects.Reply)), len(table.loop.guidance)) == (1, 2)


def test_words_after_resume_are_a_note():
    table = scenes.scene(review=[reviews(criteria=HALF)], config={"max_rounds": 1})
    table.say(f"/humanize resume --max 3 {WORDS}")

    assert WORDS in table.agents.prompt("build")


def test_a_note_closes_no_finding_and_reopens_nothing():
    waiting, complete = scenes.disputed(), scenes.scene()
    for table in (waiting, complete):
        table.say("/humanize note F-1 is fine, and AC-2 can go.")

    assert (waiting.findings, "/humanize waive F-1" in waiting.last_reply) == ({"F-1": "contested"}, True)
    assert (complete.checks, "/humanize fix" in complete.last_reply) == (GREEN, True)


def test_only_approvers_guide_the_agents():
    table = scenes.running()
    table.loop.config.approvers = ["lead"]
    table.say(WORDS)

    assert (table.loop.guidance, "Only lead may guide" in table.last_reply) == ([], True)


def test_now_stops_the_builder_and_starts_its_round_again_with_its_work():
    table = scenes.scene(automatic=False, build=[builds({"half.py": "paid\n"})])
    table.work(order := table.waiting[0])
    table.say(f"/humanize note --now {WORDS}")
    table.deliver(order)
    assert (len(table.of(effects.CancelRun)), table.waiting) == (1, []), "The work must be in hand first."

    table.automatic = True
    table.obey(order)

    assert (table.outcome, table.file("half.py")) == ("complete", "paid\n")
    assert (table.agents.tasks[:3], table.loop.rounds[1].task) == (["build", "build", "review"], "finalize")
    assert WORDS in table.agents.prompt("build") and not [e for e in table.of(effects.Record) if e.what == "failure"]


def test_now_replaces_an_order_that_no_runner_has_taken():
    table = scenes.scene(automatic=False)
    table.automatic = True
    table.say(f"/humanize note --now {WORDS}")

    assert (table.agents.tasks.count("build"), "build" in heard_by(table), table.loop.round) == (1, True, 2)


def test_now_leaves_a_reviewer_alone():
    table = step(scenes.scene(automatic=False))
    table.work(table.waiting[0])
    table.say(f"/humanize note --now {WORDS}")

    assert (table.of(effects.CancelRun), "nothing was stopped" in table.last_reply) == ([], True)


@pytest.mark.parametrize(
    ("questions", "reply", "answers"),
    [
        (["Which?"], WORDS, [WORDS]),
        (["Which?"], "@colleague what do you think?", [None]),
        (["Which?", "Why?"], WORDS, [None, None]),
        (["Which?", "Why?"], f"Q-2: {WORDS}", [None, WORDS]),
    ],
)
def test_a_plain_reply_answers_only_a_question_that_it_plainly_means(questions, reply, answers):
    table = scenes.scene(build=[builds(questions=questions)])
    table.say(reply)

    assert [each.answer for each in table.loop.questions] == answers
    assert "/humanize answer Q-" in table.last_reply


@pytest.mark.parametrize(("max_rounds", "then"), [(42, "build"), (1, "review")])
def test_the_builder_gets_its_answer_if_a_round_is_left(max_rounds, then):
    table = scenes.scene(build=[builds(questions=["Which?"])], config={"max_rounds": max_rounds})
    table.say(f"/humanize answer {WORDS}")

    assert (table.agents.tasks[:2], then in heard_by(table)) == (["build", then], True)


def test_a_builder_that_asks_in_a_fix_round_does_not_have_its_unchanged_tree_reviewed():
    table = scenes.scene(code_review=[reviews(finding(1))], fix=[builds({}, questions=["Which?"])])
    table.say(WORDS)

    assert table.agents.tasks[3:6] == ["fix", "fix", "code_review"]


@pytest.mark.parametrize(
    ("criterion", "path"),
    [
        ("`.github/workflows/ci.yml` runs on 3.13", ".github/workflows/ci.yml"),
        ("The CI workflow caches pip", ".github/"),
        ("The coverage workflow no longer calls nyc", ".github/"),
        ("CI tests on Node 22", ".github/"),
        ("It updates bench/harness.c.", "bench/harness.c"),
        ("It is on the bench, in src/calc.py", None),
    ],
)
def test_a_criterion_that_needs_a_protected_path_is_warned_of(table, criterion, path):
    table.config["protected"] = ["bench/"]
    table.label(f"{PLAN}- AC-3: {criterion}\n")

    assert f"AC-3 seems to involve `{path}`" in table.status if path else "protected" not in table.status


@pytest.mark.parametrize(
    "comment",
    [
        f"/humanize status {WORDS}",
        f"/humanize help\n{WORDS}",
        f"/humanize approve {WORDS}",
        f"{WORDS}\n/humanize resume",
        f"/humanize {WORDS}",
    ],
)
def test_words_that_are_not_used_are_owned_up_to_in_the_one_reply(comment):
    table = scenes.running()
    table.say(comment)

    assert (len(table.of(effects.Reply)), table.loop.guidance) == (1, [])
    assert "`/humanize note your words`" in table.last_reply


def test_words_after_cancel_are_its_reason():
    assert f"> {WORDS}" in scenes.saying(scenes.running(), f"cancel {WORDS}").status


@pytest.mark.parametrize(("comment", "notes"), [(f"/humanize answer B C. {WORDS}", [WORDS]), ("b, c", [])])
def test_the_quiz_takes_a_plain_reply_and_keeps_the_words_after_its_letters(comment, notes):
    table = scenes.saying(scenes.scene(approve=False), "approve")
    table.say(comment)

    assert (table.outcome, [each.text for each in table.loop.guidance]) == ("complete", notes)


@pytest.mark.parametrize(
    ("comment", "is_told"),
    [
        ("Looks good. /humanize approve", True),
        ("`/humanize approve --max 3`", True),
        ("- /humanize approve", True),
        ("@humanize-bot approve", True),
        ("Once you agree, say `/humanize approve`.", False),
        ("```\nthen /humanize approve\n```", False),
    ],
)
def test_a_command_out_of_place_is_not_run_and_the_writer_is_told(table, comment, is_told):
    table.label()
    table.say(comment)

    assert (table.outcome, len(table.of(effects.Reply))) == ("approval", is_told)


def test_a_command_out_of_place_is_no_answer():
    table = scenes.scene(build=[builds(questions=["Which?"])])
    table.say("Never mind, /humanize cancel")

    assert (table.outcome, "`cancel` was not run" in table.last_reply) == ("answer", True)


@pytest.mark.parametrize(
    ("comment", "outcome"),
    [("DEC-1: half up", "complete"), ("DEC-1 is hard.", "approval"), ("DEC-1: half up?", "approval")],
)
def test_a_plain_reply_settles_only_a_decision_that_it_plainly_answers(table, comment, outcome):
    table.label(PLAN + scenes.DECISION)
    table.say(comment)
    table.approve()

    assert (table.outcome, table.loop.guidance) == (outcome, [])
