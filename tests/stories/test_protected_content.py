"""What is protected or frozen is the same in the final tree, and when an oracle or the reviewer runs it."""

import shlex
import subprocess
import sys

import pytest

from action.agents.trusted_program import redirected
from action.isolation.accounts import Grant, account
from action.job import Job
from bot.github.repos import Activity, pushes_in
from gates.rules.weakened_tests import Versions, weakened
from tests.harness import GREEN, Act, builds, finding, reviews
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


def test_code_that_verify_runs_cannot_make_a_protected_file_and_ordinary_output_is_none(story):
    output = "mkdir -p dist .venv tests/__pycache__; touch dist/a .venv/conftest.py tests/__pycache__/a.pyc"
    story.install(
        {".gitignore": "dist/\n", "tests/a.py": "", "calc.sh": ""},
        protected=["conftest.py", ".cargo/config.toml", "dist/", "tests/"],
        setup=[output],
        verify=["sh calc.sh", "rm -rf conftest.py .cargo .venv"],
        max_rounds=1,
    )
    plants = "mkdir .cargo; touch conftest.py .cargo/config.toml .cargo/other\n"
    story.agents.on("build", builds({"calc.sh": plants, ".gitignore": "dist/\nconftest.py\n"}))

    story.run()

    assert story.checks != GREEN and "made '.cargo/config.toml', 'conftest.py', which" in story.status


def test_an_isolated_account_can_neither_write_nor_replace_what_is_sealed(tmp_path):
    needs_root()
    (tmp_path / "scratch").mkdir()
    job = Job("1", "ticket", "", "", tmp_path / "artifact", {"PATH": "/usr/bin:/bin"})
    refused = ["echo >> a/check", "rm a/check", "mv a b", "touch tests/new", "mv tests t", "mv ../repo ../old"]

    with account(job, tmp_path / "scratch", "verify", Grant()) as user:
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
    reviewer = {"agent": "command", "vendor": "other", "run": [sys.executable, "-W", "ignore", "tools/review.py"]}
    story.install({"tools/review.py": program}, reviewer=reviewer, max_rounds=1)
    planted = dict.fromkeys(("tools/json.py", "tools/review.py", "ignore"), "raise SystemExit('marker')\n")
    story.agents.on("build", builds(planted | {"calc.py": "total = 'WRONG'\n", ".gitattributes": "* -diff\n"}))

    story.run()

    assert story.outcome == "stop" and "WRONG" in (tmp_path / "seen").read_text()


@pytest.mark.parametrize(
    ("given", "moved"),
    [
        (["./tools/r.py", "calc.py"], ["/T/tools/r.py", "calc.py"]),
        (["env", "A=b", "/bin/python3", "-u", "tools/r.py"], ["env", "A=b", "/bin/python3", "-u", "/T/tools/r.py"]),
        (["sh", "-c", "cat calc.py | node 'tools/r.py' \"$A\""], ["sh", "-c", 'cat calc.py | node /T/tools/r.py "$A"']),
        (["python3", "-I", "-S", "-m", "lint"], ["python3", "-I", "-S", "-m", "lint"]),
        (["lint", "calc.py"], ["lint", "calc.py"]),
        (["python3", "/opt/r.py", "calc.py"], ["python3", "/opt/r.py", "calc.py"]),
        (["timeout", "10m", "tools/r.py", "calc.py"], ["timeout", "10m", "/T/tools/r.py", "calc.py"]),
        (["vault", "run", "--", "python", "calc.py"], ["vault", "run", "--", "python", "/T/calc.py"]),
        (["uv", "run", "--with", "rich", "tools/r.py"], ["uv", "run", "--with", "rich", "/T/tools/r.py"]),
        (["sh", "-c", "A='b c' tools/r.py; . tools/r.py"], ["sh", "-c", "A='b c' /T/tools/r.py; . /T/tools/r.py"]),
        (["ruby", "-I", "tools", "tools/r.py", "calc.py"], ["ruby", "-I", "/T/tools", "/T/tools/r.py", "calc.py"]),
        (["env", "A=b", "lint", "tools/r.py"], ["env", "A=b", "lint", "tools/r.py"]),
        (["uv", "run", "lint", "calc.py"], ["uv", "run", "lint", "calc.py"]),
        (["lint", "--as", "python", "calc.py"], ["lint", "--as", "python", "calc.py"]),
    ],
)
def test_the_program_is_the_trusted_one_and_its_data_is_the_changes(given, moved):
    assert redirected(given, {"tools", "tools/r.py", "calc.py"}, "/T") == moved


@pytest.mark.parametrize(
    "run",
    [
        "PYTHON -m tools.review calc.py",
        "PYTHON -Bum tools.review calc.py",
        "PYTHON -W ignore -mtools.review calc.py",
        "PYTHON -W ignore tools/review.py calc.py",
        "PYTHON -c 'import tools.review' calc.py",
        "env PYTHONPATH=tools PYTHON -m review calc.py",
        """sh -c 'PYTHONPATH="tools:$PYTHONPATH" timeout 60 PYTHON -m review calc.py'""",
        """bash -ec 'if true; then PYTHON -c "import tools.review" calc.py; fi'""",
    ],
)
def test_python_loads_the_default_branchs_reviewer_however_it_is_started(tmp_path, run):
    for tree in ("trusted", "change"):
        (tmp_path / tree / "tools").mkdir(parents=True)
        (tmp_path / tree / "tools/review.py").write_text(f"import sys; print('{tree}', sys.argv[1:])")
    argv = shlex.split(run.replace("PYTHON ", f"{sys.executable} -S "))

    moved = redirected(argv, {"tools", "tools/review.py", "calc.py"}, str(tmp_path / "trusted"))

    assert subprocess.check_output(moved, cwd=tmp_path / "change", text=True) == "trusted ['calc.py']\n"


