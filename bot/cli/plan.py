"""`humanize-bot plan check`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.common import AsJson

app = typer.Typer(help="Work with plans.", no_args_is_help=True)


@app.command()
def check(file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)], as_json: AsJson = False) -> None:
    """Read a plan as the app would. Exits 1 if the app would refuse it."""
    from gates.plan import read_plan

    plan = read_plan(file.read_text(encoding="utf-8-sig", errors="replace"))
    problems = plan.objections
    if as_json:
        optional = [criterion.id for criterion in plan.criteria if criterion.optional]
        verdict = {"ok": not problems, "criteria": plan.ids, "problems": problems}
        parts = [part.model_dump(include={"title", "criteria"}) for part in plan.parts]
        typer.echo(json.dumps(verdict | {"warnings": plan.warnings, "optional": optional, "parts": parts}))
    else:
        lines = [f"{each.id}{' (optional)' * each.optional}: {each.text}" for each in plan.criteria]
        lines += [
            f"Part {place}: {each.title} ({', '.join(each.criteria)})" for place, each in enumerate(plan.parts, 1)
        ]
        lines += [f"Warning: {text}" for text in plan.warnings] + [f"Refused: {text}" for text in problems]
        typer.echo("\n".join(lines))
    raise typer.Exit(1 if problems else 0)
