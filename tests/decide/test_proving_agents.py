"""No builder is paid before the reviewer is known to answer, and a turn that cannot succeed is not paid for again."""

from functools import partial

import pytest

from bot.loop.model import effects, facts
from gates.protocol.result import Failure


@pytest.fixture(autouse=True)
def jobs_can_probe(monkeypatch):
    monkeypatch.setattr(facts, "Setup", partial(facts.Setup, can_probe=True))


def tasks(table):
    return [order.task for order in table.orders.values()]


def failing(table, task, failure):
    """Once."""
    failures = [failure]

    def tamper(order, result):
        if order.task == task and failures:
            result.failure, result.answer = failures.pop(), None

    table.tamper = tamper


def test_the_reviewer_is_probed_once_without_setup_before_the_first_build(table):
    table.run(setup=["make deps"])

    probe = next(order for order in table.orders.values() if order.task == "probe")
    assert tasks(table).count("probe") == 1 and tasks(table).index("probe") < tasks(table).index("build")
    assert probe.agent.agent == "codex" and probe.allowance_usd and not (probe.config.setup or probe.config.verify)
    assert table.outcome == "complete"


def test_a_command_reviewer_is_not_probed(table):
    table.run(reviewer={"agent": "command", "vendor": "us", "run": ["review"]})

    assert "probe" not in tasks(table) and table.outcome == "complete"


@pytest.mark.parametrize(
    "failure", [Failure(kind="environment"), Failure(kind="timeout"), Failure(kind="quota", lasting=True)]
)
def test_a_reviewer_that_is_refused_halts_the_loop_before_any_build_and_is_probed_again_on_resume(table, failure):
    failing(table, "probe", failure.model_copy(update={"detail": "Set `reviewer.model`."}))

    table.run()
    assert table.outcome == "blocked" and "`reviewer.model`" in table.status and "build" not in tasks(table)

    table.say("/humanize resume")
    assert tasks(table).count("probe") == 2 and table.outcome == "complete"


def test_an_outage_of_the_reviewers_vendor_does_not_hold_the_builder_back(table):
    failing(table, "probe", Failure(kind="rate_limit"))

    table.run()

    assert tasks(table).count("probe") == 1 and table.outcome == "complete"


def test_an_earlier_turn_of_the_reviewer_is_proof_enough(table):
    table.label()

    table.say("/humanize approve")

    assert tasks(table)[0] == "quiz" and table.loop.planning.proven == table.loop.config.reviewer.label


def test_no_credit_halts_at_once(table):
    failing(table, "build", Failure(kind="quota", lasting=True))

    table.run()

    assert table.outcome == "blocked" and tasks(table).count("build") == 1


@pytest.mark.parametrize(("task", "kind", "why"), [("build", "allowance", "allowance"), ("review", "timeout", "time")])
def test_after_a_cut_off_the_next_prompt_says_why(table, task, kind, why):
    failing(table, task, Failure(kind=kind))

    table.run()

    first, second = [order.prompt for order in table.orders.values() if order.task == task]
    assert "cut off" not in first and "cut off" in second and f"{why} before it answered" in second


def test_a_refused_small_model_fails_no_turn_and_is_named_once_with_its_key(table):
    def refused(order, result):
        result.small_model_refused = order.task in ("build", "finalize")

    table.tamper = refused

    table.run()

    assert table.outcome == "complete" and [each.what for each in table.of(effects.Record)].count("small_model") == 1
    assert "`haiku` was refused" in table.status and "`builder.small_model`" in table.status
