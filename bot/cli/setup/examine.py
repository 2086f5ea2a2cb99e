"""What `setup` and `doctor` both look for: missing model keys, rulesets in the way, and workflows that are risky."""

import re
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import quote

import yaml

import workflows
from bot.cli.setup.target import Target, TheApp
from bot.github import repos
from bot.github.no_server import administration
from bot.loop.checks import NAMES
from gates.config.keys import Config
from gates.protocol.state_branch import BRANCH
from workflows.no_server import STATE_RULESET, WORK_ENVIRONMENT

KEYS = {  # by the workflow's input `role` or `vendor`; any one of them will do
    "builder": ["HUMANIZE_BUILDER_KEY"],
    "reviewer": ["HUMANIZE_REVIEWER_KEY"],
    "anthropic": ["ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"],
    "openai": ["OPENAI_API_KEY"],
    "google": ["GEMINI_API_KEY"],
}
HARMLESS_RULES = ("deletion", "required_linear_history", "copilot_code_review")  # to a save of the state
ON_A_PULL = ("pull_request", "pull_request_target", "pull_request_review", "merge_group", "workflow_run", "create")
_MAY_PUSH = re.compile(r"""^[^#\n]*\b(contents: +["']?write|permissions: +["']?write-all)""", re.MULTILINE)


def lacking_keys(target: Target, config: Config) -> list[str]:
    """For each role, the name of a secret that it needs and the Environment lacks."""
    stored = administration.secret_names(target.api, WORK_ENVIRONMENT)
    asked = [config.builder.workflow_inputs("builder"), config.reviewer.workflow_inputs("reviewer")]
    choices = [KEYS.get(inputs.get("role") or inputs["vendor"], []) for inputs in asked]
    return list(dict.fromkeys(names[0] for names in choices if names and stored.isdisjoint(names)))


def rulesets_in_the_way(target: Target, app: TheApp | None) -> list[str]:
    """The names of those that bind the App on the state branch. Each save is an unsigned, forced push."""
    rules = target.api.pages(f"/rules/branches/{BRANCH}")
    ids = sorted({rule["ruleset_id"] for rule in rules if rule["type"] not in HARMLESS_RULES})
    found = (target.api.get(f"/rulesets/{id}") for id in ids)
    ours = {"actor_type": "Integration", "actor_id": app and app.id, "bypass_mode": "always"}
    binding = (each for each in found if ours not in (each.get("bypass_actors") or []))
    return [each["name"] for each in binding if each["name"] != STATE_RULESET]


def rulesets_that_need_us(target: Target) -> list[str]:
    """The names of the user's own that require one of our checks on the default branch."""
    ids = {
        rule["ruleset_id"]
        for rule in target.api.pages(f"/rules/branches/{quote(target.branch)}")
        for each in rule.get("parameters", {}).get("required_status_checks", [])
        if each["context"] in NAMES
    }
    return sorted({target.api.get(f"/rulesets/{id}")["name"] for id in ids} - {workflows.ruleset(0)["name"]})


def risky_workflows(target: Target) -> list[str]:
    """The user's own that may run the builder's code with a write token, each with its jobs."""
    by_default = administration.tokens_write_by_default(target.api)
    jobs = {path: jobs_that_write(text, by_default) for path, text in _their_workflows(target).items()}
    return [f"{path} ({', '.join(names)})" for path, names in jobs.items() if names]


def pushing_workflows(target: Target) -> list[str]:
    """The user's own that ask for the right to push, as those do that open a release's pull request."""
    return [path for path, text in _their_workflows(target).items() if _MAY_PUSH.search(text)]


def _their_workflows(target: Target) -> dict[str, str]:
    paths = (path for path in administration.workflow_states(target.api) if path not in repos.OUR_WORKFLOWS)
    return {path: target.file(path) or "" for path in paths}


def jobs_that_write(text: str, by_default: bool) -> list[str]:
    """Those with a write token, if a loop's push or pull request starts the workflow."""
    try:
        workflow = yaml.load(text, yaml.BaseLoader)
        on = workflow["on"]
        events = on if isinstance(on, dict) else dict.fromkeys([on] if isinstance(on, str) else on)
        if events.keys().isdisjoint(ON_A_PULL) and not ("push" in events and _hears_a_loop(events["push"] or {})):
            return []
        usual = workflow.get("permissions", "write-all" if by_default else {})
        return [name for name, job in workflow["jobs"].items() if _writes(job.get("permissions", usual))]
    except (yaml.YAMLError, LookupError, TypeError, AttributeError):
        return []  # GitHub cannot run it either


def _hears_a_loop(push: dict[str, Any]) -> bool:
    def names_it(key: str) -> bool:
        patterns = [push[key]] if isinstance(push[key], str) else push[key]
        return any(fnmatchcase("humanize/issue-1", each) for each in patterns if "/" in each or "**" in each)

    if "branches" in push:
        return names_it("branches")
    return not names_it("branches-ignore") if "branches-ignore" in push else not push.keys() & {"tags", "tags-ignore"}


def _writes(permissions: str | dict[str, str]) -> bool:
    if isinstance(permissions, str):
        return permissions == "write-all"
    return any(level == "write" for name, level in permissions.items() if name != "id-token")
