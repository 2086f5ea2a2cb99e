"""An unfinished `try` and an unfinished `eval` as one version left them on a user's disk, all as text."""

import hashlib
import json
import os
import signal
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest import mock

import yaml

from bot.cli.eval import session as evaluation
from bot.cli.trial import session, workspace
from bot.cli.trial.local import Local
from bot.cli.trial.machine import LocalMachine
from bot.sandbox.state.git import Git
from tests.harness import PLAN, builds, reviews
from tests.harness.agents import Agents
from tests.harness.stored import AGENTS, GITHUB, WORKFLOW, dump, export, load, put_on_path, restore, write
from tests.harness.terminal import Shell

TRIAL = "/the/trial"  # in place of the run's folder on the machine that wrote the sample
EVAL_CONFIG = AGENTS | {"verify": "sh tests/hello.sh", "test_old_code": False, "quick": True}
SOLUTION = {"hello.sh": "echo hello\n"}


def save_trial(folder):
    """Round 1 is built, and Ctrl-C came during its review."""
    with _interrupted_in_review() as (shell, agents):
        shell.commit({"README.md": "# Project\n", ".github/humanize.yml": yaml.safe_dump(AGENTS)})
        agents.on("build", builds({"calc.py": "paid = 1\n"}))
        session.run(shell.folder.parent / "plan.md", LocalMachine.at(shell.folder, True, None), None, False)
        [trial] = _trials(shell).iterdir()
        _save_workspace(folder, shell, trial)
        _save_sandbox(folder, trial)


def save_eval(folder):
    """Of one task, the arm `alone` is over and wrong. The arm `loop` is built, and Ctrl-C came during its review."""
    with (
        _interrupted_in_review() as (shell, agents),
        mock.patch.object(workspace, "opened", wraps=workspace.opened) as opened,
    ):
        shell.commit({"tests/hello.sh": "true\n", ".github/humanize.yml": yaml.safe_dump(EVAL_CONFIG)})
        shell.commit(SOLUTION | {"tests/hello.sh": 'test "$(sh hello.sh)" = hello\n'})
        agents.on("build", builds({"hello.sh": "echo goodbye\n"}), builds(SOLUTION))
        options = evaluation.EvalOptions(50, None, True, False, None, True, False)
        evaluation.run(LocalMachine.at(shell.folder, True, None), None, options, None)
        [root] = _trials(shell).iterdir()
        [step] = root.glob("*-loop")
        _save_workspace(folder, shell, root)
        write(folder, {"key.txt": opened.call_args.args[1], "progress.json": (root / "progress.json").read_text()}, {})
        write(folder / step.name, {"given.git.txt": export(step / "given")}, {})
        _save_sandbox(folder / step.name, step)


def put_back_trial(shell, folder):
    """The project, the plan beside it, and the run where that version kept it. Returns the agents and the run."""
    trial = _put_back_workspace(shell, folder, PLAN)
    _put_back_sandbox(folder, trial)
    return _agents(shell), trial


def put_back_eval(shell, folder):
    """The project, and the eval where that version kept it. Returns the agents and the eval's folder."""
    root = _put_back_workspace(shell, folder, (folder / "key.txt").read_text())
    (root / "progress.json").write_text((folder / "progress.json").read_text())
    [step] = folder.glob("*-loop")
    _put_back_sandbox(step, root / step.name)
    _check_out(step / "given.git.txt", root / step.name / "given")
    return _agents(shell), root


@contextmanager
def _interrupted_in_review():
    """A user's shell, in this process. What runs in it is dated two years back, so it is past on any clock."""

    def backdated(root, **options):
        return Local(root, lambda: time.time() - 730 * 86400, **options)

    with tempfile.TemporaryDirectory() as root, ExitStack() as cleanup:
        shell = Shell(Path(root), cleanup)
        agents = _agents(shell)
        agents.on("review", reviews(meanwhile=lambda: (signal.raise_signal(signal.SIGINT), time.sleep(10))))
        with (
            mock.patch.dict(os.environ, shell.env, clear=True),
            mock.patch.object(Local, "workflow", WORKFLOW),
            mock.patch.object(session, "Local", backdated),
        ):
            yield shell, agents


def _save_workspace(folder, shell, root):
    write(folder, {"record.json": (root / "record.json").read_text(), "project.git.txt": export(shell.folder)}, {})


def _save_sandbox(folder, root):
    sandbox = json.loads((root / "sandbox.json").read_text())
    [repo] = sandbox["repos"]
    for run in sandbox["runs"]:
        run["inputs"]["ticket"] = ""
    texts = {
        "sandbox.json": json.dumps(sandbox, indent=1) + "\n",
        f"{repo['id']}.git.txt": export(root / f"github/{repo['id']}.git"),
        "database.sql": dump(root / "app.sqlite"),
    }
    write(folder, texts, {repo["issues"]["1"]["html_url"].partition("/local/")[0]: GITHUB, str(root): TRIAL})


def _put_back_workspace(shell, folder, subject):
    _check_out(folder / "project.git.txt", shell.folder)
    salt = [file.read_text() for file in folder.glob("format.txt")]  # only 0.1.0 had one
    key = "\0".join([*salt, str(shell.folder.resolve()), subject])
    root = _trials(shell) / hashlib.sha256(key.encode()).hexdigest()[:16]
    root.mkdir(parents=True)
    (root / "record.json").write_text((folder / "record.json").read_text())
    return root


def _put_back_sandbox(folder, root):
    [git] = folder.glob("[0-9]*.git.txt")
    load(git, Git(root / "github" / git.stem, "main").path)
    restore(folder, root)
    [file] = folder.glob("sandbox.*")  # a pickle is in its oldest protocol, which is lines of text
    sandbox = file.read_text(encoding="utf-8").replace(TRIAL, str(root))
    (root / file.name.removesuffix(".txt")).write_bytes(sandbox.encode("raw_unicode_escape"))


def _check_out(file, folder):
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main", folder], check=True)
    load(file, folder)
    subprocess.run(["git", "reset", "--quiet", "--hard"], cwd=folder, check=True)


def _agents(shell):
    agents = Agents()
    shell.cleanup.callback(agents.stop)
    shell.write({"../plan.md": PLAN})
    put_on_path(agents, shell.folder.parent, shell.env)
    return agents


def _trials(shell):
    return Path(shell.env["HOME"]) / ".local/state/humanize-bot/trials"
