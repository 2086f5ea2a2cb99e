"""Judges what `doctor` read. Nothing here does I/O."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import yaml

import workflows
from bot.github.models import Access, HookConfig
from bot.loop.checks import NAMES
from bot.loop.model.facts import Rule
from bot.templates.terminal import words
from gates.config.keys import Agent
from gates.protocol.result import Probe, Result

Level = Literal["ok", "warn", "FAIL"]
_LEVELS = ("read", "write", "admin")


@dataclass(frozen=True)
class Diagnosis:
    level: Level
    text: str


def finding(level: Level, macro: str, /, **data: Any) -> Diagnosis:
    return Diagnosis(level, words(f"doctor.{macro}", **data))


def access(granted: Access, of: Literal["App", "installation"]) -> Diagnosis:
    wanted, has = workflows.manifest(), granted.permissions
    permissions = [
        f"{name}: {level}"
        for name, level in wanted["default_permissions"].items()
        if has.get(name) not in _LEVELS[_LEVELS.index(level) :]
    ]
    # GitHub subscribes an App that may write checks to their events, and does not always list them.
    events = [name for name in wanted["default_events"] if name not in granted.events and "check" not in name]
    if permissions or events:
        return finding("FAIL", "lacks", of=of, permissions=permissions, events=events)
    if extra := sorted(has.keys() - wanted["default_permissions"].keys()):
        return finding("warn", "too_much", of=of, extra=extra)
    return finding("ok", "access", of=of)


def webhook(config: HookConfig, public_url: str) -> Diagnosis:
    wanted = f"{public_url}/webhook"
    right = config.url == wanted and config.content_type == "json" and config.secret
    return finding("ok", "webhook") if right else finding("FAIL", "wrong_webhook", found=config.url, url=wanted)


def workflow(text: str, public_url: str) -> Diagnosis:
    try:
        inputs, steps = _inputs(text), _action_steps(text)
    except (yaml.YAMLError, LookupError, TypeError, AttributeError) as error:
        return finding("FAIL", "broken_workflow", cause=" ".join(repr(error).split())[:200])
    shipped = workflows.workflow("", "")
    missing = sorted(_inputs(shipped) - inputs) + [each for each in ("inputs.order", "id-token") if each not in text]
    if missing:
        return finding("FAIL", "broken_workflow", cause=", ".join(missing))
    if wrong := [url for _, url in steps if url.rstrip("/") != public_url and "${{" not in url]:
        return finding("FAIL", "workflow_url", found=wrong[0], url=public_url)
    if loose := [uses for uses, _ in steps if not re.search(r"@[0-9a-f]{40}$", uses)]:
        return finding("warn", "not_pinned", uses=loose[0])
    return finding("ok", "workflow")


def _inputs(text: str) -> set[str]:
    return set(yaml.load(text, yaml.BaseLoader)["on"]["workflow_dispatch"]["inputs"])


def _action_steps(text: str) -> list[tuple[str, str]]:
    jobs = yaml.load(text, yaml.BaseLoader)["jobs"]
    by_name = {step.get("with", {}).get("step"): step for name in ("work", "deliver") for step in jobs[name]["steps"]}
    return [(by_name[name]["uses"], by_name[name]["with"]["url"]) for name in ("work", "deliver")]


def ruleset(rules: list[Rule], app_id: int, branch: str) -> Diagnosis:
    required = [each for rule in rules for each in rule.parameters.get("required_status_checks", [])]
    tied = {each["context"] for each in required if each.get("integration_id") == app_id}
    if untied := [each["context"] for each in required if each["context"] in set(NAMES) - tied]:
        return finding("FAIL", "not_tied", names=untied, app_id=app_id)
    if missing := [name for name in NAMES if name not in tied]:
        return finding("FAIL", "not_required", names=missing, branch=branch)
    return finding("ok", "ruleset", branch=branch)


def own_ci(warning: str) -> Diagnosis:
    return Diagnosis("FAIL", warning) if warning else finding("ok", "own_ci")


def probe(role: str, agent: Agent, result: Result, url: str) -> Iterator[Diagnosis]:
    found = Probe.model_validate(result.answer or {})
    if found.user:
        yield finding("ok" if found.isolated else "warn", "isolation", role=role, probe=found)
    for run in result.verify or []:
        yield finding("FAIL" if run.exit_code else "ok", "command", role=role, run=run)
    if result.failure or not found.answered:
        yield finding("FAIL", "run_failed", role=role, failure=result.failure, url=url)
    else:
        yield finding("ok", "agent", role=role, agent=agent, version=found.version)
