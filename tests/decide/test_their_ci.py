"""The repository's own CI, judged by its state at each decision."""

import pytest

from bot.github.ci import failed_steps, may_deploy
from bot.loop.model import effects, events
from bot.loop.model.facts import Ci, CiRun
from gates.text.fingerprint import fingerprint, persists
from tests.harness import GREEN, accepts, builds, reviews

TESTS = {"name": "tests", "state": "red", "log": "It failed."}


@pytest.fixture
def ci(table):
    """What every head shows. A change is noticed with `tell`."""
    runs = []
    table.more_facts = lambda: {"ci": Ci(head=table.head or "", runs=[CiRun(**each) for each in runs])}
    table.agents.always("build", builds({"calc.py": "x = 1\n"}))
    return runs


def tell(table, ci, *runs):
    ci[:] = runs
    table.send(events.Changed)


@pytest.mark.parametrize("config", [{}, {"max_rounds": 1}])
def test_resume_spends_no_round_on_a_check_that_is_green_by_now(table, ci, config):
    ci.append(TESTS)
    table.run(**config)
    paid = table.agents.tasks.count("build")
    assert table.outcome in ("blocked", "maxiter")

    ci[:] = [TESTS | {"state": "green"}]
    table.say("/humanize resume")

    assert table.checks == GREEN and table.agents.tasks.count("build") == paid


def test_a_red_job_is_run_again_once_and_only_when_its_run_has_ended(table, ci):
    ci.append(TESTS | {"rerun": 7, "run_ended": False})
    table.run(max_rounds=1)
    assert not table.of(effects.RerunCi)

    for _ in range(2):
        tell(table, ci, TESTS | {"rerun": 7})
    assert table.of(effects.RerunCi) == [effects.RerunCi(run_id=7)] and table.outcome is None

    tell(table, ci, TESTS)
    assert table.outcome == "maxiter"


@pytest.mark.parametrize("how", ["refused", "never"])
def test_a_rerun_that_does_not_happen_leaves_the_check_red(table, ci, how):
    ci.append(TESTS | {"rerun": 7})
    table.run(max_rounds=1)

    if how == "refused":
        table.send(events.EffectFailed, effect="rerun_ci", error="403: Not accessible")
    table.wait(hours=1 if how == "never" else 0)

    assert table.outcome == "maxiter"
    assert ("Not accessible" in table.status, "was run again" in table.status) == (how == "refused", how == "never")


@pytest.mark.parametrize(("config", "more"), [({"ci_rerun": False}, []), ({}, [TESTS | {"name": "lint"}])])
def test_nothing_is_run_again_if_that_is_off_or_a_round_is_needed_anyway(table, ci, config, more):
    ci += [TESTS | {"rerun": 7}, *more]

    table.run(max_rounds=1, **config)

    assert table.outcome == "maxiter" and not table.of(effects.RerunCi)


@pytest.mark.parametrize(
    "check",
    [{"name": name} for name in ("CLAAssistant", "license/cla", "cla/google", "EasyCLA", "CLA Signing")]
    + [{"name": "chromatic", "state": "asks"}],
)
def test_a_check_for_a_person_is_their_move_and_needs_no_resume(table, ci, check):
    ci.append(TESTS | check)
    table.run()
    assert (table.outcome, table.agents.tasks) == ("blocked", ["build"]) and check["name"] in table.status

    tell(table, ci, TESTS | check | {"state": "green"})

    assert table.checks == GREEN


@pytest.mark.parametrize(
    "name", ["clang-tidy", "classes", "nuclear", "license-headers", "tests (scala)", "threshold", "approval-tests"]
)
def test_other_checks_are_the_builders(table, ci, name):
    ci.append(TESTS | {"name": name})

    table.run(max_rounds=1)

    assert table.outcome == "maxiter"


@pytest.mark.parametrize("ignored", ["codecov/*", "Codecov/Patch [py]", ["other", " codecov/patch [py] "]])
@pytest.mark.parametrize("state", ["red", "pending"])
def test_an_ignored_check_is_neither_mended_nor_awaited(table, ci, ignored, state):
    ci.append({"name": "codecov/patch [py]", "state": state})

    table.run(ci_ignore=ignored)

    assert table.checks == GREEN


