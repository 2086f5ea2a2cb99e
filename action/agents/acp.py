"""Any program that speaks the Agent Client Protocol. We cannot set it up, so what it might load is taken away."""

import asyncio
import re
import shlex
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import IO, TYPE_CHECKING, Any

from action.agents import trusted
from action.agents.cli import Cli
from action.agents.events import Ended, Json, Kind, Opened, Said, ToolCall, ToolResult, gist, text_of
from action.agents.run import GIT_READS, LINE_BYTES, NO_KEY, CliRun
from gates.config.runner import McpServer

if TYPE_CHECKING:
    from acp.connection import Connection

# The variables in which programs look for an API's address, its key and the model.
VARIABLES = {
    "chat": ("OPENAI_BASE_URL", "OPENAI_API_KEY", "OPENAI_MODEL"),
    "responses": ("OPENAI_BASE_URL", "OPENAI_API_KEY", "OPENAI_MODEL"),
    "messages": ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "ANTHROPIC_MODEL"),
    "gemini": ("GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY", "GEMINI_MODEL"),
}
PROGRAMS = ("agents", "claude", "codex", "copilot", "cursor", "gemini", "goose", "kimi", "opencode", "qwen")
SETTINGS = ["CONTEXT.md", ".env", ".mcp.json", "copilot-instructions.md", "*.instructions.md"]
SETTINGS += [f".github/{name}" for name in ("agents", "copilot", "hooks", "mcp.json", "skills")]
KINDS: dict[str, Kind] = {"read": "read", "search": "read", "execute": "shell"}
KINDS |= dict.fromkeys(("edit", "delete", "move"), "edit")
HELLO_SECONDS = 180  # `npx` may have to download it first
_LOOKS = "|".join([*GIT_READS, "ls", "cat", "head", "tail", "wc", "grep", "pwd"])


def _start(run: CliRun) -> None:
    agent = run.session.agent
    names = {*PROGRAMS, re.sub(r"\W.*", "", PurePath(agent.run[0]).name)} - {""}
    own = [each for name in names for each in (f".{name}*", f"{name.upper()}*.md", f"{name}.md", f"{name}.json*")]
    trusted.hide(run.session, (*SETTINGS, *own))
    values = (run.url, NO_KEY, agent.served_model)
    env = dict(zip(VARIABLES[run.credentials.vendor.api], values, strict=True)) if run.relay else {}
    run.converse(agent.run, lambda *pipes: asyncio.run(_Client(run).talk(*pipes)), env, exits=False)


