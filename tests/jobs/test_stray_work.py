"""Work that a builder leaves in a stash, on another branch or on a detached HEAD is delivered, or it is told."""

import pytest

from tests.harness import Act, builds

WORK = "echo 1 > calc.py; git add calc.py; git commit -qm calc"
OTHER = "echo 1 > other.py; git add other.py; git commit -qm other"
STASH = "echo 1 > calc.py; git stash -qu"
STRAYS = {
    "stash@{0}": STASH,
    "sidé": f"git switch -qc sidé; {WORK}; git switch -q -",
    "detached": f"git switch -qd; {WORK}; git switch -q work",
    "member": f"git worktree add -q ../member; (cd ../member; {WORK})",
}


def once(shell, **answer):
    return builds(shell=f"[ -e .git/once ] || {{ touch .git/once; {shell}; }}", **answer)


@pytest.mark.parametrize("shell", STRAYS.values(), ids=STRAYS)
def test_a_rounds_only_work_is_delivered_from_wherever_it_is(jobs, shell):
    report = jobs.build(once(shell))

    assert jobs.changed == ["calc.py"] and len(jobs.agents.requests) == 1 and not report.left_out


@pytest.mark.parametrize("leave", ["git switch -q main", "git switch -qd HEAD~"])
def test_a_builder_that_ends_on_old_code_delivers_its_branch(jobs, leave):
    jobs.commit({"README.md": "1\n"})
    jobs.commit({"earlier.py": "1\n"})

    jobs.build(once(f"{WORK}; {leave}; echo 1 > note.txt"))

    assert jobs.changed == ["calc.py", "earlier.py", "note.txt"] and len(jobs.agents.requests) == 1


@pytest.mark.parametrize(("name", "why"), [("stash@{0}", "stashed"), ("sidé", "elsewhere")])
def test_beside_other_work_it_may_be_given_up_so_the_builder_is_asked_once(jobs, name, why):
    report = jobs.build(once(f"{STRAYS[name]}; {OTHER}"))

    assert jobs.changed == ["other.py"] and [(each.path, each.why) for each in report.left_out] == [("calc.py", why)]
    assert len(jobs.agents.requests) == 2 and f'"{name}"' in jobs.agents.prompt("build")


def test_a_builder_that_is_blocked_may_mean_to_deliver_nothing(jobs):
    report = jobs.build(once(STASH, blocked="no compiler"))

    assert not jobs.changed and [each.why for each in report.left_out] == ["stashed"]


def test_a_builder_that_dies_with_its_work_stashed_loses_none(jobs):
    report = jobs.build(Act(shell=f"{OTHER}; {STASH}", exit_code=1))

    assert report.failure and jobs.changed == ["calc.py", "other.py"]


def test_a_stashed_fix_joins_the_new_test_that_the_stash_left_behind(jobs):
    jobs.commit({"calc.py": "wrong\n"})

    jobs.build(Act(files={"calc.py": "right\n", "test_calc.py": "1\n"}, shell="git stash -q", exit_code=1))

    assert jobs.changed == ["calc.py", "test_calc.py"]


@pytest.mark.parametrize(
    "shell",
    [
        f"{STASH}; git stash apply -q",
        f"{STRAYS['sidé']}; git merge -q --squash sidé; git commit -qm squash; echo 2 > calc.py",
        f"{OTHER}; git reset -q --hard HEAD~; {WORK}",
        f"git switch -qc sidé; {OTHER}; git switch -q -; git branch -qD sidé; {WORK}",
        f"git switch -qc sidé; {WORK}",
    ],
    ids=["applied", "squashed", "reset", "deleted", "stayed"],
)
def test_work_that_was_taken_in_or_thrown_away_costs_no_second_try(jobs, shell):
    report = jobs.build(once(shell))

    assert jobs.changed == ["calc.py"] and len(jobs.agents.requests) == 1 and not report.left_out


def test_work_on_top_of_the_base_does_not_undo_earlier_rounds(jobs):
    jobs.commit({"README.md": "1\n"})
    jobs.commit({"earlier.py": "1\n"})

    jobs.build(builds(shell=f"git switch -qc fix main; {WORK}", on_retry=builds(shell="git cherry-pick fix >&2 || :")))

    assert jobs.changed == ["calc.py", "earlier.py"] and '"fix"' in jobs.agents.prompt("build")


@pytest.mark.parametrize("look", ["git checkout -q main -- calc.py", "git show main:calc.py > calc.py; rm new.py"])
def test_a_retry_that_dies_while_it_looks_at_the_old_code_keeps_the_new(jobs, look):
    jobs.commit({"calc.py": "wrong\n"})
    dies = Act(files={"more.py": ""}, shell=look, exit_code=1)

    jobs.build(builds({"calc.py": "right\n", "new.py": ""}, on_retry=dies), verify=["test ! -e new.py"])

    assert jobs.changed == ["calc.py", "more.py", "new.py"]


def test_files_under_a_gitlink_that_is_no_submodule_are_named(jobs):
    first = jobs.commit({"README.md": "1\n"})
    tree = jobs.origin.raw("mktree", "--missing", stdin=f"160000 commit {'1' * 40}\tplugin\n".encode())
    jobs.base = jobs.head = jobs.origin.commit_tree(tree.decode().strip(), [first], "Add a gitlink", "someone")
    jobs.origin.run("update-ref", "refs/heads/main", jobs.head)

    report = jobs.build(builds({"plugin/calc.py": "1\n", "other.py": ""}))

    assert [(each.path, each.why) for each in report.left_out] == [("plugin", "submodule")]


def test_a_pull_brings_no_commit_that_the_order_did_not_name(jobs):
    start = jobs.commit({"README.md": "1\n"})
    jobs.origin.run(
        "update-ref", "refs/heads/main", jobs.origin.commit([start], {"theirs.py": ""}, "Theirs", "someone")
    )

    report = jobs.build(builds({"calc.py": "1\n"}, shell="git pull -q origin main"))

    assert not report.failure and jobs.changed == ["calc.py"]


def test_the_builder_has_setups_edits_and_commits_only_its_own(jobs):
    jobs.commit({"a.ini": "db = none\n1\n2\n3\n", "b.ini": "db = none\n", "gone": "1\n"})
    work = "grep -q test b.ini; test ! -e gone; echo 4 >> a.ini; echo 1 > calc.py; git add -A; git commit -qm all"

    jobs.build(builds(shell=work), setup=["sed -i s/none/test/ *.ini; rm gone"], verify=["grep -q test a.ini"])

    assert jobs.changed == ["a.ini", "calc.py"] and len(jobs.agents.requests) == 1
    assert jobs.origin.read(jobs.head, "a.ini") == b"db = none\n1\n2\n3\n4\n"


def test_an_edit_that_git_was_told_to_overlook_is_delivered(jobs):
    jobs.build(builds(shell="git update-index --assume-unchanged README.md; echo More >> README.md"))

    assert jobs.changed == ["README.md"]
