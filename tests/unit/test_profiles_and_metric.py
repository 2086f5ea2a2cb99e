"""How profiles, the metric's settings and its output are read."""

import pytest

from gates.config.metric import read_number
from gates.config.read import ConfigError, read_config

PROFILES = """
verify: make test
max_rounds: 10
profiles:
  GPU: {verify: [make bench], runner: big-gpu, turn_minutes: 200, max_rounds: 20}
  docs: {verify: null}
"""


@pytest.mark.parametrize(
    ("output", "number"),
    [("warming up 3 times\n12.5\n\n", 12.5), ("p95: 1,234.5 ms", 1234.5), ("\x1b[32m-3e-2\x1b[0m", -0.03), (".5", 0.5)]
    + [("", None), ("nan", None), ("1e999", None), ("12 ms over 5 runs", None), ("12\nfailed", None), ("1,5", None)]
    + [("real\t0m1.234s", None), ("1m30s", None), ("1_204_000", None), ("1.2.3", None), ("0,125", None)]
    + [("\u22123.2", -3.2), ("\u20133.2", -3.2), ("1e\u22123", 0.001), ("59.9s.", 59.9), ("0.125", 0.125)],
)
def test_the_metric_is_the_one_number_on_the_last_line(output, number):
    assert read_number(output) == number


def test_a_flag_beats_the_profile_which_beats_the_file():
    gpu = read_config(PROFILES, {"profile": "gpu", "max_rounds": "30"})

    assert (gpu.verify, gpu.turn_minutes, gpu.max_rounds) == (["make bench"], 200, 30)
    assert read_config(PROFILES).verify == ["make test"]
    assert read_config(PROFILES + "profile: docs").verify == []


def test_a_typo_in_any_profile_is_named_at_once():
    with pytest.raises(ConfigError, match=r"`profiles.GPU.verfy` is not a key. Did you mean `verify`\?"):
        read_config(PROFILES.replace("{verify: [", "{verfy: ["))


@pytest.mark.parametrize("margin", ["lots", "-1", "5%%"])
def test_a_margin_that_is_no_amount_is_refused(margin):
    with pytest.raises(ConfigError, match="`metric.margin`: must be a number"):
        read_config(f"metric: {{run: ./bench, direction: lower, margin: {margin}}}")
