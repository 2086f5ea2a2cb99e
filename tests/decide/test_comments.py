"""No part of a comment is dropped or altered without a word."""

import pytest

from bot.loop.model.effects import Reply
from bot.loop.parse.ids import leading_ids
from tests.harness import PLAN, finding, reviews

DECISIONS = "\n## Pending User Decisions\n\n- DEC-1: Rounding\n- DEC-2: Colour\n"


@pytest.mark.parametrize(
    ("text", "flag"),
    [
        ("approve\nThanks!\n--budget 5", "budget"),
        ("approve\n\nPlease use `--budget 5`", "budget"),
        ("approve\nThanks! —yolo", "yolo"),
        ("approve budget 5", "budget"),
        ("approve --yolo with a Budget of $5", "budget"),
        ("approve\nmax rounds: 3", "max-rounds"),
        ("resume max_tokens=9", "max-tokens"),
        ("review\nThanks\n--max 3", "max"),
    ],
)
def test_a_flag_that_would_be_passed_over_is_named(table, text, flag):
    table.label(PLAN)
    table.say(f"/humanize {text}")
    assert f"`--{flag}`" in table.last_reply and "nothing was done" in table.last_reply and not table.loop.approved


@pytest.mark.parametrize(
    "text",
    [
        "\nThanks! The budget is fine, and 5 tests cover --verbose.\n\nMax\n555 0100",
        "\n\nOn Tue, 3 Mar 2026, humanize-bot wrote:\n> Try --budget 9",
        "\n\n-----Original Message-----\nTry --budget 9",
        "\nA budget of 5 should do.",
    ],
)
def test_other_words_after_the_flags_are_ignored(table, text):
    table.label(PLAN)
    table.say(f"/humanize approve --yolo --budget 5{text}")
    assert table.loop.approved and table.loop.config.budget_usd == 5


def answers(table, text):
    table.agents.on("review", reviews(criteria={"AC-1": "MET", "AC-2": "NOT_MET"}, questions=["Which?", "Why?"]))
    table.run()
    table.say(f"/humanize answer {text}")
    return [question.answer or None for question in table.loop.questions]


def outcomes(table, text):
    table.label(PLAN + DECISIONS)
    table.say(f"/humanize answer {text}")
    return [outcome.text for outcome in table.loop.planning.outcomes.values()]


@pytest.mark.parametrize("mark", [" ", ": ", ". ", " - ", "：", ", "])
@pytest.mark.parametrize("text", ["-1", "--force", ".env", "../up"])
def test_what_follows_an_id_is_kept_whole(table, mark, text):
    assert answers(table, f"Q-1{mark}{text}") == [text, None]
    assert outcomes(type(table)(), f"DEC-1{mark}{text}") == [text]
    assert leading_ids(f"F-1{mark}{text}", "F") == (["F-1"], text)


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        ("Q-1 yes\n/humanize answer Q-2 no", ["yes", "no"]),
        ("**Q-2:** no\nq1.yes", ["yes", "no"]),
        ("Q-1 yes\n\n**/Humanise answer** `Q-2` no,\nnever", ["yes", "no,\nnever"]),
        ("Q-1\n- a\n- b", ["- a\n- b", None]),
        ("Q-1 this:\n```\nQ-2 no\n/humanize pause\n```", ["this:\n```\nQ-2 no\n/humanize pause\n```", None]),
        ("Q-1 by\nQ4 at the latest", ["by\nQ4 at the latest", None]),
        ("either", ["either", "either"]),
        ("Q-1 yes\nQ-3 no", [None, None]),
        ("Q-1 yes\nQ-2", [None, None]),
    ],
)
def test_one_comment_may_answer_several_questions(table, text, stored):
    assert answers(table, text) == stored


def test_a_mention_of_an_answered_question_does_not_answer_it_again(table):
    answers(table, "Q-1 yes")
    table.say("/humanize answer Q-2 no\nQ-1 says why")
    assert [question.answer for question in table.loop.questions] == ["yes", "no\nQ-1 says why"]


@pytest.mark.parametrize("second", ["approve --yolo", "answer Q-1 no", "answer blue"])
def test_a_second_command_is_not_part_of_the_first_and_is_named(table, second):
    assert outcomes(table, f"DEC-1 half up\n/humanize {second}") == ["half up"]
    assert f"humanize {second}`" in table.last_reply and "not run" in table.last_reply and not table.loop.approved


@pytest.mark.parametrize(
    ("words", "waived", "named"),
    [
        ("F-1 F-2 Neither can occur.", ["F-1", "F-2"], None),
        ("`f1`, and `F-2`: neither can occur", ["F-1", "F-2"], None),
        ("F-1 and 2, neither can occur", ["F-1"], "I read `F-2`"),
        ("F-1: F-2 covers it", ["F-1"], "I read `F-2`"),
        ("F-1 — F-2 is the real fault", ["F-1"], "I read `F-2`"),
        ("F-1\nF-2 must still be fixed", ["F-1"], "I read `F-2`"),
        ("F-1 to F-2 cannot occur", ["F-1"], "I read `F-2`"),
        ("F-1 cannot occur\nF-2 nor can this", ["F-1"], "I read `F-2`"),
        ("F-1 cannot occur --budget 5", ["F-1"], "I read `--budget`"),
        ("F-1 F-9 Neither can occur.", [], "There is no F-9"),
        ("F-1 F-2", [], "waive F-1 F-2 your reason"),
    ],
)
def test_a_waiver_covers_all_that_it_names_or_the_reply_says_what_it_left(table, words, waived, named):
    table.agents.on("code_review", reviews(finding(1, "A large sum overflows"), finding(1, "None crashes it", line=40)))
    table.run(max_review_rounds=0)

    table.say(f"/humanize waive {words}")

    assert [id for id, status in table.findings.items() if status == "waived"] == waived
    assert named in table.last_reply if named else not any("read_as_text" in str(each) for each in table.of(Reply))


def test_a_question_named_within_another_answer_is_said_to_be_left(table):
    assert answers(table, "Q-1 and Q-2: yes")[1] is None
    assert "I read `Q-2`" in table.last_reply


def test_a_limit_in_prose_below_approve_is_named_and_stops_nothing(table):
    table.label()

    table.say("/humanize approve --skip-quiz\nRetry twice, with a max of 3 seconds between.")

    assert table.loop.approved and table.loop.config.max_rounds != 3 and "I read `--max`" in table.last_reply


@pytest.mark.parametrize(("before", "after"), [("[ ]", "[x]"), ("[x]", "[ ]")])
def test_a_decision_is_settled_while_it_is_ticked(table, before, after):
    plan = f"{PLAN}\n## Pending User Decisions\n\n- {before} DEC-1: Use floats\n"
    table.label(plan)

    table.edit(plan.replace(before, after))
    table.approve()

    assert bool(table.loop.approved) == (after == "[x]")


def test_the_request_for_approval_names_the_optional_criteria(table):
    table.label(f"{PLAN}- AC-3: It is in colour (optional)\n")

    assert "can end without it:** AC-3." in table.status
