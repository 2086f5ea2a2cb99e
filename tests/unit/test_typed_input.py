"""Commands, flags and the config, as people type them."""

import pytest

from bot.loop.model.records import Options
from bot.loop.model.step import Refusal
from bot.loop.parse.comments import find_command, own_words
from bot.loop.parse.flags import leading_flags, with_flags
from gates.config.read import ConfigError, read_config

ATTRIBUTION = "On Tue, 3 Mar 2026 at 10:04, humanize-bot <\nnoreply@example.invalid> wrote:"


@pytest.mark.parametrize(
    "comment",
    [
        "/Humanize APPROVE.",
        "  /humanize \t approve  \r\n",
        "/humanize\u00a0approve",
        "／humanize：approve。",
        "/humanize:approve",
        "/humanise approve!",
        "**/humanize approve**",
        "On reflection this is fine.\n/humanize approve",
        "> /humanize cancel\n\n/humanize approve",
        "```\n/humanize cancel\n```\n/humanize approve",
        "/humanize approve\n-- \nA. Maintainer",
        f"On reflection, yes.\n\n/humanize approve\n\n{ATTRIBUTION}\n\n> /humanize cancel",
        f"{ATTRIBUTION}\n> Your move: /humanize cancel\n\n/humanize approve\n\nSent from my phone",
        "/humanize approve\n\n________________________________\nFrom: bot\nSent: Tuesday\n\n/humanize cancel",
    ],
)
def test_ways_to_approve(comment):
    assert find_command(comment) == ("approve", "", "")


@pytest.mark.parametrize(
    "comment",
    [
        "> /humanize approve",
        "```\n/humanize approve\n```",
        "    /humanize approve",
        "`/humanize approve` is what you would type",
        "Should I /humanize approve this?",
        "<!--\n/humanize approve\n-->",
        "/humanize-bot approve",
        "/humanize.yml is the file",
        "Thanks.\n\n-----Original Message-----\n/humanize approve",
    ],
)
def test_what_commands_nothing(comment):
    assert find_command(comment) is None


@pytest.mark.parametrize(
    ("comment", "command"),
    [
        ("/humanize", ("help", "", "")),
        ("/humanize --help", ("help", "", "")),
        ("/humanize gen-plan", ("gen-plan", "", "")),
        ("/humanize approve, thanks!", ("approve", "thanks!", "")),
        ("/humanize approve\n--budget 5\nThanks", ("approve", "--budget 5", "Thanks")),
        ("/humanize ask why\n```\n>>> 1\n```\n> a quote", ("ask", "why", "```\n>>> 1\n```")),
    ],
)
def test_what_follows_the_name(comment, command):
    assert find_command(comment) == command


def test_a_reply_keeps_its_quotes_of_the_plan_and_no_others():
    reply = (
        f"> It **adds**.\n\nAnd subtracts.\n\n> A stranger's words\n\nNo.<!-- hidden -->\n\n{ATTRIBUTION}\n> It adds."
    )
    assert own_words(reply, may_quote="- AC-1: It adds.") == "> It **adds**.\n\nAnd subtracts.\n\nNo."
    assert own_words(f"{ATTRIBUTION}\n> Anything\n\nBelow it.", may_quote="") == "Below it."


@pytest.mark.parametrize(
    "text",
    [
        "--yolo --budget 1000",
        "--YOLO, --Budget=$1,000. Thanks - looks good —really",
        "—yolo –budget: 1000usd",
        "`--yolo` -budget $ 1000",
        "--skip_quiz --claude-answer-codex --budget = １０００",
    ],
)
def test_ways_to_give_flags(text):
    assert with_flags(Options(), text) == Options(
        skip_quiz=True, builder_answers=True, overrides={"budget_usd": "1000"}
    )


@pytest.mark.parametrize(
    ("text", "key", "data"),
    [
        ("--budgte 5", "unknown_flag", {"flag": "budgte", "nearest": "budget"}),
        ("—skip-quizz", "unknown_flag", {"flag": "skip-quizz", "nearest": "skip-quiz"}),
        ("--max --yolo", "flag_needs_value", {"flag": "max"}),
        ("--yolo=false", "flag_takes_no_value", {"flag": "yolo"}),
    ],
)
def test_a_wrong_flag_is_named(text, key, data):
    with pytest.raises(Refusal) as refused:
        with_flags(Options(), text)
    assert (refused.value.why.key, refused.value.why.data) == (f"replies.{key}", data)


