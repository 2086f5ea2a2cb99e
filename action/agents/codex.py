"""Codex. The checkout is marked untrusted, so none of its settings, hooks or instruction files are loaded."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from action.agents import trusted
from action.agents.cli import Cli, Run
from action.agents.schemas import strict
from action.job import TurnFailed
from gates.limits import LOG_CHARS
from gates.text.safe import clip, tail

SANDBOXES = {"build": "danger-full-access", "review": "workspace-write", "read": "read-only"}  # only the first commits
SWITCHED_OFF = ("apps", "enable_request_compression", "hooks", "plugins", "unbounded_connection_retries")


def _answer(run: Run) -> Any:
    env = _prepare(run)
    argv = ["codex", "exec", "--json", "--ephemeral", "--strict-config", "--ignore-rules"]
    argv += ["--output-schema", str(run.folder / "schema.json"), "-"]
    events, done = run.events(argv, run.question.prompt, env)
    if done.exit_code != 0 or not any(event.get("type") == "turn.completed" for event in events):
        raise run.crashed(done)
    items = [event["item"] for event in events if event.get("type") == "item.completed"]
    ran = [item for item in items if item["type"] == "command_execution" and item.get("exit_code") == 0]
    if run.access == "review" and not ran:
        raise TurnFailed("crash", "The reviewer ran no command with success, so it has not seen the code.")
    text = next((item["text"] for item in reversed(items) if item["type"] == "agent_message"), "")
    try:
        return json.loads(text)
    except ValueError as error:
        raise TurnFailed("malformed", f"The agent's answer is not one JSON object: {clip(text, 300)}") from error


def _prepare(run: Run) -> dict[str, str]:
    files: dict[str, str | bytes] = {
        "codex/config.toml": "\n".join(f"{key} = {_toml(value)}" for key, value in _config(run).items()),
        "schema.json": json.dumps(strict(run.question.schema)),
    }
    run.write(files | (trusted.skills(run.session, "codex/skills") if run.access == "build" else {}))
    if not run.relay.key:  # a link, so that a refreshed login is saved where the user's own Codex looks
        (run.folder / "codex/auth.json").symlink_to(_login_file(run.session.checkout.account.env))
    env = {"CODEX_HOME": str(run.folder / "codex"), "TMPDIR": str(run.folder / "tmp")}
    if run.access != "build" and (done := run.session.run(["codex", "sandbox", "true"], "", env)).exit_code != 0:
        cause = (
            "Codex's sandbox cannot start here, so nothing was spent. On Linux it needs unprivileged user namespaces."
        )
        raise TurnFailed("environment", f"{cause}\n{tail(done.output, LOG_CHARS)}")
    return env


def _config(run: Run) -> dict[str, Any]:
    agent, builds = run.session.agent, run.access == "build"
    provider = {"name": "humanize", "base_url": run.url, "wire_api": "responses", "request_max_retries": 1}
    servers = run.session.order.config.mcp_servers if builds else {}
    return {
        "model": agent.model,
        "model_reasoning_effort": "xhigh" if agent.effort == "max" else agent.effort,
        "model_provider": "humanize",
        "model_providers": {"humanize": provider | {"requires_openai_auth": not run.relay.key}},
        "sandbox_mode": SANDBOXES[run.access],
        "sandbox_workspace_write": {"exclude_slash_tmp": True},
        "approval_policy": "never",
        "allow_login_shell": False,  # a login shell would reset PATH
        "web_search": "live" if run.may_search else "disabled",
        "developer_instructions": trusted.instructions(run.session),
        "project_doc_max_bytes": 0,
        "projects": {str(run.session.checkout.path.resolve()): {"trust_level": "untrusted"}},
        "skills": {"include_instructions": builds},
        "mcp_servers": {name: server.model_dump(exclude_defaults=True) for name, server in servers.items()},
        "features": dict.fromkeys(SWITCHED_OFF, False),
        "check_for_update_on_startup": False,
        "analytics": {"enabled": False},
        "feedback": {"enabled": False},
    }


def _toml(value: Any) -> str:
    """JSON's strings, numbers, booleans and lists are TOML's too."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")


def _login_file(env: Mapping[str, str]) -> Path:
    return Path(env.get("CODEX_HOME") or Path(env["HOME"], ".codex"), "auth.json")


ask = Cli(_answer, oldest=(0, 167), logged_in=lambda env: _login_file(env).exists())
