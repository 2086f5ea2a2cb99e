"""An editor marks the usual mistakes in a config, and nothing that the reader accepts."""

import pytest
import yaml
from jsonschema import Draft202012Validator

from gates.config.keys import Config
from gates.config.read import ConfigError, read_config
from gates.config.schema import config_schema

EDITOR = Draft202012Validator(config_schema())
GOOD = [
    "",
    "builder: Codex\nreviewer: {agent: CLAUDE, effort: ' High'}",
    "builder: {model: sonnet}",
    "reviewer: {agent: command, vendor: Mine, run: [./review]}",
    "verify: make test\nsetup:\nmetric:",
    "metric: {run: ./bench, direction: Lower}",
    "block_at: p1",
    "block_at: 3",
    "max_rounds: '7'\nbudget_usd: 2.5\nallow_same_vendor: 'Yes'",
    yaml.safe_dump(Config().model_dump(mode="json")),
]
BAD = [
    "maxRounds: 3",
    "max_round: 3",
    "max_rounds: 0",
    "builder: cursor",
    "builder: {modle: x}",
    "block_at: high",
    "verify: {a: b}",
]


def test_it_is_a_schema():
    Draft202012Validator.check_schema(config_schema())


@pytest.mark.parametrize("text", GOOD)
def test_both_accept(text):
    read_config(text)
    EDITOR.validate(yaml.safe_load(text))


@pytest.mark.parametrize("text", BAD)
def test_both_refuse(text):
    assert not is_read(text)
    assert not EDITOR.is_valid(yaml.safe_load(text))


VALUES = [
    "",
    "true",
    "No",
    "4",
    "4.10",
    "'7'",
    "1_000",
    "Word",
    "a b",
    "P1",
    "5%",
    "[]",
    "[a]",
    "[a, 1]",
    "{}",
    "{a: }",
]
NESTED = {"builder": "Agent", "runner": "Runners", "commits": "HouseRules"}


def test_whatever_the_reader_accepts_for_any_key_is_not_marked():
    keys = [f"{key}: @" for key in Config.model_fields]
    models = EDITOR.schema["$defs"]
    keys += [f"{outer}:\n  {key}: @" for outer, model in NESTED.items() for key in models[model]["properties"]]
    keys += ["metric:\n  run: a\n  direction: lower\n  margin: @", "profiles:\n  quick:\n    verify: @"]
    accepted = [text for key in keys for value in VALUES if is_read(text := key.replace("@", value))]

    assert len(accepted) > len(keys)
    assert [text for text in accepted if not EDITOR.is_valid(yaml.safe_load(text))] == []


def is_read(text):
    try:
        return bool(read_config(text))
    except ConfigError:
        return False
