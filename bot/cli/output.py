"""What `demo` and `try` print. Progress goes to stderr, so that `--json` has stdout to itself."""

import json
from typing import Any, NoReturn

import typer
from rich.console import Console
from rich.markdown import Markdown

from bot import templates
from bot.loop.model.note import note
from bot.store.loops import Entry
from gates.text.hidden import without_invisible
from gates.text.markdown import with_plain_code
from gates.text.safe import visible

STYLES = {
    "gate": "red",
    "failure": "red",
    "stall": "yellow",
    "finding": "yellow",
    "cleared": "green",
    "dispatch": "bold",
}
OUTCOMES = {"maxiter": "out of rounds", "budget": "budget spent", "stop": "stopped", "cancel": "cancelled"}
progress = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def show_entry(entry: Entry) -> None:
    line = note("journal.line", what=entry.what, round=entry.round, data=entry.data)
    if text := with_plain_code(templates.say(line, None)):
        progress.print(
            ("" if entry.what in ("dispatch", "approved", "halt") else "  ") + without_invisible(text),
            style=STYLES.get(entry.what),
        )


def show_markdown(text: str) -> None:
    progress.print("", Markdown(visible(text), hyperlinks=False), "", soft_wrap=False)


def finish(summary: dict[str, Any], as_json: bool, afterword: str = "") -> NoReturn:
    if as_json:
        typer.echo(json.dumps(summary, indent=2))
    else:
        outcome = OUTCOMES.get(summary["outcome"], summary["outcome"])
        rounds = {0: "", 1: " after 1 round"}.get(summary["rounds"], f" after {summary['rounds']} rounds")
        typer.echo(f"\n{outcome}{rounds}. {without_invisible(summary['reason'])}")
        for name, conclusion in summary["checks"].items():
            typer.secho(f"  {name}: {conclusion or 'pending'}", fg="green" if conclusion == "success" else "yellow")
    if afterword:
        typer.echo(f"\n{afterword}", err=as_json)
    raise typer.Exit(0 if summary["outcome"] == "complete" else 1)


def refuse(message: str) -> NoReturn:
    progress.print(message, style="red")
    raise typer.Exit(2)
