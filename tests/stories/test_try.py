"""`try`, as a user runs it."""

import json
import re
from pathlib import Path
from threading import Event

import pytest
import yaml
from typer.testing import CliRunner

from bot.cli import output
from bot.cli.main import app
from bot.cli.project import Project
from bot.cli.trial import driver
from bot.cli.trial.asking import as_comment, first_offer
from bot.cli.trial.inputs import config_text
from bot.cli.trial.local import Local
from bot.cli.trial.machine import LocalMachine
from bot.cli.trial.session import on_this_machine
from tests.harness import GREEN, PLAN, accepts, builds, finding, reviews
from tests.harness.acts import races
from tests.harness.agents import Agents
from tests.harness.series import plan_of, step

TRY = ("humanize-bot", "try", "../plan.md")


@pytest.fixture
def agents(shell):
    """A project with two commits, a plan beside it, and an uncommitted config that names these agents."""
    agents = Agents()
    shell.cleanup.callback(agents.stop)
    shell.commit({"src/old.py": ""})
    shell.commit({"README.md": "# Project\n"})
    shell.write({"../plan.md": PLAN})
    configure(shell, agents)
    return agents


def configure(shell, agents, **config):
    roles = {"builder": agents.config("a"), "reviewer": agents.config("b")}
    shell.write({".github/humanize.yml": yaml.safe_dump(roles | config)})


def files_in(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file() and "objects" not in file.parts}


def test_a_workflow_with_a_secret_stops_nothing_since_no_ci_runs(shell, agents):
    shell.commit({".github/workflows/ci.yml": "on: push\njobs: {test: {env: {KEY: '${{ secrets.KEY }}'}}}"})

    assert shell.run(*TRY).returncode == 0 and "build" in agents.tasks


def test_builders_race_on_this_machine(shell, agents):
    shell.commit({"time": "900\n"})
    refused = shell.run(*TRY, "--attempts", "2")
    assert refused.returncode and "needs a `metric`" in " ".join(refused.stderr.split())
    configure(shell, agents, metric={"run": "cat time", "direction": "lower"})
    agents.always("build", races(builds({"time": "600\n"}), builds({"time": "400\n"})))

    summary = json.loads(shell.run(*TRY, "--attempts", "2", "--quick", "--json").stdout)

    assert (summary["outcome"], summary["metric"]) == ("complete", {"base": 900, "best": 400, "head": 400})
    assert sorted(each["attempt"] for each in agents.asked("build")) == [1, 2]


def test_a_series_leaves_a_branch_for_each_part_and_goes_on_from_a_halt(shell, agents):
    shell.write({"../plan.md": plan_of(2)})
    agents.always("build", step)
    agents.on("review", accepts(), reviews(decision="STOP", summary="Think again."))

    halted = json.loads(shell.run(*TRY, "--quick", "--json").stdout)
    ended = shell.run(*TRY, "--quick", "--json")
    summary, branches = json.loads(ended.stdout), ["humanize/issue-1-part-1", "humanize/issue-1-part-2"]

    assert [each["outcome"] for each in halted["parts"]] == ["complete", "stop"] and "Think again." in halted["reason"]
    assert summary["parts"] == [
        {"title": f"Step {n}", "branch": name, "head": shell.git("rev-parse", name).strip(), "outcome": "complete"}
        for n, name in enumerate(branches, 1)
    ]
    assert (ended.returncode, summary["branch"], summary["checks"]) == (0, branches[1], GREEN)
    assert [each["status"] for each in summary["criteria"]] == ["MET", "MET"] and summary["postmortem"]
    assert f"gh pr create --head {branches[1]} --base {branches[0]}" in ended.stderr


def test_try_ends_with_the_number_before_and_after(shell, agents):
    shell.commit({"time": "900\n"})
    configure(shell, agents, metric={"run": "cat time", "direction": "lower"})
    agents.on("build", builds({"time": "450\n"}))

    said = " ".join(shell.run(*TRY, "--quick").stdout.split())

    assert "**450** on this commit, and **900** on the base. Lower is better. This commit is 50% lower." in said


