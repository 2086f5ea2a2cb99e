"""The checkout looks like a clone, and a round delivers what the builder made: all of it, and nothing else."""

import time
from pathlib import Path

import pytest

from tests.harness import Act, builds

CALC = {"calc.py": "x = 1\n"}
COMMIT = "git add -A 2>/dev/null; git -c user.name=a -c user.email=a@example.invalid commit -qm first"
VENV = "mkdir -p env/bin; touch env/pyvenv.cfg; ln -s /bin/sh env/bin/python"


def left_out(report):
    return {each.path: each.why for each in report.left_out}


def test_it_has_the_base_by_name_and_the_tags_that_the_base_reaches_and_that_shadow_nothing(jobs):
    base, head = jobs.commit({"README.md": "1\n"}), jobs.commit(CALC)
    jobs.origin.run("-c", "user.name=a", "-c", "user.email=a@example.invalid", "tag", "-am", "Release", "v1.2.0", base)
    for name, sha in {"v1/#é": base, "main": base, "work": base, "origin/main": base, "later": head}.items():
        jobs.origin.run("tag", name, sha)

    looks = "git tag; git describe --abbrev=0; git rev-parse main main@{u} origin/HEAD; git branch --show-current"
    looks += "; git rev-parse origin/work @{u}"
    [run] = jobs.review(verify=[f"{looks}; git status --short; git fsck --no-progress"]).verify

    assert run.log.split() == ["v1.2.0", "v1/#é", "v1.2.0", base, base, base, "work", head, head]


def test_accounts_share_the_history_and_cannot_change_it(jobs):
    jobs.isolate()
    packs = "$(cat .git/objects/info/alternates)/pack/*.pack"
    spoil = f'for f in {packs}; do chmod u+w "$f" || echo x >> "$f" || :; done; find .git/objects -name "*.pack"'

    [run] = jobs.review(verify=[f"{spoil}; git fsck --no-progress"]).verify

    chmod, write = run.log.splitlines()
    assert run.exit_code == 0 and "Read-only file system" in chmod and "Permission denied" in write


@pytest.mark.parametrize("shell", ["", f"touch *; {COMMIT}"], ids=["left", "committed"])
def test_files_that_git_only_thinks_are_modified_stay_out_and_an_edit_keeps_their_line_ends(jobs, shell):
    odd = {"run [1].bat": "a\r\nb\r\n", "mixed.bat": "a\r\nb\n", "edited.txt": "a\r\n"}
    odd |= {"old.cmd": "a\r\n", "id.c": "$Id: 1.4 $\n"}
    jobs.commit({".gitattributes": "*.bat text eol=crlf\n*.txt text\n*.cmd crlf\n*.c ident\n"} | odd)

    jobs.build(builds({"edited.txt": "a\r\nb\r\n"}, shell))

    assert jobs.changed == ["edited.txt"] and jobs.origin.read(jobs.head, "edited.txt") == b"a\r\nb\r\n"


def test_what_setup_left_stays_out_and_what_the_builder_put_beside_it_comes_in(jobs):
    odd = "touch 'tests/a[1]*' 'tests/space ' $'tests/two\\nlines' tests/é $'tests/\\xff'"
    setup = f"mkdir -p tests/data; touch tests/data/{{1..300}}; {odd}; {VENV}; git init -q tools; echo x >> README.md"

    report = jobs.build(builds({"tests/test_calc.py": "1\n", "tests/a1": "1\n"}, COMMIT), setup=[setup])

    assert jobs.changed == ["tests/a1", "tests/test_calc.py"] and not report.left_out


@pytest.mark.parametrize("then", ["true", COMMIT], ids=["left", "committed"])
def test_environments_and_work_trees_stay_out_and_nested_projects_come_in(jobs, then):
    nested = f"(cd app/inner; git init -q); (cd app; git init -q; git add index.js; {COMMIT.partition(';')[2]})"
    shell = f"{VENV}; git worktree add -q --detach .claude/side; {nested}; ({then}) || :"

    report = jobs.build(builds({"app/index.js": "1\n", "app/inner/é #.js": "1\n", "data/pyvenv.cfg": "1\n"}, shell))

    assert jobs.changed == ["app/index.js", "app/inner/é #.js", "data/pyvenv.cfg"]
    assert left_out(report) == {"env/": "environment", ".claude/side/": "worktree"}


def test_what_verify_left_between_two_tries_stays_out(jobs):
    jobs.build(builds(CALC), verify=["touch report.xml; git init -q clone; touch clone/file; test ! -e calc.py"])

    assert len(jobs.agents.requests) > 1 and jobs.changed == ["calc.py"]


def test_what_git_ignored_or_refused_is_named_but_not_what_setup_made(jobs):
    jobs.commit({".gitignore": "lib/\nout/\n"})
    files = {"web/lib/api.js": "1\n", "lib/mine.js": "1\n", "git~1/x": "1\n", "node_modules/a/b.js": "1\n"} | CALC

    report = jobs.build(
        builds(files, "mkdir out; touch out/1 out/2 out/3 out/4"), setup=["mkdir lib; touch lib/theirs"]
    )

    assert jobs.changed == ["calc.py"]
    assert left_out(report) == {
        "web/lib/api.js": "ignored",
        "lib/mine.js": "ignored",
        "out/": "ignored",
        "git~1/x": "refused",
    }