def test_a_check_that_never_ends_is_awaited_once(table, ci):
    table.agents.on("build", builds({"a.py": ""}), builds({"b.py": ""}))
    table.agents.on("review", reviews(criteria={"AC-1": "MET", "AC-2": "NOT_MET"}))
    ci.append({"name": "jenkins", "state": "pending"})
    table.run()
    assert table.agents.tasks == ["build"]

    table.wait(hours=1)

    assert table.checks == GREEN and table.agents.tasks.count("build") == 2


@pytest.mark.parametrize(
    "check",
    [{"name": name} for name in ("license/cla", "ci/circleci: ship/hold", "hold-for-release", "manual-approval")]
    + [{"name": "preview", "state": "gated"}],
)
def test_a_check_that_waits_for_a_person_is_named_and_not_awaited(table, ci, check):
    ci.append({"state": "pending"} | check)

    table.run()

    assert table.checks == GREEN and f"went on without them: `{check['name']}`" in table.status


@pytest.mark.parametrize(
    ("workflow", "may"),
    [
        ("jobs: {tests: {steps: [{uses: actions/checkout@v5}], env: {environment: test}}}", False),
        ("jobs: {tests: {}, ship: {needs: tests, environment: {name: live}}}", True),
        ("jobs: {tests: {uses: ./.github/workflows/other.yml}}", True),
        ("jobs: [", True),
    ],
)
def test_which_workflows_may_deploy(workflow, may):
    assert may_deploy(workflow) == may


def test_a_check_that_is_started_again_the_next_day_is_awaited(table, ci):
    ci.append(TESTS | {"state": "pending"})
    table.run(max_rounds=1)
    tell(table, ci, TESTS)
    table.wait(hours=12)

    ci[:] = [TESTS | {"state": "pending"}]
    table.say("/humanize resume")

    assert table.agents.tasks == ["build"] and not table.loop.ci.named("endless")
    tell(table, ci, TESTS | {"state": "green"})
    assert table.checks == GREEN


def test_a_flake_long_after_the_first_wait_is_still_run_again(table, ci):
    table.run()
    table.wait(hours=2)

    tell(table, ci, TESTS | {"rerun": 7, "run_ended": False})
    tell(table, ci, TESTS | {"rerun": 7})

    assert table.of(effects.RerunCi) and "fix" not in table.agents.tasks


@pytest.mark.parametrize("answer", [builds({}), builds({"more.py": "1\n"}), builds({}, blocked="It wants a label.")])
def test_what_no_code_mends_costs_one_round_and_the_halt_lifts_itself(table, ci, answer):
    table.agents.on("build", builds(), answer)
    ci.append(TESTS)
    table.run()
    assert (table.outcome, table.agents.tasks) == ("blocked", ["build"] * 2) and "ci_ignore" in table.status

    tell(table, ci, TESTS | {"state": "pending"})
    assert table.outcome == "blocked"
    tell(table, ci, TESTS | {"state": "green"})

    assert table.checks == GREEN and table.agents.tasks.count("build") == 2


@pytest.mark.parametrize(("log", "rounds"), [("It failed.", 2), ("Still running: humanize/review", 1)])
def test_resume_pays_for_one_more_round_on_a_check_that_no_round_mended(table, ci, log, rounds):
    ci.append(TESTS | {"log": log})
    table.run()
    assert (table.outcome, table.agents.tasks) == ("blocked", ["build"] * rounds)

    table.say("/humanize resume")

    assert (table.outcome, table.agents.tasks) == ("blocked", ["build"] * (rounds + 1))


def test_a_check_that_fails_in_a_new_way_gets_another_round(table, ci):
    def fails_on(name):
        return builds({name: "1\n"}, meanwhile=lambda: ci[0].update(log=name))

    table.agents.on("build", *map(fails_on, ["one", "two", "three"]))
    ci.append(dict(TESTS))

    table.run()

    assert (table.outcome, table.agents.tasks) == ("stop", ["build"] * 3)


