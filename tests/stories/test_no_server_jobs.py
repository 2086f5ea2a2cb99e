"""The workflows that `setup` writes, what the conductor's job installs, and the user that pushes for it."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
import yaml

from action.main import run as run_step
from bot.conductor.calls import RunJob, never_began
from bot.conductor.results import push_apart
from bot.github.models import WorkflowRun
from tests.harness import builds
from tests.harness.nektos import known_to_tools
from tests.harness.tools import ROOT, installed
from workflows import no_server

FILES = no_server.files(f"example/humanize-bot@{'a' * 40}", "ours", 7, "main")


def test_actionlint_and_zizmor_find_nothing_but_the_one_trigger_that_is_explained(tmp_path):
    for folder in (".git", ".github/workflows", "whole"):
        (tmp_path / folder).mkdir(parents=True)
    shutil.copy(ROOT / "action.yml", tmp_path)
    for path, text in no_server.files("./", "ours", 7, "main").items():  # so that the action's inputs are checked too
        (tmp_path / path).write_text(known_to_tools(text))
        (tmp_path / "whole" / Path(path).name).write_text(FILES[path])
    zizmor = shutil.which("zizmor") or Path(sys.executable).with_name("zizmor")

    for argv in (
        [installed("conda/bin/actionlint"), *FILES],
        [zizmor, "--offline", "--strict-collection", *(tmp_path / "whole").iterdir()],
    ):
        done = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    assert re.findall(r"zizmor: ignore\[(.*)\]", "".join(FILES.values())) == ["dangerous-triggers"]


def test_the_apps_key_and_the_model_keys_never_meet():
    jobs = {name: job for text in FILES.values() for name, job in yaml.safe_load(text)["jobs"].items()}
    secrets = {name: set(re.findall(r"secrets\.(\w+)", str(job))) for name, job in jobs.items()}

    assert secrets.pop("conduct") == {no_server.KEY_SECRET} and no_server.KEY_SECRET not in secrets.pop("work")
    assert not any(secrets.values()) and len(jobs["conduct"]["steps"]) == 1
    assert {name: job["environment"]["name"] for name, job in jobs.items() if "environment" in job} == {
        "conduct": no_server.CONDUCTOR_ENVIRONMENT,
        "work": no_server.WORK_ENVIRONMENT,
    }
    assert {name: job.get("permissions") for name, job in jobs.items()} == {
        "work": {"contents": "read", "actions": "read"},
        "deliver": {"contents": "read"},
        "conduct": None,
        "wait": {"actions": "write", "contents": "read"},
        "relay": None,
    }


@pytest.mark.parametrize("step", ["timer", "push"])
def test_the_action_finds_the_code_of_each_step(step, monkeypatch):
    started = []
    monkeypatch.setattr("action.job.Job.from_environ", lambda environ: "the job")
    monkeypatch.setattr(f"action.no_server.{step}.{step}", started.append)

    assert (run_step(step, {}), started) == (0, ["the job"])


def test_every_library_that_the_conductor_imports_is_pinned_by_hash():
    distributions = packages_distributions()
    imports = re.compile(r"(?m)^ *(?:from|import) (\w+)")
    program = "import sys, bot.conductor.main, action.main, action.no_server.push; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True).split()
    ours = [file for name in loaded if (file := ROOT / f"{name.replace('.', '/')}.py").exists()]
    foreign = {name for file in ours for name in imports.findall(file.read_text())} & distributions.keys()
    lock = (ROOT / "action/locks/conductor.txt").read_text()

    pinned = re.findall(r"(?m)^([\w-]+)==\S+ .*--hash=sha256:", lock)
    needed = {distributions[name][0].lower().replace("_", "-") for name in foreign}
    assert {"sqlalchemy"} <= needed - {"humanize-bot"} <= set(pinned)
    assert len(pinned) == len(lock.splitlines()) and "://" not in lock


@pytest.mark.parametrize(
    ("ending", "runner", "steps", "is_free"),
    [
        ("failure", 7, {"Set up job": "failure", "Complete job": "success"}, True),
        ("failure", 7, {"Set up job": "success", "Rust": "failure", "Run us": "skipped", "Post Rust": "success"}, True),
        ("failure", None, {}, True),
        ("failure", 7, {"Set up job": "success", "Rust": "skipped", "Run us": "failure", "Post us": "skipped"}, False),
        ("cancelled", 7, {"Set up job": "success", "Run us": None}, False),
        ("failure", 7, {"Set up job": "success"}, False),
        ("failure", 7, {}, False),  # the runner was lost
    ],
)
def test_a_run_is_free_only_if_github_shows_that_it_never_reached_the_action(ending, runner, steps, is_free):
    run = WorkflowRun.model_construct(run_attempt=1, conclusion=ending)
    work = RunJob(id=1, name="work", runner_id=runner, steps=[{"name": n, "conclusion": c} for n, c in steps.items()])

    assert never_began(run, [work]) == is_free
    assert not never_began(run.model_copy(update={"run_attempt": 2}), [work])


@pytest.mark.no_server
@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to change user")
def test_git_reads_the_builders_commits_as_nobody_in_a_process_with_no_key(story):
    folder = Path(story.world.cleanup.enter_context(tempfile.TemporaryDirectory()))
    (folder / "git").write_text(f'#!/bin/sh\n(id -un; env) >> {folder}/seen\nexec {shutil.which("git")} "$@"\n')
    (folder / "seen").touch()
    for path in (folder, folder / "git", folder / "seen"):
        path.chmod(0o777)

    def push(environ):
        return push_apart(environ | {"HUMANIZE_ISOLATION": "user", "PATH": f"{folder}:{os.defpath}"})

    story.world.local.machine = replace(story.world.local.machine, pusher=push)
    story.agents.on("build", builds(blocked="a GPU"))

    story.run()

    seen = (folder / "seen").read_text()
    assert story.file("calc.py") and "nobody" in seen.splitlines() and "root" not in seen.splitlines()
    assert "PRIVATE KEY" not in seen
