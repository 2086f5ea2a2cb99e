"""The shipped workflow and action.yml: run for real, linted, and pinned."""

import ast
import json
import re
import shutil
import subprocess
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
import yaml

import workflows
from action.agents.cli import PINS
from tests.harness import Act, builds, reviews
from tests.harness.isolated import isolate
from tests.harness.models import KEYS, Models
from tests.harness.nektos import UnderAct, known_to_tools
from tests.harness.tools import ROOT, installed

pytestmark = pytest.mark.server_only("its own test is no_server_act")

LOCKS = ROOT / "action/locks"
WORKFLOW = workflows.workflow(f"example/humanize-bot@{'a' * 40}", "https://example.invalid")
TRUSTED_STEP = """
      - run: |
          mkdir "$HOME/tools"
          printf '#!/bin/sh\\necho compiled\\n' > "$HOME/tools/compile" && chmod +x "$HOME/tools/compile"
          echo "$HOME/tools" >> "$GITHUB_PATH"
          echo "$LOGIN" > "$HOME/.netrc"
          printf 'REGISTRY_LOGIN=%s\\nLOGIN_FILE=%s\\n' "$LOGIN" "$HOME/.netrc" >> "$GITHUB_ENV"
        env:
          LOGIN: ${{ secrets.REGISTRY_LOGIN }}
"""


def test_one_round_runs_under_act_with_a_trusted_step_sudo_and_a_real_cli(story):
    models, runner = Models.behind(story, "claude"), story.world.runner
    agents = isolate(story) | {"builder": "claude"}
    runner.env["PATH"] = f"{Path(shutil.which('npm')).parent}:/usr/bin:/bin"  # the action installs the CLI itself
    act = runner.launcher = UnderAct(story.world)
    act.variables["ANTHROPIC_BASE_URL"] = models.url
    runner.secrets["REGISTRY_LOGIN"] = "dummy-registry-login"
    workflow = re.sub(r"(?m)(?=^ +# ---- End of your steps)", lambda _: TRUSTED_STEP, story.world.local.workflow)
    workflow = workflow.replace("step: work\n", "step: work\n          read-only: ~/tools\n")
    story.install({".github/workflows/humanize.yml": workflow}, **agents, env="LOGIN_FILE", verify="compile")
    looks = '(compile; command -v claude; id; env; cat "$LOGIN_FILE" || true) 2>&1'
    story.agents.on("build", builds(shell=f'{looks} | sed "s|$LOGIN_FILE|.netrc|" > seen.txt'))  # it is a secret
    stop_here = Act(reviews(criteria={"AC-1": "MET", "AC-2": "NOT_MET"}).answer)
    stop_here.meanwhile = lambda: setattr(runner, "offline", True)
    story.agents.on("review", stop_here)

    story.run()

    assert story.agents.tasks == ["build", "review"] and "claims rejected: AC-2" in story.status
    assert story.checks["humanize/gates"] == "success"
    seen = story.file("seen.txt")
    assert seen.startswith("compiled\n") and "(humanize-builder)" in seen and ".netrc: No such file" in seen
    assert "/humanize/cli/node_modules/.bin/claude" in seen
    assert not re.search(f"dummy-registry-login|{KEYS['anthropic']}|HUMANIZE_|ACTIONS_|GITHUB_", seen)
    for run, log in zip(runner.runs.values(), act.logs, strict=False):
        assert run.json["conclusion"] == "success" and run.inputs["ticket"] not in log


def test_actionlint_and_zizmor_find_nothing(tmp_path):
    shipped = tmp_path / ".github/workflows/humanize.yml"
    shipped.parent.mkdir(parents=True)
    shipped.write_text(known_to_tools(WORKFLOW))
    # actionlint reads an action only through a workflow that uses it, and then checks the inputs too.
    shipped.with_name("local.yml").write_text(known_to_tools(workflows.workflow("./", "https://example.invalid")))
    (tmp_path / "action.yml").write_bytes((ROOT / "action.yml").read_bytes())
    (tmp_path / ".git").mkdir()
    (tmp_path / "whole.yml").write_text(WORKFLOW)
    ours = sorted(ROOT.glob(".github/workflows/*.y*ml"))
    zizmor = shutil.which("zizmor") or Path(sys.executable).with_name("zizmor")

    for argv in (
        [installed("conda/bin/actionlint"), *shipped.parent.iterdir(), *ours],
        [zizmor, "--offline", "--strict-collection", ROOT / "action.yml", tmp_path / "whole.yml", *ours],
        ["shellcheck", *ROOT.glob("action/**/*.sh"), LOCKS / "update"],
    ):
        done = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def test_each_job_holds_only_what_it_needs():
    work, deliver = yaml.safe_load(WORKFLOW)["jobs"].values()

    assert work["cache-mode"] == deliver["cache-mode"] == "none"
    assert work["permissions"] == {"contents": "read"}
    assert deliver["permissions"] == {"contents": "read", "id-token": "write"}
    assert "secrets." not in json.dumps(deliver) and deliver["if"] == "always()"


def test_no_expression_is_spliced_into_a_shell_line_and_every_input_arrives():
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    steps = action["runs"]["steps"]
    env = {name: value for step in steps for name, value in step.get("env", {}).items()}

    assert not any("${{" in step.get("run", "") for step in steps)
    assert all(re.fullmatch(r"[\w/-]+@[0-9a-f]{40}", step["uses"]) for step in steps if "uses" in step)
    for name in action["inputs"]:
        assert env[f"HUMANIZE_{name.upper().replace('-', '_')}"] == f"${{{{ inputs.{name} }}}}"


def test_every_library_that_jobs_import_is_pinned_by_hash():
    nodes = [
        node
        for folder in ("action", "gates")
        for file in (ROOT / folder).rglob("*.py")
        for node in ast.walk(ast.parse(file.read_bytes()))
    ]
    imported = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    imported |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    foreign = {name.partition(".")[0] for name in imported} - sys.stdlib_module_names - {"action", "gates"}
    distributions = packages_distributions()
    lock = (LOCKS / "python.txt").read_text()

    pinned = re.findall(r"(?m)^([\w-]+)==\S+ .*--hash=sha256:", lock)
    assert {distributions[name][0].lower().replace("_", "-") for name in foreign} <= set(pinned)
    assert len(pinned) == len(lock.splitlines()) and "://" not in lock


@pytest.mark.parametrize("vendor", PINS)
def test_each_cli_is_locked_at_its_pin(vendor):
    text = (LOCKS / f"{vendor}.json").read_text()
    root, *packages = json.loads(text)["packages"].values()

    assert [f"{name}@{version}" for name, version in root["dependencies"].items()] == [PINS[vendor]]
    assert all(package["integrity"].startswith("sha512-") for package in packages) and "://" not in text
    assert all(f'"node_modules/{name}"' in text for each in packages for name in each.get("optionalDependencies", []))
