"""The files that a repository gets, by path. `init` writes them in a clone, and `setup` in a pull request."""

import json
import re
from pathlib import Path

import workflows
from bot.cli.installation.target import CONDUCTOR_PATH, Target, pin_in
from bot.github.repos import WORKFLOW_PATH
from gates.config.keys import CONFIG_PATH
from workflows import no_server

RULESET_PATH = ".github/humanize-ruleset.json"
RUNS_ON = re.compile(r"(?m)^    runs-on:.*(?:\n(?:     |    - ).*)*")


def with_a_server(top: Path, action: str, url: str, app_id: int) -> dict[str, str]:
    ruleset = json.dumps(workflows.ruleset(app_id), indent=2) + "\n"
    return {WORKFLOW_PATH: _with_rust(workflows.workflow(action, url), top), **_forms(), RULESET_PATH: ruleset}


def with_no_server(target: Target, branch: str) -> dict[str, str]:
    """What the user has chosen is kept as it is on `branch`.

    The conductor's comes first, since it names the App for a run that must go on from here.
    """
    app, action = target.the_app, target.action
    ours = no_server.files(action, app.slug, app.id, target.branch, target.pushing_workflows())
    for path, text in ours.items():  # each of these has one job, and the user may have chosen its runner
        if path != WORKFLOW_PATH and (chosen := RUNS_ON.search(target.file(path, branch) or "")):
            ours[path] = RUNS_ON.sub(chosen[0].replace("\\", r"\\"), text)
    if turns := target.file(WORKFLOW_PATH, branch):  # with the user's own steps, which stay
        pinned = pin_in(turns)
        ours[WORKFLOW_PATH] = no_server.without_a_server(turns.replace(pinned, action) if pinned else turns, app.slug)
    else:
        ours[WORKFLOW_PATH] = _with_rust(ours[WORKFLOW_PATH], target.project.top)
    if any(target.variables().get(name) for name in no_server.FEDERATION_VARIABLES):
        ours[WORKFLOW_PATH] = no_server.with_federation(ours[WORKFLOW_PATH])
    theirs = {path: target.file(path, branch) or text for path, text in _forms().items()}
    return {CONDUCTOR_PATH: ours[CONDUCTOR_PATH]} | ours | {CONFIG_PATH: target.config_text()} | theirs


def _forms() -> dict[str, str]:
    return {f".github/{name}": workflows.read(name) for name in workflows.issue_templates()}


def _with_rust(workflow: str, top: Path) -> str:
    """The workflow with a step that installs the Rust toolchain which the repository pins. Agents cannot do that."""
    pins = "".join(file.read_text(errors="replace") for file in sorted(top.glob("rust-toolchain*")) if file.is_file())
    channel = re.search(r"""(?m)^\s*(?:channel\s*=\s*["'])?(\w[\w.-]*)(?:["']|\s*$)""", pins)
    step = f"      - run: rustup toolchain install {channel[1]}\n" if channel else ""
    end = "\n      # ---- End of your steps. ----"
    return workflow.replace(end, step + end, 1)
