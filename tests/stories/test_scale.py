"""Large changes and long loops."""

import pytest

from tests.harness import GREEN, builds, finding, reviews
from tests.harness.large_change import ODD_FILES, make_it

pytestmark = pytest.mark.server_only("replicas")


@pytest.mark.every_phase
def test_a_change_of_567_files_in_133_commits_goes_through_whole(story, tmp_path):
    story.install(files={"old.txt": "to be renamed\n"}, max_rounds=1)
    story.agents.on("build", builds(shell=make_it(tmp_path, files=567, commits=133)))
    story.agents.on("code_review", reviews(finding(5, path="docs/说明 é.md")))

    story.run()

    git = story.repo.git
    assert story.checks == GREEN and [thread["path"] for thread in story.threads] == ["docs/说明 é.md"]
    assert git.run("rev-list", "--count", story.head, "^main") == "133"
    changes = git.run("diff", "--name-status", "-M", "main", story.head).splitlines()
    assert len(changes) == 567 and "R100\told.txt\tnew.txt" in changes
    for path, (mode, content) in ODD_FILES.items():
        assert git.read(story.head, path) == content and git.run("ls-tree", story.head, path).startswith(mode)
