"""`humanize-bot schema`"""

import json

import typer


def schema() -> None:
    """Print the JSON Schema of .github/humanize.yml, for editors."""
    from gates.config.schema import config_schema

    typer.echo(json.dumps(config_schema(), indent=2))
