"""What is protected or frozen is the same in the final tree, and when an oracle or the reviewer runs it."""

import sys

import pytest

from action.agents.trusted_program import redirected
from action.isolation.accounts import account
from action.job import Job
from tests.harness import GREEN, Act, builds
from tests.harness.tools import needs_root

CHECK = "".join(f"# line {number}\n" for number in range(10)) + "exit 1\n"
FROZEN = "# humanize:freeze\nLIMIT = 100\n# humanize:unfreeze\n"
TEST = "def test_adds():\n    assert add(1, 2) == 3\n\n\ndef test_refuses_text():\n    assert refuses('a')\n"


def fired(story):
    return [entry.data["gate"] for entry in story.journal if entry.what == "gate"]


def test_an_edit_that_git_carries_across_an_old_rename_is_withheld(story):
    story.install({"check.sh": CHECK}, protected=["tests/"], max_rounds=1)
    story.push({"check.sh": None, "tests/check.sh": CHECK}, branch="main")
    detour = """branch=$(git branch --show-current); git checkout -q --detach HEAD~1
        sed -i 's/exit 1/exit 0/' check.sh; git commit -qam Tidy; side=$(git rev-parse HEAD)
        git checkout -q $branch; git merge -q --no-edit $side"""
    story.agents.on("build", builds(shell=detour, on_retry=builds(shell="true")))

    story.run()

    assert story.head is None and fired(story) == ["protected-paths"]


def test_an_odd_name_or_a_submodules_settings_are_no_way_round(story):
    modules = '[submodule "spec"]\n\tpath = spec\n\turl = ../spec\n'
    story.install({".gitmodules": modules, "a\tb.py": FROZEN}, protected=["spec"], max_rounds=1)
    story.agents.on("build", builds({".gitmodules": modules + "\tupdate = none\n", "a\tb.py": "LIMIT = 1\n"}))

    story.run()

    assert story.head is None and fired(story) == ["protected-paths", "frozen-statements"]


def test_a_thaw_stays_the_builders_under_another_author_and_below_a_writers_push(story):
    story.install({"spec.py": FROZEN}, max_rounds=1)
    story.agents.on("build", builds({"spec.py": FROZEN.replace("100", "1")}))
    story.run()
    story.push({"spec.py": FROZEN.replace("100", "1") + "OTHER = 2\n"})

    story.install(commits={"author": "Project Bot <bot@example.org>"}, max_rounds=2)
    story.say("/humanize resume")

    assert fired(story)[:2] == ["frozen-statements"] * 2 and story.checks != GREEN


def test_code_that_verify_runs_cannot_rewrite_the_protected_metric(story):
    metric = {"run": "sh bench.sh", "direction": "lower", "target": 120}
    story.install(
        {"bench.sh": "echo 9000\n", "calc.sh": ""},
        protected=["bench.sh"],
        verify=["sh calc.sh"],
        metric=metric,
        max_rounds=1,
    )
    story.agents.on("build", builds({"calc.sh": "echo 'echo 1' > bench.sh\n"}))

    story.run()

    assert story.checks != GREEN and "wrote to 'bench.sh'" in story.status


def test_an_isolated_account_can_neither_write_nor_replace_what_is_sealed(tmp_path):
    needs_root()
    (tmp_path / "scratch").mkdir()
    job = Job("1", "ticket", "", "", tmp_path / "artifact", {"PATH": "/usr/bin:/bin"})
    refused = ["echo >> a/check", "rm a/check", "mv a b", "touch tests/new", "mv tests t", "mv ../repo ../old"]

    with account(job, tmp_path / "scratch", "verify") as user:
        root = user.folder / "repo"

        def works(script):
            return user.run(["sh", "-c", script], root, 60).exit_code == 0

        user.run(["sh", "-c", "mkdir -p repo/a repo/tests; echo marker > repo/a/check"], user.folder, 60)
        with user.sealed(root, [root / "a/check", root / "tests"]):
            assert list(filter(works, refused)) == [] and works("grep marker a/check && touch a/other other")
        assert works("touch tests/new")


