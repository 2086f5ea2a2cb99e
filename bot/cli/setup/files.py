"""The files of `setup`'s pull request, and the action that they pin."""

import json
import re
import sys
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import typer

import workflows
from bot.cli.common import CannotStart
from bot.cli.init.command import SHAPES
from bot.cli.init.files import new_config, with_rust
from bot.cli.project import Project, repo_name
from bot.cli.setup.examine import pushing_workflows
from bot.cli.setup.target import CONDUCTOR_PATH, Target, TheApp
from bot.github.repos import WORKFLOW_PATH
from bot.templates.terminal import words
from gates.config.keys import CONFIG_PATH
from workflows import no_server

RUNS_ON = re.compile(r"(?m)^    runs-on:.*(?:\n(?:     |    - ).*)*")


def wanted(target: Target, app: TheApp, action: str, config: str, branch: str | None = None) -> dict[str, str]:
    """The files to commit, by path. What the user has chosen is kept as it is on `branch`, or the default branch.

    The conductor's comes first, since it names the App for a run that must go on from here.
    """
    ours = no_server.files(action, app.slug, app.id, target.branch, pushing_workflows(target))
    for path, text in ours.items():  # each of these has one job, and the user may have chosen its runner
        if path != WORKFLOW_PATH and (chosen := RUNS_ON.search(target.file(path, branch) or "")):
            ours[path] = RUNS_ON.sub(chosen[0].replace("\\", r"\\"), text)
    if turns := target.file(WORKFLOW_PATH, branch):  # with the user's own steps, which stay
        pinned = pin_in(turns)
        ours[WORKFLOW_PATH] = no_server.without_a_server(turns.replace(pinned, action) if pinned else turns, app.slug)
    else:
        ours[WORKFLOW_PATH] = with_rust(ours[WORKFLOW_PATH], target.project.top)
    forms = {f".github/{name}": workflows.read(name) for name in workflows.issue_templates()}
    theirs = {path: target.file(path, branch) or text for path, text in forms.items()}
    return {CONDUCTOR_PATH: ours[CONDUCTOR_PATH]} | ours | {CONFIG_PATH: config} | theirs


def config(target: Target) -> str:
    """The config of our open pull request or the default branch, or else the clone's, or else a new one."""
    local = target.project.top / CONFIG_PATH
    for branch in (target.draft, target.branch):
        if (text := target.file(CONFIG_PATH, branch)) is not None:
            return text
    return local.read_text(encoding="utf-8") if local.is_file() else new_config(target.project.top, None)[0]


def pin_in(workflow: str) -> str | None:
    found = re.search(r"uses: (\S+).*\n +with:\n +step: (?:work|conduct)\n", workflow)
    return found[1] if found else None


def action(given: str | None, pinned: str | None) -> str:
    """What was given, or the copy that is installed, or what is pinned already, or what the user types."""
    named = given or _installed_from() or pinned
    if named is None and not sys.stdin.isatty():
        raise CannotStart(words("init.missing", flags=["--action"]))
    named = named or typer.prompt(words("init.question", flag="--action"))
    if not (match := re.fullmatch(SHAPES["--action"], named.strip())):
        raise CannotStart(words("init.invalid", flag="--action", value=named))
    return match[1]


def _installed_from() -> str | None:
    """The repository and commit that this program came from, if known.

    pip records a repository and its commit, or a folder. A clone's commit counts only if it was pushed.
    """
    source = json.loads(distribution("humanize-bot").read_text("direct_url.json") or "{}")
    url, sha = source.get("url", ""), source.get("vcs_info", {}).get("commit_id")
    if url.startswith("file:"):
        clone = Project(Path(url2pathname(urlsplit(url).path)))
        is_pushed = (clone.top / ".git").exists() and clone.ask("branch", "--remotes", "--contains", "HEAD")
        url, sha = clone.ask("config", "remote.origin.url"), clone.commit("HEAD") if is_pushed else None
    return f"{repo_name(url)}@{sha}" if sha and re.search(r"[/@]github\.com[:/]", url) else None
