"""The judgement of CI, as tables. `scripts/mutate` holds it to these."""

import pytest

from bot.loop.model.ci_watch import CiWatch, Mending, Watched
from bot.loop.model.facts import Ci, CiRun
from bot.loop.rounds.ci_judge import ForAPerson, Green, Red, Rerun, Wait, evidence, for_a_new_head, judge, observed
from gates.config.keys import Config
from gates.text.fingerprint import fingerprint

BEGAN, NOW, HOUR = 1000, 1050, 3600
TRIED = Mending(tried=fingerprint("It failed."))


def run(state="red", name="tests", log="It failed.", **more):
    return CiRun(name=name, state=state, log=log, **more)


def was(state="red", since=BEGAN, **more):
    return Watched(state=state, since=since, **more)


def watch(checks, until=0):
    return CiWatch(head="a", since=BEGAN, until=until, checks=checks)


def records(runs, checks, until=0, may_merge=True, **config):
    return observed(Ci(head="a", runs=runs), watch(checks, until), Config(**config), NOW, may_merge)


def verdict(runs, checks=None, until=0, expected=False, now=NOW, **config):
    """With its type, since tuples of different types can be equal."""
    ci, known = Ci(head="a", runs=runs, expected=expected), {each.name: was(each.state) for each in runs}
    found = judge(ci, watch(known | (checks or {}), until), Config(**config), now)
    return type(found), found


def test_ignored_checks_are_dropped_and_those_for_people_are_not_pending():
    names = ["Cov [py]", "cov p", "docs/a", "cla", "tests"]
    ci = Ci(head="a", runs=[*(run("pending", name) for name in names), run("red", "cla")])

    left = evidence(ci, Config(ci_ignore=[" COV [py] ", "docs/*"]))

    states = [("cov p", "pending"), ("cla", "gated"), ("tests", "pending"), ("cla", "red")]
    assert [(each.name, each.state) for each in left.runs] == states and ci.runs[3].state == "pending"


def test_a_new_head_expects_the_same_checks_and_remembers_the_rounds():
    checks = {"a": was(reruns={7: 1}, mending=TRIED), "b": was("endless"), "c": was("gated")}

    assert for_a_new_head(checks) == {"a": was("absent", 0, mending=TRIED), "b": was("endless", 0)}


TWICE, PASSES = run(red_twice=True), run("green")


@pytest.mark.parametrize(
    ("now", "before", "more", "state"),
    [
        (run(), was(), {}, "red"),
        (run("green", on_base=TWICE), was("excused"), {}, "green"),
        (run(on_base=run()), was(), {}, "red"),
        (run(on_base=TWICE), was(), {}, "excused"),
        (run("asks", on_base=TWICE), was(), {}, "excused"),
        (run(on_base=run(red_twice=True, rerun=5)), was(), {}, "red"),
        (run(on_base=run(red_twice=True, rerun=5)), was(), {"ci_rerun": False}, "excused"),
        (run(on_base=run(red_twice=True, rerun=5)), was(reruns={5: 0}), {}, "excused"),
        (run(), was("excused"), {}, "excused"),
        (run(), was("outdated"), {}, "red"),
        (run(on_base=PASSES), was(), {}, "red"),
        (run(on_base=PASSES), was("excused"), {}, "outdated"),
        (run(on_base=PASSES), was("outdated"), {}, "outdated"),
        (run(on_base=PASSES, red_before=True), was(), {}, "outdated"),
        (run(on_base=PASSES, red_before=True), was("excused"), {"may_merge": False}, "red"),
        (run("pending"), was("endless"), {}, "endless"),
        (run(), was("endless"), {}, "red"),
    ],
)
def test_how_a_check_stands(now, before, more, state):
    assert records([now], {"tests": before}, **more)["tests"].state == state


def test_the_worst_of_one_name_counts_and_only_what_is_expected_outlasts_its_run():
    runs = [run("green"), run("pending"), run("void"), run("green", "lint"), run("red", "docs")]

    found = records(runs, {"a": was("absent"), "b": was("endless"), "c": was("pending")})

    states = {"a": "absent", "b": "endless", "tests": "pending", "lint": "green", "docs": "red"}
    assert {name: each.state for name, each in found.items()} == states


@pytest.mark.parametrize(
    ("before", "until", "since"),
    [
        ({}, 0, NOW),
        ({}, 1, BEGAN),
        ({}, BEGAN + 120, BEGAN),
        ({}, BEGAN + 121, NOW),
        ({"tests": was("pending", 7)}, 0, 7),
        ({"tests": was("red", 7)}, 0, NOW),
    ],
)
def test_since_when_a_check_is_pending(before, until, since):
    assert records([run("pending")], before, until) == {"tests": was("pending", since)}


