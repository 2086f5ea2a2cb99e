"""OpenCode, with any provider that takes a key at an address. None of the checkout's settings or plugins are loaded."""

import json
from collections.abc import Iterator
from typing import Any

from action.agents import trusted
from action.agents.cli import Cli
from action.agents.events import Ended, Json, Kind, Opened, Said, Signal, ToolCall, ToolResult, gist, text_of
from action.agents.run import GIT_READS, NO_KEY, CliRun
from gates.config.runner import McpServer

# For each API, the package that OpenCode bundles, and what that expects at the end of its address.
PACKAGES = {
    "chat": ("@ai-sdk/openai-compatible", ""),
    "responses": ("@ai-sdk/openai", ""),
    "messages": ("@ai-sdk/anthropic", "/v1"),
    "gemini": ("@ai-sdk/google", "/v1beta"),
}
READING = ("read", "grep", "glob", "list")
KINDS: dict[str, Kind] = {"bash": "shell", "edit": "edit", "write": "edit", "apply_patch": "edit"}
KINDS |= dict.fromkeys(READING, "read")
SWITCHED_OFF = ("AUTOUPDATE", "CLAUDE_CODE", "DEFAULT_PLUGINS", "EXTERNAL_SKILLS", "LSP_DOWNLOAD", "MODELS_FETCH")
# Or it would download its kit for plugins, unpinned, at each start.
NOTHING_TO_INSTALL = {
    "config/opencode/node_modules/.keep": "",
    "config/opencode/package-lock.json": json.dumps({"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}),
}


def _start(run: CliRun) -> None:
    files: dict[str, str | bytes] = {
        "opencode.json": json.dumps(_config(run)).replace("{env:", r"\u007benv:").replace("{file:", r"\u007bfile:"),
        "config/opencode/AGENTS.md": trusted.instructions(run.session),
        **NOTHING_TO_INSTALL,
    }
    run.write(files, skills="config/opencode/skills")
    trusted.hide(run.session, ("AGENTS.md", "CLAUDE.md", "CONTEXT.md", ".opencode", "opencode.json*"))
    env = {f"OPENCODE_DISABLE_{name}": "1" for name in (*SWITCHED_OFF, "PROJECT_CONFIG")}
    env |= {f"XDG_{name.upper()}_HOME": str(run.folder / name) for name in ("config", "data", "cache", "state")}
    env |= {"OPENCODE_CONFIG": str(run.folder / "opencode.json"), "PWD": str(run.session.checkout.path)}
    argv = ["opencode", "run", "--pure", "--format", "json", "--title", "humanize"]  # or it would pay for a title
    argv += ["--variant", run.session.agent.effort, *(("--session", run.resumes) if run.resumes else ())]
    run.follow(argv, f"{run.question.prompt}\n\n{run.answer_rule}", env, _read)


def _read(events: Iterator[Json]) -> Iterator[Signal]:
    for event in events:
        yield Opened(str(event.get("sessionID", "")))
        match event:
            case {"type": "text", "part": {"text": str(text)}}:
                yield Said(text)
            case {"type": "tool_use", "part": {"callID": str(id), "tool": str(tool), "state": dict(state)}}:
                yield ToolCall(id, tool, KINDS.get(tool, "mcp" if "_" in tool else "other"), gist(state.get("input")))
                failed = state.get("status") != "completed" or bool((state.get("metadata") or {}).get("exit"))
                yield ToolResult(id, text_of(state.get("output") or state.get("error")), failed)
            case {"type": "step_finish"}:
                yield Ended()
            case {"type": "error"}:
                yield Ended(text_of(event.get("error")) or "?")


def _config(run: CliRun) -> dict[str, Any]:
    agent, (package, version) = run.session.agent, PACKAGES[run.credentials.vendor.api]
    options = {"baseURL": run.url + version, "apiKey": NO_KEY, "timeout": False, "headerTimeout": False}
    model = f"{agent.provider}/{agent.served_model}"
    return {
        "model": model,
        "small_model": model,
        "enabled_providers": [agent.provider],
        "provider": {agent.provider: {"npm": package, "options": options, "models": {agent.served_model: {}}}},
        "permission": _permissions(run),
        "mcp": {name: _server(each) | {"timeout": run.patience * 1000} for name, each in run.servers.items()},
        "experimental": {"continue_loop_on_deny": True},
        "share": "disabled",
        **dict.fromkeys(("autoupdate", "snapshot", "lsp", "formatter"), False),  # the last two run the checkout's code
    }


def _permissions(run: CliRun) -> dict[str, Any]:
    """What the agent may do, as OpenCode's rules. The last rule that matches wins."""
    if run.access == "build":
        return {"*": "allow", "question": "deny"}
    allowed = [*READING, *(f"{name}_*" for name in run.servers), *(["webfetch"] if run.may_search else [])]
    shell = {"*": "deny", **{f"{command} *": "allow" for command in GIT_READS}, "*>*": "deny", "*--output*": "deny"}
    return {"*": "deny", **dict.fromkeys(allowed, "allow"), "bash": shell}


def _server(server: McpServer) -> Json:
    if server.url:
        return {"type": "remote", "url": server.url}
    return {"type": "local", "command": [server.command, *server.args], "environment": server.env}


ask = Cli(_start, oldest=(1, 19))
