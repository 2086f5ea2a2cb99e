"""How readings of a metric are taken and compared."""

import random

import pytest

from gates.config.metric import Metric
from gates.protocol.samples import BASE, BEST, HEAD, compare, may_be_worse, sample, with_spread

LOWER = Metric(run="./bench", direction="lower")


def simulate(metric, gain, rounds=400):
    """Rounds on a machine with 10% noise, where one reading in twenty takes two to four times as long."""
    dice, found = random.Random(7), []

    def read(name, lap):
        slow = dice.uniform(2, 4) if dice.random() < 0.05 else 1
        return (100 - gain if name == HEAD else 100) * dice.gauss(1, 0.1) * slow

    for _ in range(rounds):
        samples = sample(metric, read, [HEAD], {BASE: []})
        found.append((compare(metric, samples[HEAD], samples[BASE]), len(samples[HEAD])))
    shares = {name: sum(each == name for each, _ in found) / rounds for name in ("better", "worse", "unclear")}
    return shares, sum(count for _, count in found) / rounds


@pytest.mark.parametrize("margin", [0, "5%"])
def test_noise_is_seldom_called_a_gain_and_a_real_gain_is_found(margin):
    metric = Metric(run="./bench", direction="lower", margin=margin)

    (unchanged, _), (gained, readings) = simulate(metric, 0), simulate(metric, 20)

    assert unchanged["better"] <= 0.05 and unchanged["worse"] <= 0.05 and not unchanged["unclear"]
    assert gained["better"] >= 0.9 and readings < 10


@pytest.mark.parametrize(
    ("ours", "theirs", "keys", "expected"),
    [
        ([633], [1437], {}, "unclear"),
        ([633, 633], [1437, 1437], {}, "better"),
        ([633, 633], [1437, 1437], {"direction": "higher"}, "worse"),
        ([633, 633], [640, 640], {"margin": "2%"}, "same"),
        ([10, 10], [11, 11], {}, "unclear"),
        ([0, 0, 0], [0, 0, 0], {}, "same"),
        ([-5, -5, -5], [-4, -4, -4], {"margin": "10%"}, "better"),
        ([1, 2, 3, 4], [5, 6, 7, 8], {}, "unclear"),
        ([1, 2, 3, 4, 5], [6, 7, 8, 9, 10], {}, "better"),
        ([85] * 8, [40] + [100] * 7, {}, "better"),
        ([100, 101, 102], [101, 100, 103], {"margin": "5%"}, "same"),
        ([633, 633], [], {}, "unclear"),
    ],
)
def test_a_difference_is_called_only_when_the_samples_show_it(ours, theirs, keys, expected):
    assert compare(Metric(**{"run": "./bench", "direction": "lower"} | keys), ours, theirs) == expected


def test_too_few_readings_do_not_excuse_a_loss():
    assert may_be_worse(LOWER, [150], [100]) and not may_be_worse(LOWER, [50], [100])


def reader(values, log):
    return lambda name, lap: log.append(name) or values[name]


def test_an_exact_metric_takes_three_runs_however_many_commits_are_compared():
    values, log = {HEAD: 400, BEST: 500, BASE: 900}, []

    samples = sample(LOWER, reader(values, log), [HEAD], {BEST: [500, 500], BASE: [900, 900]})

    assert log == [HEAD, BEST, HEAD] and samples == {name: [value] * 2 for name, value in values.items()}


def test_earlier_readings_are_dropped_on_a_machine_that_reads_otherwise():
    values = {HEAD: 1200, BEST: 1500, BASE: 2700}

    samples = sample(LOWER, reader(values, []), [HEAD], {BEST: [500, 500], BASE: [900, 900]})

    assert samples == {name: [value] * 2 for name, value in values.items()}


def test_a_commit_that_fails_any_reading_is_out():
    samples = sample(LOWER, lambda name, lap: {"1": None if lap else 100, "2": 200, BASE: 300}[name], "12", {BASE: []})

    assert samples == {"2": [200, 200], BASE: [300, 300]}


def test_the_spread_is_the_range_around_the_median():
    assert (with_spread([655, 610, 633]), with_spread([7, 7])) == ("633 (610 to 655)", "7")


@pytest.mark.parametrize(
    ("samples", "shown"),
    [
        ([51.36019423, 99.19219651, 193.0562342], "99.2 (51.4 to 193.1)"),
        ([0.00123456, 0.00124567, 0.5], "0.00125 (0.00123 to 0.5)"),
        ([1000000001, 1000000002, 1000000003], "1000000002 (1000000001 to 1000000003)"),
        ([-1.5, 0, 2], "0 (-1.5 to 2)"),
        ([0.123456789] * 2, "0.123456789"),
    ],
)
def test_a_figure_has_no_decimals_that_are_only_noise(samples, shown):
    assert with_spread(samples) == shown