def test_an_ambiguous_amount_is_not_guessed():
    with pytest.raises(ConfigError, match="`budget_usd`.*not `1,5`"):
        read_config(None, with_flags(Options(), "--budget 1,5").overrides)


def test_prose_after_the_flags_may_speak_of_other_flags():
    assert leading_flags(" --N=3\nAdd --verbose", "idea") == ({"n": "3"}, "Add --verbose")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffmax_rounds: 10\r\nverify: [true]\r\nreviewer: Gemini\r\n",
        "---\nmax_rounds: '10'\nverify: true\nreviewer:\n  agent: gemini\n  model:\nmetric: null\nsetup:\n",
        "max_rounds:\u00a0010\nverify:\n\u00a0\u00a0- true  # always\nreviewer: {<<: {agent: gemini}, effort: HIGH}",
    ],
)
def test_ways_to_write_one_config(text):
    assert read_config(text) == read_config("{max_rounds: 10, verify: ['true'], reviewer: {agent: gemini}}")


def test_yaml_guesses_no_types_and_names_keep_their_spelling():
    config = read_config(
        "builder: {agent: command, vendor: no, run: [sleep, 1:30, 4.10]}\nprofiles: {Max-Rounds: {max_rounds: 3}}",
        {"profile": "Max-Rounds"},
    )
    assert (config.builder.vendor, config.builder.run, config.max_rounds) == ("no", ["sleep", "1:30", "4.10"], 3)


def test_a_flag_changes_the_model_and_keeps_the_agent():
    assert read_config("reviewer: gemini", {"reviewer": {"model": "other"}}).reviewer.agent == "gemini"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("verify: [a]\n\nverify: [b]", "Line 3: `verify` is already set on line 1"),
        ("maxRounds: 3", "Line 1: `maxRounds` is not a key. Did you mean `max_rounds`?"),
        ("setup: a\nverfy:", "Line 2: `verfy` is not a key. Did you mean `verify`?"),
        ("builder:\n  modle: opus", "Line 2: `builder.modle` is not a key. Did you mean `model`?"),
        ("builder:\nmodel: opus", "Line 2: `model` is not a key. Check its indentation"),
        ("profiles:\n  fast:\n    max_round: 3", "Line 3: `profiles.fast.max_round` is not a key"),
        ("builder:\n\tagent: codex", "Line 2: not valid YAML: it is indented with a tab"),
        ("max_rounds:5", "Line 1: write `key: value`"),
        ("setup: a\nmax_rounds：5\nverify: b", "Line 2: not valid YAML: write `key: value`"),
        ("protected:\n  - *.lock", "Line 2: not valid YAML: a value that starts with `*`"),
        ("verify:\n  - ! grep -r TODO src", "Line 2: a value that starts with `!`"),
        ("verify:\n  - a\n  - echo done: yes", "Line 3: `verify.1` must be text"),
        ("max_rounds: true", "Line 1: `max_rounds`: Input should be a valid integer, not `true`"),
        ("budget_usd: .inf", "Line 1: `budget_usd`"),
        ("verify: a\n---\nverify: b", "Line 2: not valid YAML: expected a single document"),
        ("verify: &again [*again]", "too large or too deep"),
        ("- verify", "Line 1: the file must be a list of `key: value` lines"),
        ("verify: a".encode("utf-16").decode(errors="replace"), "not UTF-8"),
    ],
    ids=lambda value: value[:24],
)
def test_a_broken_config_is_refused_with_its_line(text, message):
    with pytest.raises(ConfigError) as refused:
        read_config(text)
    assert message in str(refused.value)


@pytest.mark.parametrize("written", ["[One, other]", "'@One, @other'", "One other", "\n  - '@One'\n  - other"])
def test_approvers_are_read_as_people_write_them(written):
    assert read_config(f"approvers: {written}").approvers == ["One", "other"]


def test_a_team_among_the_approvers_is_refused_by_name():
    with pytest.raises(ConfigError) as error:
        read_config("approvers: ['@example/core']")
    assert "example/core is a team" in error.value.problems[0]
