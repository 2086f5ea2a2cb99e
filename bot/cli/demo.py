"""`humanize-bot demo`"""

import contextlib
import json
import secrets
import shlex
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.common import AsJson

if TYPE_CHECKING:
    from bot.cli.trial.local import Local
    from bot.cli.trial.machine import LocalMachine

SAMPLE = Path(__file__).with_name("sample")


def demo(
    as_json: AsJson = False,
    no_server: Annotated[
        bool, typer.Option("--no-server", help="Run it as `setup` installs it, on Actions alone.")
    ] = False,
) -> None:
    """Watch a whole loop on a bundled sample. Needs no key and no network."""
    from bot.cli import output
    from bot.cli.project import Project
    from bot.cli.trial.driver import REPO, Trial
    from bot.cli.trial.local import Local
    from bot.cli.trial.machine import LocalMachine
    from bot.cli.trial.no_server import NoServer
    from bot.templates.terminal import words

    output.progress.print("GitHub is simulated and the agents are scripted. The app, the jobs and git are real.\n")
    with (
        tempfile.TemporaryDirectory(prefix="humanize-demo-") as folder,
        NoServer(Path(folder)) if no_server else Local(Path(folder), in_process=True) as local,
    ):
        project = Project(Path(folder) / "project")
        _make_project(project.top, local.prepare(local.sandbox.hub.add_repo(REPO)) if no_server else {})
        _isolate_if_possible(
            local, LocalMachine(project, isolates=True, read_only=[Path(sys.prefix), Path(sys.base_prefix)])
        )
        plan = (SAMPLE / "plan.md").read_text(encoding="utf-8")
        if url := None if no_server else _open_dashboard(local):
            output.progress.print(words("watch.demo_address", url=url), "", sep="\n")
        trial = Trial(local, project, "Add slugify", plan, _config(), output.show_entry)
        trial.on_plan = lambda loop: output.progress.print(words("try.demo_plan", plan=loop.shown_plan), "", sep="\n")
        summary = trial.run()
        try:
            output.finish(summary, as_json, "" if as_json else words("try.after_demo"))
        finally:
            if url and not as_json and sys.stdin.isatty() and sys.stdout.isatty():
                output.progress.print("", words("watch.demo_waits", url=url), sep="\n")
                with contextlib.suppress(EOFError, KeyboardInterrupt):
                    input()


def _isolate_if_possible(local: "Local", machine: "LocalMachine") -> None:
    """Isolates the demo's agents where that can start. They are our own scripts, so it can do without."""
    if not machine.obstacle():
        runner = local.sandbox.runner
        runner.env |= {name: value for name, value in machine.environ.items() if name.startswith("HUMANIZE_")}
        runner.action_inputs.pop("isolation")


def _open_dashboard(local: "Local") -> str:
    from pydantic import SecretStr

    password = secrets.token_hex(8)
    local.settings.dashboard_password = SecretStr(password)
    return local.url.replace("://", f"://demo:{password}@") + "/dashboard/"


def _make_project(folder: Path, files: dict[str, str]) -> None:
    from bot.sandbox.state.git import Git

    git = Git(folder, "main")
    git.run("update-ref", "refs/heads/main", git.commit([], {"README.md": "# Text tools\n"} | files, "Start", "you"))


def _config() -> str:
    agents = {
        role: {
            "agent": "command",
            "vendor": f"scripted {role}",
            "run": [sys.executable, "-I", "-S", str(SAMPLE / f"{role}.py")],
        }
        for role in ("builder", "reviewer")
    }
    return json.dumps({**agents, "verify": [f"{shlex.quote(sys.executable)} -S -m unittest --quiet"]})
