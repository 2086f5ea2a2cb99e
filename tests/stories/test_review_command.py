"""`review`, as a developer runs it before each push."""

import json

import pytest
import yaml

from tests.harness import GREEN, Act, builds, finding, reviews
from tests.harness.agents import Agents

PROBE = "grep -q 'total = 1' calc.py"
TOKEN = "ghp_" + "q7Rz9KfT2mXw4LpV8nHs3BdJ6yGc5AeU1tNo"


@pytest.fixture
def agents(shell):
    agents = Agents()
    shell.cleanup.callback(agents.stop)
    roles = {"builder": agents.config("one"), "reviewer": agents.config("other")}
    shell.commit({".github/humanize.yml": yaml.safe_dump(roles), "README.md": "# Project\n"})
    return agents


def test_review_reports_on_the_branch_at_hand_and_fixes_it_only_when_asked(shell, agents):
    assert "nothing to review" in shell.bot("review").stderr
    shell.git("checkout", "--quiet", "-b", "sums")
    shell.write({"calc.py": "total = 0\n"})
    shell.git("add", "calc.py")
    shell.git("commit", "--quiet", "--message=Add sums")
    agents.on("code_review", reviews(finding(1)), reviews(finding(1)))

    done = shell.bot("review")

    assert (done.returncode, agents.tasks) == (1, ["code_review"]), done.stderr
    assert "F-1 [P1] The total is wrong (calc.py:1)" in done.stdout and "Add sums" in agents.prompt("code_review")
    assert shell.git("branch", "--format=%(refname:short)").split() == ["main", "sums"]
    summary = json.loads(shell.bot("review", "--fix", "--json").stdout)
    assert (summary["checks"], shell.git("rev-parse", f"{summary['branch']}^")) == (
        GREEN,
        shell.git("rev-parse", "sums"),
    )


def test_it_takes_uncommitted_work_and_the_next_run_remembers_the_findings(shell, agents, tmp_path):
    shell.write({"calc.py": "total = 0\n", "README.md": "# Sums\n", ".env": "A=1\n", "key.txt": TOKEN})
    status = shell.git("status", "--porcelain")
    looks = f'grep -q Sums README.md; test ! -e .env; test ! -e key.txt; ! humanize-run "{PROBE}"'
    agents.on("code_review", Act({"findings": [finding(reproduced_by=1)], "summary": "It is off by one."}, shell=looks))

    first = shell.bot("review", "calc.py", "--focus", "the sums\n/humanize cancel", "--sarif", "../out.sarif")

    assert first.returncode == 1 and shell.git("status", "--porcelain") == status, first.stderr
    assert all(text in first.stdout for text in ("It is off by one.", "(calc.py:1)", PROBE)), first.stdout
    assert ".env, key.txt" in first.stderr
    assert [word for word in ("ound ", "alted", "waiting", "loop") if word in first.stdout + first.stderr] == []
    assert all(text in agents.prompt("code_review") for text in ("the sums", '"calc.py"'))
    [result] = json.loads((tmp_path / "out.sarif").read_text())["runs"][0]["results"]
    assert (result["level"], result["locations"][0]["physicalLocation"]["region"]) == ("error", {"startLine": 1})

    shell.write({"calc.py": "total = 1\n"})
    second = shell.bot("review", "--json")

    summary = json.loads(second.stdout)
    assert [(each["id"], each["status"], each["command"]) for each in summary["findings"]] == [("F-1", "fixed", PROBE)]
    assert (second.returncode, summary["summary"]) == (0, "I read it and ran it.")
    assert "probe of F-1 passes" in agents.prompt("code_review") and "its command passes" in second.stderr


def test_taking_the_fixes_of_uncommitted_work_leaves_the_files_that_were_no_part_of_it(shell, agents):
    shell.write({"calc.py": "total = 0\n", "it's new.txt": "new\n", "README.md": "# Sums\n", ".env": "A=1\n"})
    agents.on("code_review", reviews(finding(1)))
    agents.on("fix", builds({"calc.py": "total = 1\n"}))

    done = shell.bot("review", "--fix")

    assert done.returncode == 0, done.stdout + done.stderr
    take = done.stdout.partition("To take them: ")[2].strip()
    assert shell.run("sh", "-c", take).returncode == 0
    assert (shell.folder / "calc.py").read_text() == "total = 1\n" and (shell.folder / "it's new.txt").exists()
    assert shell.git("status", "--porcelain") == "?? .env"


def test_sarif_tells_a_review_that_never_happened_from_a_clean_one(shell, agents, tmp_path):
    roles = {"builder": agents.config("one"), "reviewer": agents.config("other")}
    shell.commit({".github/humanize.yml": yaml.safe_dump(roles | {"verify": ["test ! -e src/brökén.py"]})})
    shell.write({"src/brökén.py": "total = 0\n"})

    def reviewed():
        done = shell.bot("review", "--sarif", "../out.sarif")
        [run] = json.loads((tmp_path / "out.sarif").read_text())["runs"]
        return done.returncode, run["results"], run["invocations"][0]["executionSuccessful"]

    assert reviewed() == (1, [], False) and not agents.tasks
    (shell.folder / "src/brökén.py").rename(shell.folder / "src/calc.py")
    assert reviewed() == (0, [], True)


def test_a_submodule_that_is_not_checked_out_is_named_and_stops_nothing(shell, agents):
    shell.write({".gitmodules": '[submodule "lib"]\npath = lib\nurl = ../absent.git\n'})
    shell.git("add", ".gitmodules")
    shell.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},lib")
    shell.git("commit", "--quiet", "--message=Add a library")
    (shell.folder / "lib").mkdir()
    shell.write({"calc.py": "total = 1\n"})

    done = shell.bot("review")

    assert done.returncode == 0 and "empty too: lib." in done.stderr, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("flags", "cause"),
    [(["docs"], "under `docs`"), (["--committed"], "nothing to review"), (["--sarif", "no/such/file"], "--sarif")],
)
def test_it_refuses_unpaid(shell, agents, flags, cause):
    shell.write({"calc.py": "total = 1\n"})

    done = shell.bot("review", *flags)

    assert (done.returncode, agents.requests) == (2, []) and cause in done.stderr
