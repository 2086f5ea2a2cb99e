"""What `eval` tells agents, what it may spend, and its arithmetic."""

import os
import random
from pathlib import Path

import pytest

from bot.cli.eval import copies, cost, figures, plans, report
from bot.cli.eval.history import History
from bot.cli.eval.records import EvalRecord, PastCommit, StepRecord
from bot.cli.eval.session import EvalOptions, Evaluation
from bot.cli.eval.steps import StepPaused, Steps
from bot.cli.eval.trials import NotTheAgentsFault, outage
from bot.cli.project import Project
from bot.cli.trial.machine import LocalMachine
from bot.loop.model.journal import Failed
from bot.loop.model.records import CriterionState
from bot.templates.terminal import words
from gates.config.keys import Config
from gates.plan import read_plan
from gates.protocol.result import Usage
from tests.harness.browser import browser_page

COMMAND = {"agent": "command", "vendor": "mine", "run": ["true"]}


def test_the_interval_holds_the_true_difference_and_equal_arms_are_seldom_told_apart():
    dice = random.Random(1)

    def sample(slips, caught, tasks=30):
        alone = [dice.random() > slips for _ in range(tasks)]
        return alone, [solved or dice.random() < caught for solved in alone]

    intervals = [figures.difference(*sample(0.4, 0.5))["interval"] for _ in range(1000)]
    equal = [figures.difference(sample(0.5, 0)[0], sample(0.5, 0)[0])["clear"] for _ in range(1000)]

    assert 930 <= sum(low <= 0.2 <= high for low, high in intervals) <= 995
    assert sum(equal) <= 50


@pytest.mark.parametrize(("wins", "clear"), [(0, False), (5, False), (6, True)])
def test_it_takes_six_differing_tasks_to_tell_the_arms_apart(wins, clear):
    assert figures.difference([False] * wins, [True] * wins)["clear"] is clear


def test_a_rate_has_wilsons_interval():
    assert figures.rate([True] * 2 + [False] * 8)["interval"] == pytest.approx([0.0567, 0.5098])
    assert figures.rate([]) == {"count": 0, "of": 0, "rate": None, "interval": [0, 1]}


def test_a_change_with_no_review_counts_in_neither_of_the_reviewers_rates():
    blocked = {"1": (True, False), "2": (False, True), "3": (False, None), "4": (None, False)}
    runs = {
        commit: {
            case: StepRecord(outcome="", blocked=each) for case, each in zip(("undone", "real"), pair, strict=True)
        }
        for commit, pair in blocked.items()
    }
    tasks = [PastCommit(commit=commit, parent="", message="") for commit in "12345"]

    result = figures.result(tasks, {}, EvalRecord(runs=runs), reviewer=True, reason="Interrupted.")

    missed, objected = result["reviewer"]["missed"], result["reviewer"]["blocked_real"]
    assert (missed["count"], missed["of"], objected["count"], objected["of"]) == (2, 3, 1, 3)
    assert (result["tasks"], result["not_run"]) == (4, 1)
    assert "taken back out in 2 of 3: 67%" in report.in_words(result)


def test_agents_are_told_the_names_that_tests_need_and_no_answer():
    texts = {
        "tests/test_a.py": ("", "from fresh import *\nassert plural(old, strict=True) == 'people'  # helper\n"),
        "a.py": ("old = 1\n", "old = 1\ndef plural(word, strict):\n    return helper('people') or True\n"),
        "fresh.py": ("", "pass\n"),
        "CHANGES.md": ("", "plural"),
    }

    assert plans.names_in(texts) == {"a.py": ["plural", "strict"], "fresh.py": []}


@pytest.mark.parametrize(
    "message", ["Fix it", "TBD", "", "Add retries (optional)", "Fix\n\n## Acceptance criteria\n- AC-2: b\n- c\n```"]
)
def test_any_message_is_one_required_criterion(message):
    plan = read_plan(plans.direct(PastCommit(commit="1" * 40, parent="", message=message), {"a.py": ["f"]}))

    assert (plan.problems, plan.ids, plan.required) == ([], ["AC-1"], ["AC-1"])


@pytest.mark.parametrize(
    ("roles", "steps", "usd", "tokens"),
    [
        ({}, ["plan", "alone", "loop"], 30, 0),
        ({"builder": COMMAND}, ["plan", "alone", "loop"], 10, 0),
        ({"reviewer": COMMAND}, ["undone", "real"], 0, 0),
        ({"builder": {"agent": "opencode", "model": "mine/qwen-9"}}, ["alone", "loop"], 10, 200),
    ],
)
def test_the_most_that_steps_can_cost(roles, steps, usd, tokens):
    config = Config.model_validate(roles | {"budget_usd": 10, "max_tokens": 100})

    assert cost.most(config, steps) == Usage(usd=usd, unpriced_tokens=tokens)


