"""`humanize-bot gates`"""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from bot.cli.common import AsJson


def gates(
    as_json: AsJson = False,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Print Markdown, with what became of the plugin's gates.")
    ] = False,
) -> None:
    """List every gate. Shows its rule, what happens when it fires, and the remedy."""
    from bot.templates.terminal import words
    from gates.rules import GATES

    plugin = _plugins_gates()
    if not as_json:
        typer.echo(words("gates.page" if markdown else "gates.listing", gates=list(GATES.values()), plugin=plugin))
        return
    fields = ("id", "stage", "rule", "effect", "remedy")
    ours = [{field: getattr(gate, field) for field in fields} for gate in GATES.values()]
    typer.echo(json.dumps({"gates": ours, "plugin": plugin}))


def _plugins_gates() -> list[dict[str, Any]]:
    import yaml

    listed = yaml.safe_load(Path(__file__).with_name("plugin_gates.yml").read_bytes())
    return [{"gates": [], "why_not": ""} | each for each in listed]