def test_an_awkward_repository_gains_a_branch_and_nothing_else(shell, agents, tmp_path):
    """A folder in a dirty, detached, linked work tree of a shallow clone, which has the branch's name already."""
    clone = tmp_path / "a clone"
    shell.git("clone", "--quiet", "--depth=1", shell.folder.as_uri(), clone)
    shell.git("branch", "humanize/issue-1", cwd=clone)
    shell.git("worktree", "add", "--quiet", "--detach", tmp_path / "linked", cwd=clone)
    shell.folder = tmp_path / "linked"
    builder = agents.config("a")
    shell.write({"README.md": "mine\n", "src/agent.py": builder["run"][-2]})
    builder["run"][-3:-1] = ["agent.py"]
    configure(shell, agents, builder=builder, verify='test "$VIRTUAL_ENV" = mine', env="VIRTUAL_ENV")
    shell.env |= {"VIRTUAL_ENV": "mine", "http_proxy": "http://127.0.0.1:0"}
    before = files_in(clone) | files_in(shell.folder)

    done = shell.bot("try", tmp_path / "plan.md", "--json", cwd=shell.folder / "src")

    assert done.returncode == 0, done.stderr
    summary, after = json.loads(done.stdout), files_in(clone) | files_in(shell.folder)
    assert (summary["checks"], summary["branch"]) == (GREEN, "humanize/issue-2")
    assert shell.git("diff", "--name-only", "HEAD", summary["branch"]) == "calc.py"
    assert after.pop(clone / ".git/refs/heads/humanize/issue-2").decode().strip() == summary["head"]
    assert {file: text for file, text in after.items() if file.name != "issue-2"} == before
    assert "uncommitted changes are not part of it" in done.stderr
    assert "gh pr create --head humanize/issue-2 --title 'Add a calculator'" in done.stderr
    assert not list((tmp_path / "home/.local/state/humanize-bot/trials").iterdir())


def test_it_asks_in_the_terminal_what_it_could_not_ask_without_one(shell, agents):
    configure(shell, agents, max_rounds=1)
    half = {"AC-1": "MET", "AC-2": "NOT_MET"}
    agents.on("review", reviews(questions=["Which rounding?"], criteria=half), reviews(criteria=half))
    done = shell.run(*TRY, "--json")
    summary = json.loads(done.stdout)
    assert (done.returncode, summary["outcome"], summary["checks"]["humanize/review"]) == (1, "waiting", None)
    assert "Which rounding?" in summary["reason"]
    shell.git("checkout", "--quiet", summary["branch"])
    shell.write({"mine.py": "mine = 1\n"})
    shell.git("add", "mine.py")
    shell.git("commit", "--quiet", "--message=Add mine")

    terminal = shell.start(*TRY)
    assert "So far: 1 round. That counts" in terminal.expect("Limits: 1 round,")
    terminal.expect("Your answer to Q-1")
    terminal.type("Half to even")
    terminal.expect("Type y to resume --max 6")
    terminal.type("resume --mxa 2")
    terminal.expect("Did you mean")
    terminal.type("2")

    assert terminal.wait() == 0, terminal.screen
    assert (agents.tasks.count("build"), "Half to even" in agents.prompt("build")) == (2, True)
    assert shell.git("show", "humanize/issue-2:calc.py", "humanize/issue-2:mine.py") == "total = 2\nmine = 1"
    assert "--head humanize/issue-2 --base main" in terminal.screen


def test_a_long_plan_with_a_pending_decision_runs_on_the_users_submodule_and_lfs_files(shell, agents, tmp_path):
    if shell.run("git", "lfs", "install").returncode:
        pytest.skip("needs git-lfs, which .ci/install-tools installs")
    shell.git("clone", "--quiet", ".", tmp_path / "library")
    shell.git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", "../library")
    shell.git("lfs", "track", "*.bin")
    shell.commit({"data.bin": "the real content\n"})
    decision = "\n## Pending User Decisions\n\n- DEC-1: Which base?\n  - Decision Status: PENDING\n"
    shell.write({"../plan.md": PLAN + decision + "\n## Notes\n\n" + "A long note.\n" * 6000 + "The last word.\n"})
    agents.on("build", builds(shell="cat data.bin library/README.md > seen.txt", blocked="That is all."))

    terminal = shell.start(*TRY)
    terminal.expect("Your answer to DEC-1")
    terminal.type("Twelve")
    terminal.expect("Type y to resume")
    terminal.type("")

    assert terminal.wait() == 1
    assert ("The last word." in agents.prompt("build"), "Twelve" in agents.prompt("build")) == (True, True)
    assert shell.git("show", "humanize/issue-1:seen.txt") == "the real content\n# Project"