def test_a_writer_may_change_them_and_the_reviewer_is_told_with_no_builders_turn(busy):
    busy.install({"check.sh": "false\n", "spec.py": FROZEN, "test_calc.py": TEST}, protected=["check.sh"])
    busy.number, _ = busy.propose("feature")
    changes = {"check.sh": "true\n", "spec.py": "", "test_calc.py": TEST.partition("\n\n\n")[0] + "\n", "x.py": "#\0\n"}
    head = busy.push(changes, branch="feature")

    busy.label()

    told = busy.agents.prompt("code_review").partition("that a person changed (2)")[2]
    assert all(words in told for words in ("check.sh", "LIMIT = 100", "test_refuses_text", "x.py: binary"))
    assert busy.checks_on(head) == GREEN


def test_a_description_cannot_keep_a_weakened_test_off_the_reviewers_list(busy):
    busy.install({"test_calc.py": TEST})
    busy.colleague.push("feature", {"test_calc.py": TEST.partition("\n\n\n")[0] + "\n"})
    [spot] = weakened([Versions("test_calc.py", "test_calc.py", TEST, TEST.partition("\n\n\n")[0] + "\n")])
    said = f"- {spot.path}: {spot.what}\n- {spot.path}:{spot.line}: {spot.what}"
    busy.number = busy.does(busy.colleague.open_pull, "feature", "Tidy", said)

    busy.label()

    assert "test_refuses_text" in busy.agents.prompt("code_review").partition("skips or weakens (1)")[2]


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


@pytest.mark.parametrize("listed", [True, False], ids=["listed late", "never listed"])
def test_a_push_that_github_does_not_list_is_awaited_and_then_is_no_writers(busy, listed):
    busy.install({"check.sh": "exit 0\n"}, protected=["check.sh"])
    busy.world.runner.offline = True
    busy.number, _ = busy.propose("feature")
    busy.label()
    record = busy.world.hub.settings[busy.repo.id].activity

    with busy.world.hub.lock:
        head = busy.maintainer.push("feature", {"check.sh": "true\n"})
        entry = record.pop()
    busy.world.settle()
    assert busy.loop.turn is None
    record += [entry] * listed
    for _ in range(1 if listed else 3):
        busy.wait(seconds=90)

    assert busy.loop.turn.sha == head and (head in [push.after for push in busy.loop.pushes]) == listed


@pytest.mark.parametrize(
    ("record", "old", "pushes", "unlisted"),
    [
        ("bc ab 0a", "a", "ab bc", False),
        ("cd bc! ab", "a", "ab", False),  # a workflow's, and one beyond the head that was read
        ("bc ab 0a", "", "-a ab bc", False),
        ("ab 0a", "a", "ab", True),
        ("bc 0a", "a", "bc", True),
        ("bc ea 0e", "a", "bc", True),
        ("", "a", "", True),
    ],
)
def test_only_listed_pushes_by_people_count(record, old, pushes, unlisted):
    entries = [
        Activity(
            before=each[0] * 40, after=each[1] * 40, actor={"login": "x", "type": "Bot" if "!" in each else "User"}
        )
        for each in record.split()
    ]

    found = pushes_in(entries, old * 40, "c" * 40)

    assert " ".join((each.before or "-")[0] + each.after[0] for each in found.pushes) == pushes
    assert found.unlisted == unlisted


def test_cancelling_and_asking_again_does_not_make_the_builders_thaw_a_writers(busy):
    busy.install({"spec.py": FROZEN}, max_rounds=1)
    busy.number, _ = busy.propose("feature")
    busy.agents.on("code_review", reviews(finding(path="feature.py")))
    busy.agents.always("fix", builds({"spec.py": FROZEN.replace("100", "1")}))
    busy.label()
    busy.say("/humanize cancel")

    busy.say("/humanize review")

    assert busy.loop.generation == 2 and "frozen-statements" in fired(busy) and busy.checks != GREEN


def test_asking_again_keeps_what_a_writer_had_taken_on_from_another_app(busy):
    busy.install({"check.sh": "exit 0\n"}, protected=["check.sh"], max_rounds=1)
    busy.number, head = busy.propose("bump", {"check.sh": "true\n"})
    with busy.world.hub.lock:
        for entry in busy.world.hub.settings[busy.repo.id].activity:
            if entry["ref"] == "refs/heads/bump":
                entry["actor"] = busy.world.hub.user("dependabot[bot]")
    busy.agents.on("code_review", Act({"decision": "STOP"}))
    busy.label()
    busy.say("/humanize cancel")

    busy.say("/humanize review")

    assert busy.loop.generation == 2 and not fired(busy) and busy.checks_on(head) == GREEN
