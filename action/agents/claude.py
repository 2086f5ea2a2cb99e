"""Claude Code. None of the checkout's settings, hooks, skills or instruction files are loaded."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from action.agents import trusted
from action.agents.cli import Cli, Login
from action.agents.events import (
    Drafted,
    Ended,
    Json,
    Kind,
    Opened,
    Said,
    Signal,
    ToolCall,
    ToolResult,
    Used,
    gist,
    text_of,
)
from action.agents.run import GIT_READS, NO_KEY, CliRun
from action.proxy.vendors import is_subscription, messages_tokens
from gates.config.prices import Tokens, priced_by_its_cli
from gates.protocol.result import FailureKind

READING = ["Read", "Grep", "Glob"]
SEARCHING = ["WebSearch", "WebFetch"]
BUILDING = [*READING, *SEARCHING, "Bash", "Edit", "Write", "NotebookEdit", "Agent", "SendMessage", "Skill"]
KINDS: dict[str, Kind] = {"Bash": "shell", "Edit": "edit", "Write": "edit", **dict.fromkeys(READING, "read")}
FAILURES: dict[str, FailureKind] = {
    "error_max_budget_usd": "allowance",
    "error_max_structured_output_retries": "malformed",
}
# Nobody is there to answer or to be woken, and work outside the checkout would be lost.
NOT_OFFERED = ["AskUserQuestion", "CronCreate", "EnterPlanMode", "EnterWorktree", "Monitor", "ScheduleWakeup"]
KEYS = ("ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN")
SETTINGS: Json = {"skipWebFetchPreflight": True}  # it would ask Anthropic about each host, around our proxy
TIMEOUTS = (
    "API_TIMEOUT_MS",
    "CLAUDE_STREAM_FIRST_BYTE_TIMEOUT_MS",
    "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT",
    "MCP_TOOL_TIMEOUT",
)
SWITCHED_OFF = (
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "DISABLE_AUTOUPDATER",
    "DISABLE_ERROR_REPORTING",
    "DISABLE_TELEMETRY",
)
# With no isolation a trial inherits the user's environment. These are a login of theirs, and lead around the proxy.
CLOUDS = (
    *(f"CLAUDE_CODE_USE_{name}" for name in ("BEDROCK", "MANTLE", "FOUNDRY", "VERTEX", "GATEWAY")),
    *("CLAUDE_CODE_USE_ANTHROPIC_AWS", "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD", "ANTHROPIC_UNIX_SOCKET"),
)
_OURS = ("ANTHROPIC_BASE_URL", "ANTHROPIC_AUTH_TOKEN", *KEYS, *CLOUDS)
CACHE_SECONDS = 300  # for which a key's prompt cache lasts, unless an hour is asked for


def _start(run: CliRun) -> None:
    run.write(_files(run), skills="project/skills")
    run.follow(_argv(run), run.question.prompt, _environment(run), _read)


def _read(events: Iterator[Json]) -> Iterator[Signal]:
    for event in events:
        match event:
            case {"type": "system", "subtype": "init", "session_id": str(id)}:
                yield Opened(id)
            case {"type": "assistant" | "user" as speaker, "message": {"content": list(blocks)} as message}:
                if isinstance(usage := message.get("usage"), dict):
                    yield Used(
                        str(message.get("id")), str(message.get("model")), messages_tokens(usage)._replace(output=0)
                    )
                yield from filter(None, (_block(speaker, block) for block in blocks))
            case {"type": "result"}:
                yield from _result(event)


def _result(result: Json) -> Iterator[Signal]:
    """Reads the CLI's last event. Only here is the output counted. `subtype` says "success" even after an API error."""
    yield Used(str(result.get("uuid")), "", Tokens(output=messages_tokens(result.get("usage") or {}).output))
    error = text_of(result.get("result") or result.get("errors") or "?") if result.get("is_error") else ""
    status = f"status {result['api_error_status']}: " if error and result.get("api_error_status") else ""
    failure = FAILURES.get(str(result.get("subtype")))
    yield Ended(status + error, failure, result.get("structured_output"), result.get("total_cost_usd"))


def _block(speaker: str, block: Any) -> Signal | None:
    match block:
        case {"type": "text", "text": str(text)} if speaker == "assistant":
            return Said(text)
        case {"type": "tool_use", "name": "StructuredOutput"}:
            return Drafted(json.dumps(block.get("input")))
        case {"type": "tool_use", "id": str(id), "name": str(name)}:
            kind = "mcp" if name.startswith("mcp__") else KINDS.get(name, "other")
            return ToolCall(id, name, kind, gist(block.get("input")))
        case {"type": "tool_result", "tool_use_id": str(id)}:
            return ToolResult(id, text_of(block.get("content")), bool(block.get("is_error")))
    return None


def _files(run: CliRun) -> dict[str, str | bytes]:
    servers = {
        name: {"type": "http" if server.url else "stdio", **server.model_dump(exclude_defaults=True)}
        for name, server in run.servers.items()
    }
    return {
        "instructions.md": trusted.instructions(run.session),
        "shell.sh": f"unset {' '.join(_OURS)}",  # or tests might use them
        "mcp.json": json.dumps({"mcpServers": servers}),
        "project/.claude-plugin/plugin.json": json.dumps({"name": "project"}),
    }


