"""Codex. The checkout is marked untrusted, so none of its settings, hooks or instruction files are loaded."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from action.agents import trusted
from action.agents.cli import Cli, Login
from action.agents.events import Ended, Json, Opened, Said, Signal, ToolCall, ToolResult, Used, gist, text_of
from action.agents.run import CliRun
from action.agents.schemas import strict
from action.job import TurnFailed
from action.proxy.vendors import responses_tokens
from gates.limits import LOG_CHARS
from gates.text.safe import tail

SWITCHED_OFF = ("apps", "enable_request_compression", "hooks", "plugins", "unbounded_connection_retries")


def _start(run: CliRun) -> None:
    env = _prepare(run)
    argv = ["codex", "exec", "--json", "--strict-config", "--ignore-rules"]
    argv += ["--output-schema", str(run.folder / "schema.json"), *(("resume", run.resumes) if run.resumes else ()), "-"]
    run.follow(argv, run.question.prompt, env, _read)


def _read(events: Iterator[Json]) -> Iterator[Signal]:
    started = set()
    for event in events:
        match event:
            case {"type": "thread.started", "thread_id": str(id)}:
                yield Opened(id)
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
                yield Said(text)
            case {"type": "item.started" | "item.completed" as stage, "item": dict(item)} if call := _call(item):
                if call.id not in started:
                    started.add(call.id)
                    yield call
                if stage == "item.completed":
                    output = text_of(item.get("aggregated_output") or item.get("result") or item.get("error"))
                    yield ToolResult(call.id, output, item.get("status", "completed") != "completed")
            case {"type": "turn.completed", "usage": dict(usage)}:  # for the whole conversation
                cache = {"cached_tokens": usage.get("cached_input_tokens")}
                cache["cache_write_tokens"] = usage.get("cache_write_input_tokens")
                yield Used("all", "", responses_tokens(usage | {"input_tokens_details": cache}))
                yield Ended()
            case {"type": "turn.failed"}:
                yield Ended(text_of(event.get("error")) or "?")


def _call(item: Json) -> ToolCall | None:
    match item:
        case {"type": "command_execution", "id": str(id), "command": str(command)}:
            return ToolCall(id, "shell", "shell", command)
        case {"type": "mcp_tool_call", "id": str(id), "server": str(server), "tool": str(tool)}:
            return ToolCall(id, f"{server}.{tool}", "mcp", gist(item.get("arguments")))
        case {"type": "file_change", "id": str(id), "changes": list(changes)}:
            return ToolCall(id, "apply_patch", "edit", " ".join(map(gist, changes)))
        case {"type": "web_search", "id": str(id)}:
            return ToolCall(id, "web_search", "other", gist(item))
    return None


def _prepare(run: CliRun) -> dict[str, str]:
    files: dict[str, str | bytes] = {
        "codex/config.toml": "\n".join(f"{key} = {_toml(value)}" for key, value in _config(run).items()),
        "schema.json": json.dumps(strict(run.question.schema)),
    }
    run.write(files, skills="codex/skills")
    account = run.session.checkout.account
    if account.login and not run.resumes:  # a link, so that the user's own Codex gets a refreshed login
        account.run(["ln", "-sf", str(account.login), "codex/auth.json"], run.folder, 60)
    env = {"CODEX_HOME": str(run.folder / "codex"), "TMPDIR": str(run.folder / "tmp")}
    if run.credentials.is_login and (token := run.session.job.environ.get(LOGIN.variable)):
        env[LOGIN.variable] = token
    if run.access != "build" and (done := run.session.run(["codex", "sandbox", "true"], "", env)).exit_code != 0:
        cause = (
            "Codex's sandbox cannot start here, so nothing was spent. On Linux it needs unprivileged user namespaces."
        )
        raise TurnFailed("environment", f"{cause}\n{tail(done.output, LOG_CHARS)}")
    return env


def _config(run: CliRun) -> dict[str, Any]:
    agent, builds = run.session.agent, run.access == "build"
    provider = {"name": "humanize", "wire_api": "responses", "request_max_retries": 1, "stream_max_retries": 2}
    provider |= {"requires_openai_auth": run.credentials.is_login, "supports_standalone_web_search": True}
    lacks_max = re.match(r"gpt-5(\.[0-5])?(-|$)", agent.model)
    told = [trusted.instructions(run.session), trusted.about_skills(run.session) if builds else ""]
    approved = {"default_tools_approval_mode": "approve", "tool_timeout_sec": run.patience}
    return {
        "model": agent.model,
        "model_reasoning_effort": "xhigh" if agent.effort == "max" and lacks_max else agent.effort,
        "model_auto_compact_token_limit": 250_000,  # past 272,000 each token sent costs double
        "model_provider": "humanize",
        "model_providers": {"humanize": provider | ({"base_url": run.url} if run.url else {})},
        "sandbox_mode": "danger-full-access" if builds else "read-only",  # no other mode can commit
        "approval_policy": "never",
        "allow_login_shell": False,  # a login shell would reset PATH
        "web_search": "live" if run.may_search else "disabled",
        "developer_instructions": "\n\n".join(filter(None, told)),
        "project_doc_max_bytes": 0,
        "projects": {str(run.session.checkout.path.resolve()): {"trust_level": "untrusted"}},
        "skills": {"include_instructions": builds},
        "mcp_servers": {name: each.model_dump(exclude_defaults=True) | approved for name, each in run.servers.items()},
        "features": dict.fromkeys(SWITCHED_OFF, False),
        "check_for_update_on_startup": False,
        "analytics": {"enabled": False},
        "feedback": {"enabled": False},
    }


def _toml(value: Any) -> str:
    """The value as TOML. JSON's strings, numbers, booleans and lists are TOML's too."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")


def _login_file(env: Mapping[str, str]) -> Path:
    return Path(env.get("CODEX_HOME") or Path(env.get("HOME", ""), ".codex"), "auth.json")


LOGIN = Login(_login_file, ("api.openai.com", "auth.openai.com", "chatgpt.com"), "CODEX_ACCESS_TOKEN")
ask = Cli(_start, oldest=(0, 167), login=LOGIN)