def test_a_file_that_github_would_refuse_is_dropped_from_history_and_the_rest_is_kept(jobs, monkeypatch):
    monkeypatch.setattr("action.git.leftovers.FILE_BYTES", 1000)

    report = jobs.build(builds(CALC | {"big.csv": "x" * 1001}, COMMIT))

    assert report.failure.kind == "too_large" and "`big.csv`" in report.failure.detail
    assert jobs.changed == ["calc.py"] and "big.csv" not in jobs.origin.run("log", "--stat", jobs.head)


def test_a_large_file_that_the_builder_removed_again_costs_nothing(jobs, monkeypatch):
    monkeypatch.setattr("action.git.leftovers.FILE_BYTES", 1000)

    report = jobs.build(builds(CALC | {"big.csv": "x" * 1001}, f"{COMMIT}; rm big.csv"))

    assert not report.failure and "big.csv" not in jobs.origin.run("log", "--stat", jobs.head) and jobs.changed


@pytest.mark.parametrize(
    "act",
    [
        builds(CALC, objective="Handle \0 in names"),
        builds(CALC, "touch .git/index.lock"),
        Act(files=CALC, stdout="[" * 5000 + "]" * 5000),
        builds(CALC, f"mkdir -p ../{'a/' * 1100}"),
    ],
    ids=["nul", "lock", "deep", "deep folders"],
)
def test_an_awkward_ending_loses_no_work(jobs, act):
    jobs.build(act)

    assert jobs.changed == ["calc.py"]


def test_a_fault_of_the_jobs_own_loses_no_work(jobs, monkeypatch):
    monkeypatch.setattr("action.tasks.build.judge", lambda submission: 1 / 0)

    report = jobs.build(builds(CALC))

    assert report.answer and not report.failure and jobs.changed == ["calc.py"]


@pytest.mark.parametrize("command", ["no-such-tool", "git diff origin/trunk", "python3 -m no_such_module", "sh x.sh"])
def test_a_verify_that_cannot_run_is_the_environments_fault_and_no_reviewer_is_paid(jobs, command):
    jobs.commit({"README.md": "1\n"})
    jobs.commit(CALC)
    jobs.order = {"baseline": {command: True}}

    report = jobs.review(verify=[command])

    assert report.failure.kind == "setup" and f"`{command}` cannot run" in report.failure.detail
    assert not jobs.agents.requests


@pytest.mark.parametrize(
    ("command", "files", "planned"),
    [
        ("python3 check.py", CALC, ["check.py"]),
        ("./check.sh", {"check.sh": "It is not executable.\n"}, []),
        ("sh all.sh", {"check.sh": "It is not executable.\n"}, []),
    ],
    ids=["to come", "begun", "wrapped"],
)
def test_a_verify_whose_script_is_the_plans_own_work_only_fails_as_on_the_base(jobs, command, files, planned):
    jobs.commit({"all.sh": "echo Testing\n./check.sh\n"})
    jobs.commit(files)
    jobs.order = {"planned_scripts": planned}

    report = jobs.review(verify=[command])

    assert report.answer and [run.fails_on_base for run in report.failed_commands] == [True]


def test_a_verify_that_the_builder_made_unrunnable_is_the_builders_fault(jobs):
    jobs.commit({"check.py": "exit(1)\n"})
    jobs.commit({"check.py": None})

    report = jobs.review(verify=["python3 check.py"])

    assert report.unfit_for_review and not report.failure


@pytest.mark.parametrize("waited_for", [2000, 0], ids=["small", "large"])
def test_a_turn_leaves_no_folder_behind(jobs, monkeypatch, tmp_path, waited_for):
    monkeypatch.setattr("action.isolation.scratch.WAITED_FOR", waited_for)

    jobs.build(builds(CALC, f'cd ../..; printf %s "$PWD" > {tmp_path}/scratch'))

    scratch = Path((tmp_path / "scratch").read_text())
    while not waited_for and scratch.exists():  # it goes in the background
        time.sleep(0.01)
    assert scratch.name.startswith("humanize-") and not scratch.exists()


def test_a_file_may_be_named_like_a_revision(jobs):
    report = jobs.build(builds({"HEAD": "1\n", "main": "1\n"}))

    assert not report.failure and jobs.changed == ["HEAD", "main"]


def test_a_second_try_that_dies_keeps_its_work_under_the_first_answer(jobs):
    jobs.commit({"ok": "\n"})
    second = Act(
        files={"ok": "\n"}, shell="git add -A; git commit -qm Mend; echo 1 > more.py; git stash -qu", exit_code=1
    )

    report = jobs.build(builds({"calc.py": "1\n", "ok": None}, on_retry=second), verify=["test -e ok"])

    assert report.answer and not report.failure and jobs.changed == ["calc.py", "more.py"]


def test_with_no_isolation_a_shared_install_goes_back_to_the_builders_copy(jobs, tmp_path):
    pointer = tmp_path / "editable.pth"
    jobs.commit({"sum": "right\n"})
    first = builds({"sum": "wrong\n", "calc.py": "1\n"}, on_retry=builds({"sum": "right\n"}))

    jobs.build(first, setup=[f"pwd > {pointer}"], verify=[f"grep -q right $(cat {pointer})/sum"])

    assert len(jobs.agents.requests) == 2
