"""What a postmortem's suggestion can and cannot change."""

from typing import get_args

import pytest
import yaml
from jinja2 import Template

import workflows
from bot.loop.model.transitions import HaltKind
from gates.config.edit import setting, with_setting
from gates.config.keys import Config
from gates.protocol.answers import Pressure
from tests.harness.tools import ROOT


def test_the_form_offers_people_the_choices_that_the_app_has():
    form = yaml.safe_load(workflows.read("ISSUE_TEMPLATE/humanize-postmortem.yml"))

    choices = {field["id"]: field["attributes"]["options"] for field in form["body"] if field["type"] == "dropdown"}
    halt_name = Template((ROOT / "bot/templates/github/halt_names.j2").read_text()).module.halt_name
    assert choices == {"exit": [halt_name(kind) for kind in get_args(HaltKind)], "pressure": list(get_args(Pressure))}


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        ("block_at", "p1", ("P1", True)),
        ("block_at", "3", ("P3", False)),
        ("budget_usd", "$250", ("250", True)),
        ("max_review_rounds", "2", ("2", False)),
        ("require_lesson", "yes", ("true", False)),
        ("max_rounds", "5\nverify: ./anything", None),
        ("max_rounds", "0", None),
        ("budget_usd", "inf", None),
        *((key, "true", None) for key in ("verify", "setup", "builder", "protected", "allow_same_vendor", "env")),
        ("postmortem_repo", "other/place", None),
    ],
)
def test_only_limits_can_be_suggested_and_a_laxer_one_is_marked(key, value, expected):
    change = setting(Config(), key, value)

    assert (change and (change.new, change.loosens)) == expected


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "max_rounds: 7\n"),
        ("# Ours\nmax_rounds:   3  # few\nverify: make\n", "# Ours\nmax_rounds: 7  # few\nverify: make\n"),
        ("# max_rounds: 3\nverify:\n  - make", "# max_rounds: 3\nverify:\n  - make\nmax_rounds: 7\n"),
        ("\ufeffmax_rounds:\r\nverify: make\r\n", "\ufeffmax_rounds: 7\r\nverify: make\r\n"),
        ('{"verify": "make"}', '{max_rounds: 7, "verify": "make"}'),
        ("max_rounds: &n 3\nmax_review_rounds: *n\n", None),
    ],
)
def test_a_config_change_touches_one_value_or_nothing(before, after):
    assert with_setting(before, setting(Config(), "max_rounds", "7")) == after
