"""Rewording for a repository's rules, and finding the rulesets that we cannot meet."""

import pytest

from bot.loop.model.facts import Rule
from bot.loop.turns import preflight
from gates.config.commits import HouseRules
from gates.config.read import ConfigError, read_config

SHORT = {"message_pattern": r"^PROJ-\d+ .{1,12}$", "message_template": "PROJ-{issue} {subject}"}


@pytest.mark.parametrize(
    ("rules", "given", "wanted"),
    [
        ({}, "Add calc\n\nWhy.", "Add calc\n\nWhy."),
        (SHORT, "PROJ-1 Add calc", "PROJ-1 Add calc"),
        (SHORT, "Add calc", "PROJ-7 Add calc"),
        (SHORT, "Add a very long thing\n\nWhy.", "PROJ-7 update\n\nAdd a very long thing\n\nWhy."),
        ({"sign_off": True}, "Add calc", "Add calc\n\nSigned-off-by: Bot <b@x>"),
    ],
)
def test_messages_are_reworded_once(rules, given, wanted):
    house = HouseRules(**rules)

    assert house.message(given, 7, "Bot <b@x>") == wanted == house.message(wanted, 7, "Bot <b@x>")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("commits: {message_pattern: '^JIRA-'}", "`message_template` gives `chore: update`"),
        ("commits: {title_pattern: '('}", "not a regular expression"),
        ("commits: {author: bot}", "Name <address>"),
    ],
)
def test_rules_that_cannot_be_met_are_refused_with_the_config(text, cause):
    with pytest.raises(ConfigError, match=cause):
        read_config(text)


@pytest.mark.parametrize(
    ("type", "parameters", "house", "refuses"),
    [
        ("required_signatures", {}, {}, False),
        ("required_signatures", {}, {"author": "Bot <b@x>"}, True),
        ("creation", {}, {}, True),
        ("creation", {}, {"check_rulesets": False}, False),
        ("non_fast_forward", {}, {}, False),
        ("branch_name_pattern", {"operator": "starts_with", "pattern": "feature/"}, {}, True),
        ("branch_name_pattern", {"operator": "contains", "pattern": "wip", "negate": True}, {}, False),
        ("committer_email_pattern", {"operator": "ends_with", "pattern": "@x"}, {}, True),
        ("committer_email_pattern", {"operator": "ends_with", "pattern": "@x"}, {"author": "Bot <b@x>"}, False),
        ("commit_message_pattern", {"operator": "regex", "pattern": "^PROJ-"}, {}, True),
        ("commit_message_pattern", {"operator": "regex", "pattern": "^PROJ-"}, SHORT, False),
    ],
)
def test_rulesets_on_the_loops_branch(type, parameters, house, refuses):
    rules = [Rule(type=type, parameters=parameters)]

    assert (
        bool(preflight.ruleset_in_the_way(rules, HouseRules(**house), "humanize/issue-7", 7, "app@github")) == refuses
    )


def test_signing_cannot_go_with_another_author():
    with pytest.raises(ValueError, match="remove `author` or `sign`"):
        HouseRules(sign=True, author="Bot <b@x>")
