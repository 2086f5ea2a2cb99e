"""Gemini CLI. It has no flag for a schema, and no switch that keeps a checkout's GEMINI.md out of its prompt."""

import json
import os
import re
from collections.abc import Iterator
from typing import Any

from action.agents import trusted
from action.agents.cli import Cli
from action.agents.events import Ended, Json, Kind, Opened, Said, Signal, ToolCall, ToolResult, gist, text_of
from action.agents.run import GIT_READS, NO_KEY, CliRun

HIDDEN = ("GEMINI.md", ".gemini", ".agents", ".geminiignore")
READING = ("read_file", "read_many_files", "grep_search", "glob")
KINDS: dict[str, Kind] = {"run_shell_command": "shell", "write_file": "edit", "replace": "edit"}
KINDS |= dict.fromkeys(READING, "read")
# Out of plan mode, a headless Gemini approves everything. A closing `update_topic` would follow the answer.
EXCLUDED = ["enter_plan_mode", "exit_plan_mode", "update_topic"]
_MENTION = re.compile(r"@(?=([^\s,;!?()\[\]{}'`]*))")


def _start(run: CliRun) -> None:
    _prepare(run)
    argv = ["gemini", "--model", run.session.agent.model, "--output-format", "stream-json", "--skip-trust"]
    argv += ["--approval-mode", "yolo" if run.access == "build" else "default"]
    argv += ["--prompt", run.answer_rule, *(("--resume", run.resumes) if run.resumes else ())]
    env = {
        "GEMINI_CLI_HOME": str(run.folder),
        "GEMINI_CLI_NO_RELAUNCH": "true",  # it would start twice, to size its heap
        "GEMINI_API_KEY": NO_KEY,
        "GEMINI_API_HEADERS_TIMEOUT_MS": str(run.patience * 1000),
        "BASH_ENV": str(run.folder / "shell.sh"),
        "GOOGLE_GEMINI_BASE_URL": run.url,
    }
    run.follow(argv, run.question.prompt if run.access == "build" else _unmentioned(run), env, _read)


def _unmentioned(run: CliRun) -> str:
    """The prompt, with mentions of files escaped.

    A builder's "see @AGENTS.md" would paste that file in. The model sees each escape, so `@property` gets none.
    """

    def escaped(mention: re.Match[str]) -> str:
        name = mention[1].rstrip(".")
        plain = re.fullmatch(r"(\w[\w-]*([./]\w[\w-]*)*)?", name)
        return "@" if plain and not (name and os.path.lexists(run.session.checkout.path / name)) else r"\@"

    return _MENTION.sub(escaped, run.question.prompt)


def _read(events: Iterator[Json]) -> Iterator[Signal]:
    words = ""  # they come in pieces
    for event in events:
        if event.get("type") == "message" and event.get("role") == "assistant":
            words += text_of(event.get("content"))
            continue
        yield Said(words)
        words = ""
        match event:
            case {"type": "init", "session_id": str(id)}:
                yield Opened(id)
            case {"type": "tool_use", "tool_id": str(id), "tool_name": str(name)}:
                kind = "mcp" if name.startswith("mcp_") else KINDS.get(name, "other")
                yield ToolCall(id, name, kind, gist(event.get("parameters")))
            case {"type": "tool_result", "tool_id": str(id), "status": status}:
                yield ToolResult(id, text_of(event.get("output") or event.get("error")), status != "success")
            case {"type": "result", "status": status}:
                yield Ended("" if status == "success" else text_of(event.get("error")) or "?")
    yield Said(words)


def _prepare(run: CliRun) -> None:
    files: dict[str, str | bytes] = {
        ".gemini/settings.json": json.dumps(_settings(run)),
        ".gemini/GEMINI.md": trusted.instructions(run.session),
        "shell.sh": "unset GEMINI_API_KEY GOOGLE_GEMINI_BASE_URL BASH_ENV",  # the repository's tests might use them
    }
    run.write(files, skills=".gemini/skills")
    trusted.hide(run.session, HIDDEN)


def _settings(run: CliRun) -> dict[str, Any]:
    builds = run.access == "build"
    approved = {"trust": True, "timeout": run.patience * 1000}
    thinking = {"thinkingConfig": {"thinkingLevel": "LOW"}} if run.session.agent.effort == "low" else {}
    return {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {
            "enableAutoUpdate": False,
            "enableAutoUpdateNotification": False,
            "maxAttempts": 2,
            "topicUpdateNarration": False,  # or its own prompt demands `update_topic`, excluded or not
        },
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "advanced": {"ignoreLocalEnv": True},
        "hooksConfig": {"enabled": False},
        "skills": {"enabled": builds},
        "mcpServers": {name: each.model_dump(exclude_defaults=True) | approved for name, each in run.servers.items()},
        "context": {"fileFiltering": {"enableRecursiveFileSearch": False}},  # or `@name` finds any file like it
        "tools": {
            "shell": {"inactivityTimeout": run.patience},
            "allowed": [] if builds else [f"run_shell_command({command})" for command in GIT_READS],
            "exclude": EXCLUDED + ([] if run.may_search else ["google_web_search", "web_fetch"]),
        },
        "modelConfigs": {
            "customOverrides": [
                {"match": {"model": run.session.agent.model}, "modelConfig": {"generateContentConfig": thinking}}
            ]
        },
    }


ask = Cli(_start, oldest=(0, 72))
