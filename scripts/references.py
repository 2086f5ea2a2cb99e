"""`python -m scripts.references` rewrites the parts of docs/ that follow from the code."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, get_args

import typer.main
import yaml
from pydantic import BaseModel

from bot import templates
from bot.cli.main import app
from bot.loop.commands.obey import help_note
from bot.loop.model.transitions import HALTS_FROM, PHASES, TRANSITIONS
from bot.settings import Settings
from bot.templates.terminal import words
from gates.config.keys import Config
from gates.rules import GATES

DOCS = Path(__file__).parents[1] / "docs"
_PART = re.compile(r"(<!-- scripts/references\.py: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def refreshed(page: str) -> str:
    return _PART.sub(lambda part: f"{part[1]}{PARTS[part[2]]()}\n{part[3]}", page)


def diagram() -> str:
    arrows = ["[*] --> approval: label"]
    arrows += [f"{source} --> {target}: {when}" for sources, target, when in TRANSITIONS.values() for source in sources]
    arrows += [f"{source} --> complete: green" for source in HALTS_FROM["complete"]]
    halts = ", ".join(kind for kind, phases in HALTS_FROM.items() if phases == PHASES and kind != "cancel")
    around = [
        f"live --> halted: {halts}",
        "halted --> live: resume",
        "complete --> live: the clearance no longer holds",
    ]
    around += ["live --> cancel: cancel", "halted --> cancel: cancel", "complete --> [*]: merge", "cancel --> [*]"]
    inner = [f"    {arrow}" for arrow in arrows if "complete:" not in arrow]
    lines = ["state live {", *inner, "}", *(arrow for arrow in arrows if "complete:" in arrow), *around]
    return "\n    ".join(["```mermaid\nstateDiagram-v2", *lines]) + "\n```"


def comments() -> str:
    return "\n".join(line for line in templates.say(help_note(), None).splitlines() if line.startswith("|"))


def command_line() -> str:
    return "\n\n".join(_commands(typer.main.get_command(app), "humanize-bot", explained=set()))


def _commands(command: Any, name: str, explained: set[str]) -> Iterator[str]:
    if below := getattr(command, "commands", None):
        for word, each in below.items():
            yield from _commands(each, f"{name} {word}", explained)
        return
    arguments = [each.name.upper() for each in command.params if each.param_type_name == "argument"]
    options = {each.opts[0]: _option(each) for each in command.params if each.param_type_name == "option"}
    shared = ", ".join(f"`{flag}`" for flag, line in options.items() if line in explained)
    yield f"### `{' '.join([name, *arguments])}`\n\n{command.help}" + (f" It takes {shared}." if shared else "")
    if new := [line for line in options.values() if line not in explained]:
        explained.update(new)
        yield "\n".join(new)


def _option(option: Any) -> str:
    value = "" if option.is_flag else f" {option.metavar or option.name.upper()}"
    default = "" if option.is_flag or option.default in (None, "") else f" (`{option.default}`)"
    return f"- `{option.opts[0]}{value}`{default}: {option.help}"


def keys() -> str:
    """The file's own keys, then a table for each shape that some of them hold."""
    holders: dict[type[BaseModel], list[str]] = {}
    for name, field in Config.model_fields.items():
        for shape in (field.annotation, *get_args(field.annotation)):
            if isinstance(shape, type) and issubclass(shape, BaseModel):
                holders.setdefault(shape, []).append(f"`{name}`")
    nested = [f"### Under {' and '.join(names)}\n\n{_keys(shape)}" for shape, names in holders.items()]
    return "\n\n".join([_keys(Config), *nested])


def _keys(model: type[BaseModel]) -> str:
    schema, rows = model.model_json_schema()["properties"], []
    for name, field in model.model_fields.items():
        choices = ", ".join(f"`{word}`" for word in schema[name].get("enum", []))
        meaning = f"{field.description or ''} One of {choices}." if choices else field.description or ""
        rows.append([f"`{name}`", "required" if field.is_required() else _default(field.default), meaning])
    return _table(["Key", "Default", "Meaning"], rows)


def inputs() -> str:
    declared = yaml.safe_load((DOCS.parent / "action.yml").read_text(encoding="utf-8"))["inputs"]
    rows = [[f"`{name}`", _default(each.get("default")), each["description"]] for name, each in declared.items()]
    return _table(["Input", "Default", "Meaning"], rows)


def settings() -> str:
    rows = [
        [f"`{name.upper()}`", "required" if field.is_required() else _default(field.default), field.description or ""]
        for name, field in Settings.model_fields.items()
    ]
    return _table(["Name", "Default", "Meaning"], rows)


def _default(value: object) -> str:
    if isinstance(value, BaseModel):
        return _default(getattr(value, "agent", None))
    return "" if value in (None, "", [], {}) else f"`{value if isinstance(value, str) else json.dumps(value)}`"


def _table(head: list[str], rows: list[list[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in (head, *rows)]
    return "\n".join([lines[0], "|---" * len(head) + "|", *lines[1:]])


PARTS: dict[str, Callable[[], str]] = {
    "diagram": diagram,
    "comments": comments,
    "command_line": command_line,
    "keys": keys,
    "inputs": inputs,
    "settings": settings,
}


def gates_page() -> str:
    """What `gates --markdown` prints, without its comparison with the plugin."""
    return words("gates.page", gates=list(GATES.values()), plugin=[]).strip() + "\n"


if __name__ == "__main__":
    (DOCS / "gates.md").write_text(gates_page(), encoding="utf-8")
    for file in DOCS.glob("*.md"):
        file.write_text(refreshed(file.read_text(encoding="utf-8")), encoding="utf-8")