@pytest.mark.parametrize(("state", "mending"), [("pending", TRIED), ("red", TRIED), ("green", Mending())])
def test_a_rounds_try_is_remembered_until_the_check_passes(state, mending):
    assert records([run(state)], {"tests": was("absent", mending=TRIED)})["tests"].mending == mending


@pytest.mark.parametrize(
    ("runs", "more", "expected"),
    [
        ([], {}, Green()),
        ([], {"expected": True}, Wait(BEGAN + 120)),
        ([], {"expected": True, "now": BEGAN + 120}, Green()),
        ([], {"expected": True, "ci_wait_minutes": 1}, Wait(BEGAN + 60)),
        ([run("green")], {"expected": True}, Green()),
        ([run("green")], {"checks": {"lint": was("absent")}}, Wait(BEGAN + 120)),
        ([run("pending")], {"checks": {"lint": was("absent")}}, Wait(BEGAN + HOUR)),
        ([run("pending")], {"now": BEGAN + HOUR}, Green()),
        ([run("pending")], {"checks": {"tests": was("endless")}}, Green()),
        ([run()], {"checks": {"tests": was("excused")}}, Green()),
        ([run("green"), run()], {}, Red([run()])),
    ],
)
def test_what_is_awaited(runs, more, expected):
    assert verdict(runs, **more) == (type(expected), expected)


FLAKE, US = run(rerun=7), run(log="Waited for humanize/review")


@pytest.mark.parametrize(
    ("red", "mending", "more", "why"),
    [
        (run(name="DCO", rerun=7), Mending(), {}, "history"),
        (run(name="DCO"), Mending(), {"commits": {"history_checks": ""}}, None),
        (run("asks"), Mending(), {}, "asks"),
        (run(name="cla"), Mending(), {}, "asks"),
        (US, Mending(), {}, "waits_for_us"),
        (US, Mending(insisted=True), {}, None),
        (run(), Mending(given_up=True), {}, "unmended"),
        (run(), TRIED, {}, "unmended"),
        (run(log="Something else failed."), TRIED, {}, None),
        (run(log=""), Mending(), {}, None),
        (run(log=""), Mending(tried=fingerprint("")), {}, "unmended"),
    ],
)
def test_whose_work_a_red_check_is(red, mending, more, why):
    expected = ForAPerson(red, why) if why else Red([red])

    assert verdict([red], {red.name: was(red.state, mending=mending)}, **more) == (type(expected), expected)


ON_BASE, POLL = run(on_base=run(rerun=5)), NOW + 120


@pytest.mark.parametrize(
    ("runs", "record", "more", "expected"),
    [
        ([FLAKE], was(mending=TRIED), {}, Rerun({"tests": [7]}, NOW + HOUR)),
        ([FLAKE], was(reruns={7: 2000}), {}, Rerun({}, 2000)),
        ([FLAKE], was(reruns={7: NOW}), {}, None),
        ([FLAKE], was(), {"ci_rerun": False}, None),
        ([FLAKE], was(), {"ci_wait_minutes": 0}, None),
        ([FLAKE, run(name="lint")], was(), {}, None),
        ([run(rerun=7, run_ended=False)], was(), {}, Rerun({}, BEGAN + HOUR)),
        ([run(rerun=7, on_base=run())], was(), {}, Rerun({"tests": [7]}, NOW + HOUR)),
        ([run(rerun=7, on_base=run(rerun=5))], was(), {}, Rerun({"tests": [5, 7]}, POLL)),
        ([run(rerun=7, on_base=run("pending"))], was(), {"ci_rerun": False}, Rerun({}, POLL)),
        ([run(rerun=7, on_base=run(rerun=5))], was(reruns={5: 1060, 7: 1070}), {}, Rerun({}, 1070)),
        ([run(on_base=run("pending"))], was(since=NOW + 10 - HOUR), {}, Rerun({}, NOW + 10)),
        ([ON_BASE], was(), {"until": NOW}, Rerun({"tests": [5]}, POLL)),
        ([ON_BASE], was(), {"until": NOW + 1}, Rerun({"tests": [5]}, NOW + 1)),
        ([ON_BASE], was(), {"until": POLL + 1}, Rerun({"tests": [5]}, POLL)),
    ],
)
def test_what_is_run_again_before_a_round(runs, record, more, expected):
    expected = expected or Red(runs)

    assert verdict(runs, {"tests": record}, **more) == (type(expected), expected)