@pytest.mark.parametrize("logs", [[""] * 4, [f"No label, says runner {name}" for name in ("ant", "bee", "cow", "doe")]])
def test_a_check_that_is_silent_or_differs_on_each_run_costs_one_round(table, ci, logs):
    def fails_anew():
        ci[:] = [TESTS | {"log": logs[2], "rerun": 8}]

    table.agents.on("build", builds(), builds({"more.py": "1\n"}, meanwhile=fails_anew))
    ci.append(TESTS | {"log": logs[0], "rerun": 7})
    table.run()

    tell(table, ci, TESTS | {"log": logs[1]})
    tell(table, ci, TESTS | {"log": logs[3]})

    assert (table.outcome, table.agents.tasks) == ("blocked", ["build"] * 2)


def test_the_base_is_run_again_and_polled_before_it_excuses_a_check(table, ci):
    ci.append(TESTS | {"on_base": TESTS | {"rerun": 5}})
    table.run()
    assert table.of(effects.RerunCi) == [effects.RerunCi(run_id=5)] and table.agents.tasks == ["build"]

    ci[:] = [TESTS | {"on_base": TESTS | {"red_twice": True}}]
    table.wait(minutes=2)

    assert table.checks == GREEN and "the base failed them too" in table.status


@pytest.mark.parametrize(
    ("on_the_base", "logs", "outcome", "rounds"),
    [
        ("No daemon", ["No daemon"] * 3, "blocked", 1),
        ("No such test", ["No daemon"] * 3, "blocked", 2),
        ("", [""] * 3, "blocked", 2),
        ("4 failed", ["3 failed", "2 failed", "1 failed"], "maxiter", 3),
    ],
)
def test_a_verify_that_finished_work_does_nothing_about_halts(table, on_the_base, logs, outcome, rounds):
    def with_the_output(order, result):
        for run in result.failed_commands:
            run.base_print, run.log = fingerprint(on_the_base), logs[table.loop.round - 1]

    table.verify, table.base_fails, table.tamper = lambda files: False, True, with_the_output
    table.agents.on("build", *(builds({f"{name}.py": "1\n"}) for name in "abcd"))
    table.agents.always("review", accepts())
    table.run(max_rounds=3)
    assert (table.outcome, table.agents.tasks.count("build")) == (outcome, rounds)

    table.verify = lambda files: True
    table.say("/humanize resume --max 4")

    assert table.checks == GREEN and table.agents.tasks.count("build") == rounds + (outcome == "maxiter")


def test_a_branch_that_may_have_no_merge_commit_waits_for_a_rebase(table):
    table.pull = {}
    table.run()
    table.loop.linear, paid = True, list(table.agents.tasks)

    table.push_to_base({"calc.py": "theirs = 1\n"})
    assert (table.outcome, table.agents.tasks) == ("blocked", paid) and "rebase it yourself" in table.status

    table.head = table.history.base
    table.push({"calc.py": "both = 1\n"})
    assert table.checks == GREEN


def test_only_the_failed_steps_are_taken_from_a_log():
    def step(command, output):
        return f"##[group]Run {command}\nshell: bash\n##[endgroup]\n{output}\n"

    log = step("make", "Built") + step("pytest", "2 != 3\n##[error]Exit 1") + step("logs", "noise\n" * 5000)
    upload = step("upload", "retrying\n" * 5000 + "##[error]No files")

    assert failed_steps(log) == "Run pytest\n2 != 3\n##[error]Exit 1\n"
    assert "2 != 3" in failed_steps(log + upload) and "No files" in failed_steps(log + upload)
    assert failed_steps("No marks\nPost job cleanup.\nMore") == "No marks\n"


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("/tmp/a/repo/x.py failed in 0.12s at 3f2a9c1", "/tmp/b/repo/x.py failed in 1.5s at 77e01bb\n", True),
        ("No label (request req_8Kq2, run 41877)", "No label (request req_c7Xw, run 41902)", True),
        ("FAILED test_a", "FAILED test_b\nFAILED test_a", True),
        ("", "", True),
        ("FAILED test_b\nFAILED test_a", "FAILED test_a", False),
        ("3 failed", "1 failed", False),
    ],
)
def test_a_failure_persists_until_a_word_is_gone_that_is_no_time_or_id(one, other, is_same):
    assert persists(fingerprint(one), other) == is_same
