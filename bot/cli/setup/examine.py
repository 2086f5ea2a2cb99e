"""What `setup` and `doctor` both look for: missing model keys, rulesets in the way, and workflows that push."""

import re
from urllib.parse import quote

import workflows
from bot.cli.setup.target import Target, TheApp
from bot.github import administration, repos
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


def pushing_workflows(target: Target) -> list[str]:
    """The user's own that ask for the right to push, as those do that open a release's pull request."""
    return [path for path, text in _their_workflows(target).items() if _MAY_PUSH.search(text)]


def _their_workflows(target: Target) -> dict[str, str]:
    paths = (path for path in administration.workflow_states(target.api) if path not in repos.OUR_WORKFLOWS)
    return {path: target.file(path) or "" for path in paths}