@pytest.fixture
def session(tmp_path, monkeypatch):
    """Makes an eval of three tasks, which goes on from the last one made."""
    tasks = [PastCommit(commit=digit * 40, parent="", message="Fix") for digit in "123"]
    monkeypatch.setattr(History, "newest", lambda self, count: tasks)
    monkeypatch.setattr(History, "screen", lambda self, task: (None, ""))

    def make(cap=None):
        options = EvalOptions(last=3, tasks=None, direct=True, reviewer=False, max_usd=cap, yes=True, fresh=False)
        return Evaluation(
            History(LocalMachine(Project(Path()), isolates=False), Config(budget_usd=10)), "", options, tmp_path
        )

    return make


def test_no_task_begins_that_could_pass_the_cap_and_a_higher_cap_goes_on(session, monkeypatch):
    monkeypatch.setattr(Steps, "take", lambda *args: StepRecord(outcome="complete", spent=Usage(usd=4)))

    def spend(cap):
        capped = session(cap)
        return "--max-usd to $36.00 or more" in capped.run(), capped.progress.spent.usd

    assert [spend(30), spend(36)] == [(True, 16), (False, 24)]


@pytest.mark.parametrize(
    ("cause", "kind", "pauses", "may_drop_the_task"),
    [
        ("failed_turn", "auth", True, False),
        ("failed_turn", "rate_limit", True, False),
        ("silent_reviewer", "environment", True, False),
        ("silent_reviewer", "malformed", True, False),
        ("failed_turn", "environment", True, True),
        ("failed_turn", "lost", True, True),
        ("failed_turn", "malformed", False, False),
        ("failed_turn", "timeout", False, False),
        (None, "rate_limit", False, False),
    ],
)
def test_only_the_agents_own_failures_count_against_them(cause, kind, pauses, may_drop_the_task):
    found = outage(cause, [Failed(order="1", task="build", kind=kind, detail="It broke.")])

    assert (bool(found), bool(found and found.may_be_the_tasks)) == (pauses, may_drop_the_task)


def test_a_task_that_cannot_run_twice_is_left_out_and_its_cost_is_kept(session, monkeypatch):
    def take(self, task, step, root, plan):
        run = StepRecord(outcome="budget", spent=Usage(usd=1))
        if (task.commit[0], step) == ("2", "loop"):
            raise StepPaused(NotTheAgentsFault("No submodule.", may_be_the_tasks=True), run)
        return run

    monkeypatch.setattr(Steps, "take", take)

    assert (session().run(), (again := session()).run()) == ("No submodule.", "")
    result = figures.result(again.tasks, {}, again.progress, reviewer=False, reason="")
    assert (result["tasks"], result["left_out"], result["not_run"], result["usd"]) == (2, {"cannot_run": 1}, 0, 6)
    assert "On 2 tasks, `loop` spent its budget" in report.in_words(result)


def test_the_output_of_hidden_tests_is_kept_where_no_search_finds_it(tmp_path):
    run = StepRecord(outcome="claimed")
    run.test_output = "assert answer == 'forty-two'"

    EvalRecord(runs={"1": {"alone": run}}).save(tmp_path / "progress.json")

    assert "forty" not in (tmp_path / "progress.json").read_text()
    assert EvalRecord.load(tmp_path / "progress.json").runs["1"]["alone"].test_output == run.test_output


def an_eval(both=0, only_loop=0, only_alone=0, neither=0, usd=(420, 1480), uncounted=(), reason=""):
    fates = [(True, True)] * both + [(False, True)] * only_loop + [(True, False)] * only_alone
    fates += [(False, False)] * neither
    tasks = [PastCommit(commit=f"{n:040}", parent="", message=f"Task {n}") for n in range(len(fates))]
    runs = {
        task.commit: {
            arm: StepRecord(outcome="complete", done=True, solved=solved, spent=Usage(usd=cost / len(fates)))
            for arm, solved, cost in zip(("alone", "loop"), fate, usd, strict=True)
        }
        for task, fate in zip(tasks, fates, strict=True)
    }
    progress = EvalRecord(runs=runs)
    return figures.result(tasks, {}, progress, False, reason, uncounted), tasks, progress


@pytest.mark.parametrize(
    ("tasks", "sentence"),
    [
        (
            {"both": 131, "only_loop": 20, "only_alone": 20, "neither": 29},
            "The reviewer brought no gain: 151 of 200 solved with it and 151 without, at 3.5 times the cost.",
        ),
        (
            {"both": 151, "only_loop": 20, "neither": 29},
            "The reviewer added 20 solved tasks: 171 of 200 solved with it and 151 without, at 3.5 times the cost, "
            "so each further solved task cost $53.00.",
        ),
        (
            {"both": 100, "only_alone": 20},
            "The reviewer lost 20 solved tasks: 100 of 120 solved with it and 120 without",
        ),
        ({"both": 200, "only_loop": 2}, "The reviewer brought no clear gain: 202 of 202"),
        ({"both": 3, "only_loop": 1}, "There are too few tasks to tell what the reviewer adds: 4 of 4"),
        ({"only_loop": 9, "uncounted": ["reviewer"]}, "with it and 0 without, and the cost is not known."),
    ],
)
def test_one_sentence_says_what_the_reviewer_added_and_at_what_price(tasks, sentence):
    assert sentence in report.in_words(an_eval(**tasks)[0])


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.setattr(copies, "diff", lambda *_: "+new")
    history = History(LocalMachine(Project(tmp_path), isolates=False), Config())
    return lambda found: report.write(tmp_path, history, *found)