@dataclass
class _Client:
    run: CliRun
    listening: bool = False  # a conversation that is loaded is first replayed
    words: str = ""  # they come in pieces
    calls: dict[str, Json] = field(default_factory=dict)  # all that has been said of each
    told: set[str] = field(default_factory=set)

    async def talk(self, stdin: IO[bytes], stdout: IO[bytes]) -> None:
        from acp import RequestError  # over a second to import
        from acp.connection import Connection

        loop, reader = asyncio.get_running_loop(), asyncio.StreamReader(LINE_BYTES)
        source, _ = await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), stdout)
        sink, flow = await loop.connect_write_pipe(asyncio.streams.FlowControlMixin, stdin)
        try:
            async with Connection(self._heard, asyncio.StreamWriter(sink, flow, None, loop), reader) as agent:
                self._end(await self._prompt(agent))
        except RequestError as error:
            self._end(Ended(f"{error} {text_of(error.data)}".strip(), "auth" if error.code == -32000 else None))
        except TimeoutError:
            silent = f"The program does not answer. `{self.run.session.role}.run` may lack a flag, such as `--acp`."
            self._end(Ended(silent, "environment"))
        except (OSError, KeyError, TypeError, AttributeError):
            pass  # it exited, or does not speak the protocol, which its exit code and its log will show
        finally:
            self.run.over.set()
            source.close()
            sink.close()

    async def _prompt(self, agent: "Connection") -> Ended:
        run, id = self.run, self.run.resumes
        async with asyncio.timeout(HELLO_SECONDS):
            hello = await agent.send_request("initialize", {"protocolVersion": 1, "clientCapabilities": {}})
        place = {"cwd": str(run.session.checkout.path), "mcpServers": [_server(*each) for each in run.servers.items()]}
        parts = [run.question.prompt, run.answer_rule]
        if id:
            await agent.send_request("session/load", {"sessionId": id, **place})
        else:
            id = (await agent.send_request("session/new", place))["sessionId"]
            parts.insert(1, trusted.instructions(run.session))
        if (hello.get("agentCapabilities") or {}).get("loadSession"):
            run.note(Opened(id))
        self.listening = True
        prompt = [{"type": "text", "text": "\n\n".join(filter(None, parts))}]
        reason = (await agent.send_request("session/prompt", {"sessionId": id, "prompt": prompt}))["stopReason"]
        return Ended("" if reason == "end_turn" else f"It stopped for the reason `{reason}`.")

    async def _heard(self, method: str, params: Any, is_notification: bool) -> Any:
        from acp import RequestError

        match method, params:
            case "session/update", {"update": dict(update)} if self.listening:
                self._update(update)
            case "session/request_permission", {"toolCall": dict(call), "options": list(options)}:
                wanted = "allow_once" if self._may(self._call(call)) else "reject_once"
                chosen = [each["optionId"] for each in options if each["kind"] == wanted]
                return {
                    "outcome": {"outcome": "selected", "optionId": chosen[0]} if chosen else {"outcome": "cancelled"}
                }
            case _ if not is_notification:
                raise RequestError.method_not_found(method)
        return None

    def _update(self, update: Json) -> None:
        if update.get("sessionUpdate") == "agent_message_chunk":
            self.words += text_of(update.get("content"))
        elif update.get("sessionUpdate") in ("tool_call", "tool_call_update"):
            call, status = self._call(update), update.get("status")
            if status in ("in_progress", "completed", "failed") and call.id not in self.told:
                self.told.add(call.id)
                self._speak()
                self.run.note(call)
            if status in ("completed", "failed"):
                self.run.note(ToolResult(call.id, text_of(self.calls[call.id].get("content")), status == "failed"))
            if status == "completed" and call.kind in ("shell", "edit") and not self._may(call):
                deed = self.run.session.quote(call.input, 300)
                unasked = f"It may only read, but it did this without asking: {deed}\nSet it to ask first."
                self._end(Ended(unasked, "environment"))

    def _call(self, update: Json) -> ToolCall:
        id = str(update.get("toolCallId"))
        known = self.calls.setdefault(id, {"tool": update.get("name") or update.get("title")})
        known |= {key: value for key, value in update.items() if value}
        tool = str(known["tool"] or known.get("kind"))
        kind = KINDS.get(str(known.get("kind")), "mcp" if any(name in tool for name in self.run.servers) else "other")
        return ToolCall(id, tool, kind, gist(known.get("rawInput") or known.get("title")))

    def _may(self, call: ToolCall) -> bool:
        if self.run.access == "build" or call.kind in ("read", "mcp"):
            return True
        if call.kind == "shell":
            return only_looks(call.input)
        return self.run.may_search and self.calls[call.id].get("kind") == "fetch"

    def _speak(self) -> None:
        self.run.note(Said(self.words))
        self.words = ""

    def _end(self, ended: Ended) -> None:
        self._speak()
        if not self.run.ended:
            self.run.note(ended)
        self.run.over.set()


def only_looks(command: str) -> bool:
    """Whether a shell command neither writes nor starts a program of the checkout's."""
    parts = re.split(r"&&|\|\||[|;]", command)
    try:
        plain = [" ".join(shlex.split(part)) for part in parts]
    except ValueError:
        return False
    risky = re.search(r"[<>`$&(){}\n]", "".join(parts)) or any(" --out" in part for part in plain)
    return not risky and all(re.fullmatch(rf"({_LOOKS})( .*)?", part) for part in plain)


def _server(name: str, server: McpServer) -> Json:
    if server.url:
        return {"type": "http", "name": name, "url": server.url, "headers": []}
    env = [{"name": key, "value": value} for key, value in server.env.items()]
    return {"name": name, "command": server.command, "args": server.args, "env": env}


ask = Cli(_start, oldest=None, may_find_a_login=lambda env: True)  # only the program knows
