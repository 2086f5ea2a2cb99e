"""Which of a job's values are masked in its report, and which are barred from its commits."""

import pytest

from action.job import Job
from action.masking import Masker
from gates.protocol.result import CommandRun, Failure, LeftOut, Report
from gates.text.safe import clip, tail
from tests.harness.desk import order_of

SECRET = "s3cret-Value-7730"


def masker(tmp_path, **variables):
    order = order_of("codex", config={"env": list(variables), "verify": ["make check-all"]})
    return Masker(Job("1", "the-ticket", "", "", tmp_path, variables), order)


@pytest.mark.parametrize(
    ("name", "value", "written", "is_masked", "is_barred"),
    [
        ("LOGIN", SECRET, SECRET, True, True),
        ("LOGIN", SECRET, SECRET.lower(), True, True),
        ("DB_PASS", "4711", "4711", True, True),
        ("DB_PASSWORD", "swordfish", "swordfish", True, True),
        ("DB", "postgres://me:sesame@db/test", "sesame", True, True),
        ("DB", "Server=db;Password=sesame;Pooling=true", "sesame", True, True),
        ("NETRC", "machine packages.invalid\nlogin me\npassword sesame", "sesame", True, True),
        ("LOGIN", "hunter2", "hunter2", True, False),
        ("NODE_ENV", "production", "production", True, False),
        ("REGION", "eu-west-1", "eu-west-1", True, False),
        ("DB_PASS", "4711", "ab4711cd", False, False),
        ("INDEX", "https://me:sesame@packages.invalid/simple", "packages.invalid", False, False),
        ("ACCOUNT", '{\n  "type": "service",\n  "secret": "sesame"\n}', '"type": "service",', False, False),
        ("CI", "1", "1", False, False),
        ("USE_TOKEN", "true", "true", False, False),
        ("TARGET", "check-all", "check-all", False, False),
        ("STAGE", "environment", "environment", False, False),
        ("LANE", "mainline", "mainline", False, False),
        ("COMMIT", "1" * 40, "1" * 40, False, False),
        ("DB_PASS", "1111", "1111", True, True),  # which is only a part of the commit's hash
        ("EVENT", "RATE_LIMIT", "RATE_LIMIT", True, True),
        ("EMPTY_PASSWORD", "", "anything", False, False),
    ],
)
def test_a_value_is_hidden_as_far_as_it_can_be_a_secret(tmp_path, name, value, written, is_masked, is_barred):
    found, text = masker(tmp_path, **{name: value}), f"It is {written} here."

    assert found.mask(text) == ("It is *** here." if is_masked else text)
    assert any(pattern.search(text) for pattern in found.barred.values()) == is_barred


def test_every_text_of_a_report_is_masked(tmp_path):
    report = Report(
        answer={SECRET: [{"deep": SECRET}]},
        failure=Failure(kind="crash", detail=SECRET),
        conflicts=[SECRET],
        left_out=[LeftOut(path=f"logs/{SECRET}", why="ignored")],
        ran=[CommandRun(command=SECRET, exit_code=0, log=f"{SECRET[:6]}\x1b[0m{SECRET[6:]}")],
    )

    masked = masker(tmp_path, LOGIN=SECRET).mask_report(report).model_dump_json()

    assert masked.count("***") == 7 and "7730" not in masked


@pytest.mark.parametrize("value", ["RATE_LIMIT", "EXIT_CODE", "REPRODUCED_BY", "Check-All"])
def test_a_value_whose_other_form_is_a_word_of_the_protocol_leaves_a_report_whole(tmp_path, value):
    ran = [CommandRun(command="make check-all", exit_code=0)]
    report = Report(answer={"reproduced_by": 1}, failure=Failure(kind="rate_limit"), ran=ran)

    assert masker(tmp_path, SETTING=value).mask_report(report) == report


def test_a_short_password_is_masked_after_an_escaped_line_break(tmp_path):
    assert masker(tmp_path, DB_PASS="4711").mask(r"'PIN:\n4711'") == r"'PIN:\n***'"


@pytest.mark.parametrize("cut", [tail(f"as {SECRET} now", 14), clip(f"as {SECRET} now", 14)])
def test_what_a_cut_leaves_of_a_value_is_masked(tmp_path, cut):
    masked = masker(tmp_path, LOGIN=SECRET).mask(cut)

    assert "***" in masked and "Valu" not in masked and "characters cut" in masked
