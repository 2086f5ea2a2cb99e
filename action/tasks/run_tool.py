"""Offers the workbench to the reviewer: as the MCP tool `run`, and as the program `humanize-run`.

Both are one script in the reviewer's own folder. It only carries bytes to the supervisor, and its token opens the door.
"""

import contextlib
import json
import os
import re
import secrets
from collections.abc import Iterator
from socketserver import StreamRequestHandler
from typing import Any

from action.agents.session import Session
from action.network.sockets import served
from action.tasks.workbench import CALLS, Workbench
from gates.config.runner import McpServer
from gates.protocol.wording import filled

SERVER = "humanize"
REQUEST_BYTES = 2**20
# bash, because it is the one interpreter that every account is sure to have.
_SCRIPT = """#!/usr/bin/env bash
exec 3<>/dev/tcp/127.0.0.1/PORT || exit 125
if [ "$1" = --mcp ]; then
  echo "TOKEN mcp" >&3
  cat <&3 &
  cat >&3
  kill $!
  exit 0
fi
mode=run
while [ "$1" = --reset ] || [ "$1" = --base ]; do mode=$mode$1; shift; done
case $mode,$# in
  *reset*,0) command= ;;
  *,0) echo "usage: humanize-run [--reset] [--base] 'COMMAND'" >&2; exit 125 ;;
  *,1) command=$1 ;;
  *) printf -v command '%q ' "$@" ;;
esac
printf 'TOKEN %s %s\\n%s' $mode "$(printf %s "$command" | wc -c)" "$command" >&3
for part in status before output after; do IFS= read -r -d '' $part <&3 || exit 125; done
printf %s "$before" >&2
printf %s "$output"
printf %s "$after" >&2
exit "$status"
"""
_FENCED = re.compile(r"(.*?^(`{3,})\w*\n)(.*\n)(\2.*)", re.DOTALL | re.MULTILINE)
_ARGUMENTS = {
    "type": "object",
    "properties": {
        "command": {"type": "string", "description": "For bash, in the root of the copy."},
        "reset": {"type": "boolean", "description": "First undo all your changes to the copy."},
        "base": {"type": "boolean", "description": "Run it in a copy of the code before the change."},
    },
    "required": ["command"],
}


@contextlib.contextmanager
def offered(session: Session, bench: Workbench) -> Iterator[str]:
    """Offers the workbench for a while, and yields what the prompt should say of it."""
    token = secrets.token_hex(16)
    listener = session.checkout.account.listen()
    with served(listener, lambda connection: _ToolHandler(bench, token, connection, ("", 0), None)) as port:
        _install(session, _SCRIPT.replace("PORT", str(port)).replace("TOKEN", token))
        words = session.order.wording
        try:
            how = words.run_by_program if session.agent.agent == "command" else words.run_by_mcp
            yield f"{filled(words.run_tool, calls=CALLS)}\n\n{how}"
        finally:
            bench.close()


def answer(bench: Workbench, message: Any) -> dict[str, Any] | None:
    """MCP, as far as one tool needs it. A notification gets no reply."""
    reply = {"jsonrpc": "2.0", "id": message.get("id") if isinstance(message, dict) else None}
    match message:
        case {"id": _, "method": "initialize", "params": {"protocolVersion": str(version)}}:
            about = {"name": SERVER, "version": "1"}
            return reply | {"result": {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": about}}
        case {"id": _, "method": "ping"}:
            return reply | {"result": {}}
        case {"id": _, "method": "tools/list"}:
            tool = {"name": "run", "description": bench.order.wording.run_description, "inputSchema": _ARGUMENTS}
            return reply | {"result": {"tools": [tool]}}
        case {"id": _, "method": "tools/call", "params": {"name": "run", "arguments": {"command": str()} as given}}:
            text = bench.run(given["command"], given.get("reset") is True, given.get("base") is True).text
            return reply | {"result": {"content": [{"type": "text", "text": text}]}}
        case {"id": _, "method": "tools/call"}:
            return reply | {"error": {"code": -32602, "message": "The one tool is `run`, and it needs a `command`."}}
        case {"id": _, "method": _}:
            return reply | {"error": {"code": -32601, "message": "There is no such method."}}
        case dict():
            return None
    return reply | {"error": {"code": -32700, "message": "Each line must be one JSON object."}}


def _install(session: Session, script: str) -> None:
    account = session.checkout.account
    program = account.home / "humanize-bin/humanize-run"
    write = 'umask 077; mkdir -p "${0%/*}" && cat > "$0" && chmod 700 "$0"'
    account.run(["sh", "-c", write, str(program)], account.folder, 60, script.encode())
    if session.agent.agent == "command":
        session.env["PATH"] = os.pathsep.join([str(program.parent), account.env.get("PATH", os.defpath)])
    else:
        session.servers[SERVER] = McpServer(command=str(program), args=["--mcp"])


class _ToolHandler(StreamRequestHandler):
    timeout = 10  # until the token is shown

    def __init__(self, bench: Workbench, token: str, *args: Any) -> None:
        self.bench, self.token = bench, token
        with contextlib.suppress(OSError):
            super().__init__(*args)

    def handle(self) -> None:
        token, *words = self.rfile.readline(100).split() or [b""]
        if not secrets.compare_digest(token, self.token.encode()):
            return
        self.connection.settimeout(None)
        match words:
            case [b"mcp"]:
                self._speak_mcp()
            case [mode, length] if length.isdigit():
                command = self.rfile.read(min(int(length), REQUEST_BYTES)).decode(errors="replace")
                self._serve_program(command, b"--reset" in mode, b"--base" in mode)

    def _speak_mcp(self) -> None:
        while line := self.rfile.readline(REQUEST_BYTES):
            try:
                message = json.loads(line.decode(errors="replace"))
            except (ValueError, RecursionError):
                message = None
            if line.strip() and (reply := answer(self.bench, message)):
                self.wfile.write(json.dumps(reply).encode() + b"\n")

    def _serve_program(self, command: str, reset: bool, on_base: bool) -> None:
        """Runs a command for `humanize-run`.

        The fence goes to standard error, so that a script gets the bare output and a reader gets both.
        """
        exit_code, text = self.bench.run(command, reset, on_base)
        fenced = _FENCED.fullmatch(f"{text}\n")
        parts = fenced.group(1, 3, 4) if fenced else (f"{text}\n", "", "")
        self.wfile.write("".join(f"{part}\0" for part in (exit_code, *parts)).encode(errors="replace"))
