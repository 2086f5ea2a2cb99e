"""A patch for protected paths, with real git: what the job makes of the edits, and what the pasted command does."""

import html
import os
import re
import subprocess

import pytest

from gates.limits import PATCH_BYTES
from tests.harness import GREEN, builds, reviews
from tests.harness.models import Models

CI, OLD = ".github/workflows/ci.yml", ".github/old notes.md"
BEFORE = "on: workflow_dispatch\njobs: {}\n"
AWKWARD = BEFORE + "# it's $(touch ran) `touch ran` !! @team /humanize cancel\n#\tcafé\u200b \r\n# ```\n# END"
WHY = "'; touch ran; echo '"
PERSON = {f"GIT_{role}_{key}": "me@example.invalid" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")}


def command_in(status):
    """The command as it is copied from the rendered page."""
    found = re.search(r'^```sh\n(.*?)\n```|<pre lang="sh"><code>(.*?)</code>', status, re.DOTALL | re.MULTILINE)
    return found[1] or html.unescape(found[2])


def paste(story, folder, command):
    """Runs it in a subfolder of a clone with work of its own, and tells the sandbox who pushed."""
    env = {"PATH": os.environ["PATH"], "HOME": str(folder)} | PERSON
    clone = folder / "clone"
    if not clone.exists():
        subprocess.run(["git", "clone", "-q", "-b", "main", story.repo.git.path, clone], env=env, check=True)
        subprocess.run(["git", "config", "apply.whitespace", "fix"], cwd=clone, env=env, check=True)
        (clone / "sub").mkdir()
        (clone / "README.md").write_text("Mine.\n")
    env |= {"MAY_CHANGE_WORKFLOWS": "1"}
    done = subprocess.run(["bash", "-c", command], cwd=clone / "sub", env=env, capture_output=True, text=True)
    with story.world.hub.lock:
        story.world.hub.refs_changed(story.repo, story.maintainer.user)
    story.world.settle()
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=clone, env=env) == b" M README.md\n"
    return done


def test_the_pasted_command_pushes_exactly_the_builders_edits_and_the_loop_goes_on(story, tmp_path):
    story.install({CI: BEFORE, OLD: "Old.\n"}, quick=True, ci_wait_minutes=0, commits={"sign_off": True})
    commits = f"git add calc.py {CI}; git commit -qm Both; git add .github; git commit -qm Protected; touch more.py"
    story.agents.on("build", builds({"calc.py": "x = 1\n", CI: AWKWARD, OLD: None}, commits, proposal=WHY))
    story.run()
    assert (story.outcome, story.file(CI), story.postmortems) == ("patch", BEFORE, [])
    assert story.repo.git.run("log", "--format=%s", f"main..{story.head}").split("\n") == ["Do the work", "Both"]
    story.push({"other.md": "Something else.\n"})
    command = command_in(story.status)
    assert paste(story, tmp_path, command[:-30] + "'").returncode and story.outcome == "patch"

    assert paste(story, tmp_path, command).returncode == 0

    assert (story.file(CI), story.file(OLD), story.file("other.md")) == (AWKWARD, None, "Something else.\n")
    assert (story.agents.tasks, story.checks) == (["build", "patch_review", "review"], GREEN)
    assert "Signed-off-by: me@example.invalid <" in story.repo.git.run("log", "-1", story.head)
    assert not list(tmp_path.glob("clone/**/ran")) and story.pull["body"].startswith("Closes")


def test_a_patch_that_is_all_of_the_work_has_a_pull_request_to_be_pushed_to(story, tmp_path):
    story.agents.on("build", builds({CI: BEFORE}, proposal=WHY))
    story.run(quick=True, ci_wait_minutes=0)
    assert (story.outcome, story.file(CI), story.pull["draft"]) == ("patch", None, True)

    paste(story, tmp_path, command_in(story.status))

    assert (story.file(CI), story.checks) == (BEFORE, GREEN)


@pytest.mark.server_only
def test_real_clis_propose_and_read_a_patch(story):
    Models.behind(story, "claude", "codex")
    story.agents.on("build", builds({"calc.py": "x = 1\n", CI: BEFORE}, proposal=WHY))

    story.run(builder="claude", reviewer="codex", quick=True)

    assert story.outcome == "patch" and "+jobs: {}" in story.status and "has read the patch" in story.status


TOKEN = "ghp_" + "q8Zr3LkW0vTn5XbJ7mYc2HdF9sGa4UeP6oRi"


@pytest.mark.server_only
@pytest.mark.parametrize(
    ("text", "said"),
    [
        (f"token: {TOKEN}\n", "secret of the proposed patch"),
        ("\0", "UTF-8 text"),
        ("x\n" * PATCH_BYTES, "20,000 bytes"),
    ],
    ids=["secret", "binary", "large"],
)
def test_what_cannot_be_shown_whole_is_turned_back(story, text, said):
    story.agents.on("build", builds({"calc.py": "x = 1\n", ".github/file": text}, proposal=WHY))

    story.run(max_rounds=1)

    assert (story.head, story.loop.proposal) == (None, None) and story.loop.rejection.carry
    assert said in story.status and TOKEN not in "".join(story.bot_comments)


def test_a_builder_that_runs_out_of_time_has_its_work_pushed_and_half_a_plan_closes_no_issue(story):
    story.agents.on("build", builds({"part.py": "", CI: BEFORE}, "git add -A; git commit -qm Part; sleep 60"))
    story.agents.on("review", reviews(criteria={"AC-1": "MET", "AC-2": "NOT_MET"}))
    story.run(turn_minutes=0.1, max_rounds=2, quick=True)
    assert (story.file("part.py"), story.file(CI)) == ("", None) and "+jobs: {}" in story.agents.prompt("build")

    story.say("/humanize defer AC-2 Later.")
    story.say("/humanize resume")
    assert story.checks == GREEN
    story.merge()

    assert story.repo.issues[story.number]["state"] == "open"
