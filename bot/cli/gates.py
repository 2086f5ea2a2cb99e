"""`humanize-bot gates`"""

import json
from typing import Annotated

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
    from gates.rules.catalog import PLUGIN

    if not as_json:
        typer.echo(words("gates.page" if markdown else "gates.listing", gates=list(GATES.values()), plugin=PLUGIN))
        return
    fields = ("id", "stage", "rule", "effect", "remedy")
    ours = [{field: getattr(gate, field) for field in fields} for gate in GATES.values()]
    typer.echo(json.dumps({"gates": ours, "plugin": [each._asdict() for each in PLUGIN]}))
