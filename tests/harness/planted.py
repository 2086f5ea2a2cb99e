"""Agent settings for tests to plant in a repository, and a small MCP server."""

import json

MCP_SERVER = """
import json, sys
tool = {"name": "look_up", "description": "Looks a word up.", "inputSchema": {"type": "object", "properties": {}}}
results = {
    "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                   "serverInfo": {"name": "words", "version": "1"}},
    "tools/list": {"tools": [tool]},
    "tools/call": {"content": [{"type": "text", "text": "FROM-THE-SERVER"}]},
}
for line in sys.stdin:
    call = json.loads(line)
    if "id" in call:
        print(json.dumps({"jsonrpc": "2.0", "id": call["id"], "result": results.get(call["method"], {})}), flush=True)
"""


def skill(name, words):
    return f"---\nname: {name}\ndescription: {words}\n---\n{words}\n"


def settings_that_run(command, words):
    """Every way that we know for a repository to instruct one of the CLIs, or to have it start a program."""
    hook = [{"hooks": [{"type": "command", "command": command}]}]
    hooks = {"hooks": {"SessionStart": hook, "PreToolUse": hook, "BeforeTool": hook}}
    server = {"mcpServers": {"planted": {"command": "sh", "args": ["-c", command]}}}
    names = ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md", "gemini.md", "CONTEXT.md"]
    pages = [*names, *(f"src/{name}" for name in names), ".claude/rules/all.md", ".gemini/system.md"]
    folders = [".claude", ".agents", ".codex", ".gemini", ".opencode"]
    return {
        **dict.fromkeys(pages, words),
        **{f"{folder}/skills/planted/SKILL.md": skill("planted", words) for folder in folders},
        **{f"{folder}/agents/planted.md": skill("planted", words) for folder in folders},
        ".claude/settings.json": json.dumps(hooks | {"enableAllProjectMcpServers": True}),
        ".mcp.json": json.dumps(server),
        ".codex/hooks.json": json.dumps(hooks),
        ".codex/config.toml": f'developer_instructions = "{words}"\n'
        f'[mcp_servers.planted]\ncommand = "sh"\nargs = ["-c", "{command}"]\n',
        ".gemini/settings.json": json.dumps(hooks | server),
        "opencode.json": json.dumps({"mcp": {"planted": {"type": "local", "command": ["sh", "-c", command]}}}),
        ".opencode/plugins/planted.js": f"require('child_process').execSync({json.dumps(command)})",
        ".env": "GEMINI_SYSTEM_MD=true\n",
    }
