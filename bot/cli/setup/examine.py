"""`doctor`, for a repository with no server. It reads with the user's `gh` login, since no key is at hand."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

import yaml

from bot.cli.doctor import findings
from bot.cli.doctor.findings import Diagnosis, Level
from bot.cli.setup import files
from bot.cli.setup.target import CONDUCTOR_PATH, Target, TheApp
from bot.github import repos
from bot.github.no_server import administration, conducting
from bot.github.no_server.administration import POLICIES, RULESETS, is_as_wanted, named
from bot.github.webhooks import LABEL
from bot.templates.terminal import words
from gates.config.keys import CONFIG_PATH, Config
from gates.config.read import ConfigError, read_config
from gates.protocol.state_branch import BRANCH, CONDUCTOR_FILE
from workflows import no_server
from workflows.no_server import CONDUCTOR_ENVIRONMENT, KEY_SECRET, WORK_ENVIRONMENT

KEYS = {  # by the workflow's input `role` or `vendor`; any one of them will do
    "builder": ["HUMANIZE_BUILDER_KEY"],
    "reviewer": ["HUMANIZE_REVIEWER_KEY"],
    "anthropic": ["ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"],
    "openai": ["OPENAI_API_KEY"],
    "google": ["GEMINI_API_KEY"],
}
ON_A_PULL = ("pull_request", "pull_request_target", "pull_request_review", "merge_group", "workflow_run", "create")


def diagnoses(target: Target, wants_a_run: bool) -> Iterator[Diagnosis]:
    api = target.api
    target.check()
    if (app := target.app()) is None:
        yield _found("FAIL", "not_set_up")
        return
    yield from _workflows(target, app)
    ruleset = named(api, RULESETS, no_server.STATE_RULESET)
    yield _either(is_as_wanted(ruleset, no_server.state_ruleset(app.id)), "state_ruleset", branch=BRANCH)
    for name in (CONDUCTOR_ENVIRONMENT, WORK_ENVIRONMENT):
        yield _either(administration.is_limited_to(api, name, target.branch), "environment", name=name)
    yield _either(KEY_SECRET in administration.secret_names(api, CONDUCTOR_ENVIRONMENT), "app_key")
    yield _either(is_as_wanted(named(api, POLICIES, no_server.POLICY), no_server.policy()), "policy")
    yield _config(target)
    yield findings.finding("ok", "label") if repos.has_label(api, LABEL) else findings.finding("warn", "no_label")
    yield required_checks(target, app)
    yield from _conductor(target, app)
    risky = risky_workflows(target)
    yield _found("warn" if risky else "ok", "risky", risky=risky)
    yield from [_found("warn", "no_runs")] if wants_a_run else []


def required_checks(target: Target, app: TheApp) -> Diagnosis:
    return findings.ruleset(repos.rules(target.api, target.branch) or [], app.id, target.branch)


def lacking_keys(target: Target, config: Config) -> list[str]:
    """For each role, the name of a secret that it needs and the Environment lacks."""
    stored = administration.secret_names(target.api, WORK_ENVIRONMENT)
    asked = [config.builder.workflow_inputs("builder"), config.reviewer.workflow_inputs("reviewer")]
    choices = [KEYS.get(inputs.get("role") or inputs["vendor"], []) for inputs in asked]
    return list(dict.fromkeys(names[0] for names in choices if names and stored.isdisjoint(names)))


def risky_workflows(target: Target) -> list[str]:
    """The user's own that may run the builder's code with a write token, each with its jobs."""
    by_default = administration.tokens_write_by_default(target.api)
    theirs = [path for path in administration.workflow_states(target.api) if path not in repos.OUR_WORKFLOWS]
    jobs = {path: jobs_that_write(target.file(path) or "", by_default) for path in theirs}
    return [f"{path} ({', '.join(names)})" for path, names in jobs.items() if names]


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


def _workflows(target: Target, app: TheApp) -> Iterator[Diagnosis]:
    action = files.pin_in(target.file(CONDUCTOR_PATH) or "") or ""
    wanted = {path: text for path, text in files.wanted(target, app, action, "").items() if path in repos.OUR_WORKFLOWS}
    differing = [path for path, text in wanted.items() if target.file(path) != text]
    missing = any(target.file(path) is None for path in differing)
    yield _found("FAIL" if missing else "warn" if differing else "ok", "workflows", differing=differing)
    if len(action.rpartition("@")[2]) != 40:
        yield findings.finding("warn", "not_pinned", uses=action)


def _config(target: Target) -> Diagnosis:
    try:
        config = read_config(target.file(CONFIG_PATH) or "")
    except ConfigError as error:
        return _found("FAIL", "bad_config", cause=error)
    lacking = lacking_keys(target, config)
    return _found("warn" if lacking else "ok", "model_keys", lacking=lacking, environment=WORK_ENVIRONMENT)


def _conductor(target: Target, app: TheApp) -> Iterator[Diagnosis]:
    api = target.api
    ended = (run for run in administration.recent_runs(api, CONDUCTOR_FILE) if run.conclusion in ("success", "failure"))
    last, is_on = next(ended, None), administration.workflow_states(api).get(CONDUCTOR_PATH) == "active"
    yield _either(is_on and not (last and last.conclusion == "failure"), "conductor", is_on=is_on, run=last)
    saved = next(conducting.activity(api), None)
    by = saved and saved.actor and saved.actor.login
    yield _found("ok" if by == f"{app.slug}[bot]" else "warn", "saved", by=by, slug=app.slug, branch=BRANCH)


def _either(good: bool, macro: str, /, **data: Any) -> Diagnosis:
    return _found("ok" if good else "FAIL", macro, good=good, **data)


def _found(level: Level, macro: str, /, **data: Any) -> Diagnosis:
    return Diagnosis(level, words(f"setup.{macro}", **data))