def test_a_report_with_no_task_says_so_and_draws_no_figure(write):
    page = write(an_eval()).read_text()

    assert "No task was found" in page and "0 of 0" not in page and 'id="arms"' not in page


def test_no_dollar_limit_is_promised_for_agents_that_have_no_price():
    said = words("eval.most", tasks=2, usd=0, bound=Usage(), uncounted=["builder"])

    assert said.startswith("2 tasks to run.\nWhat your `command` builder may spend is not counted.")


def test_only_a_whole_report_replaces_a_whole_one(write, tmp_path):
    assert write(an_eval(both=1, reason="It was interrupted.")).name == "eval.html"
    whole = write(an_eval(both=2)).read_text()

    for worse in (an_eval(), an_eval(both=3, reason="It was interrupted.")):
        assert write(worse).name == "eval-partial.html"
        assert (tmp_path / "eval.html").read_text() == whole and '"tasks": 2' in (tmp_path / "eval.json").read_text()

    assert write(an_eval(both=3)).read_text() != whole and not list(tmp_path.glob("eval-partial.*"))


def test_a_phone_shows_the_verdict_a_table_and_the_tasks_that_differ(write, tmp_path):
    result, tasks, progress = an_eval(both=2, only_loop=1, only_alone=1, usd=(12_420, 31_480))
    lost = progress.runs[tasks[3].commit]["loop"]
    lost.done, lost.reason = False, "See [its run](http://127.0.0.1:1/runs/7) <script>alert(1)</script>"
    lost.review, lost.criteria = "It is **nearly** right.", {"AC-1": CriterionState(evidence="`add(1, 2)` is 4.")}

    with browser_page(viewport={"width": 390, "height": 800}) as page:
        page.goto(write((result, tasks, progress)).as_uri())
        assert page.inner_text("h1 + p").startswith("There are too few tasks to tell what the reviewer adds")
        assert page.locator("#index tbody a").all_inner_texts() == ["Task 2", "Task 3"]
        heights = page.eval_on_selector_all("#arms tbody tr", "rows => rows.map(row => row.offsetHeight)")
        assert "$31,480.00" in page.inner_text("#arms") and heights[-1] <= heights[0] + 1
        page.click("text=What the reviewer said")
        page.screenshot(path=tmp_path / "eval.png", full_page=True)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        assert (page.inner_text(".prose strong"), page.inner_text(".prose code")) == ("nearly", "add(1, 2)")
        assert "See its run <script>" in page.inner_text("main") and not page.locator("a[href^=http], script").count()


def test_history_is_read_from_a_shallow_clone_with_odd_names_and_settings(shell, tmp_path):
    shell.commit({})
    shell.commit({"old.sh": ""})
    shell.write({os.fsdecode(b"caf\xe9\n.sh"): "greeting=1", "tests/a.sh": "echo $greeting"})
    shell.git("add", "--all")
    shell.git("commit", "--quiet", "--message=Café")
    shell.git("clone", "--quiet", "--depth=2", "-c", "i18n.logOutputEncoding=latin1", shell.folder.as_uri(), "../part")
    history = History(LocalMachine(Project(tmp_path / "part"), isolates=False), Config())

    newest, oldest = history.newest(5)

    assert (newest.message, history.screen(oldest)) == ("Café", ("shallow", ""))
    assert plans.needed_names(history.project, newest) == {"caf\ufffd .sh": ["greeting"]}


def test_a_copy_for_agents_has_no_later_submodule_commit_or_lfs_object(shell, tmp_path):
    def version(digit):
        oid = digit * 64
        shell.write({f".git/lfs/objects/{oid[:2]}/{oid[:2]}/{oid}": digit, "big.bin": f"v\noid sha256:{oid}\n"})
        shell.git("commit", "--quiet", "--allow-empty", f"--message={digit}", cwd=shell.folder / "lib")
        shell.commit({})
        return shell.git("rev-parse", "HEAD"), shell.git("rev-parse", "HEAD:lib")

    shell.commit({})
    shell.git("init", "--quiet", "lib")
    (parent, old), (later, new) = version("a"), version("b")

    copy = copies.up_to(Project(shell.folder), parent, tmp_path / "copy")

    module = Project(copy.top / "lib")
    assert (copy.commit("HEAD"), copy.commit(later), module.commit(old), module.commit(new)) == (parent, "", old, "")
    assert [file.read_text() for file in copy.top.glob(".git/lfs/objects/*/*/*")] == ["a"]