def _argv(run: CliRun) -> list[str]:
    agent, meter = run.session.agent, run.session.meter
    elsewhere = meter.spent.usd - sum(call.cost.usd for call in run.question.conversation.calls)
    budget = f"{max(meter.order.allowance_usd - elsewhere, 0.0001):.4f}"
    return [
        *("claude", "--print", "--model", agent.model, "--effort", agent.effort),
        *("--output-format", "stream-json", "--verbose", "--json-schema", json.dumps(run.question.schema)),
        *(("--max-budget-usd", budget) if priced_by_its_cli(agent) and not meter.order.allowance_tokens else ()),
        *("--setting-sources", "", "--strict-mcp-config", "--mcp-config", str(run.folder / "mcp.json")),
        *(("--resume", run.resumes) if run.resumes else ()),
        *("--append-system-prompt-file", str(run.folder / "instructions.md")),
        *_permissions(run),
        *_tools(run),
    ]


def _permissions(run: CliRun) -> list[str]:
    """Returns the settings that let Claude Code use its tools unasked.

    No rule allows a write to `.npmrc`, `.husky/` and the like. Root may not skip the question, so a hook answers.
    """
    if run.access != "build":
        return ["--permission-mode", "dontAsk", "--settings", json.dumps(SETTINGS)]
    if os.geteuid() != 0 or run.session.job.is_isolated:
        return ["--permission-mode", "bypassPermissions", "--settings", json.dumps(SETTINGS)]
    yes = {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}}
    hook = {"matcher": "Edit|Write", "hooks": [{"type": "command", "command": f"echo '{json.dumps(yes)}'"}]}
    return [
        "--permission-mode",
        "default",
        "--settings",
        json.dumps(SETTINGS | {"hooks": {"PermissionRequest": [hook]}}),
    ]


def _tools(run: CliRun) -> list[str]:
    servers = [f"mcp__{name}" for name in run.servers]
    if run.access == "build":
        lists = ["--disallowedTools", ",".join(NOT_OFFERED), "--allowedTools", ",".join(BUILDING + servers)]
        return ["--plugin-dir", str(run.folder / "project"), *lists]
    tools = READING + (SEARCHING if run.may_search else [])
    allowed = tools + servers + [f"Bash({command}:*)" for command in GIT_READS]
    return ["--disable-slash-commands", "--tools", ",".join([*tools, "Bash"]), "--allowedTools", ",".join(allowed)]


def _environment(run: CliRun) -> dict[str, str]:
    config, key = run.session.order.config, run.credentials.key
    env = dict.fromkeys(SWITCHED_OFF, "1") | dict.fromkeys(
        ("CLAUDECODE", *(() if run.credentials.is_login else CLOUDS)), ""
    )
    env |= dict.fromkeys(TIMEOUTS, str(run.patience * 1000)) | {"API_FORCE_IDLE_TIMEOUT": "0"}
    env |= {"CLAUDE_CODE_TMPDIR": str(run.folder / "tmp"), "CLAUDE_ENV_FILE": str(run.folder / "shell.sh")}
    env |= {"CLAUDE_CODE_MAX_RETRIES": "3", "BASH_MAX_TIMEOUT_MS": f"{max(config.verify_minutes, 10) * 60_000:.0f}"}
    if (
        max(run.session.order.verify_seconds, run.session.report.verify_seconds) > CACHE_SECONDS * 0.8
    ):  # one run of the tests would cost it the whole cache
        env["CLAUDE_CODE_PROMPT_CACHE_TTL"] = "1h"
    if run.url:
        env["ANTHROPIC_BASE_URL"] = run.url
    if run.access != "build":  # or a builder's "see @CLAUDE.md" would paste that file into the prompt
        env["CLAUDE_CODE_DISABLE_ATTACHMENTS"] = "1"
    if run.question.task == "build" and config.agent_teams:
        env["CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"] = "1"
    else:  # or it would wait for them after its answer
        env["CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"] = "1"
    job, login = run.session.job, run.session.checkout.account.login
    if run.credentials.is_login and job.is_isolated:
        env["CLAUDE_CONFIG_DIR"] = str(login.parent if login else run.folder / "config")
        env |= {LOGIN.variable: job.environ[LOGIN.variable]} if LOGIN.variable in job.environ else {}
    if key or not run.credentials.is_login:  # a server that wants no key must not be sent the user's login
        env |= {"CLAUDE_CONFIG_DIR": str(run.folder / "config"), **dict.fromkeys(KEYS, "")}
        env[KEYS[is_subscription(key)]] = key if run.credentials.is_login else NO_KEY
    return env


def _login_file(env: Mapping[str, str]) -> Path:
    return Path(env.get("CLAUDE_CONFIG_DIR") or Path(env.get("HOME", ""), ".claude"), ".credentials.json")


def _may_find_a_login(env: Mapping[str, str]) -> bool:
    """Whether Claude Code may be logged in.

    On macOS the login itself is in the keychain, and only `.claude.json` shows that there may be one.
    """
    settings = Path(env.get("CLAUDE_CONFIG_DIR") or env.get("HOME", ""), ".claude.json")
    return "HUMANIZE_LOCAL" in env and (settings.exists() or any(map(env.get, CLOUDS)))


LOGIN = Login(_login_file, ("api.anthropic.com", "claude.ai", "platform.claude.com"), "ANTHROPIC_AUTH_TOKEN")
ask = Cli(_start, oldest=(2, 1), login=LOGIN, may_find_a_login=_may_find_a_login)
