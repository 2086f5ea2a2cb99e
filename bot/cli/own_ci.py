"""What `init`, `setup` and `doctor` say of the repository's own workflows, by the rule that stops a loop."""

from contextlib import suppress
from pathlib import Path

from bot import templates
from bot.github import repos, workflow_files
from bot.github.client import RepoApi
from bot.loop.exposure import judge
from bot.loop.exposure.judge import ActionsSettings, Commits, Files
from bot.loop.exposure.triggers import LoopPush
from bot.loop.model.facts import Exposure
from bot.loop.model.note import note
from bot.templates.terminal import words
from gates.config.keys import CONFIG_PATH, WORKFLOWS_FOLDER
from gates.config.read import ConfigError, read_config

BRANCH, APP = "humanize/issue-1", "humanize[bot]"  # they stand for any loop's, and for an App that is not made yet


def warning(api: RepoApi, branch: str, config: str | None, app: str = APP) -> str:
    """Why a loop on this default branch would be stopped. Empty if it would not."""
    files, trusted = workflow_files.at(api, repos.tip(api, branch)), _trusted(config)
    push = LoopPush(api.repo.name, BRANCH, branch, branch, app, app)
    return _said(workflow_files.exposures(api, _everywhere(files), push, trusted), trusted)


def warning_from_a_clone(top: Path, repository: str, branch: str) -> str:
    """`warning`, without GitHub. What hangs on the repository's settings is left for `doctor` to settle."""
    paths = (each for each in (top / WORKFLOWS_FOLDER).glob("*") if each.suffix in (".yml", ".yaml"))
    commits = _everywhere({each.name: _text(each) for each in paths if not each.is_dir()})
    push, trusted = LoopPush(repository, BRANCH, branch, branch, APP, APP), _trusted(_text(top / CONFIG_PATH))
    certain, possible = (
        judge.untrusted(judge.exposures(commits, push, settings), trusted)
        for settings in (ActionsSettings(default_token="read"), ActionsSettings())
    )
    by_default = sorted({each.workflow for each in possible if each.default_token})
    guarded = sorted({each.workflow for each in certain if each.environment})
    return words("init.own_ci", warning=_said(certain, trusted), by_default=by_default, guarded=guarded)


def _everywhere(files: Files) -> Commits:
    return Commits(default=files, base=files, head=files, merge_base=files)


def _trusted(config: str | None) -> list[str]:
    with suppress(ConfigError):  # each command reports that by itself
        return read_config(config).trusted_workflows
    return []


def _text(file: Path) -> str | None:
    with suppress(OSError):
        return file.read_text(encoding="utf-8", errors="replace")
    return None


def _said(found: list[Exposure], trusted: list[str]) -> str:
    return templates.say(note("workflows.ahead", found=found, trusted=trusted, branch=BRANCH), None) if found else ""