def test_a_loose_idea_is_planned_and_built_and_a_further_request_goes_on_from_there(shell, agents):
    configure(shell, agents, planning_rounds=0, postmortem_analysis=False)
    shell.write({"../plan.md": "A calculator.\n"})
    agents.on("build", builds(pull_request={"title": "Add sums", "description": "Breaking: removed old sum()."}))
    agents.on("review", accepts(finding(5, "A name is vague")))

    terminal = shell.start(*TRY)
    terminal.expect("Limits: 42 rounds")
    terminal.type("y")
    assert "AC-1: " in terminal.expect("Type y to approve") and "so it was not used: y" in terminal.screen
    assert agents.tasks == ["critique", "plan"]
    terminal.type("y")

    assert terminal.wait() == 0, terminal.screen
    body, postmortem = (
        Path(re.search(rf"\S+/{name}.md", terminal.screen)[0]) for name in ("pull-request", "postmortem")
    )
    assert "--title 'Add sums'" in terminal.screen and "F-1 [P5] A name is vague" in terminal.screen
    assert ("old sum()" in body.read_text(), "### Exit" in postmortem.read_text()) == (True, True)
    done = shell.run(*TRY, "--quick", "--fix", "Round half up.")
    assert (done.returncode, agents.tasks[-2:]) == (0, ["fix", "code_review"]), done.stderr
    assert "Raised by the maintainer local-user" in agents.prompt("fix")
    assert shell.git("show", "humanize/issue-1:calc.py") == "total = 3"


def test_its_last_lines_name_a_note_that_was_not_followed(shell, agents):
    configure(shell, agents, max_rounds=1, quick=True, postmortem_analysis=False)
    ruling = {"id": "N-1", "status": "not_followed", "evidence": "It has spaces."}
    agents.on("review", reviews(criteria={"AC-1": "MET", "AC-2": "NOT_MET"}), accepts(notes=[ruling]))

    terminal = shell.start(*TRY)
    terminal.expect("Type y to resume")
    terminal.type("/humanize note Use tabs.")
    terminal.expect("Type y to resume")
    terminal.type("y")

    assert terminal.wait() == 0, terminal.screen
    assert "Use tabs. The reviewer: It has spaces." in terminal.screen.rpartition("Not followed")[2]


def test_ctrl_c_keeps_what_the_builder_had_written(shell, agents):
    shell.write({"../plan.md": "It cannot add.\n"})
    commits = "echo paid > half.py; git add half.py; git commit -qm Half; echo committed >&2; sleep 300"
    agents.on("build", builds(shell=commits))
    terminal = shell.start(*TRY, "--quick", "--verbose")
    terminal.expect("AC-1: It cannot add.\n")
    terminal.expect("committed")

    terminal.interrupt()
    assert terminal.wait() == 1
    done = shell.run(*TRY, "--quick")

    assert (done.returncode, agents.tasks) == (0, ["build", "build", "review"]), done.stderr
    assert shell.git("show", "humanize/issue-1:half.py") == "paid"


@pytest.mark.parametrize("how", ["interrupt", "kill"])
def test_it_goes_on_after_an_interruption_without_paying_again(shell, agents, how):
    reviewing, stopped = Event(), Event()
    shell.cleanup.callback(stopped.set)
    agents.on("build", builds({"calc.py": "paid = 1\n"}))
    agents.on("review", reviews(meanwhile=lambda: (reviewing.set(), stopped.wait())))
    terminal = shell.start(*TRY)
    assert reviewing.wait(400)
    assert "another terminal" in shell.run(*TRY).stderr

    if how == "interrupt":
        terminal.interrupt()
        assert (terminal.wait(), "run the same command again" in terminal.screen) == (1, True), terminal.screen
    else:
        terminal.kill_with_its_jobs()
    done = shell.run(*TRY, "--json")

    assert (done.returncode, agents.tasks[:3]) == (0, ["build", "review", "review"]), done.stderr
    assert shell.git("show", "humanize/issue-1:calc.py") == "paid = 1"


def test_it_ends_if_the_loop_stops_moving(shell, agents, tmp_path, monkeypatch):
    monkeypatch.setattr(driver, "STUCK_SECONDS", 1)
    with Local(tmp_path) as local:
        local.sandbox.runner.offline = True
        summary = driver.Trial(local, Project.at(shell.folder), "Add it", PLAN, "", lambda entry: None).run()

    assert (summary["outcome"], summary["rounds"], summary["branch"]) == ("unexpected", 0, None)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"../plan.md": "Make it nicer.\n"}, "plan.md cannot be run"),
        ({".github/humanize.yml": "max_round: 3\n"}, "Did you mean `max_rounds`?"),
        ({".github/humanize.yml": "reviewer: claude\n"}, "allow_same_vendor"),
        ({".github/humanize.yml": ""}, "`claude`, which is not on PATH"),
        ({".github/humanize.yml": "builder: {agent: command, vendor: a, run: [./gone]}"}, "`./gone` was not found"),
        ({".git/HEAD": "ref: refs/heads/unborn\n"}, "no commit to start from"),
        ({".git/HEAD": ""}, "git init"),
    ],
)
def test_it_refuses_at_once_with_the_cause(shell, agents, tmp_path, files, cause):
    shell.write(files)
    (tmp_path / "git").symlink_to(shell.run("which", "git").stdout.strip())
    arguments = ["try", str(tmp_path / "plan.md"), "--repo", str(shell.folder), "--json"]

    done = CliRunner().invoke(app, arguments, env=shell.env | {"PATH": str(tmp_path)})

    summary = json.loads(done.stdout)
    assert (done.exit_code, summary["rounds"], agents.requests) == (2, 0, [])
    assert cause in summary["reason"]


