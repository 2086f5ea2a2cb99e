"""Commits that one turn keeps for the next outlast the builder's git commands, and their loss wedges nothing."""

import shutil

import pytest

from tests.harness import GREEN, Act, builds


@pytest.mark.every_phase
def test_carried_work_outlasts_an_aborted_merge_and_lands_as_one_merge_commit(story):
    story.install({"shared.py": "x = 0\n"}, quick=True)
    story.agents.on("build", builds({"shared.py": "x = 1\n"}))
    story.run()
    again = "git merge --abort; git merge -q main || :; echo 'x = 3' > shared.py; git add shared.py"
    story.agents.on("fix", Act(files={"paid.py": "paid = 1\n"}, exit_code=1), builds(shell=again))

    story.push({"shared.py": "x = 2\n"}, branch="main")
    story.wait(minutes=1)

    assert (story.file("shared.py"), story.file("paid.py"), story.checks) == ("x = 3\n", "paid = 1\n", GREEN)
    assert "Carried work" not in story.repo.git.run("log", "--format=%s", story.head)


@pytest.mark.every_phase
@pytest.mark.no_server
def test_a_round_whose_kept_commits_have_expired_is_built_again(story):
    story.install(quick=True)
    story.repo.push_refusal = "GH013: Repository rule violations found"
    story.run()
    story.repo.push_refusal = ""
    for run in story.world.runner.runs.values():
        shutil.rmtree(run.folder / "result", ignore_errors=True)

    story.say("/humanize resume")

    assert (story.agents.tasks.count("build"), story.loop.round, story.checks) == (2, 1, GREEN)
    assert "have expired" in story.last_reply