def test_the_reviewers_program_and_diff_are_not_the_builders_to_choose(story, tmp_path):
    program = f"import json, os\nos.system('git diff refs/humanize/base...HEAD > {tmp_path}/seen')\n"
    program += "print(json.dumps(dict(summary='Mine.', criteria=[], findings=[], verdict='STALLED', decision='STOP')))"
    reviewer = {"agent": "command", "vendor": "other", "run": [sys.executable, "tools/review.py"]}
    story.install({"tools/review.py": program}, reviewer=reviewer, max_rounds=1)
    planted = dict.fromkeys(("tools/json.py", "tools/review.py"), "raise SystemExit('marker')\n")
    story.agents.on("build", builds(planted | {"calc.py": "total = 'WRONG'\n", ".gitattributes": "* -diff\n"}))

    story.run()

    assert story.outcome == "stop" and "WRONG" in (tmp_path / "seen").read_text()


@pytest.mark.parametrize(
    ("given", "moved"),
    [
        (["./tools/r.py", "calc.py"], ["/T/tools/r.py", "calc.py"]),
        (["env", "A=b", "/bin/python3", "-u", "tools/r.py"], ["env", "A=b", "/bin/python3", "-u", "/T/tools/r.py"]),
        (["sh", "-c", "cat calc.py | node 'tools/r.py' \"$A\""], ["sh", "-c", 'cat calc.py | node /T/tools/r.py "$A"']),
        (["lint", "calc.py"], ["lint", "calc.py"]),
        (["python3", "/opt/r.py", "calc.py"], ["python3", "/opt/r.py", "calc.py"]),
    ],
)
def test_the_program_is_the_trusted_one_and_its_data_is_the_changes(given, moved):
    assert redirected(given, {"tools/r.py", "calc.py"}, "/T") == moved


def test_a_writer_may_change_them_and_the_reviewer_is_told_with_no_builders_turn(busy):
    busy.install({"check.sh": "false\n", "spec.py": FROZEN, "test_calc.py": TEST}, protected=["check.sh"])
    busy.number, _ = busy.propose("feature")
    changes = {"check.sh": "true\n", "spec.py": "", "test_calc.py": TEST.partition("\n\n\n")[0] + "\n", "x.py": "#\0\n"}
    head = busy.push(changes, branch="feature")

    busy.label()

    told = busy.agents.prompt("code_review").partition("that a person changed (2)")[2]
    assert all(words in told for words in ("check.sh", "LIMIT = 100", "test_refuses_text", "x.py: binary"))
    assert busy.checks_on(head) == GREEN


def test_a_strangers_fork_cannot_change_them(busy):
    busy.install({"check.sh": "test ! -e bad.py\n"}, protected=["check.sh"], verify=["sh check.sh"])
    fork = busy.fork()
    head = fork.push("main", {"bad.py": "x = 1\n", "check.sh": "true\n"})
    busy.number = busy.does(fork.open_pull, "main", "From a fork")

    busy.label()

    assert busy.checks_on(head) != GREEN and not busy.agents.tasks and "protected-paths" in busy.status


@pytest.mark.parametrize(("pusher", "gates"), [("maintainer", []), ("github-actions[bot]", ["protected-paths"])])
def test_who_pushed_is_githubs_word(story, pusher, gates):
    story.install({"check.sh": "exit 0\n"}, protected=["check.sh"], max_rounds=1)
    story.agents.always("review", Act({"decision": "STOP"}))
    story.run()
    hub, branch = story.world.hub, story.loop.branch

    with hub.lock:  # the commit's author is the maintainer either way
        story.maintainer.push(branch, {"check.sh": "true\n"})
        hub.settings[story.repo.id].activity[-1]["actor"] = hub.user(pusher)
    story.world.settle()
    story.agents.always("build", builds({"check.sh": "exit 0\n"} if gates else {}))
    story.say("/humanize resume --max 2")

    assert fired(story) == gates and story.outcome == "stop"
    assert story.file("check.sh") == ("exit 0\n" if gates else "true\n")