@pytest.mark.parametrize(
    ("reviewer", "variable", "told"),
    [
        ("codex", "HUMANIZE_REVIEWER_KEY", True),
        ("codex", "OPENAI_API_KEY", False),
        ("{agent: codex, role_key: true}", "OPENAI_API_KEY", True),
        ("{agent: codex, role_key: true}", "HUMANIZE_REVIEWER_KEY", False),
        ("{agent: acp, model: xai/grok-4.3, run: [codex]}", "HUMANIZE_BUILDER_KEY", True),
        ("{agent: acp, model: xai/grok-4.3, run: [codex]}", "HUMANIZE_REVIEWER_URL", False),
    ],
)
def test_it_says_when_only_time_bounds_a_turn_on_a_login(shell, monkeypatch, reviewer, variable, told):
    shell.commit({".github/humanize.yml": f"reviewer: {reviewer}"})
    project = Project.at(shell.folder)
    monkeypatch.setattr("shutil.which", lambda name: name)
    monkeypatch.setattr("os.environ", {variable: "dummy"})

    with output.progress.capture() as said:
        config_text(project, None)

    assert ("login" in said.get() and "`turn_minutes`" in said.get()) == told


def test_a_roles_key_and_address_reach_the_jobs_as_a_secret_and_a_variable(shell, tmp_path, monkeypatch):
    shell.commit({})
    project, given = Project.at(shell.folder), {"HUMANIZE_BUILDER_KEY": "key", "HUMANIZE_REVIEWER_URL": "url"}
    monkeypatch.setattr("os.environ", shell.env | given)

    with on_this_machine(tmp_path, LocalMachine(project, isolates=True), project) as local:
        runner = local.sandbox.runner

    assert (runner.secrets["HUMANIZE_BUILDER_KEY"], runner.vars["HUMANIZE_REVIEWER_URL"]) == ("key", "url")
    assert given.keys().isdisjoint(runner.env)


@pytest.mark.parametrize(
    ("situation", "typed", "comment"),
    [
        ("`/humanize answer Q-2 your answer`", "no", "/humanize answer Q-2 no"),
        ("`/humanize answer Q-2 your answer`", "/humanize cancel", "/humanize cancel"),
        ("`/humanize answer Q-2 your answer`", "", None),
        ("`/humanize fix F-3` or `/humanize waive F-3 reason`", "Waive it is rare", "/humanize Waive F-3 it is rare"),
        ("`/humanize fix F-3`", "fix F-4", "/humanize fix F-4"),
        ("`/humanize resume --budget 200`", "Y", "/humanize resume --budget 200"),
        ("`/humanize resume --budget 200`", "$150", "/humanize resume --budget $150"),
        ("Edit it and `/humanize approve`, or `/humanize resume`", "yes", "/humanize resume"),
        ("`/humanize resume`", "No", None),
    ],
)
def test_what_is_typed_becomes_a_command(situation, typed, comment):
    assert as_comment(typed, first_offer(situation)) == comment


@pytest.mark.parametrize("code", [{"calc.py": "x = 1\n"}, {}], ids=["with code", "alone"])
def test_a_patch_for_protected_paths_is_the_users_to_apply(shell, agents, code):
    agents.on("build", builds(code | {".github/CODEOWNERS": "* @team\n"}, proposal="The plan asks for it."))
    stopped = shell.run(*TRY, "--quick")
    assert stopped.returncode == 1 and "+* @team" in stopped.stdout
    if code:
        shell.git("checkout", "--quiet", "humanize/issue-1")

    assert shell.run("bash", "-c", re.search(r"(?ms)^sh -ec .*?\n'$", stopped.stdout)[0]).returncode == 0

    assert shell.run(*TRY).returncode == 0 and agents.tasks == ["build", "patch_review", "review"]
    assert "* @team" in shell.git("show", "humanize/issue-1:.github/CODEOWNERS")
