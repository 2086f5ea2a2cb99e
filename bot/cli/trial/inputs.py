"""Reads the plan and the config, and refuses at once whatever would stop the loop later."""

import os
import re
import shutil
from pathlib import Path

import yaml

from bot.cli import output
from bot.cli.common import BadInput, CannotStart
from bot.cli.project import Project
from bot.templates.terminal import words
from gates.config.agents import KINDS
from gates.config.keys import CONFIG_PATH, Agent
from gates.config.read import ConfigError, read_config
from gates.plan import read_plan

ONLY_ON_GITHUB = ("approvers", "postmortem_repo")  # they name people and repositories that the sandbox lacks


def plan_text(file: Path, loose_will_do: bool = False) -> str:
    """Reads the plan, and refuses a bad one.

    A loose text lists no criteria. It can be planned if someone is there to approve, or be one quick criterion.
    """
    text = file.read_text(encoding="utf-8-sig", errors="replace")
    plan = read_plan(text)
    if plan.problems and not (loose_will_do and text.strip() and not plan.attempted):
        raise BadInput(words("try.bad_plan", file=file, problems=plan.problems, loose=not plan.attempted))
    return text


def title_of(plan: str, file: Path) -> str:
    """The plan's heading; else the first line of a loose text; else the file's name."""
    heading = re.search(r"^# +(\S.*)", plan, re.MULTILINE)
    untitled = file.stem if read_plan(plan).attempted else plan.strip().partition("\n")[0]
    return (heading[1] if heading else untitled).strip()[:200]


def config_text(
    project: Project,
    given: Path | None,
    quick: bool = False,
    builds: bool = True,
    text: str | None = None,
    attempts: int | None = None,
) -> str:
    """`text`, or else the work tree's config, with each command agent's files made findable from a checkout."""
    file = given or project.top / CONFIG_PATH
    if text is None:
        text = file.read_text(encoding="utf-8-sig", errors="replace") if given or file.is_file() else ""
    try:
        config = read_config(text, {} if attempts is None else {"attempts": attempts})
    except ConfigError as error:
        raise BadInput(words("try.bad_config", file=file, problems=error.problems)) from error
    if config.same_vendor and not config.allow_same_vendor:
        raise BadInput(words("try.same_vendor", file=file, vendor=config.builder.vendor))
    keys = config.model_dump(mode="json", exclude={"profile", "profiles", *ONLY_ON_GITHUB})  # the profile is applied
    keys["quick"] |= quick
    for role, agent in (("builder", config.builder), ("reviewer", config.reviewer))[0 if builds else 1 :]:
        argv = _located(agent, project, [Path(), file.parent, project.top])
        if not (shutil.which(argv[0]) or _is_committed(project, argv[0])):
            raise CannotStart(words("try.no_program", role=role, program=argv[0], agent=agent.agent, file=file))
        if KINDS[agent.agent].own_program:
            keys[role]["run"] = argv
        if _is_counted_late(agent, role):
            output.progress.print(words("try.login", role=role, agent=agent.agent, minutes=config.turn_minutes))
    return yaml.safe_dump(keys)


def _is_counted_late(agent: Agent, role: str) -> bool:
    """Whether its spending is unseen during a turn.

    On its own login, which no proxy sees, Codex reports its tokens only at the end. An ACP agent reports none.
    """
    own = [f"HUMANIZE_{role.upper()}_{name}" for name in ("KEY", "URL")]
    names = own if agent.takes_role_key else ["OPENAI_API_KEY"]
    return agent.agent in ("codex", "acp") and not any(os.environ.get(name, "").strip() for name in names)


def _located(agent: Agent, project: Project, folders: list[Path]) -> list[str]:
    if not KINDS[agent.agent].own_program:
        return [agent.agent]
    program, *arguments = agent.run
    program = _absolute(program, project, folders) if os.sep in program else program
    return [program, *(_absolute(word, project, folders) for word in arguments)]


def _absolute(word: str, project: Project, folders: list[Path]) -> str:
    """The word, as a checkout can find it.

    A committed file is in every checkout. Any other must be named by its full path.
    """
    found = [path for folder in folders if os.path.isfile(path := folder / os.path.expanduser(word))]  # noqa: PTH111, PTH113
    return str(found[0].absolute()) if found and not _is_committed(project, word) else word


def _is_committed(project: Project, path: str) -> bool:
    return project.ask("cat-file", "-t", f"HEAD:./{path}") == "blob"
