"""Claude Code. None of the checkout's settings, hooks, skills or instruction files are loaded."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from action.agents import trusted
from action.agents.cli import GIT_READS, Cli, Run
from action.agents.events import Ended, Json, Kind, Opened, Said, Signal, ToolCall, ToolResult, gist, text_of
from action.proxy.vendors import is_subscription
from gates.protocol.result import FailureKind

READING = ["Read", "Grep", "Glob"]
SEARCHING = ["WebSearch", "WebFetch"]
BUILDING = [*READING, *SEARCHING, "Bash", "Edit", "Write", "NotebookEdit", "Agent", "SendMessage", "Skill"]
KINDS: dict[str, Kind] = {"Bash": "shell", "Edit": "edit", "Write": "edit", **dict.fromkeys(READING, "read")}
FAILURES: dict[str, FailureKind] = {
    "error_max_budget_usd": "allowance",
    "error_max_structured_output_retries": "malformed",
}
SWITCHED_OFF = (
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "DISABLE_AUTOUPDATER",
    "DISABLE_ERROR_REPORTING",
    "DISABLE_TELEMETRY",
)
# A trial inherits the user's environment, where these would lead around the proxy or stop the CLI from starting.
CLEARED = ("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_FOUNDRY", "CLAUDE_CODE_USE_VERTEX", "CLAUDECODE")


def _start(run: Run) -> None:
    run.write(_files(run))
    run.follow(_argv(run), run.question.prompt, _environment(run), _read)


def _read(events: Iterator[Json]) -> Iterator[Signal]:
    for event in events:
        match event:
            case {"type": "system", "subtype": "init", "session_id": str(id)}:
                yield Opened(id)
            case {"type": "assistant" | "user" as speaker, "message": {"content": list(blocks)}}:
                yield from filter(None, (_block(speaker, block) for block in blocks))
            case {"type": "result"}:  # `subtype` says "success" even after an API error
                error = text_of(event.get("result") or event.get("errors") or "?") if event.get("is_error") else ""
                failure = FAILURES.get(str(event.get("subtype")))
                yield Ended(error, failure, event.get("structured_output"), event.get("total_cost_usd"))


def _block(speaker: str, block: Any) -> Signal | None:
    match block:
        case {"type": "text", "text": str(text)} if speaker == "assistant":
            return Said(text)
        case {"type": "tool_use", "id": str(id), "name": str(name)} if name != "StructuredOutput":
            kind = "mcp" if name.startswith("mcp__") else KINDS.get(name, "other")
            return ToolCall(id, name, kind, gist(block.get("input")))
        case {"type": "tool_result", "tool_use_id": str(id)}:
            return ToolResult(id, text_of(block.get("content")), bool(block.get("is_error")))
    return None


def _files(run: Run) -> dict[str, str | bytes]:
    servers = {
        name: {"type": "http" if server.url else "stdio", **server.model_dump(exclude_defaults=True)}
        for name, server in run.servers.items()
    }
    files: dict[str, str | bytes] = {
        "instructions.md": trusted.instructions(run.session),
        "mcp.json": json.dumps({"mcpServers": servers}),
        "project/.claude-plugin/plugin.json": json.dumps({"name": "project"}),
    }
    return files | (trusted.skills(run.session, "project/skills") if run.access == "build" else {})


def _argv(run: Run) -> list[str]:
    agent, meter = run.session.agent, run.session.meter
    elsewhere = meter.spent.usd - sum(call.cost.usd for call in run.question.conversation.calls)
    return [
        *("claude", "--print", "--model", agent.model, "--effort", agent.effort),
        *("--output-format", "stream-json", "--verbose", "--json-schema", json.dumps(run.question.schema)),
        *("--max-budget-usd", f"{max(meter.order.allowance_usd - elsewhere, 0.0001):.4f}"),
        *("--setting-sources", "", "--strict-mcp-config", "--mcp-config", str(run.folder / "mcp.json")),
        *(("--resume", run.resumes) if run.resumes else ()),
        *("--append-system-prompt-file", str(run.folder / "instructions.md")),
        *("--permission-mode", "dontAsk", *_tools(run)),
    ]


def _tools(run: Run) -> list[str]:
    servers = [f"mcp__{name}" for name in run.servers]
    if run.access == "build":
        return ["--plugin-dir", str(run.folder / "project"), "--allowedTools", ",".join(BUILDING + servers)]
    tools = READING + (SEARCHING if run.may_search else [])
    allowed = tools + servers + [f"Bash({command}:*)" for command in GIT_READS]
    return ["--disable-slash-commands", "--tools", ",".join([*tools, "Bash"]), "--allowedTools", ",".join(allowed)]


def _environment(run: Run) -> dict[str, str]:
    env = dict.fromkeys(SWITCHED_OFF, "1") | {"ANTHROPIC_BASE_URL": run.url, "CLAUDE_CODE_MAX_RETRIES": "3"}
    env |= dict.fromkeys(CLEARED, "") | {"CLAUDE_CODE_TMPDIR": str(run.folder / "tmp")}
    env["BASH_MAX_TIMEOUT_MS"] = f"{max(run.session.order.config.verify_minutes, 10) * 60_000:.0f}"
    env["MCP_TOOL_TIMEOUT"] = str(run.patience * 1000)
    if run.access != "build":  # or a builder's "see @CLAUDE.md" would paste that file into the prompt
        env["CLAUDE_CODE_DISABLE_ATTACHMENTS"] = "1"
    if run.question.task == "build" and run.session.order.config.agent_teams:
        env["CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"] = "1"
    if key := run.relay.key:
        env |= {"CLAUDE_CONFIG_DIR": str(run.folder / "config"), "ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": ""}
        env["CLAUDE_CODE_OAUTH_TOKEN" if is_subscription(key) else "ANTHROPIC_API_KEY"] = "held-by-the-proxy"
    return env


def _logged_in(env: Mapping[str, str]) -> bool:
    """On macOS the login itself is in the keychain, and only `.claude.json` shows that there may be one."""
    folder = Path(env.get("CLAUDE_CONFIG_DIR") or env["HOME"])
    files = (".claude.json", ".claude/.credentials.json", ".credentials.json")
    return "ANTHROPIC_AUTH_TOKEN" in env or any((folder / name).exists() for name in files)


ask = Cli(_start, oldest=(2, 1), logged_in=_logged_in)
