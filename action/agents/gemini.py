"""Gemini CLI. It has no flag for a schema, and no switch that keeps a checkout's GEMINI.md out of its prompt."""

import json
import re
from threading import Lock
from typing import Any

from action.agents import trusted
from action.agents.cli import GIT_READS, Cli, Run
from action.job import TurnFailed
from gates.protocol.tasks import TASKS
from gates.protocol.wording import filled
from gates.text.safe import clip

HIDDEN = ("GEMINI.md", ".gemini", ".agents", ".geminiignore")
_one_at_a_time = Lock()  # git locks the index


def _answer(run: Run) -> Any:
    _prepare(run)
    argv = ["gemini", "--model", run.session.agent.model, "--output-format", "stream-json", "--skip-trust"]
    argv += ["--approval-mode", "yolo" if run.access == "build" else "default"]
    argv += ["--prompt", filled(run.session.order.wording.answer_rule, schema=json.dumps(run.question.schema))]
    env = {
        "GEMINI_CLI_HOME": str(run.folder),
        "GEMINI_CLI_NO_RELAUNCH": "true",  # it would start twice, to size its heap
        "GEMINI_API_KEY": "held-by-the-proxy",
        "GOOGLE_GEMINI_BASE_URL": run.url,
    }
    prompt = run.question.prompt
    if run.access != "build":  # or a builder's "see @AGENTS.md" would paste that file in
        prompt = prompt.replace("@", r"\@")
    events, done = run.events(argv, prompt, env)
    if done.exit_code != 0 or not any(e.get("type") == "result" and e.get("status") == "success" for e in events):
        raise run.crashed(done)
    return _last_object(events)


def _last_object(events: list[dict[str, Any]]) -> Any:
    """From what it said after its last tool call. Models often put a code fence around it."""
    text = ""
    for event in events:
        if event.get("type") == "tool_result":
            text = ""
        elif event.get("type") == "message" and event.get("role") == "assistant":
            text += event["content"]
    try:
        return json.loads(re.sub(r"(?s)\A[^{]*|[^}]*\Z", "", text))
    except ValueError as error:
        raise TurnFailed("malformed", f"The agent's answer is not one JSON object: {clip(text, 300)}") from error


def _prepare(run: Run) -> None:
    files: dict[str, str | bytes] = {
        ".gemini/settings.json": json.dumps(_settings(run)),
        ".gemini/GEMINI.md": trusted.instructions(run.session),
    }
    run.write(files | (trusted.skills(run.session, ".gemini/skills") if run.access == "build" else {}))
    if not TASKS[run.session.order.task].writes:  # out of the work tree, but still in `git diff` and `git show`
        with _one_at_a_time:
            run.session.checkout.git("sparse-checkout", "set", "--no-cone", "/*", *(f"!{name}" for name in HIDDEN))


def _settings(run: Run) -> dict[str, Any]:
    builds = run.access == "build"
    servers = run.session.order.config.mcp_servers if builds else {}
    thinking = {"thinkingConfig": {"thinkingLevel": "LOW"}} if run.session.agent.effort == "low" else {}
    return {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False, "maxAttempts": 2},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "advanced": {"ignoreLocalEnv": True},
        "hooksConfig": {"enabled": False},
        "skills": {"enabled": builds},
        "mcpServers": {name: server.model_dump(exclude_defaults=True) for name, server in servers.items()},
        "tools": {
            "allowed": [] if builds else [f"run_shell_command({command})" for command in GIT_READS],
            "exclude": [] if run.may_search else ["google_web_search", "web_fetch"],
        },
        "modelConfigs": {
            "customOverrides": [
                {"match": {"model": run.session.agent.model}, "modelConfig": {"generateContentConfig": thinking}}
            ]
        },
    }


ask = Cli(_answer, oldest=(0, 72))
